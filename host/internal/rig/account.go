package rig

import (
	"slices"
	"time"

	"adit/host/internal/search"
)

// An account is all that the groups of one name have done with one algorithm. It outlives them. The rig's mutex guards it.
type account struct {
	group     string
	algorithm *search.Algorithm
	shares    Shares
	blocks    uint64
	// done is the work that the CPU has checked, and credited the work that the accepted shares imply.
	done, credited float64
	// mined is the time in which any device worked. It is the latest of the devices' own clocks.
	mined  time.Duration
	clocks map[*slot]time.Duration
}

func (r *Rig) accountOf(g *group) *account {
	at := slices.IndexFunc(r.accounts, func(a *account) bool { return a.group == g.Name && a.algorithm == g.algorithm })
	if at < 0 {
		at, r.accounts = len(r.accounts), append(r.accounts, &account{group: g.Name, algorithm: g.algorithm, clocks: map[*slot]time.Duration{}})
	}
	return r.accounts[at]
}

// add counts a batch. A device that has been away catches up with the others' time.
func (a *account) add(d *slot, done float64, busy time.Duration) {
	a.done, a.mined = a.done+done, max(a.clocks[d]+busy, a.mined)
	a.clocks[d] = a.mined
}

func (a *account) total() Total {
	t := Total{Group: a.group, Algorithm: a.algorithm.Name, Unit: a.algorithm.Unit.Name, Shares: a.shares}
	if seconds := a.mined.Seconds(); seconds > 0 {
		t.AverageRate, t.PoolRate = a.done/seconds, a.credited/seconds
	}
	return t
}

// A stopwatch sums the times in which something holds.
type stopwatch struct {
	total time.Duration
	// since is zero while it does not.
	since time.Time
}

func (s *stopwatch) set(holds bool) {
	if s.total, s.since = s.read(), (time.Time{}); holds {
		s.since = time.Now()
	}
}

func (s *stopwatch) read() time.Duration {
	if s.since.IsZero() {
		return s.total
	}
	return s.total + time.Since(s.since)
}
