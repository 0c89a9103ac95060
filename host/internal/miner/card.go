package miner

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"adit/host/config"
	"adit/host/internal/device"
	"adit/host/internal/knobs"
	"adit/host/internal/rig"
	"adit/host/internal/search"
	"adit/host/internal/tune"
	"adit/host/internal/worker"
)

// cards prepares each device for the algorithm that it takes up, and holds it to the present config's limits.
type cards struct {
	tuner tune.First
	// ready hears of the first worker that has passed its self-test.
	ready func()

	mutex   sync.Mutex
	present *device.Machine
	// latest has the algorithm that each device of the layout was last prepared for, or will be first.
	latest map[*device.Device]*search.Algorithm
}

func newCards(tuner tune.Tuner, m *device.Machine, ready func()) *cards {
	return &cards{tuner: tune.First{Tuner: tuner}, ready: sync.OnceFunc(ready), present: m}
}

func (c *cards) machine() *device.Machine {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.present
}

// use brings in a layout's limits, and lifts those of the devices that it leaves out.
func (c *cards) use(l *layout) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	before := c.latest
	c.present, c.latest = l.machine, map[*device.Device]*search.Algorithm{}
	for _, g := range l.groups {
		for _, d := range g.devices() {
			c.latest[d] = cmp.Or(before[d], g.coin().Algorithm)
			c.present.Limit(d, c.latest[d])
			delete(before, d)
		}
	}
	for d := range before {
		c.present.Release(d)
	}
}

func (c *cards) limit(d *device.Device, a *search.Algorithm) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	// A reload may just have taken it out.
	if c.latest[d] != nil {
		c.latest[d] = a
		c.present.Limit(d, a)
	}
}

// fit gives a group those of its devices that can mine for some recipe, and says why any cannot mine for one.
func (c *cards) fit(m *device.Machine, g *group, recipes []recipe) (unfit []error, err error) {
	for _, d := range g.Chosen {
		card := rig.Card{Device: d, Settings: map[*search.Algorithm]string{}}
		card.Plan = func(ctx context.Context, a *search.Algorithm, doing func(string, float64)) (rig.Start, error) {
			return c.plan(ctx, m, d, a, doing)
		}
		for _, a := range algorithmsOf(recipes) {
			switch _, err := m.ResolveIdeally(d, a); {
			case config.IsMistake(err):
				return nil, err
			case !slices.Contains(m.Enabled(g.Group, a), d):
				unfit = append(unfit, fmt.Errorf("%v has enabled = false for %s", d, a.Name))
			case err != nil:
				unfit = append(unfit, err)
			default:
				card.Settings[a] = m.Settings(d, a)
			}
		}
		if len(card.Settings) > 0 {
			g.cards = append(g.cards, card)
		}
	}
	return unfit, nil
}

// plan tunes a card first if it needs that, unless the run is too brief.
func (c *cards) plan(ctx context.Context, m *device.Machine, d *device.Device, a *search.Algorithm, doing func(string, float64)) (rig.Start, error) {
	c.limit(d, a)
	d.AwaitMemory(ctx)
	f, err := m.NewFactory(d, a)
	brief := m.Config.TimeLimit > 0 && m.Config.TimeLimit <= time.Minute
	if err == nil && !m.Config.NoTune && !brief && c.tuner.Tune(ctx, f, models(m)-1, func(fraction float64) { doing("tuning", fraction) }) {
		d.AwaitMemory(ctx)
		f, err = m.NewFactory(d, a)
	}
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context, progress func(worker.Progress)) (worker.Worker, error) {
		w, err := f.Start(ctx, progress)
		if err == nil {
			c.ready()
		}
		return w, err
	}, nil
}

// models counts the kinds of card that mine.
func models(m *device.Machine) int {
	seen := map[knobs.Model]bool{}
	for _, d := range m.Chosen {
		seen[d.Model()] = true
	}
	return len(seen)
}
