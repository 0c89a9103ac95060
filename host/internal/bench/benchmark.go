package bench

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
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
// path that mines; its jobs are always the same, and so is the sequence of nonces.
type benchmark struct {
	*device.Factory
	Options
	height  uint64
	devices int
	// changed says that the stopwatch may want another job.
	changed chan struct{}
	rig     atomic.Pointer[rig.Rig]

	mutex     sync.Mutex
	stopwatch *stopwatch
	ready     *worker.Ready
	watts     []float64
}

func newBenchmark(f *device.Factory, options Options, devices int) *benchmark {
	f.Setup.Profile, options.Periods = options.Profile, max(options.Periods, 1)
	b := &benchmark{Factory: f, Options: options, height: f.Height(), devices: devices, changed: make(chan struct{}, 1)}
	if epochs := f.Algorithm.Protocol.Epochs; epochs != nil {
		epochs.Expect(b.height)
	}
	return b
}

// Run gives the test job, and gives it again when its target or its height should change.
func (b *benchmark) Run(ctx context.Context, sink work.Sink) error {
	for given := (*work.Job)(nil); ; {
		if job := b.job(); given == nil || job.Target != given.Target || job.Height != given.Height {
			job.ID, job.Serial, given = "benchmark", work.NextSerial(), job
			sink.SetJob(job)
		}
		select {
		case <-b.changed:
		case <-ctx.Done():
			return nil
		}
	}
}

// job has the target that the warm-up suggests, and gives each period an equal part of the time.
func (b *benchmark) job() *work.Job {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	a, s := b.Algorithm, b.stopwatch
	job := a.TestJob(b.Coin.PersonalFor(a), work.TargetFromWork(s.tries()))
	period := uint64(s.nonces.Total.Busy.Seconds() / b.Length.Seconds() * float64(b.Periods))
	job.Height = b.heightOf(min(period, b.Periods-1))
	return job
}

func (b *benchmark) heightOf(period uint64) uint64 {
	return b.height + period*b.Algorithm.Protocol.PeriodBlocks
}

// Submit accepts what the rig has verified.
func (*benchmark) Submit(_ work.Share, done func(work.Verdict)) {
	done(work.Verdict{Outcome: work.Accepted})
}

// measure runs the benchmark, and again if the device had to rest. If ctx ends first, the error is its cause.
func (b *benchmark) measure(ctx context.Context) (result report.Result, err error) {
	if err := b.CheckHeight(b.heightOf(b.Periods - 1)); err != nil {
		return result, err
	}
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
	b.stopwatch, b.ready, b.watts = newStopwatch(b.Algorithm, b.Length, b.devices), nil, nil
	b.mutex.Unlock()
	ctx, end := context.WithCancelCause(ctx)
	var watcher sync.WaitGroup
	watcher.Go(func() { b.Heat.Follow(ctx, b.sense) })
	defer watcher.Wait()
	card := rig.Card{
		Device: b.Device, Settings: map[*search.Algorithm]string{b.Algorithm: ""},
		Plan: func(context.Context, *search.Algorithm, func(string, float64)) (rig.Start, error) {
			return b.startOnce(end), nil
		},
	}
	r := rig.New(rig.NewJournal(b.Log), rig.Config{
		Groups: []rig.GroupConfig{{Name: rig.DefaultGroup, Source: b, Algorithm: b.Algorithm, Cards: []rig.Card{card}}}, Quiet: true,
		Checked: func(batch rig.Batch) {
			if b.take(batch) {
				end(errMeasured)
			}
		},
	})
	b.rig.Store(r)
	end(r.Run(ctx))
	return context.Cause(ctx)
}

func (b *benchmark) result() (report.Result, error) {
	a, knobs := b.Algorithm, b.Settings[0].Plan.Knobs
	result := report.Result{
		Algorithm: a.Name, Variant: knobs["variant"], Knobs: report.Knobs(knobs), Unit: a.Unit.Name,
		Device: b.Name, Index: b.Index, Vendor: b.Vendor, Driver: b.Info.Driver, MemoryBytes: b.Settings[0].Plan.MemoryBytes,
	}
	if a.Dataset != nil {
		result.Height, result.Periods, result.MemoryBytes = &b.height, b.Periods, a.Dataset.Needs(result.Variant, b.height)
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
	b.Log.Debugf("device %d: the longest batch took %v", b.Index, b.stopwatch.longest.Round(10*time.Microsecond))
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
	b.stopwatch.add(batch)
	select {
	case b.changed <- struct{}{}:
	default:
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
	if r := b.rig.Load(); r != nil {
		if d := r.Snapshot().Devices()[0]; d.State == rig.Preparing {
			return progressLine(b.Factory, "preparing", d.Progress)
		}
	}
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if b.ready == nil {
		return startingLine(b.Factory)
	}
	return progressLine(b.Factory, "measuring", b.stopwatch.nonces.Total.Busy.Seconds()/b.Length.Seconds())
}
