package host

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/sirupsen/logrus"

	"adit/host/internal/algo"
	"adit/host/internal/console"
	"adit/host/internal/rig"
	"adit/host/internal/worker"
)

// slowStart is how long a first start may take before the user is told why.
const slowStart = 3 * time.Second

// A starter starts one device's workers for one algorithm. The first that passes its self-test
// settles the knobs for all later ones, for as long as their memory can be had.
type starter struct {
	device *device
	// settings are those that are left to try, best first.
	settings []setting
	// replan lists them anew, within a limit or, with 0, within what the device has to spare now.
	replan func(limit uint64) ([]setting, error)
	setup  worker.Setup
	watch  worker.Watch
	launch func(context.Context, worker.Setup, worker.Watch) (*worker.Process, error)
	gate   *gate
	// used is set by the first start, and settled by one that has worked.
	used, settled bool
	// started, unless it is nil, hears of each worker that a rig gets.
	started func()
	// step is the latest of a first start, or nil before any.
	step atomic.Pointer[worker.Progress]
}

// starters plans an algorithm on the chosen devices. One that it does not fit is left out with a
// warning, unless that leaves none.
func (h *Host) starters(m *machine, a *algo.Algorithm) ([]*starter, error) {
	var starters []*starter
	var unfit []error
	for _, d := range m.chosen {
		s, err := h.starter(m, d, a)
		switch {
		case isMistake(err):
			return nil, err
		case err != nil:
			unfit = append(unfit, err)
		default:
			if twin := slices.IndexFunc(starters, s.compilesLike); twin >= 0 {
				s.gate = starters[twin].gate
			}
			starters = append(starters, s)
		}
	}
	if len(starters) == 0 {
		return nil, unfit[0]
	}
	for _, err := range unfit {
		logrus.Warnf("%v; it is left out", err)
	}
	return starters, nil
}

func (s *starter) compilesLike(other *starter) bool {
	return s.device.model() == other.device.model() && slices.Equal(s.settings[0].plan.Programs, other.settings[0].plan.Programs)
}

func (h *Host) starter(m *machine, d *device, a *algo.Algorithm) (*starter, error) {
	settings, err := h.settings(m, d, a)
	if err != nil {
		return nil, err
	}
	for _, idle := range h.idleKnobs(m, d, a, settings[0]) {
		logrus.Warn(idle)
	}
	// Runtimes for processors compile everything twice when asked for a binary, and PoCL has a cache of its own.
	setup := worker.Setup{Device: d.ref, Algorithm: a.Name}
	if d.kind != processor {
		setup.CacheDir = cacheDir()
	}
	return &starter{
		device: d, settings: settings, launch: m.launcher.Open, gate: newGate(), watch: worker.Watch{Patience: h.config.StallLimit},
		setup: setup, replan: func(limit uint64) ([]setting, error) {
			if limit == 0 {
				return h.settings(m, d, a)
			}
			return h.resolve(m, d, a, limit)
		},
	}, nil
}

// card gives the device to a rig.
func (s *starter) card() rig.Card {
	d := s.device
	return rig.Card{
		Index: d.index, Name: d.name, Vendor: d.vendor, PCI: d.info.PCI, Driver: d.info.Driver,
		Open: func(ctx context.Context, progress func(worker.Progress)) (rig.Worker, error) {
			p, err := s.start(ctx, progress)
			if err != nil {
				return nil, err
			}
			if s.started != nil {
				s.started()
			}
			return p, nil
		},
	}
}

// start gives a worker that has passed its self-test. progress may be nil.
func (s *starter) start(ctx context.Context, progress func(worker.Progress)) (*worker.Process, error) {
	if s.settled {
		s.watch.Progress = progress
		p, err := s.attempt(ctx)
		if !errors.Is(err, worker.ErrNoMemory) {
			return p, err
		}
		s.unsettle()
	}
	if s.used {
		// The fault that failed the last start may have passed, so the best setting gets another chance.
		settings, err := s.replan(0)
		if err != nil {
			return nil, err
		}
		s.settings = settings
	}
	s.used = true
	return s.settle(ctx, progress)
}

