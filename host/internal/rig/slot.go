package rig

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"adit/host/internal/meter"
	"adit/host/internal/search"
)

const (
	// rateWindow is the stretch of mining that a device's rate covers.
	rateWindow = 30 * time.Second
	// drainTime is how long a worker that is no longer wanted has to finish the batches that its card has begun.
	drainTime = 70 * time.Millisecond
)

// A slot is a card's place in the rig. It keeps the card's counts and pauses through every change of group and
// algorithm, and gives the card one assignment after another.
type slot struct {
	rig   *Rig
	index int
	// wake says that the job, the pause, the group or the free positions may have changed.
	wake chan struct{}
	// batches counts the finished ones, and everStarted says that a worker has been ready. Only the
	// device's goroutine touches them.
	batches     uint64
	everStarted bool

	// The rig's mutex guards the rest. group is nil while the card is in none, and current while it has no worker to run.
	running bool
	card    Card
	group   *group
	current *assignment
	tally   Device
	meters  map[*search.Algorithm]*meter.Meter
	down    stopwatch
	pauses  map[Reason]string
	// setbacks has one for each setup that the card has had. It outlasts a spell on a backup's algorithm.
	setbacks map[setup]*setback
	// hopeless is why the run need not go on for this device's sake, or nil.
	hopeless error
}

// A setup is what a card's workers are started for. The zero value is none.
type setup struct {
	algorithm *search.Algorithm
	settings  string
}

// slot gives a device's, which it makes if there is none yet.
func (r *Rig) slot(index int) *slot {
	at, found := slices.BinarySearchFunc(r.devices, index, func(d *slot, index int) int { return d.index - index })
	if !found {
		r.devices = slices.Insert(r.devices, at, &slot{
			rig: r, index: index, wake: make(chan struct{}, 1), pauses: map[Reason]string{}, meters: map[*search.Algorithm]*meter.Meter{},
			setbacks: map[setup]*setback{}, tally: Device{Index: index, State: Starting},
		})
	}
	return r.devices[at]
}

func (d *slot) String() string { return fmt.Sprintf("device %d", d.index) }

func (d *slot) join(g *group, card Card) {
	d.group, d.card = g, card
	d.tally.Name, d.tally.Vendor, d.tally.PCI, d.tally.Driver = card.Name, card.Vendor, card.Info.PCI, card.Info.Driver
}

func (d *slot) meter(a *search.Algorithm) *meter.Meter {
	if d.meters[a] == nil {
		d.meters[a] = &meter.Meter{Grain: time.Second, Window: rateWindow}
	}
	return d.meters[a]
}

// wanted gives what the card should run now.
func (d *slot) wanted() setup {
	if d.group == nil || d.pauses[Owner] != "" {
		return setup{}
	}
	settings, able := d.card.Settings[d.group.algorithm]
	if !able {
		return setup{}
	}
	return setup{d.group.algorithm, settings}
}

// review ends an assignment that is no longer the wanted one, and wakes the device.
func (d *slot) review() {
	switch a := d.current; {
	case a == nil:
		d.show(d.waitingState())
	case a.dismissed.IsZero() && a.setup != d.wanted():
		a.dismissed = time.Now()
		time.AfterFunc(drainTime, a.stop)
	}
	trySend(d.wake, struct{}{})
}

// waitingState is that of a card between assignments.
func (d *slot) waitingState() (State, string) {
	switch {
	case d.group == nil || d.rig.over:
		return Stopped, ""
	case d.pauses[Owner] != "":
		return d.pausedState()
	case d.wanted() == setup{}:
		return Idle, "it cannot mine " + d.group.algorithm.Name
	}
	return Starting, ""
}

func (d *slot) pausedState() (State, string) {
	return Paused, strings.Join(slices.Sorted(maps.Values(d.pauses)), "; ")
}

// show sets the state, and starts or stops the clocks that follow from it.
func (d *slot) show(state State, detail string) {
	if state != Preparing {
		d.tally.Progress = 0
	}
	switch d.tally.State, d.tally.Detail = state, detail; state {
	case Restarting, SetAside:
		d.down.set(true)
	case Mining, Idle, Paused, Stopped:
		d.down.set(false)
	}
	d.rig.timeOutages()
}

func (d *slot) setState(state State, detail string) { d.rig.locked(func() { d.show(state, detail) }) }

// run gives the card its assignments until ctx ends.
func (d *slot) run(ctx context.Context) {
	for ctx.Err() == nil {
		if !d.runAssignment(ctx) {
			select {
			case <-d.wake:
			case <-ctx.Done():
			}
		}
	}
}

// runAssignment says whether there was one.
func (d *slot) runAssignment(ctx context.Context) bool {
	own, stop := context.WithCancel(ctx)
	defer stop()
	a := &assignment{slot: d, stop: stop, over: make(chan struct{})}
	d.rig.locked(func() {
		if a.setup = d.wanted(); a.algorithm != nil {
			d.current, a.card, a.setback, d.hopeless = a, d.card, d.setbackOf(a.algorithm), nil
		}
	})
	if a.algorithm == nil {
		return false
	}
	defer close(a.over)
	a.run(own)
	d.rig.locked(func() {
		d.current, d.rig.over = nil, d.rig.over || ctx.Err() != nil
		d.show(d.waitingState())
	})
	return true
}
