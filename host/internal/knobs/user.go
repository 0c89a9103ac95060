package knobs

import (
	"fmt"
	"maps"
	"math"

	"adit/host/config"
	"adit/host/internal/algo"
)

// User is the knobs that the user set for a device. Places names the flag or the line of each.
type User struct {
	Knobs  algo.Knobs
	Places map[string]string
}

// OfUser gathers them for the nth chosen device, which `matches` some of the config's entries.
func OfUser(c *config.Config, a *algo.Algorithm, nth int, matches func(pattern string) bool) User {
	u := User{algo.Knobs{}, map[string]string{}}
	for _, entry := range c.Entries {
		if matches(entry.Match) && (entry.Algorithm == nil || entry.Algorithm == a) {
			u.Knobs = u.Knobs.With(entry.Knobs)
			maps.Copy(u.Places, entry.Places)
		}
	}
	if c.Variant != "" {
		u.Knobs["variant"], u.Places["variant"] = c.Variant, "--variant"
	}
	// Equihash has no use for an intensity: one nonce fills a card.
	if list := c.Intensity; len(list) > 0 && a.Verify == nil && list[min(nth, len(list)-1)] > 0 {
		whole, fraction := math.Modf(list[min(nth, len(list)-1)])
		u.Knobs["batch_size"], u.Places["batch_size"] = fmt.Sprint(uint64(math.Exp2(whole)*(1+fraction))), "--intensity"
	}
	return u
}

// Tunable leaves out the size of a batch. The tuner runs batches that fit the card's speed, since
// with small ones it would only measure the cost of a launch.
func Tunable(knobs algo.Knobs) algo.Knobs {
	knobs = maps.Clone(knobs)
	delete(knobs, "batch_size")
	return knobs
}
