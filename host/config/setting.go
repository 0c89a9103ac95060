package config

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
)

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

// contradicts says whether two settings give one option different values, however each is spelt.
func (s Setting) contradicts(other Setting) bool {
	effect := func(s Setting) (c Config, p Pool) {
		// A bad value is refused when it is applied.
		if o := lookupOption(s.Name); o.set != nil {
			_ = o.set(&c, s.Value)
		} else {
			_ = o.setPool(&p, s.Value)
		}
		return c, p
	}
	if s.Name != other.Name {
		return false
	}
	config, pool := effect(s)
	otherConfig, otherPool := effect(other)
	return pool != otherPool || !reflect.DeepEqual(config, otherConfig)
}

func is(names ...string) func(Setting) bool {
	return func(s Setting) bool { return slices.Contains(names, s.Name) }
}

func lacks(name string) func([]Setting) bool {
	return func(settings []Setting) bool { return !slices.ContainsFunc(settings, is(name)) }
}

// named gives the settings of some options, in their order.
func named(settings []Setting, names ...string) []Setting {
	return slices.DeleteFunc(slices.Clone(settings), func(s Setting) bool { return !is(names...)(s) })
}

// checkAgreement refuses settings of equal rank of which one would be dropped.
func checkAgreement(settings []Setting) error {
	for i, s := range settings {
		if slices.ContainsFunc(settings[:i], s.contradicts) {
			return s.refuse(errors.New("it has a second value, from a URL's login, userpass or another of its names; keep one"))
		}
	}
	return nil
}

// checkOneRig refuses flags that read as several rigs, as `-a X -o A -d 0 -a Y -o B -d 1` does. Elsewhere
// the last of a repeated flag wins, so that a script can add to a command line.
func checkOneRig(flags []Setting) error {
	var changed []string
	for i, s := range flags {
		first := slices.IndexFunc(flags[:i], s.contradicts)
		if first < 0 || lookupOption(s.Name).set == nil {
			continue
		}
		changed = append(changed, s.Name)
		between := len(named(flags[first:i], "url"))
		forEachPool := between > 0 && between < len(named(flags, "url"))
		forEachDevice := slices.Contains(changed, "devices") && (slices.Contains(changed, "algo") || slices.Contains(changed, "coin"))
		if forEachPool || forEachDevice {
			return s.refuse(fmt.Errorf("it holds for the whole rig, and is given as both %q and %q; "+
				"later pools are backups, so for two algorithms write a config file with a [[group]] for each", flags[first].Value, s.Value))
		}
	}
	return nil
}