// unsettle has the next start plan anew, and gives it the time to compile.
func (s *starter) unsettle() { s.settled, s.setup.Overcommit, s.watch.Starting = false, false, 0 }

// settle tries the settings in turn.
func (s *starter) settle(ctx context.Context, progress func(worker.Progress)) (*worker.Process, error) {
	tellTwins := s.gate.pass(ctx)
	defer s.gate.open()
	s.watch.Progress = func(step worker.Progress) {
		s.step.Store(&step)
		if tellTwins(step); progress != nil {
			progress(step)
		}
	}
	notice := time.AfterFunc(slowStart, func() {
		logrus.Infof("device %d: compiling and testing the kernels for %s; a first start can take minutes", s.device.index, s.setup.Algorithm)
	})
	defer notice.Stop()
	for {
		p, err := s.attempt(ctx)
		if errors.Is(err, worker.ErrDied) {
			// One death may be no fault of the kernels, and a fallback would cost speed for the whole run.
			logrus.Warnf("device %d: %v; trying again", s.device.index, err)
			p, err = s.attempt(ctx)
		}
		if err == nil {
			// What a killed worker held may not count as free yet when the next one asks.
			s.settled, s.setup.Overcommit = true, true
			logrus.Infof("%v passed the self-test for %s: %v, %s", s.device, s.setup.Algorithm, s.settings[0], humanize.IBytes(p.Ready().MemoryBytes))
			logrus.Debugf("device %d has the knobs %v", s.device.index, p.Ready().Knobs)
		}
		// No other setting helps a card that cannot be reached.
		if err == nil || ctx.Err() != nil || errors.Is(err, worker.ErrNoDevice) {
			return p, err
		}
		if s.shrink(err) {
			continue
		}
		if len(s.settings) == 1 {
			return nil, err
		}
		logrus.Warnf("device %d: falling back to %v, since %v failed: %v", s.device.index, s.settings[1], s.settings[0], err)
		s.settings = s.settings[1:]
	}
}

// shrink answers a want of memory with the settings of a smaller layout. It says whether there is
// reason to try again.
func (s *starter) shrink(err error) bool {
	failure, _ := errors.AsType[*worker.Failure](err)
	if !errors.Is(err, worker.ErrNoMemory) {
		return false
	}
	// If even the smallest layout is more than is free, the driver may still make room.
	told := failure.FreeBytes > 0
	s.setup.Overcommit = s.setup.Overcommit || told
	failed := s.settings[0].plan.MemoryBytes
	smaller, planErr := s.replan(limitBelow(failed, failure.FreeBytes))
	if planErr != nil || smaller[0].plan.MemoryBytes >= failed {
		return told
	}
	logrus.Warnf("device %d: falling back to a layout of %s: %v", s.device.index, humanize.IBytes(smaller[0].plan.MemoryBytes), err)
	s.settings = smaller
	return true
}

// attempt tries the best setting that is left. Once one has worked, a start needs no compiler, and is
// given only a few times as long as the last one took.
func (s *starter) attempt(ctx context.Context) (*worker.Process, error) {
	s.setup.Knobs, s.setup.MaxMemory = s.settings[0].knobs, s.settings[0].memoryLimit
	began := time.Now()
	p, err := s.launch(ctx, s.setup, s.watch)
	switch {
	case err == nil:
		s.watch.Starting = max(4*time.Since(began), worker.DefaultPatience, s.watch.Patience)
	case errors.Is(err, worker.ErrFroze):
		s.watch.Starting *= 2
	}
	return p, err
}

// startingLine shows how far the first start has come.
func (s *starter) startingLine() string {
	switch step := s.step.Load(); {
	case step == nil:
		return s.progressLine("waiting to run", 0)
	case step.Testing:
		return s.progressLine("testing", 1)
	default:
		return s.progressLine("compiling", float64(step.Built)/float64(max(step.Programs, 1)))
	}
}

func (s *starter) progressLine(doing string, fraction float64) string {
	return fmt.Sprintf("%s %s %s on %v\n", console.Bar(fraction), doing, s.setup.Algorithm, s.device)
}
