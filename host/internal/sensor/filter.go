package sensor

import "math"

// maxJump is the most that a card's temperature moves from one second to the next, in degrees.
const maxJump = 30

// A filter drops readings that cannot be true. A sensor that fails gives 0 or all ones, and now and then
// one gives a wild value between two sound ones.
type filter struct {
	// believed is the last temperature that passed, and doubted a later one that jumped.
	believed, doubted *float64
}

func (f *filter) pass(r Reading) Reading {
	r = possible(r)
	near := func(earlier *float64) bool { return earlier != nil && math.Abs(*r.Celsius-*earlier) <= maxJump }
	switch {
	case r.Celsius == nil:
	case f.believed == nil || near(f.believed) || near(f.doubted):
		f.believed, f.doubted = r.Celsius, nil
	default:
		f.doubted, r.Celsius = r.Celsius, nil
	}
	return r
}

func possible(r Reading) Reading {
	r.Celsius, r.MemoryCelsius, r.HotSpotCelsius = within(r.Celsius, 1, 150), within(r.MemoryCelsius, 1, 150), within(r.HotSpotCelsius, 1, 150)
	r.Watts, r.FanRPM, r.CriticalCelsius = within(r.Watts, 0, 5000), within(r.FanRPM, 0, 30000), within(r.CriticalCelsius, 70, 150)
	r.CoreMHz, r.MemoryMHz = within(r.CoreMHz, 0, 1e5), within(r.MemoryMHz, 0, 1e5)
	return r
}

func within(value *float64, least, most float64) *float64 {
	if value == nil || !(*value >= least && *value <= most) {
		return nil
	}
	return value
}
