package host

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/sirupsen/logrus"

	"adit/host/config"
	"adit/host/internal/algo"
	"adit/host/internal/demopool"
	"adit/host/internal/rig"
	"adit/host/internal/work"
)

// Mine mines until ctx ends or a limit is reached, and then writes a summary.
func (h *Host) Mine(ctx context.Context) error {
	a, source, err := h.whatToMine()
	if err != nil {
		return err
	}
	if err := h.tryPorts(); err != nil {
		return err
	}
	m, err := h.openForMining(ctx)
	if err != nil {
		return err
	}
	defer m.close()
	starters, err := h.starters(m, a)
	if err == nil && h.tuneNewCards(ctx, m, a, starters) {
		starters, err = h.starters(m, a)
	}
	if err != nil {
		return err
	}
	if !h.config.Demo {
		return h.mine(ctx, m, a, starters, source)
	}

	var demo *demopool.Pool
	if demo, source, err = h.startDemo(m, a); err != nil {
		return err
	}
	defer demo.Close()
	if err := h.mine(ctx, m, a, starters, source); err != nil {
		return err
	}
	counts := demo.Counts()
	_, err = fmt.Fprintf(h.out, "The demo pool's own count: %d accepted, %d stale, %d duplicate, %d invalid.\n",
		counts.Accepted, counts.Stale, counts.Duplicate, counts.Invalid)
	return err
}

// onlyCPU says that no GPU is among the chosen devices.
func (m *machine) onlyCPU() bool {
	return !slices.ContainsFunc(m.chosen, func(d *device) bool { return d.kind != processor })
}

// whatToMine checks all that needs no device. For the demo there is no source yet.
func (h *Host) whatToMine() (*algo.Algorithm, work.Source, error) {
	if h.config.Demo {
		a, err := h.algorithm(defaultAlgorithm)
		return a, nil, err
	}
	if len(h.config.Pools) == 0 {
		return nil, nil, config.Errorf("no pool is given; use -a ALGO -o URL -u USER, or -c FILE, or try --demo; `adit --help` has examples")
	}
	a, err := h.algorithm("")
	if err != nil {
		return nil, nil, err
	}
	source, err := h.source(a, h.config.Pools)
	return a, source, err
}

func (h *Host) mine(ctx context.Context, m *machine, a *algo.Algorithm, starters []*starter, source work.Source) error {
	settings := rig.Config{Algorithm: a, SharesLimit: h.config.SharesLimit, SelfTestEvery: h.config.SelfTestInterval, Quiet: h.config.Quiet}
	chosen := slices.ContainsFunc(h.config.Devices, func(pattern string) bool { return pattern != "all" })
	settings.OnlyCPU = m.onlyCPU() && !chosen && !h.config.Demo
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	// The time limit is on mining, so it starts when the first device has compiled and passed its self-test.
	startClock := sync.OnceFunc(func() {
		if h.config.TimeLimit > 0 {
			time.AfterFunc(h.config.TimeLimit, stop)
		}
	})
	for _, s := range starters {
		s.started = startClock
		settings.Cards = append(settings.Cards, s.card())
	}
	r := rig.New(settings, source)
	logrus.AddHook(r.Events())

	stopMonitor, err := h.monitor(r, starters)
	if err != nil {
		return err
	}
	logrus.Infof("Adit %s mines %s", Version, a.Name)
	h.announce(m)
	if h.config.Demo && len(h.config.Pools) > 0 {
		logrus.Warn("the demo earns nothing, and the pools that are set are not used")
	}
	err = r.Run(ctx)
	stopMonitor()
	if last := r.Snapshot(); err == nil || last.AverageRate > 0 {
		err = errors.Join(err, h.console.Summary(h.out, last))
	}
	return err
}
