package config

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"
)

// A Pool is a Stratum server or a node.
type Pool struct {
	// Place names the file and line of the URL. It is empty for a flag.
	Place string
	// Coin is the pool's own, or else its group's.
	Coin Coin
	// URL holds no login, unless it cannot be read.
	URL, User, Pass string
	Proxy           string
	Fingerprint     string
	Redirect        string
	NoExtranonce    bool
	Timeout         time.Duration
	DiffFactor      float64
	Vote            uint16

	CoinbaseAddress, CookieFile, BlockDir string
}

// settlePools gives each pool the file's top-level settings, then its own, then the flags. Pools on
// the command line replace the file's, and one that the file has too keeps its settings.
func (c *Config) settlePools(file *file, flags []Setting) error {
	var typed [][]Setting
	for _, list := range named(flags, "url") {
		urls, err := splitURLs(list)
		if err != nil {
			return err
		}
		for _, url := range urls {
			typed = append(typed, spellOut(url))
		}
	}
	replaced, count := len(typed) > 0 && len(file.pools) > 0, cmp.Or(len(typed), len(file.pools))
	if typed == nil {
		// A spare pool takes the settings when there is no other, so that a bad value is still refused.
		typed = make([][]Setting, max(count, 1))
	}
	if err := dealFlags(flags, typed); err != nil {
		return err
	}

	pools := make([]Pool, len(typed))
	for i := range pools {
		pools[i].Coin = c.Coin
		stored, at, err := file.top, i, error(nil)
		if replaced {
			at = slices.IndexFunc(file.pools, func(own []Setting) bool { return sameURL(own, typed[i]) })
		}
		if at < 0 {
			stored, err = file.settingsFor(typed[i])
		} else if len(file.pools) > 0 {
			stored = slices.Concat(file.top, file.pools[at])
			pools[i].Coin, err = c.Coin.refined(file.pools[at])
		}
		if err := cmp.Or(err, pools[i].apply(slices.Concat(stored, typed[i]))); err != nil {
			return err
		}
	}
	if c.Pools = pools[:count]; count == 0 {
		c.poolDefaults = pools[0]
	}
	return checkSharedPassword(flags, c.Pools)
}

func sameURL(a, b []Setting) bool {
	return slices.EqualFunc(named(a, "url"), named(b, "url"), func(x, y Setting) bool {
		return strings.EqualFold(strings.TrimSpace(x.Value), strings.TrimSpace(y.Value))
	})
}

// dealFlags adds to each pool's settings the flags that are meant for it.
func dealFlags(flags []Setting, pools [][]Setting) error {
	for _, o := range Options {
		given := named(flags, o.Name)
		if o.Name == "user" {
			given = named(flags, "user", "userpass")
		}
		if o.setPool == nil || o.Name == "url" || o.Name == "userpass" || len(given) == 0 {
			continue
		}
		// A pool may have its user from its URL, and its password from that or from --userpass.
		var takers []*[]Setting
		everyPool := len(given) == len(pools) || !slices.ContainsFunc(pools, lacks(o.Name))
		for i := range pools {
			if everyPool || lacks(o.Name)(pools[i]) {
				takers = append(takers, &pools[i])
			}
		}
		if len(given) != 1 && len(given) != len(takers) {
			return given[0].refuse(fmt.Errorf("given %d times for %s; give it once for all, or once for each", len(given), english.Plural(len(takers), "pool", "")))
		}
		for i, taker := range takers {
			*taker = append(*taker, spellOut(given[i%len(given)])...)
		}
	}
	for _, settings := range pools {
		if err := checkAgreement(settings); err != nil {
			return err
		}
	}
	return nil
}

// settingsFor gives what the file lends to a pool that replaces its own. The wallet carries over. The
// password does not: it may be a node's, and on some pools it names the coin that is paid.
func (f *file) settingsFor(typed []Setting) ([]Setting, error) {
	passwords := named(slices.Concat(f.top, f.pools[0]), "pass")
	if len(passwords) > 0 && len(named(typed, "pass", "cookie-file")) == 0 {
		if last := passwords[len(passwords)-1]; cmp.Or(last.Value, NoPassword) != NoPassword {
			return nil, last.refuse(errors.New("it is not sent to the pool that -o names; give that pool its password with -p, or -p x for none"))
		}
	}
	return slices.Concat(slices.DeleteFunc(slices.Clone(f.top), is("pass")), named(f.pools[0], "user")), nil
}

func (p *Pool) apply(settings []Setting) error {
	for _, s := range settings {
		if set := lookupOption(s.Name).setPool; set != nil {
			if err := set(p, s.Value); err != nil {
				return s.refuse(err)
			}
		}
		if s.Name == "url" {
			p.Place = s.place
		}
	}
	return nil
}
