package rig

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/sirupsen/logrus"

	"adit/host/internal/worker"
)

const (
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
)

// A device is a card, and its workers one after another.
type device struct {
	rig  *Rig
	card Card
	// wake says that the job, the pause or the free positions may have changed.
	wake chan struct{}
	// batches counts the finished ones. Only the device's goroutine touches it.
	batches uint64

	// The rig's mutex guards these.
	tally       Device
	meter       meter
	paused      bool
	pauseReason string
}

func newDevice(r *Rig, card Card) *device {
	return &device{
		rig: r, card: card, wake: make(chan struct{}, 1),
		tally: Device{Index: card.Index, Name: card.Name, Vendor: card.Vendor, PCI: card.PCI, Driver: card.Driver, State: Starting},
	}
}

func (d *device) String() string { return fmt.Sprintf("device %d", d.card.Index) }

func (d *device) setState(state State, detail string) {
	d.rig.locked(func() { d.tally.State, d.tally.Detail = state, detail })
}

// run keeps a worker on the card until ctx ends. An error says why the card was set aside.
func (d *device) run(ctx context.Context) error {
	pauses := backoff.ExponentialBackOff{InitialInterval: firstPause, Multiplier: 2, MaxInterval: longestPause}
	var faults record
	for first := true; ctx.Err() == nil; first = false {
		before := d.batches
		lasted, err := d.employ(ctx)
		if ctx.Err() != nil {
			continue
		}
		if first && lasted == 0 {
			return d.setAside(err)
		}
		// A worker with no job finishes no batch, and is none the worse. One that froze did have work.
		fruitful := d.batches > before || lasted > steadyTime && !errors.Is(err, worker.ErrFroze)
		if hopeless := faults.add(err, fruitful); hopeless != nil {
			return d.setAside(hopeless)
		}
		if fruitful && lasted > steadyTime {
			pauses.Reset()
		}
		pause := pauses.NextBackOff()
		if fruitful {
			pause = min(pause, briefPause)
		}
		logrus.Warnf("%v: %v; restarting it in %v", d, err, pause)
		d.rig.locked(func() { d.tally.State, d.tally.Detail, d.tally.Restarts = Restarting, err.Error(), d.tally.Restarts+1 })
		select {
		case <-time.After(pause):
		case <-ctx.Done():
		}
	}
	d.setState(Stopped, "")
	return nil
}

// employ runs one worker to its end. It gives the time since the worker was ready, or 0 if it never was.
func (d *device) employ(ctx context.Context) (time.Duration, error) {
	w, err := d.card.Open(ctx, func(p worker.Progress) {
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
	d.rig.locked(func() { d.tally.Variant = w.Ready().Knobs["variant"] })
	began := time.Now()
	err = newShift(d, w).run(ctx)
	return max(time.Since(began), 1), err
}

func (d *device) setAside(err error) error {
	d.setState(SetAside, err.Error())
	err = fmt.Errorf("%v (%s): %w", d, d.card.Name, err)
	// A lone device's error is the program's last word; it need not be said twice.
	if len(d.rig.devices) > 1 {
		logrus.Errorf("%v; it is set aside", err)
	}
	return err
}

// A record is a card's recent faults.
type record struct {
	barren, wrong int
	lastWrong     time.Time
}

// add takes note of how a worker ended. It gives an error if the card should get no other.
func (r *record) add(end error, fruitful bool) error {
	if r.barren++; fruitful {
		r.barren = 0
	}
	if failure := (*worker.Failure)(nil); errors.As(end, &failure) && failure.Wrong {
		if time.Since(r.lastWrong) > forgetWrong {
			r.wrong = 0
		}
		r.wrong, r.lastWrong = r.wrong+1, time.Now()
	}
	switch {
	case r.wrong >= maxWrong:
		return fmt.Errorf("%w, and restarts did not help; check the card's clocks, cooling and riser", end)
	case r.barren >= maxBarren:
		return fmt.Errorf("%w, and %d restarts did not help; `adit doctor` may say why", end, maxBarren)
	}
	return nil
}
