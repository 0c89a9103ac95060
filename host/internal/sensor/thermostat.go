package sensor

import (
	"cmp"
	"time"
)

const (
	// Unless the user sets one, the limit is criticalMargin under the card's critical temperature, or
	// usualLimit where the card states none. Both are in degrees.
	criticalMargin = 5
	usualLimit     = 95
	// coolBy is how far under its limit a card must fall before it resumes.
	coolBy = 10
	// blindWait ends a pause during which the card gives no temperature. Some cards power down when
	// idle, sensor and all, and would never be seen to cool.
	blindWait = time.Minute
)

// A Thermostat says when a card should rest.
type Thermostat struct {
	// Limit is the user's temperature at which the card pauses, in degrees Celsius. With 0 it never does,
	// and with nil the limit follows the card.
	Limit *float64

	critical *float64
	hot      bool
	lastSeen time.Time
}

func (t *Thermostat) pauseAt() float64 {
	switch {
	case t.Limit != nil:
		return *t.Limit
	case t.critical != nil:
		return *t.critical - criticalMargin
	}
	return usualLimit
}

// ResumeAt is the temperature at which a paused card goes on.
func (t *Thermostat) ResumeAt() float64 { return t.pauseAt() - coolBy }

// Update takes the next reading. It says whether the card should rest, and whether that is news.
func (t *Thermostat) Update(r Reading) (hot, changed bool) {
	was := t.hot
	t.critical = cmp.Or(r.CriticalCelsius, t.critical)
	if r.Celsius == nil {
		t.hot = was && time.Since(t.lastSeen) < blindWait
	} else if t.pauseAt() > 0 {
		t.hot = *r.Celsius >= t.pauseAt() || was && *r.Celsius > t.ResumeAt()
		t.lastSeen = time.Now()
	}
	return t.hot, t.hot != was
}
