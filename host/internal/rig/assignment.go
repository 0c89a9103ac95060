package rig

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/cenkalti/backoff/v5"

	"adit/host/internal/work"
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

	// A card that is set aside gets one more worker after a rest, which doubles from the first to the
	// longest. If it then lasts for recoveredTime, the rests start anew.
	firstRest     = time.Minute
	longestRest   = time.Hour
	recoveredTime = 10 * time.Minute
)

// An assignment is a card's time with one setup: its workers, one after another.
type assignment struct {
	*slot
	setup
	*setback
	card Card
	stop context.CancelFunc
	// over is closed when its last worker has ended.
	over chan struct{}
	// dismissed is when another setup came to be wanted, or zero. The rig's mutex guards it.
	dismissed time.Time

	// start is nil until the card has a plan, and started says that a worker has been ready.
	start   Start
	started bool
	// prepared says that the last worker took a step towards a job, such as a part of its dataset.
	prepared bool
}

// run keeps the card mining until ctx ends. One that keeps failing is set aside, and tried again.
func (a *assignment) run(ctx context.Context) {
	for {
		began := time.Now()
		err := a.keepWorker(ctx)
		if time.Since(began) > recoveredTime && a.started {
			a.rest = 0
		}
		if ctx.Err() != nil {
			return
		}
		a.rest = min(max(2*a.rest, firstRest), longestRest)
		if a.setAside(err); !work.Sleep(ctx, a.rest) {
			return
		}
		a.countRestart(Starting, "")
	}
}

func (a *assignment) countRestart(state State, detail string) {
	a.rig.locked(func() {
		a.tally.Restarts++
		a.show(state, detail)
	})
}

// keepWorker replaces each worker that fails, until ctx ends or that is no use. The error says why.
func (a *assignment) keepWorker(ctx context.Context) error {
	pauses := backoff.ExponentialBackOff{InitialInterval: firstPause, Multiplier: 2, MaxInterval: longestPause}
	for {
		before := a.batches
		lasted, err := a.runWorker(ctx)
		// A worker with no job finishes no batch, and is none the worse. One that froze, or began a dataset, did have work.
		fruitful := a.batches > before || lasted > steadyTime && !errors.Is(err, worker.ErrFroze) && !a.prepared
		if fruitful {
			a.faults.barren = 0
		}
		if ctx.Err() != nil || !a.started {
			return err
		}
		if errors.Is(err, errWornOut) {
			a.rig.log.Infof("%v starts afresh: %v", a, err)
			continue
		}
		if tooMany := a.faults.add(err, fruitful); tooMany != nil {
			return tooMany
		}
		if fruitful && lasted > steadyTime {
			pauses.Reset()
		}
		pause := pauses.NextBackOff()
		if fruitful {
			pause = min(pause, briefPause)
		}
		a.rig.log.Warnf("%v: %v; restarting it in %v", a, err, pause)
		a.countRestart(Restarting, err.Error())
		if !work.Sleep(ctx, pause) {
			return err
		}
	}
}

func (a *assignment) showStep(what string, fraction float64) {
	a.rig.locked(func() {
		a.show(Starting, what)
		a.tally.Progress = fraction
	})
}

// runWorker runs one worker to its end. It gives the time since the worker was ready, or 0 if it never was.
func (a *assignment) runWorker(ctx context.Context) (lasted time.Duration, err error) {
	if a.start == nil {
		if a.start, err = a.card.Plan(ctx, a.algorithm, a.showStep); err != nil {
			return 0, err
		}
	}
	w, err := a.start(ctx, func(p worker.Progress) {
		if p.Testing {
			a.setState(Testing, "")
		} else {
			a.setState(Compiling, fmt.Sprintf("%d of %d", p.Built, p.Programs))
		}
	})
	if err != nil {
		return 0, err
	}
	defer w.Close()
	a.started, a.everStarted, a.prepared = true, true, false
	a.rig.locked(func() {
		a.tally.Variant, a.hopeless, a.spent, a.retryAt = w.Ready().Knobs["variant"], nil, false, time.Time{}
	})
	began := time.Now()
	err = a.drive(ctx, w)
	return max(time.Since(began), 1), err
}

// setAside ends the run if this device and all the others have never started, or have come to the longest rest, with
// every algorithm that they may mine. Short of that an exit would mend nothing, since each worker loads the driver anew.
func (a *assignment) setAside(err error) {
	var allSpent bool
	a.rig.locked(func() {
		a.retryAt, a.spent = time.Now().Add(a.rest), !a.everStarted || a.rest == longestRest
		allSpent = a.spentOnAll()
		a.show(SetAside, err.Error())
	})
	err = fmt.Errorf("%v (%s): %w", a, a.card.Name, err)
	var ended, alone bool
	if allSpent {
		ended, alone = a.rig.giveUpOn(a.slot, err)
	}
	switch {
	case !ended:
		a.rig.log.Errorf("%v; it is set aside, and tried again in %v", err, a.rest)
	case !alone:
		// A lone device's error is the program's last word; it need not be said twice.
		a.rig.log.Error(err)
	}
}

// A record is a card's recent faults.
type record struct {
	barren, wrong int
	lastWrong     time.Time
}

// add takes note of how a worker ended. It gives an error if the card should be set aside.
func (r *record) add(end error, fruitful bool) error {
	if !fruitful {
		r.barren++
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
