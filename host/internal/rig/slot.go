package rig

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/cenkalti/backoff/v5"

	"adit/host/internal/meter"
	"adit/host/internal/work"
	"adit/host/internal/worker"
)

const (
	// rateWindow is the stretch of mining that a device's rate covers.
	rateWindow = 30 * time.Second

	// The pause before a restart doubles from the first to the longest, so that the tries outlast a
	// driver's reset of the card. After a worker that did mine it is at most briefPause, and after one
	// that mined for steadyTime it starts anew.
	firstPause   = 100 * time.Millisecond
	briefPause   = 3 * time.Second
	longestPause = 10 * time.Second
	steadyTime   = 10 * time.Second

	// A card is set aside after maxBarren workers in a row that finished no batch, or after maxWrong
	// that gave wrong results with less than forgetWrong between them. One that only crashes now and
	// then is restarted for ever.
	maxBarren   = 9
	maxWrong    = 3
	forgetWrong = 6 * time.Hour

	// A card that is set aside gets one more worker after a rest, which doubles from the first to the
	// longest. If it then lasts for recoveredTime, the rests start anew.
	firstRest     = time.Minute
	longestRest   = time.Hour
	recoveredTime = 10 * time.Minute
)

// A slot is a card in the rig, and its workers one after another.
type slot struct {
	rig  *Rig
	card Card
	// wake says that the job, the pause or the free positions may have changed.
	wake chan struct{}
	// batches counts the finished ones, and started says that a worker has been ready. Only the
	// device's goroutine touches them.
	batches uint64
	started bool

	// The rig's mutex guards these.
	tally   Device
	meter   meter.Meter
	pauses  map[Reason]string
	retryAt time.Time
	// hopeless is why the run need not go on for this device's sake, or nil.
	hopeless error
}

func newSlot(r *Rig, card Card) *slot {
	return &slot{
		rig: r, card: card, wake: make(chan struct{}, 1), pauses: map[Reason]string{}, meter: meter.Meter{Grain: time.Second, Window: rateWindow},
		tally: Device{Index: card.Index, Name: card.Name, Vendor: card.Vendor, PCI: card.Info.PCI, Driver: card.Info.Driver, State: Starting},
	}
}

func (d *slot) String() string { return fmt.Sprintf("device %d", d.card.Index) }

func (d *slot) setState(state State, detail string) {
	d.rig.locked(func() { d.tally.State, d.tally.Detail = state, detail })
}

// run keeps the card mining until ctx ends. One that keeps failing is set aside, and tried again.
func (d *slot) run(ctx context.Context) {
	var faults record
	for rest := firstRest; ; rest = min(2*rest, longestRest) {
		began := time.Now()
		err := d.keepWorker(ctx, &faults)
		if ctx.Err() != nil {
			d.setState(Stopped, "")
			return
		}
		if time.Since(began) > recoveredTime && d.started {
			rest = firstRest
		}
		if d.setAside(err, rest); !work.Sleep(ctx, rest) {
			return
		}
		d.rig.locked(func() { d.tally.State, d.tally.Detail, d.tally.Restarts = Starting, "", d.tally.Restarts+1 })
	}
}

// keepWorker replaces each worker that fails, until ctx ends or that is no use. The error says why.
func (d *slot) keepWorker(ctx context.Context, faults *record) error {
	pauses := backoff.ExponentialBackOff{InitialInterval: firstPause, Multiplier: 2, MaxInterval: longestPause}
	for {
		before := d.batches
		lasted, err := d.runWorker(ctx)
		if ctx.Err() != nil || !d.started {
			return err
		}
		// A worker with no job finishes no batch, and is none the worse. One that froze did have work.
		fruitful := d.batches > before || lasted > steadyTime && !errors.Is(err, worker.ErrFroze)
		if tooMany := faults.add(err, fruitful); tooMany != nil {
			return tooMany
		}
		if fruitful && lasted > steadyTime {
			pauses.Reset()
		}
		pause := pauses.NextBackOff()
		if fruitful {
			pause = min(pause, briefPause)
		}
		d.rig.log.Warnf("%v: %v; restarting it in %v", d, err, pause)
		d.rig.locked(func() { d.tally.State, d.tally.Detail, d.tally.Restarts = Restarting, err.Error(), d.tally.Restarts+1 })
		if !work.Sleep(ctx, pause) {
			return err
		}
	}
}

// runWorker runs one worker to its end. It gives the time since the worker was ready, or 0 if it never was.
func (d *slot) runWorker(ctx context.Context) (time.Duration, error) {
	w, err := d.card.Start(ctx, func(p worker.Progress) {
		if p.Testing {
			d.setState(Testing, "")
		} else {
			d.setState(Compiling, fmt.Sprintf("%d of %d", p.Built, p.Programs))
		}
	})
	if err != nil {
		return 0, err
	}
	defer w.Close()
	d.started = true
	d.rig.locked(func() { d.tally.Variant, d.hopeless = w.Ready().Knobs["variant"], nil })
	began := time.Now()
	err = d.drive(ctx, w)
	return max(time.Since(began), 1), err
}

// setAside ends the run if this device and all the others have never started, or have come to the
// longest rest. Short of that an exit would mend nothing, since each worker loads the driver anew.
func (d *slot) setAside(err error, rest time.Duration) {
	d.rig.locked(func() { d.tally.State, d.tally.Detail, d.retryAt = SetAside, err.Error(), time.Now().Add(rest) })
	err = fmt.Errorf("%v (%s): %w", d, d.card.Name, err)
	switch ended := (!d.started || rest == longestRest) && d.rig.giveUpOn(d, err); {
	case !ended:
		d.rig.log.Errorf("%v; it is set aside, and tried again in %v", err, rest)
	case len(d.rig.devices) > 1:
		// A lone device's error is the program's last word; it need not be said twice.
		d.rig.log.Error(err)
	}
}

// A record is a card's recent faults.
type record struct {
	barren, wrong int
	lastWrong     time.Time
}

// add takes note of how a worker ended. It gives an error if the card should be set aside.
func (r *record) add(end error, fruitful bool) error {
	if r.barren++; fruitful {
		r.barren = 0
	}
	if failure := (*worker.Failure)(nil); errors.As(end, &failure) && failure.Wrong {
		if time.Since(r.lastWrong) > forgetWrong {
			r.wrong = 0
		}
		if r.wrong, r.lastWrong = r.wrong+1, time.Now(); r.wrong >= maxWrong {
			return fmt.Errorf("%w, and restarts did not help; check the card's clocks, cooling and riser", end)
		}
	}
	if r.barren >= maxBarren {
		return fmt.Errorf("%w, and %d restarts did not help; `adit doctor` may say why", end, r.barren)
	}
	return nil
}
