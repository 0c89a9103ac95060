// Package config turns a TOML file and command-line flags into one checked Config. Both go through
// the same table of Options, so each setting has one name, one parser and one help text. It also
// knows where the program keeps its own files. The package may import algo, search, work and wholefile.
package config

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/agnivade/levenshtein"

	"adit/host/internal/algo"
	"adit/host/internal/search"
	"adit/host/internal/work"
)

// A Config is what the user asked for. A zero field means that they did not say.
type Config struct {
	// File is the path of the config file, if one was read.
	File string

	Coin
	// All says that every algorithm was asked for.
	All bool

	// Devices are the patterns that choose devices, and Entries their knobs, weakest first.
	Devices   []string
	Entries   []Entry
	Variant   string
	Intensity []float64
	MaxMemory uint64
	NoTune    bool
	// Limits are those of the whole rig. LimitsFor gives a device's.
	Limits

	// Pools are the default group's, in order of preference. If there is none, poolDefaults has what was set for all pools.
	Pools           []Pool
	poolDefaults    Pool
	Demo            bool
	DemoJobInterval time.Duration
	// Height is for a benchmark or the demo. It is nil unless it is given.
	Height *uint64

	TimeLimit        time.Duration
	SharesLimit      uint64
	StallLimit       time.Duration
	SelfTestInterval time.Duration

	// API and CcminerAPI are a host and a port to listen on.
	API, CcminerAPI    string
	RigName, Socket    string
	LogFile, LogFormat string
	Debug, Quiet       bool
	NoColor            bool

	// tables are the [[group]]s, and flags the command line.
	tables []Group
	flags  []Setting
	// pers is the option's text, and coin what --coin names, until Load weighs them.
	pers string
	coin *algo.Coin
}

// An Error is a mistake in the command line or the config file.
type Error struct{ Err error }

// login matches USER:PASSWORD@, wherever a mistake has put it.
var login = regexp.MustCompile(`(://|[\s"']|^)[^\s"'/:]*:(?:[^\s/]|/[^\s/])[^\s]*@`)

// Error leaves out any login that the message quotes. The form that advice shows, in capitals, stays.
func (e *Error) Error() string {
	return login.ReplaceAllStringFunc(e.Err.Error(), func(quoted string) string {
		if strings.Contains(quoted, "USER:PASS") {
			return quoted
		}
		return login.ReplaceAllString(quoted, "$1...@")
	})
}

// Unwrap gives the cause.
func (e *Error) Unwrap() error { return e.Err }

// Errorf makes an *Error.
func Errorf(format string, args ...any) error { return &Error{fmt.Errorf(format, args...)} }

// IsMistake says whether an error is the user's to mend, and not a fault or a limit of the machine.
func IsMistake(err error) bool { return errors.As(err, new(*Error)) }

// parse lays the flags over a file's text, which may be empty.
func parse(path string, text []byte, flags []Setting) (*Config, error) {
	file, err := parseFile(path, text)
	if err != nil {
		return nil, err
	}
	if err := checkOneRig(flags); err != nil {
		return nil, err
	}
	c := &Config{File: path, Entries: file.entries, flags: flags}
	for _, layer := range [][]Setting{file.top, flags} {
		if err := c.apply(layer); err != nil {
			return nil, err
		}
	}
	c.settlePersonal()
	if err := c.settlePools(file, flags); err != nil {
		return nil, err
	}
	if err := c.settleGroups(file); err != nil {
		return nil, err
	}
	if mined := Algorithms(c.Groups()...); mined != nil && c.Variant != "" && !slices.ContainsFunc(mined, c.hasVariant) {
		return nil, Errorf("%s has no variant %q; it has %s", mined[0].Name, c.Variant, strings.Join(mined[0].Variants, ", "))
	}
	return c, nil
}

func (c *Config) hasVariant(a *search.Algorithm) bool { return slices.Contains(a.Variants, c.Variant) }

// VariantFor gives the option's value, unless that is meant for another of the rig's algorithms.
func (c *Config) VariantFor(a *search.Algorithm) string {
	if !c.hasVariant(a) && slices.ContainsFunc(Algorithms(c.Groups()...), c.hasVariant) {
		return ""
	}
	return c.Variant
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
	pers, persGiven := given["pers"]
	switch own := c.coin.Personal; {
	case coinGiven && persGiven && own != work.Personal{} && c.pers != auto && c.pers != string(own[:]):
		return pers.refuse(fmt.Errorf("%s is mined with %q, not %q; drop one of the two, and without the coin name the algorithm, %s",
			c.coin.Name, own[:], c.pers, its.Name))
	case coinGiven && algoGiven && c.Algorithm != its:
		return coin.refuse(fmt.Errorf("%s is mined with %s; drop the algorithm or the coin", c.coin.Name, its.Name))
	case coinGiven:
		c.Algorithm, c.All = its, false
		if !persGiven {
			c.pers = ""
		}
	case c.Algorithm != its:
		// A flag has named another algorithm than that of the file's coin.
		c.coin = nil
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
