// Package miner mines: it joins a rig to its devices, its pools (source.go), and all that watches or pauses it
// (monitor.go). Of the project it may import every package but checkup, bench and lines.
package miner

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"adit/host/config"
	"adit/host/internal/algo"
	"adit/host/internal/console"
	"adit/host/internal/demopool"
	"adit/host/internal/device"
	"adit/host/internal/knobs"
	"adit/host/internal/rig"
	"adit/host/internal/search"
	"adit/host/internal/tune"
	"adit/host/internal/work"
	"adit/host/internal/worker"
)

// A Miner mines as a config says.
type Miner struct {
	Config  *config.Config
	Screen  *console.Console
	Saved   *knobs.Saved
	Version string
}

// Run mines until ctx ends or a limit is reached, and then writes a summary. It checks all that needs no device first.
func (m *Miner) Run(ctx context.Context, out io.Writer) error {
	journal := rig.NewJournal(m.Screen.Log)
	a, source, err := m.whatToMine(journal)
	if err != nil {
		return err
	}
	if err := m.tryPorts(); err != nil {
		return err
	}
	machine := &device.Machine{Config: m.Config, Log: journal.Logger, Saved: m.Saved, Unattended: true}
	if err := machine.Open(ctx); err != nil {
		return err
	}
	defer machine.Close()
	factories, err := m.plan(ctx, machine, a)
	if err != nil {
		return err
	}
	var demo *demopool.Pool
	if m.Config.Demo {
		if demo, source, err = m.startDemo(journal, a, machine.OnlyCPU()); err != nil {
			return err
		}
		defer demo.Close()
	}

	last, err := m.runRig(ctx, journal, machine, factories, source)
	if err == nil || last.AverageRate > 0 {
		err = errors.Join(err, m.Screen.Summary(out, last))
	}
	if err == nil && demo != nil {
		counts := demo.Counts()
		_, err = fmt.Fprintf(out, "The demo pool's own count: %d accepted, %d stale, %d duplicate, %d invalid.\n",
			counts.Accepted, counts.Stale, counts.Duplicate, counts.Invalid)
	}
	return err
}

// whatToMine gives no source for the demo, whose pool must suit the devices.
func (m *Miner) whatToMine(journal *rig.Journal) (*search.Algorithm, work.Source, error) {
	if m.Config.Demo {
		a, err := m.Config.OneAlgorithm(algo.Default)
		return a, nil, err
	}
	if len(m.Config.Pools) == 0 {
		return nil, nil, config.Errorf("no pool is given; use -a ALGO -o URL -u USER, or -c FILE, or try --demo; `adit --help` has examples")
	}
	a, err := m.Config.OneAlgorithm("")
	if err != nil {
		return nil, nil, err
	}
	source, err := m.source(journal.Logger, m.Config.Pools)
	return a, source, err
}

// plan tunes the cards that need it, unless the run is too brief for that.
func (m *Miner) plan(ctx context.Context, machine *device.Machine, a *search.Algorithm) (device.Factories, error) {
	factories, err := machine.Plan(a)
	for _, f := range factories {
		machine.Limit(f.Device, a)
	}
	brief := m.Config.TimeLimit > 0 && m.Config.TimeLimit <= time.Minute
	tuner := tune.Tuner{Screen: m.Screen, Saved: m.Saved, Version: m.Version}
	if err == nil && !m.Config.NoTune && !brief && tuner.TuneNewCards(ctx, factories) {
		return machine.Plan(a)
	}
	return factories, err
}

// runRig gives the rig's last snapshot, also with an error.
func (m *Miner) runRig(ctx context.Context, journal *rig.Journal, machine *device.Machine, factories device.Factories, source work.Source) (*rig.Snapshot, error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	c := machine.Config
	named := slices.ContainsFunc(c.Devices, func(pattern string) bool { return pattern != "all" })
	r := rig.New(rig.Config{
		Algorithm: factories[0].Algorithm, Cards: cardsUntil(c.TimeLimit, stop, factories), Journal: journal,
		SharesLimit: c.SharesLimit, SelfTestEvery: c.SelfTestInterval, Quiet: c.Quiet, OnlyCPU: machine.OnlyCPU() && !named && !c.Demo,
	}, source)
	stopMonitor, err := m.monitor(r, journal, factories)
	if err == nil {
		journal.Infof("Adit %s mines %s", m.Version, factories[0].Algorithm.Name)
		if machine.Announce(); c.Demo && len(c.Pools) > 0 {
			journal.Warn("the demo earns nothing, and the pools that are set are not used")
		}
		err = r.Run(ctx)
	}
	stopMonitor()
	return r.Snapshot(), err
}

// cardsUntil gives the devices to a rig, and calls stop after the time limit, if there is one. The limit is
// on mining, so it starts when the first device has compiled and passed its self-test.
func cardsUntil(limit time.Duration, stop func(), factories device.Factories) (cards []rig.Card) {
	startClock := sync.OnceFunc(func() { time.AfterFunc(limit, stop) })
	for _, f := range factories {
		cards = append(cards, rig.Card{Device: f.Device, Start: func(ctx context.Context, progress func(worker.Progress)) (worker.Worker, error) {
			w, err := f.Start(ctx, progress)
			if err == nil && limit > 0 {
				startClock()
			}
			return w, err
		}})
	}
	return cards
}
