package host

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/sirupsen/logrus"

	"adit/host/internal/algo"
	"adit/host/internal/report"
	"adit/host/internal/rig"
	"adit/host/internal/work"
	"adit/host/internal/worker"
)

// A trial is one algorithm's benchmark on one device. It is a work.Source, so it measures the very
// path that mines; its job is always the same, and so is the sequence of nonces.
type trial struct {
	algorithm *algo.Algorithm
	starter   *starter
	job       work.Job
	length    time.Duration
	retarget  chan work.Target

	mutex     sync.Mutex
	stopwatch stopwatch
	ready     *worker.Ready
	watts     []float64
}

func newTrial(a *algo.Algorithm, s *starter, personal work.Personal, length time.Duration) *trial {
	// Every Equihash solution is a share, so all are verified. A hash gets its target after the warm-up.
	job := work.Job{ID: "benchmark", Header: make([]byte, a.Protocol.HeaderSize()), Personal: personal, FreeBytes: 8, Target: work.EasiestTarget()}
	if a.Verify == nil {
		job.Coinbase, job.Target = &work.Coinbase{ExtranonceSize: 4}, work.TargetFromWork(1<<32)
	}
	return &trial{algorithm: a, starter: s, job: job, length: length}
}

// Run gives the job, and gives it again when its target changes.
func (t *trial) Run(ctx context.Context, sink work.Sink) error {
	for target := t.job.Target; ; {
		job := t.job
		job.Serial, job.Target = work.NextSerial(), target
		sink.SetJob(&job)
		select {
		case target = <-t.retarget:
		case <-ctx.Done():
			return nil
		}
	}
}

// Submit accepts what the rig has verified.
func (t *trial) Submit(_ work.Share, done func(work.Verdict)) {
	done(work.Verdict{Outcome: work.Accepted})
}

var errMeasured = errors.New("the benchmark is over")

// maxRuns is how often a benchmark is begun on a card that gets too hot in it.
const maxRuns = 5

// measure runs the trial, and again if the device had to rest. If ctx ends first, the error is its cause.
func (t *trial) measure(ctx context.Context) (result report.Result, err error) {
	runs := 0
	err = t.starter.device.heat.whileCool(ctx, func(ctx context.Context) (err error) {
		if runs++; runs > maxRuns {
			return fmt.Errorf("%v got too hot in each of %d runs; see to its cooling, or shorten the run with --time-limit", t.starter.device, maxRuns)
		}
		result, err = t.measureOnce(ctx)
		return err
	})
	return result, err
}

func (t *trial) measureOnce(ctx context.Context) (report.Result, error) {
	t.mutex.Lock()
	t.stopwatch, t.ready, t.watts, t.retarget = stopwatch{algorithm: t.algorithm, length: t.length}, nil, nil, make(chan work.Target, 1)
	t.mutex.Unlock()
	ctx, end := context.WithCancelCause(ctx)
	d, card := t.starter.device, t.starter.card()
	card.Open = t.openOnce(card, end)
	var watcher sync.WaitGroup
	watcher.Go(func() { d.heat.follow(ctx, t.sense) })
	err := rig.New(rig.Config{Algorithm: t.algorithm, Cards: []rig.Card{card}, Quiet: true, Checked: func(b rig.Batch) {
		if t.take(b) {
			end(errMeasured)
		}
	}}, t).Run(ctx)
	end(err)
	watcher.Wait()
	if err := context.Cause(ctx); !errors.Is(err, errMeasured) {
		return report.Result{}, err
	}

	result := report.Result{
		Algorithm: t.algorithm.Name, Variant: t.ready.Knobs["variant"], Knobs: report.Knobs(t.ready.Knobs), Unit: t.algorithm.Unit(),
		Device: d.name, Index: d.index, Vendor: d.vendor, Driver: d.info.Driver, MemoryBytes: t.ready.MemoryBytes,
	}
	for _, watts := range t.watts {
		result.Watts += watts / float64(len(t.watts))
	}
	if t.starter.setup.Profile {
		result.Profile = &report.Profile{CopyBytesPerSecond: t.ready.CopyRate}
	}
	if err := t.stopwatch.fill(&result); err != nil {
		return result, fmt.Errorf("%v: %w", d, err)
	}
	logrus.Infof("device %d: the CPU verified %d results of %s over %d nonces", d.index, t.stopwatch.winners, t.algorithm.Name, t.stopwatch.total.positions)
	return result, nil
}

// openOnce ends the trial where a rig that mines would replace the worker.
func (t *trial) openOnce(card rig.Card, end context.CancelCauseFunc) func(context.Context, func(worker.Progress)) (rig.Worker, error) {
	return func(ctx context.Context, progress func(worker.Progress)) (rig.Worker, error) {
		if t.ready != nil {
			end(fmt.Errorf("%v failed during the benchmark", t.starter.device))
			return nil, ctx.Err()
		}
		w, err := card.Open(ctx, progress)
		if err == nil {
			t.mutex.Lock()
			defer t.mutex.Unlock()
			t.ready = new(w.Ready())
		}
		return w, err
	}
}

// take counts a batch, and says whether there have been enough.
func (t *trial) take(batch rig.Batch) bool {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	wasRunning := t.stopwatch.running
	t.stopwatch.add(batch)
	if t.stopwatch.running && !wasRunning && t.algorithm.Verify == nil {
		t.retarget <- work.TargetFromWork(t.stopwatch.tries())
	}
	return t.stopwatch.done()
}

// sense keeps the power drawn once the load has lasted a second: a reading is a mean over the last one.
func (t *trial) sense(now *heat) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if now.reading.Watts != nil && t.stopwatch.running && t.stopwatch.warmUp.busy+t.stopwatch.total.busy >= time.Second {
		t.watts = append(t.watts, *now.reading.Watts)
	}
}

func (t *trial) progressLine() string {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if t.ready == nil {
		return t.starter.startingLine()
	}
	return t.starter.progressLine("measuring", t.stopwatch.total.busy.Seconds()/t.stopwatch.length.Seconds())
}
