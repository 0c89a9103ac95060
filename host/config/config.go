// Package config turns a TOML file and command-line flags into one checked Config. Both go through
// the same table of Options, so each setting has one name, one parser and one help text. The package
// may import algo and work.
package config

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/agnivade/levenshtein"

	"adit/host/internal/algo"
	"adit/host/internal/work"
)

// A Config is what the user asked for. A zero field means that they did not say.
type Config struct {
	// Algorithm is nil if none was named, or All were.
	Algorithm *algo.Algorithm
	All       bool
	// Coin is the coin's full name.
	Coin string
	// Personal is the personalization to start with. With AutoPersonal a pool's replaces it.
	Personal     work.Personal
	AutoPersonal bool
	// FixedPersonal is what --pers itself gave, as against --coin.
	FixedPersonal work.Personal

	// Devices are the patterns that choose devices, and Entries their knobs, weakest first.
	Devices   []string
	Entries   []Entry
	Variant   string
	Intensity []float64
	MaxMemory uint64
	NoTune    bool

	// Pools are in order of preference. If there is none, PoolDefaults has what was set for all pools.
	Pools           []Pool
	PoolDefaults    Pool
	Demo            bool
	DemoJobInterval time.Duration

	TimeLimit        time.Duration
	SharesLimit      uint64
	StallLimit       time.Duration
	SelfTestInterval time.Duration
	TempLimit        float64

	// API and CcminerAPI are a host and a port to listen on.
	API, CcminerAPI    string
	LogFile, LogFormat string
	Debug, Quiet       bool
	NoColor            bool

	// pers is the option's text, and coin what --coin names, until Load weighs them.
	pers string
	coin *algo.Coin
}

// A Pool is a Stratum server or a node.
type Pool struct {
	// Place names the file and line of the URL. It is empty for a flag.
	Place           string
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

// An Error is a mistake in the command line or the config file.
type Error struct{ Err error }

func (e *Error) Error() string { return e.Err.Error() }

// Unwrap gives the cause.
func (e *Error) Unwrap() error { return e.Err }

// Errorf makes an *Error.
func Errorf(format string, args ...any) error { return &Error{fmt.Errorf(format, args...)} }

// A Setting is an Option's value, as typed.
type Setting struct {
	Name, Value string
	// place names the file, line and table that it stands in. It is empty for a flag.
	place string
}

func (s Setting) refuse(err error) error {
	if s.place == "" {
		return Errorf("--%s: %w", s.Name, err)
	}
	return Errorf("%s: %s: %w", s.place, strings.ReplaceAll(s.Name, "-", "_"), err)
}

// Load reads the file at path, unless that is empty, and lays the flags over it. Every error is an *Error.
func Load(path string, flags []Setting) (*Config, error) {
	file := &file{}
	if path != "" {
		var err error
		if file, err = readFile(path); err != nil {
			return nil, err
		}
	}
	c := &Config{Entries: file.entries}
	for _, layer := range [][]Setting{file.top, flags} {
		if err := c.apply(layer); err != nil {
			return nil, err
		}
	}
	c.settlePersonal()
	if err := c.settlePools(file, flags); err != nil {
		return nil, err
	}
	if c.Algorithm != nil && c.Variant != "" && !slices.Contains(c.Algorithm.Variants, c.Variant) {
		return nil, Errorf("%s has no variant %q; it has %s", c.Algorithm.Name, c.Variant, strings.Join(c.Algorithm.Variants, ", "))
	}
	return c, nil
}

// apply lays the file's settings, or the flags, over what there is.
func (c *Config) apply(layer []Setting) error {
	given := map[string]Setting{}
	for _, s := range layer {
		if set := lookupOption(s.Name).set; set != nil {
			if err := set(c, s.Value); err != nil {
				return s.refuse(err)
			}
			given[s.Name] = s
		}
	}
	if c.coin == nil {
		return nil
	}
	its, err := algo.Lookup(c.coin.Algorithm)
	if err != nil {
		return &Error{err}
	}
	coin, coinGiven := given["coin"]
	_, algoGiven := given["algo"]
	switch {
	case coinGiven && algoGiven && c.Algorithm != its:
		return coin.refuse(fmt.Errorf("%s is mined with %s; drop the algorithm or the coin", c.coin.Name, its.Name))
	case coinGiven:
		c.Algorithm, c.All = its, false
		if _, persGiven := given["pers"]; !persGiven {
			c.pers = ""
		}
	case c.Algorithm != its:
		// A flag has named another algorithm than that of the file's coin.
		c.coin = nil
	}
	return nil
}

func (c *Config) settlePersonal() {
	if c.coin != nil {
		c.Coin, c.Personal = c.coin.Name, c.coin.Personal
	}
	switch c.pers {
	case "":
		c.AutoPersonal = c.Personal == work.Personal{}
	case auto:
		c.AutoPersonal = true
	default:
		c.FixedPersonal = work.Personal([]byte(c.pers))
		c.Personal = c.FixedPersonal
	}
}

// PersonalFor gives the personalization to use with an algorithm until a pool names one.
func (c *Config) PersonalFor(a *algo.Algorithm) work.Personal {
	if c.Personal == (work.Personal{}) {
		return a.Protocol.Personal
	}
	return c.Personal
}

// settlePools gives each pool the file's top-level settings, then its own, then the flags. Pools on
// the command line replace the file's.
func (c *Config) settlePools(file *file, flags []Setting) error {
	byName := map[string][]Setting{}
	for _, s := range flags {
		byName[s.Name] = append(byName[s.Name], s)
	}
	own := file.pools
	switch urls := len(byName["url"]); {
	case urls > 0:
		// The wallet carries over to another pool. A password might be a node's, and does not.
		var user []Setting
		if len(own) > 0 {
			user = slices.DeleteFunc(slices.Clone(own[0]), func(s Setting) bool { return s.Name != "user" })
		}
		own = slices.Repeat([][]Setting{user}, urls)
	case len(own) == 0 && slices.ContainsFunc(file.top, func(s Setting) bool { return s.Name == "url" }):
		own = [][]Setting{nil}
	}

	// A spare pool takes the settings when there is no other, so that a bad value is still refused.
	pools := make([]Pool, max(len(own), 1))
	for i := range pools {
		settings := slices.Clone(file.top)
		if i < len(own) {
			settings = append(settings, own[i]...)
		}
		for _, o := range Options {
			switch given := byName[o.Name]; {
			case o.setPool == nil || len(given) == 0:
			case len(given) == len(pools):
				settings = append(settings, given[i])
			case len(given) == 1:
				settings = append(settings, given[0])
			default:
				return given[0].refuse(fmt.Errorf("given %d times for %d pools; give it once for all, or once for each", len(given), len(own)))
			}
		}
		if err := pools[i].apply(settings); err != nil {
			return err
		}
	}
	if c.Pools = pools[:len(own)]; len(own) == 0 {
		c.PoolDefaults = pools[0]
	}
	return nil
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

// Closest gives the name that a misspelt word was most likely meant to be, or "" if none is near.
func Closest(word string, names []string) string {
	best, least := "", min(len(word)/3+1, 3)+1
	for _, name := range names {
		if distance := levenshtein.ComputeDistance(strings.ToLower(word), name); distance < least {
			best, least = name, distance
		}
	}
	return best
}

// unknownKey is the error for a key that is none of `known`.
func unknownKey(at place, key string, known []string, otherwise string) error {
	if near := Closest(key, known); near != "" {
		otherwise = fmt.Sprintf("did you mean %q?", near)
	}
	return Errorf("%s: unknown key %q; %s", at, key, otherwise)
}
