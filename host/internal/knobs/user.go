package knobs

import (
	"fmt"
	"maps"
	"math"

	"adit/host/config"
	"adit/host/internal/search"
)

// OfUser gathers the knobs that the user set for the nth chosen device, which `matches` some of the config's entries.
// Their sources are flags and lines.
func OfUser(c *config.Config, a *search.Algorithm, nth int, matches func(pattern string) bool) (user search.Sourced) {
	for _, entry := range c.EntriesFor(matches, a) {
		user = user.With(entry.Sourced)
	}
	if variant := c.VariantFor(a); variant != "" {
		user = user.With(search.Knobs{"variant": variant}.From("--variant"))
	}
	if list := c.Intensity; len(list) > 0 && a.TakesIntensity && list[min(nth, len(list)-1)] > 0 {
		whole, fraction := math.Modf(list[min(nth, len(list)-1)])
		user = user.With(search.Knobs{"batch_size": fmt.Sprint(uint64(math.Exp2(whole) * (1 + fraction)))}.From("--intensity"))
	}
	return user
}

// Tunable leaves out the size of a batch. The tuner runs batches that fit the card's speed, since
// with small ones it would only measure the cost of a launch.
func Tunable(knobs search.Knobs) search.Knobs {
	knobs = maps.Clone(knobs)
	delete(knobs, "batch_size")
	return knobs
}
