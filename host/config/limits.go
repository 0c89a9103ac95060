package config

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"adit/host/internal/search"
)

// Limits are what one card is held to. Each is an option of the whole rig, and also a key of a [[device]].
type Limits struct {
	// TempLimit is nil unless it is given, since 0 switches the limit off.
	TempLimit *float64
	// PowerLimit is in watts and MaxCoreClock in MHz. Each is 0 unless it is given.
	PowerLimit, MaxCoreClock int64
}

func parseWatts(text string) (int64, error) {
	watts, err := strconv.ParseUint(strings.TrimSpace(strings.TrimSuffix(fold(text), "w")), 10, 64)
	if err == nil && watts == 0 {
		return 0, fmt.Errorf("%q would switch an Arc card's limit off; to leave a card as it is, give no limit", text)
	}
	if err != nil || watts < 10 || watts > 2000 {
		return 0, fmt.Errorf("%q is not a whole number of watts from 10 to 2000; for a limit of each card's own, use [[device]] in a config file", text)
	}
	return int64(watts), nil
}

func parseMegahertz(text string) (int64, error) {
	megahertz, err := strconv.ParseUint(strings.TrimSpace(strings.TrimSuffix(fold(text), "mhz")), 10, 64)
	if err != nil || megahertz < 300 || megahertz > 10000 {
		return 0, fmt.Errorf("%q is not a clock from 300 to 10000 MHz; give the highest clock itself, such as 1800, and no offset", text)
	}
	return int64(megahertz), nil
}

// EntriesFor gives the entries, weakest first, that hold for a device while it runs an algorithm.
func (c *Config) EntriesFor(matches func(pattern string) bool, a *search.Algorithm) []Entry {
	return slices.DeleteFunc(slices.Clone(c.Entries), func(e Entry) bool { return !matches(e.Match) || e.Algorithm != nil && e.Algorithm != a })
}

// LimitsFor lays a device's entries over the file's top level, and the flags over those.
func (c *Config) LimitsFor(matches func(pattern string) bool, a *search.Algorithm) Limits {
	var settings []Setting
	for _, entry := range c.EntriesFor(matches, a) {
		settings = append(settings, entry.limits...)
	}
	limits := c.Limits
	for _, s := range append(settings, c.flags...) {
		if set := lookupOption(s.Name).setLimit; set != nil {
			// Load has refused any bad value.
			_ = set(&limits, s.Value)
		}
	}
	return limits
}

// SwitchedOff gives the place of the `enabled = false` that holds for a device, or "".
func (c *Config) SwitchedOff(matches func(pattern string) bool, a *search.Algorithm) (place string) {
	for _, entry := range c.EntriesFor(matches, a) {
		if entry.Enabled != nil {
			if place = entry.Place; *entry.Enabled {
				place = ""
			}
		}
	}
	return place
}

// OnlyLimits gives a config that chooses the same devices and holds them to the same limits. It has no pool and no knob.
func (c *Config) OnlyLimits() *Config {
	bare := &Config{
		Coin: Coin{Algorithm: c.Algorithm}, Devices: c.Devices, MaxMemory: c.MaxMemory, Limits: c.Limits, TimeLimit: c.TimeLimit, flags: c.flags,
	}
	for _, entry := range c.Entries {
		if entry.Sourced = (search.Sourced{}); entry.Enabled != nil || entry.limits != nil {
			bare.Entries = append(bare.Entries, entry)
		}
	}
	return bare
}
