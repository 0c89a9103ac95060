package sensor

import "time"

const (
	// coolBy is how far under its limit a card must fall before it resumes, in degrees.
	coolBy = 10
	// blindWait ends a pause during which the card gives no temperature. Some cards power down when
	// idle, sensor and all, and would never be seen to cool.
	blindWait = time.Minute
)

// A Thermostat says when a card should rest.
type Thermostat struct {
	// Limit is the temperature at which the card pauses, in degrees Celsius.
	Limit float64

	hot      bool
	lastSeen time.Time
}

// ResumeAt is the temperature at which a paused card goes on.
func (t *Thermostat) ResumeAt() float64 { return t.Limit - coolBy }

// Update takes the next reading. It says whether the card should rest, and whether that is news.
func (t *Thermostat) Update(r Reading) (hot, changed bool) {
	was := t.hot
	if r.Celsius == nil {
		t.hot = was && time.Since(t.lastSeen) < blindWait
	} else {
		t.hot = *r.Celsius >= t.Limit || was && *r.Celsius > t.ResumeAt()
		t.lastSeen = time.Now()
	}
	return t.hot, t.hot != was
}
