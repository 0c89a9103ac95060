package device

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/sirupsen/logrus"

	"adit/host/config"
	"adit/host/internal/knobs"
	"adit/host/internal/search"
	"adit/host/internal/worker"
)

// slowStart is how long a first start may take before the user is told why.
const slowStart = 3 * time.Second

// A Factory starts one device's workers for one algorithm. The first that passes its self-test
// settles the knobs for all later ones, for as long as their memory can be had.
type Factory struct {
	*Device
	Algorithm *search.Algorithm
	Log       *logrus.Logger
	// Settings are those that are left to try, best first.
	Settings []knobs.Setting
	// Setup and Watch are what Launch is given, with the best setting's knobs.
	Setup  worker.Setup
	Watch  worker.Watch
	Launch worker.Launch

	machine *Machine
	gate    *compileGate
	// used is set by the first start, and settled by one that has worked.
	used, settled bool
	// step is the latest of a first start, or nil before any.
	step atomic.Pointer[worker.Progress]
}

// NewFactory plans an algorithm on one chosen device.
func (m *Machine) NewFactory(d *Device, a *search.Algorithm) (*Factory, error) {
	settings, err := m.Resolve(d, a)
	if err != nil {
		return nil, err
	}
	for _, idle := range settings[0].Idle() {
		m.Log.Warn(idle)
	}
	f := &Factory{
		Device: d, Algorithm: a, Log: m.Log, Settings: settings, machine: m, gate: m.gateFor(d, settings[0].Plan),
		Setup: worker.Setup{Device: d.ref, Algorithm: a.Name, MostMemory: m.mostMemory(d)},
		Watch: worker.Watch{Patience: m.Config.StallLimit}, Launch: m.launcher.Open,
	}
	// Runtimes for processors compile everything twice when asked for a binary, and PoCL has a cache of its own.
	if isGPU(d) {
		f.Setup.CacheDir = config.CacheDir()
	}
	return f, nil
}

// Start gives a worker that has passed its self-test. progress may be nil.
func (f *Factory) Start(ctx context.Context, progress func(worker.Progress)) (worker.Worker, error) {
	if f.settled {
		f.Watch.Progress = progress
		w, err := f.attempt(ctx)
		if shortage(err) == nil {
			return w, err
		}
		f.Unsettle()
	}
	if f.used {
		// The fault that failed the last start may have passed, so the best setting gets another chance.
		settings, err := f.machine.Resolve(f.Device, f.Algorithm)
		if err != nil {
			return nil, err
		}
		f.Settings = settings
	}
	f.used = true
	return f.settle(ctx, progress)
}

// Unsettle has the next start plan anew, and gives it the time to compile.
func (f *Factory) Unsettle() { f.settled, f.Setup.Overcommit, f.Watch.Starting = false, false, 0 }

// settle tries the settings in turn. A failure that may be the kernels' is put down to memory only once every variant has had it.
func (f *Factory) settle(ctx context.Context, progress func(worker.Progress)) (worker.Worker, error) {
	tellTwins := f.gate.pass(ctx)
	defer f.gate.open()
	f.Watch.Progress = func(step worker.Progress) {
		f.step.Store(&step)
		if tellTwins(step); progress != nil {
			progress(step)
		}
	}
	notice := time.AfterFunc(slowStart, func() {
		f.Log.Infof("device %d: compiling and testing the kernels for %s; a first start can take minutes", f.Index, f.Algorithm.Name)
	})
	defer notice.Stop()
	for {
		w, err := f.attempt(ctx)
		if errors.Is(err, worker.ErrDied) {
			// One death may be no fault of the kernels, and a fallback would cost speed for the whole run.
			f.Log.Warnf("device %d: %v; trying again", f.Index, err)
			w, err = f.attempt(ctx)
		}
		switch best := f.Settings[0]; {
		case err == nil:
			// What a killed worker held may not count as free yet when the next one asks.
			f.settled, f.Setup.Overcommit = true, true
			f.Log.Infof("%v passed the self-test for %s: %v, %s", f.Device, f.Algorithm.Name, best, memoryOf(best.Plan))
			f.Log.Debugf("device %d has the knobs %s", f.Index, best.Explain())
			return w, nil
		case ctx.Err() != nil, errors.Is(err, worker.ErrNoDevice):
			// No other setting helps a card that cannot be reached.
			return nil, err
		case errors.Is(err, worker.ErrNoMemory) && f.Shrink(err):
		case len(f.Settings) > 1:
			f.Settings = f.Settings[1:]
			f.Log.Warnf("device %d: falling back to %v, since %v failed: %v", f.Index, f.Settings[0], best, err)
		case !f.Shrink(err):
			return nil, err
		}
	}
}

// memoryOf names no figure for a dataset, whose size only a job tells.
func memoryOf(plan *search.Plan) string {
	if plan.Algorithm.Dataset != nil {
		return "memory as the coin needs"
	}
	return humanize.IBytes(plan.MemoryBytes) + " of memory"
}

// shortage gives the failure in err if a want of memory may have caused it, and otherwise nil.
func shortage(err error) *worker.Failure {
	if failure, is := errors.AsType[*worker.Failure](err); is && (failure.NoMemory || failure.NoResources) {
		return failure
	}
	return nil
}

// Shrink answers a want of memory with the settings of a smaller layout. It says whether there is
// reason to try again.
func (f *Factory) Shrink(err error) bool {
	failure := shortage(err)
	if failure == nil {
		return false
	}
	// If even the smallest layout is more than is free, the driver may still make room.
	told := failure.FreeBytes > 0
	f.Setup.Overcommit = f.Setup.Overcommit || told
	failed := f.Settings[0].Plan.MemoryBytes
	smaller, planErr := f.machine.resolveWithin(limitBelow(failed, failure.FreeBytes), f.Device, f.Algorithm)
	if planErr != nil || smaller[0].Plan.MemoryBytes >= failed {
		return told
	}
	f.Log.Warnf("device %d: falling back to settings that use %s: %v", f.Index, humanize.IBytes(smaller[0].Plan.MemoryBytes), err)
	f.Settings = smaller
	return true
}

// attempt tries the best setting that is left. Once one has worked, a start needs no compiler, and is
// given only a few times as long as the last one took.
func (f *Factory) attempt(ctx context.Context) (worker.Worker, error) {
	f.Setup.Knobs, f.Setup.MaxMemory = f.Settings[0].Knobs, f.Settings[0].Key().MemoryLimit
	began := time.Now()
	p, err := f.Launch(ctx, f.Setup, f.Watch)
	if errors.Is(err, worker.ErrFroze) {
		f.Watch.Starting *= 2
	}
	if err != nil {
		return nil, err
	}
	f.Watch.Starting = max(4*time.Since(began), worker.DefaultPatience, f.Watch.Patience)
	return p, nil
}

// Progress says what the first start is doing, and how far that has come.
func (f *Factory) Progress() (doing string, fraction float64) {
	switch step := f.step.Load(); {
	case step == nil:
		return "waiting to run", 0
	case step.Testing:
		return "testing", 1
	default:
		return "compiling", float64(step.Built) / float64(max(step.Programs, 1))
	}
}
