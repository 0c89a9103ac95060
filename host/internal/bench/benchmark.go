package bench

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"adit/host/internal/device"
	"adit/host/internal/report"
	"adit/host/internal/rig"
	"adit/host/internal/search"
	"adit/host/internal/work"
	"adit/host/internal/worker"
)

// maxRuns is how often a benchmark is begun on a card that gets too hot in it.
const maxRuns = 5

var errMeasured = errors.New("the benchmark is over")

// A benchmark is one algorithm's on one device. It is a work.Source, so it measures the very
// path that mines; its job is always the same, and so is the sequence of nonces.
type benchmark struct {
	*device.Factory
	Options
	retarget chan work.Target

	mutex     sync.Mutex
	stopwatch *stopwatch
	ready     *worker.Ready
	watts     []float64
}

func newBenchmark(f *device.Factory, options Options) *benchmark {
	f.Setup.Profile = options.Profile
	return &benchmark{Factory: f, Options: options}
}

// Run gives the test job, and gives it again if the warm-up changes its target.
func (b *benchmark) Run(ctx context.Context, sink work.Sink) error {
	var given *work.Job
	for target := work.TargetFromWork(1 << 32); ; {
		if job := b.Algorithm.TestJob(b.Coin.PersonalFor(b.Algorithm), target); given == nil || job.Target != given.Target {
			job.ID, job.Serial, given = "benchmark", work.NextSerial(), job
			sink.SetJob(job)
		}
		select {
		case target = <-b.retarget:
		case <-ctx.Done():
			return nil
		}
	}
}

// Submit accepts what the rig has verified.
func (*benchmark) Submit(_ work.Share, done func(work.Verdict)) {
	done(work.Verdict{Outcome: work.Accepted})
}

// measure runs the benchmark, and again if the device had to rest. If ctx ends first, the error is its cause.
func (b *benchmark) measure(ctx context.Context) (result report.Result, err error) {
	runs := 0
	err = b.Heat.WhileCool(ctx, func(ctx context.Context) (err error) {
		if runs++; runs > maxRuns {
			return fmt.Errorf("%v got too hot in each of %d runs; see to its cooling, or shorten the run with --time-limit", b.Device, maxRuns)
		}
		if err := b.runRig(ctx); !errors.Is(err, errMeasured) {
			return err
		}
		result, err = b.result()
		return err
	})
	return result, err
}

func (b *benchmark) runRig(ctx context.Context) error {
	b.mutex.Lock()
	b.stopwatch, b.ready, b.watts, b.retarget = newStopwatch(b.Algorithm, b.Length), nil, nil, make(chan work.Target, 1)
	b.mutex.Unlock()
	ctx, end := context.WithCancelCause(ctx)
	var watcher sync.WaitGroup
	watcher.Go(func() { b.Heat.Follow(ctx, b.sense) })
	defer watcher.Wait()
	card := rig.Card{
		Device: b.Device, Settings: map[*search.Algorithm]string{b.Algorithm: ""},
		Plan: func(context.Context, *search.Algorithm, func(string)) (rig.Start, error) {
			return b.startOnce(end), nil
		},
	}
	end(rig.New(rig.NewJournal(b.Log), rig.Config{
		Groups: []rig.GroupConfig{{Name: rig.DefaultGroup, Source: b, Algorithm: b.Algorithm, Cards: []rig.Card{card}}}, Quiet: true,
		Checked: func(batch rig.Batch) {
			if b.take(batch) {
				end(errMeasured)
			}
		},
	}).Run(ctx))
	return context.Cause(ctx)
}

func (b *benchmark) result() (report.Result, error) {
	a, knobs := b.Algorithm, b.Settings[0].Plan.Knobs
	result := report.Result{
		Algorithm: a.Name, Variant: knobs["variant"], Knobs: report.Knobs(knobs), Unit: a.Unit.Name,
		Device: b.Name, Index: b.Index, Vendor: b.Vendor, Driver: b.Info.Driver, MemoryBytes: b.Settings[0].Plan.MemoryBytes,
	}
	for _, watts := range b.watts {
		result.Watts += watts / float64(len(b.watts))
	}
	if b.Profile {
		result.Profile = &report.Profile{CopyBytesPerSecond: b.ready.CopyRate}
	}
	if err := b.stopwatch.fill(&result); err != nil {
		return result, fmt.Errorf("%v: %w", b.Device, err)
	}
	b.Log.Infof("device %d: the CPU verified %d results of %s over %.0f nonces", b.Index, b.stopwatch.winners, a.Name, b.stopwatch.nonces.Total.Done)
	return result, nil
}

// startOnce ends the benchmark where a rig that mines would replace the worker.
func (b *benchmark) startOnce(end context.CancelCauseFunc) rig.Start {
	return func(ctx context.Context, progress func(worker.Progress)) (worker.Worker, error) {
		if b.ready != nil {
			end(fmt.Errorf("%v failed during the benchmark", b.Device))
			return nil, ctx.Err()
		}
		w, err := b.Start(ctx, progress)
		if err == nil {
			b.mutex.Lock()
			defer b.mutex.Unlock()
			b.ready = new(w.Ready())
		}
		return w, err
	}
}

// take counts a batch, and says whether there have been enough.
func (b *benchmark) take(batch rig.Batch) bool {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	wasRunning := b.stopwatch.running
	b.stopwatch.add(batch)
	if b.stopwatch.running && !wasRunning {
		b.retarget <- work.TargetFromWork(b.stopwatch.tries())
	}
	return b.stopwatch.done()
}

// sense keeps the power drawn once the load has lasted a second: a reading is a mean over the last one.
func (b *benchmark) sense(now *device.Heat) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if s := b.stopwatch; now.Reading.Watts != nil && s.running && s.warmUp.Total.Busy+s.nonces.Total.Busy >= time.Second {
		b.watts = append(b.watts, *now.Reading.Watts)
	}
}

func (b *benchmark) progressLine() string {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if b.ready == nil {
		return startingLine(b.Factory)
	}
	return progressLine(b.Factory, "measuring", b.stopwatch.nonces.Total.Busy.Seconds()/b.Length.Seconds())
}
