package sensor

import "time"

// An energyCounter gives the power of Intel's cards, which count energy, as the slope between two readings.
type energyCounter struct {
	microjoules *float64
	time        time.Time
}

// watts takes the next reading. A counter that stands still or starts again gives no power.
func (c *energyCounter) watts(microjoules *float64) *float64 {
	before := *c
	*c = energyCounter{microjoules, time.Now()}
	seconds := c.time.Sub(before.time).Seconds()
	if microjoules == nil || before.microjoules == nil || *microjoules <= *before.microjoules || seconds <= 0 {
		return nil
	}
	return new((*microjoules - *before.microjoules) / 1e6 / seconds)
}
