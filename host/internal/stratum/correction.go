package stratum

const (
	// leastRefused is how many refused shares must lie above all accepted ones before the target is
	// corrected, and hardestEase is as far as that goes.
	leastRefused = 8
	hardestEase  = 1.0 / 256

	// A correction is checked by a probe at once, and again after a number of accepted shares that
	// grows fourfold from firstCheck to lastCheck.
	firstCheck = 16
	lastCheck  = 1024
)

// A correction follows a pool that is harder than it states. Such a pool's true target lies between
// the highest hash that it has accepted and the lowest that it has refused. The correction is the
// latter, so it closes in from the easy side and holds back no share that the pool would take.
//
// A target that is too hard brings no error. So any verdict that does not fit ends the correction,
// and now and then a probe invites one.
type correction struct {
	// Both eases hold only with their count above 0.
	highestAccepted, lowestRefused float64
	accepted, refused              int
	// nextCheck is the count of accepted shares at which the next probe is due.
	nextCheck, checkEvery int
}

func (c *correction) applies() bool { return c.accepted > 0 && c.refused >= leastRefused }

// doubts says that the target is likely too easy, if not by how much. With no share accepted, it
// takes longer than failover does to leave a pool that refuses everything.
func (c *correction) doubts() bool { return c.applies() || c.refused >= 2*leastRefused }

// limit is the highest ease that is worth sending.
func (c *correction) limit() float64 {
	if !c.applies() {
		return 1
	}
	return min(max(c.lowestRefused, hardestEase), 1)
}

// probe gives the highest ease of the probe that is wanted now, or 0.
func (c *correction) probe() float64 {
	if !c.applies() || c.accepted < c.nextCheck {
		return 0
	}
	return min(2*c.limit(), 1)
}

func (c *correction) learn(ease float64, a answer, probe bool) {
	if probe {
		c.checkEvery = min(max(4*c.checkEvery, firstCheck), lastCheck)
		c.nextCheck = c.accepted + c.checkEvery
	}
	switch {
	case a == accepted:
		if c.refused > 0 && ease >= c.lowestRefused {
			*c = correction{}
		}
		c.highestAccepted, c.accepted = max(c.highestAccepted, ease), c.accepted+1
	case a.mayBeWeak():
		if c.accepted > 0 && ease <= c.highestAccepted {
			*c = correction{}
		}
		if c.refused++; c.refused == 1 || ease < c.lowestRefused {
			c.lowestRefused = ease
		}
	}
}
