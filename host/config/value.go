package config

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/dustin/go-humanize"

	"adit/host/internal/algo"
	"adit/host/internal/search"
	"adit/host/internal/work"
)

type duration = time.Duration

const auto = "auto"

func (c *Config) setAlgorithm(text string) (err error) {
	if c.Algorithm, c.All = nil, fold(text) == "all"; !c.All {
		c.Algorithm, err = lookupAlgorithm(text)
	}
	return err
}

func lookupAlgorithm(text string) (*search.Algorithm, error) {
	a, err := algo.Lookup(text)
	if err != nil && strings.NewReplacer("-", "", "_", "", " ", "").Replace(fold(text)) == "heavyhash" {
		return nil, errors.New("heavyhash is another algorithm than Heavycoin's heavy, and Adit does not mine it")
	}
	return a, err
}

// setCoin also takes lolMiner's AUTO144_5 and AUTO192_7: whichever coin the pool mines.
func (c *Config) setCoin(text string) error {
	if set, isAuto := strings.CutPrefix(fold(text), auto); isAuto {
		if a, err := algo.Lookup(set); err == nil {
			c.coin = &algo.Coin{Name: text, Algorithm: a.Name}
			return nil
		}
	}
	coin, err := algo.LookupCoin(text)
	c.coin = &coin
	return err
}

// refuseUserPass hears only of a value that spellOut could not take apart.
func refuseUserPass(*Pool, string) error { return errors.New("write it as USER:PASSWORD") }

// fold drops what people do not mean by a word: its letter case, and spaces around it.
func fold(text string) string { return strings.ToLower(strings.TrimSpace(text)) }

func parseVerbatim(text string) (string, error) { return text, nil }

func parseWord(text string) (string, error) { return fold(text), nil }

func parseText(text string) (string, error) {
	text = strings.TrimSpace(text)
	if strings.ContainsFunc(text, unicode.IsControl) {
		return "", errors.New(`it holds a control character; in a file, put a Windows path in 'single quotes', where \ is no escape`)
	}
	return text, nil
}

func parsePersonal(text string) (string, error) {
	if len(text) != len(work.Personal{}) {
		text = strings.TrimSpace(text)
	}
	if fold(text) == auto {
		return auto, nil
	}
	if len(text) != len(work.Personal{}) {
		return "", fmt.Errorf("a personalization has 8 bytes, and %q has %d; use one such as BgoldPoW, or auto", text, len(text))
	}
	return text, nil
}

func oneOf(words ...string) func(string) (string, error) {
	return func(text string) (string, error) {
		if !slices.Contains(words, fold(text)) {
			return "", fmt.Errorf("%q is none of %s", text, strings.Join(words, ", "))
		}
		return fold(text), nil
	}
}

func parseSwitch(text string) (bool, error) {
	switch fold(text) {
	case "true", "yes", "on", "1":
		return true, nil
	case "false", "no", "off", "0":
		return false, nil
	}
	return false, fmt.Errorf("%q is neither true nor false", text)
}

func parseList(text string) ([]string, error) {
	list := strings.Split(fold(text), ",")
	for i := range list {
		list[i] = strings.TrimSpace(list[i])
	}
	if list = slices.DeleteFunc(list, func(item string) bool { return item == "" }); len(list) == 0 {
		return nil, errors.New("the list is empty")
	}
	return list, nil
}

func parseWhole[T uint16 | uint32 | uint64](text string) (T, error) {
	n, err := strconv.ParseUint(fold(text), 10, 64)
	if err != nil || uint64(T(n)) != n {
		return 0, fmt.Errorf("%q is not a whole number from 0 to %d", text, ^T(0))
	}
	return T(n), nil
}

func parseHeight(text string) (*uint64, error) {
	height, err := parseWhole[uint32](text)
	return new(uint64(height)), err
}

func parsePositive(text string) (float64, error) {
	const least, most = 1e-15, 1e15
	n, err := strconv.ParseFloat(fold(text), 64)
	if err != nil || !(n >= least && n <= most) {
		return 0, fmt.Errorf("%q is not a number above 0, such as 80 or 0.5", text)
	}
	return n, nil
}

func parseCelsius(text string) (*float64, error) {
	n, err := strconv.ParseFloat(fold(text), 64)
	if err != nil || !(n >= 0 && n <= math.MaxFloat64) {
		return nil, fmt.Errorf("%q is not a number of degrees Celsius, such as 80, or 0 for no limit", text)
	}
	return &n, nil
}

func parseSeconds(text string) (time.Duration, error) {
	d, err := time.ParseDuration(fold(text))
	if err != nil {
		d, err = time.ParseDuration(fold(text) + "s")
	}
	if err != nil || d < 0 {
		return 0, fmt.Errorf("%q is not a number of seconds, such as 30 or 0.5", text)
	}
	return d, nil
}

func parseJobInterval(text string) (time.Duration, error) {
	// This keeps well below the rate at which a miner takes jobs for a flood.
	const least = 10 * time.Millisecond
	d, err := parseSeconds(text)
	if d > 0 && d < least {
		return 0, fmt.Errorf("a job every %v is a flood; give %v or more", d, least.Seconds())
	}
	return d, err
}

// parseAddress puts "PORT" and ":PORT" on loopback. A bare 0 is off, as it is to ccminer and lolMiner.
func parseAddress(text string) (string, error) {
	if text = fold(text); text == "" || text == "0" {
		return "", nil
	}
	host, port, err := net.SplitHostPort(text)
	if err != nil {
		port = text
	}
	if _, err := strconv.ParseUint(port, 10, 16); err != nil {
		return "", fmt.Errorf("%q is no address; write a port, as in 4067, or an address and a port, as in 0.0.0.0:4067", text)
	}
	return net.JoinHostPort(cmp.Or(host, "127.0.0.1"), port), nil
}

func parseSize(text string) (uint64, error) {
	// ParseBytes drops commas, which would make 25 of 2,5.
	size, err := humanize.ParseBytes(fold(text))
	_, bareErr := strconv.ParseFloat(fold(text), 64)
	if err != nil || size == 0 || strings.Contains(text, ",") || bareErr == nil && size < 1<<20 {
		return 0, fmt.Errorf("%q is not a size with its unit, such as 2.5GiB or 1800MiB", text)
	}
	return size, nil
}

func parseIntensity(text string) ([]float64, error) {
	items, err := parseList(text)
	list := make([]float64, len(items))
	for i, item := range items {
		if list[i], err = strconv.ParseFloat(item, 64); err != nil || !(list[i] == 0 || list[i] >= 8 && list[i] <= 32) {
			return nil, fmt.Errorf("%q is not a number from 8 to 32; with 0, or without the option, batches fit the device's speed", item)
		}
	}
	return list, err
}
