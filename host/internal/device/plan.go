package device

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"adit/host/config"
	"adit/host/internal/algo"
	"adit/host/internal/knobs"
	"adit/host/internal/search"
)

// Resolve lists what to try on a chosen device, for the memory that it has to spare now.
func (m *Machine) Resolve(d *Device, a *search.Algorithm) ([]knobs.Setting, error) {
	return m.resolveWithin(m.memoryLimit(d, d.sensors().Memory()), d, a)
}

// ResolveIdeally is Resolve for a card that has all its memory to spare. It tells what the card can mine while a worker holds it.
func (m *Machine) ResolveIdeally(d *Device, a *search.Algorithm) ([]knobs.Setting, error) {
	return m.resolveWithin(m.mostMemory(d), d, a)
}

func (m *Machine) resolveWithin(limit uint64, d *Device, a *search.Algorithm) ([]knobs.Setting, error) {
	settings, err := knobs.Resolve(knobs.Request{
		Algorithm: a, Card: d.Info, Device: d.String(), User: m.userKnobs(d, a), Saved: m.Saved, Limit: limit, Most: m.mostMemory(d), Log: m.Log,
	})
	if err == nil && m.Config.Height != nil {
		err = m.checkHeight(d, settings[0].Plan, *m.Config.Height)
	}
	return settings, err
}

func (m *Machine) userKnobs(d *Device, a *search.Algorithm) search.Sourced {
	return knobs.OfUser(m.Config, a, slices.Index(m.Chosen, d), d.matches)
}

// Settings sums up all that the config says of a device's workers for an algorithm. While it stays the same, a worker may stay.
func (m *Machine) Settings(d *Device, a *search.Algorithm) string {
	return fmt.Sprint(m.userKnobs(d, a).Knobs, m.Config.MaxMemory, m.Config.StallLimit)
}

// Factories are those of one algorithm, on the devices that it fits.
type Factories []*Factory

// Plan fits an algorithm to the chosen devices. One that it does not fit is left out with a warning,
// unless that leaves none.
func (m *Machine) Plan(a *search.Algorithm) (Factories, error) { return m.planOn(m.Chosen, a) }

func (m *Machine) planOn(devices []*Device, a *search.Algorithm) (factories Factories, err error) {
	var unfit []error
	for _, d := range devices {
		switch f, err := m.NewFactory(d, a); {
		case config.IsMistake(err):
			return nil, err
		case err != nil:
			unfit = append(unfit, err)
		default:
			factories = append(factories, f)
		}
	}
	if len(factories) == 0 {
		return nil, unfit[0]
	}
	for _, err := range unfit {
		m.Log.Warnf("%v; it is left out", err)
	}
	return factories, nil
}

// OpenAndPlan opens the machine, and plans on each device the algorithm of the command line, or those of its group, or else
// `fallback`. If that is empty or all are asked for, it plans each that has the wanted variant. Then it announces the devices.
func (m *Machine) OpenAndPlan(ctx context.Context, fallback string) ([]Factories, error) {
	if err := m.Open(ctx); err != nil {
		return nil, err
	}
	each, err := m.planEach(fallback)
	if err != nil {
		m.Close()
		return nil, err
	}
	m.Announce()
	return each, nil
}

func (m *Machine) planEach(fallback string) (each []Factories, err error) {
	wanted := map[*search.Algorithm][]*Device{}
	for _, g := range m.Groups {
		algorithms, err := m.algorithmsToTry(g, fallback)
		if err != nil {
			return nil, err
		}
		for _, a := range algorithms {
			if able := m.Enabled(g, a); len(able) > 0 {
				wanted[a] = append(wanted[a], able...)
			}
		}
	}
	for _, a := range algo.All() {
		if wanted[a] == nil {
			continue
		}
		switch factories, err := m.planOn(wanted[a], a); {
		case err == nil:
			each = append(each, factories)
		case len(wanted) == 1 || config.IsMistake(err):
			return nil, err
		default:
			m.Log.Warnf("%v; it is left out", err)
		}
	}
	if len(each) == 0 {
		return nil, errors.New("no algorithm fits a device")
	}
	return each, nil
}

func (m *Machine) algorithmsToTry(g Group, fallback string) ([]*search.Algorithm, error) {
	c := m.Config
	if own := config.Algorithms(g.Group); own != nil && !c.AlgorithmIsTyped() {
		return own, nil
	}
	if one, notOne := c.OneAlgorithm(fallback); notOne == nil {
		return []*search.Algorithm{one}, nil
	}
	all := slices.DeleteFunc(algo.All(), func(a *search.Algorithm) bool { return c.Variant != "" && !slices.Contains(a.Variants, c.Variant) })
	if len(all) == 0 {
		return nil, config.Errorf("no algorithm has the variant %q; `adit algos` lists them", c.Variant)
	}
	return all, nil
}

// CheckKnobs gives any mistake in the knobs of a device that mines some algorithms, also in those that wait for a -a on the command line.
func (m *Machine) CheckKnobs(d *Device, mined []*search.Algorithm) error {
	refusals, used := map[*search.Algorithm]error{}, false
	for _, a := range algo.All() {
		if settings, err := m.Resolve(d, a); config.IsMistake(err) {
			refusals[a] = err
		} else {
			used = used || err != nil || len(settings[0].Idle()) == 0
		}
	}
	named := slices.Clone(mined)
	for _, entry := range m.Config.Entries {
		named = append(named, entry.Algorithm)
	}
	for _, a := range named {
		if err := refusals[a]; err != nil {
			return err
		}
	}
	if mined != nil || used {
		return nil
	}
	// The refusal to show is that of an algorithm which has the knobs, and so reached the device's limits.
	at := slices.IndexFunc(algo.All(), func(a *search.Algorithm) bool {
		bad, is := errors.AsType[*search.KnobError](refusals[a])
		return is && a.CheckKnob(bad.Key, bad.Value) == nil
	})
	if at < 0 && len(refusals) < len(algo.All()) {
		return nil
	}
	return refusals[algo.All()[max(at, 0)]]
}

// Each runs a task for each factory: on the GPUs all at once, as they mine, and on the CPU devices
// one after another, since they share their cores.
func (factories Factories) Each(task func(i int, f *Factory)) {
	var gpus sync.WaitGroup
	for i, f := range factories {
		if f.machine.Limit(f.Device, f.Algorithm); isGPU(f.Device) {
			gpus.Go(func() { task(i, f) })
		}
	}
	gpus.Wait()
	for i, f := range factories {
		if !isGPU(f.Device) {
			task(i, f)
		}
	}
}
