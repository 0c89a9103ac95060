package rig

import (
	"math"
	"slices"
	"time"

	"adit/host/internal/search"
	"adit/host/internal/work"
)

// A setback is what has gone wrong for a card with one setup.
type setback struct {
	// Only the device's goroutine touches faults, and rest, which is the last one's length.
	faults record
	rest   time.Duration

	// The rig's mutex guards the others. spent says that no more is hoped of this setup.
	retryAt time.Time
	spent   bool
	// tooHigh is the least height for whose dataset the card has had no room.
	tooHigh uint64
}

// setbackOf takes one of the card's algorithms.
func (d *slot) setbackOf(a *search.Algorithm) *setback {
	key := setup{a, d.card.Settings[a]}
	if d.setbacks[key] == nil {
		d.setbacks[key] = &setback{tooHigh: math.MaxUint64}
	}
	return d.setbacks[key]
}

func (d *slot) spentOnAll() bool {
	for a := range d.card.Settings {
		if !d.setbackOf(a).spent {
			return false
		}
	}
	return true
}

// canMine holds for a card that is set aside and has no other algorithm, since no backup would suit it better.
func (d *slot) canMine(algorithm string, job *work.Job) bool {
	for a := range d.card.Settings {
		if a.Name == algorithm {
			s := d.setbackOf(a)
			return job.Height < s.tooHigh && (d.group.hasOneAlgorithm() || !time.Now().Before(s.retryAt))
		}
	}
	return false
}

func (g *group) hasOneAlgorithm() bool {
	return !slices.ContainsFunc(g.Cards, func(card Card) bool {
		_, able := card.Settings[g.algorithm]
		return !able || len(card.Settings) > 1
	})
}

// CanMine is for the Source to call. A group stays with a pool for as long as one card can mine for it.
func (g *group) CanMine(algorithm string, job *work.Job) (able bool) {
	g.rig.locked(func() {
		members := g.members()
		able = g.Pools < 2 || len(members) == 0 || slices.ContainsFunc(members, func(d *slot) bool { return d.canMine(algorithm, job) })
	})
	return able
}
