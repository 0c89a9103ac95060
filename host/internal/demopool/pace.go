package demopool

import (
	"time"
)

const (
	sharesPerSecond = 4
	// A miner's speed is judged on so many shares, or after so long, but never on less than
	// shortestSample: the shares of one batch come all at once.
	sampleShares   = 32
	longestSample  = 8 * time.Second
	shortestSample = 200 * time.Millisecond
)

// A pace keeps the tries that a share takes near what gives a few shares a second.
type pace struct {
	// tries starts at floor, which suits the slowest device and does not swamp the fastest.
	tries, floor float64
	fixed        bool

	// The sample opens with a miner's first share, when it has done compiling.
	opened time.Time
	shares int
	work   float64
}

func (p *Pool) newPace() pace {
	if tries := p.config.Tries; tries > 0 {
		return pace{tries: tries, fixed: true}
	}
	tries, fixed := p.dialect.leastTries(p.config.CPU)
	return pace{tries: tries, floor: tries, fixed: fixed}
}

// count notes a share that stands for so many tries.
func (p *pace) count(tries float64, now time.Time) {
	if p.opened.IsZero() {
		p.opened = now
		return
	}
	p.shares++
	p.work += tries
}

// adjust closes the sample if it is ripe, and says whether tries has changed.
func (p *pace) adjust(now time.Time) bool {
	age := now.Sub(p.opened)
	if p.fixed || p.opened.IsZero() || age < shortestSample || age < longestSample && p.shares < sampleShares {
		return false
	}
	wanted := max(p.work/age.Seconds()/sharesPerSecond, p.tries/8, p.floor)
	p.opened, p.shares, p.work = now, 0, 0
	if wanted > p.tries/2 && wanted < p.tries*2 {
		return false
	}
	p.tries = wanted
	return true
}
