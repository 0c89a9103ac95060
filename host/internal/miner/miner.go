// Package miner mines. It makes a layout of the config's groups (layout.go), with their pools (source.go, demo.go) and
// cards (card.go), and runs a rig of that beside all that watches it (monitor.go) and the owner's orders (orders.go).
// Of the project it may import every package but checkup, bench and lines.
package miner

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"sync"
	"time"

	"adit/host/config"
	"adit/host/internal/console"
	"adit/host/internal/device"
	"adit/host/internal/knobs"
	"adit/host/internal/rig"
	"adit/host/internal/stratum"
	"adit/host/internal/tune"
)

// A Miner mines as a config says.
type Miner struct {
	// Config is the one to start with.
	Config  *config.Config
	Screen  *console.Console
	Saved   *knobs.Saved
	Version string
}

// A session is a Miner's run, through all its reloads.
type session struct {
	*Miner
	journal *rig.Journal
	rig     *rig.Rig
	cards   *cards
	demos   demoCounts
	memory  *stratum.Memory

	// watching lasts until the rig has stopped, and so do the watchers.
	watching context.Context
	watchers sync.WaitGroup

	// orders lets one order at a time change the rig, and guards the rest.
	orders   sync.Mutex
	layout   *layout
	servers  map[server]func()
	followed map[*device.Device]bool
}

// Run mines until ctx ends or a limit is reached, and then writes a summary. It checks all that needs no device first.
func (m *Miner) Run(ctx context.Context, out io.Writer) error {
	if err := m.check(m.Config); err != nil {
		return err
	}
	if err := tryPorts(m.Config); err != nil {
		return err
	}
	s := &session{
		Miner: m, journal: rig.NewJournal(m.Screen.Log), memory: &stratum.Memory{Path: config.StatePath(config.PoolsFile)},
		layout: &layout{}, servers: map[server]func(){}, followed: map[*device.Device]bool{},
	}
	machine := &device.Machine{Config: m.Config, Log: s.journal.Logger, Saved: m.Saved, Unattended: true}
	if err := machine.Open(ctx); err != nil {
		return err
	}
	defer machine.Close()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	s.cards = newCards(tune.Tuner{Screen: m.Screen, Saved: m.Saved, Version: m.Version}, machine, func() {
		// The limit is on mining, so it starts when the first device has compiled and passed its self-test.
		if m.Config.TimeLimit > 0 {
			time.AfterFunc(m.Config.TimeLimit, stop)
		}
	})
	first, err := s.arrange(machine)
	if err != nil {
		return err
	}
	s.rig = rig.New(s.journal, first.rigConfig())
	err = s.run(ctx, stop, first)
	last := s.rig.Snapshot()
	if err == nil || slices.ContainsFunc(last.Totals, func(t rig.Total) bool { return t.AverageRate > 0 }) {
		err = errors.Join(err, m.Screen.Summary(out, last))
	}
	if err != nil {
		return err
	}
	return s.demos.write(out)
}

func (s *session) run(ctx context.Context, quit func(), first *layout) error {
	defer s.watchers.Wait()
	var stopWatching func()
	s.watching, stopWatching = context.WithCancel(context.Background())
	defer stopWatching()
	if err := s.adopt(first); err != nil {
		return err
	}
	first.machine.Announce()
	s.watchers.Go(func() { s.Screen.Watch(s.watching, s.rig.Snapshot) })
	// Orders end with the mining, and do not wait for the last shares: a second Ctrl-C must find the terminal as it was.
	defer quit()
	s.takeOrders(ctx, quit)
	return s.rig.Run(ctx)
}

// check refuses a config that leaves a group with nothing to mine.
func (m *Miner) check(c *config.Config) error {
	if c.All {
		_, err := c.OneAlgorithm("")
		return err
	}
	if c.Demo {
		return nil
	}
	for _, g := range c.Groups() {
		noPool, noAlgorithm := "no pool is given; use -a ALGO -o URL -u USER, or -c FILE, or try --demo; `adit --help` has examples",
			"no algorithm is named; give one with -a, or a coin with --coin; `adit algos` lists them"
		if g.Place != "" {
			noPool, noAlgorithm = "it has no pool; add a [[group.pool]] beneath it", "it has no algorithm; set its algo or coin"
		}
		if len(g.Pools) == 0 {
			return inGroup(g, config.Errorf("%s", noPool))
		}
		if slices.ContainsFunc(g.Coins(), func(coin config.Coin) bool { return coin.Algorithm == nil }) {
			return inGroup(g, config.Errorf("%s", noAlgorithm))
		}
		if slices.ContainsFunc(g.Pools, config.Pool.PaysNobody) {
			return inGroup(g, config.Errorf("a pool's user is still the example's WALLET; put in your own address, or you will not be paid"))
		}
	}
	return m.checkPools(c)
}

// adopt changes the rig to a layout. After an error all is as it was.
func (s *session) adopt(next *layout) error {
	c := next.machine.Config
	if err := s.serve(c); err != nil {
		if s.layout.machine != nil {
			err = errors.Join(err, s.serve(s.layout.machine.Config))
		}
		return err
	}
	s.cards.use(next)
	s.rig.Configure(next.rigConfig())
	for _, g := range next.groups {
		g.list.Replace(g.workSources()...)
		s.followSensors(g.devices())
	}
	for _, line := range next.startLines(s.Version) {
		s.journal.Info(line)
	}
	for _, warning := range next.warnings {
		s.journal.Warn(warning)
	}
	s.layout = next
	return nil
}

// name is the rig's.
func (s *session) name() string {
	host, _ := os.Hostname()
	return cmp.Or(s.cards.machine().Config.RigName, host)
}
