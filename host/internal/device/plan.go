package device

import (
	"context"
	"errors"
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

func (m *Machine) resolveWithin(limit uint64, d *Device, a *search.Algorithm) ([]knobs.Setting, error) {
	return knobs.Resolve(knobs.Request{
		Algorithm: a, Card: d.Info, Device: d.String(), User: knobs.OfUser(m.Config, a, slices.Index(m.Chosen, d), d.matches),
		Saved: m.Saved, Limit: limit, Most: m.mostMemory(d), Log: m.Log,
	})
}

// Factories are those of one algorithm, on the devices that it fits.
type Factories []*Factory

// Plan fits an algorithm to the chosen devices. One that it does not fit is left out with a warning,
// unless that leaves none.
func (m *Machine) Plan(a *search.Algorithm) (factories Factories, err error) {
	var unfit []error
	for _, d := range m.Chosen {
		switch f, err := m.NewFactory(d, a); {
		case config.IsMistake(err):
			return nil, err
		case err != nil:
			unfit = append(unfit, err)
		default:
			if twin := slices.IndexFunc(factories, f.compilesLike); twin >= 0 {
				f.gate = factories[twin].gate
			}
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

// OpenAndPlan opens the machine, and plans the algorithm that is named, or else `fallback`. If that is empty or all
// are asked for, it plans each that has the wanted variant and fits a device. Then it announces the devices.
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
	algorithms, variant := algo.All(), m.Config.Variant
	one, notOne := m.Config.OneAlgorithm(fallback)
	if notOne == nil {
		algorithms = []*search.Algorithm{one}
	} else if variant != "" {
		algorithms = slices.DeleteFunc(algorithms, func(a *search.Algorithm) bool { return !slices.Contains(a.Variants, variant) })
	}
	if len(algorithms) == 0 {
		return nil, config.Errorf("no algorithm has the variant %q; `adit algos` lists them", variant)
	}
	for _, a := range algorithms {
		switch factories, err := m.Plan(a); {
		case err == nil:
			each = append(each, factories)
		case a == one || config.IsMistake(err):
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

// CheckKnobs gives any mistake in a device's knobs, also in those that wait for a -a on the command line.
func (m *Machine) CheckKnobs(d *Device) error {
	refusals := map[*search.Algorithm]error{}
	for _, a := range algo.All() {
		if _, err := m.Resolve(d, a); config.IsMistake(err) {
			refusals[a] = err
		}
	}
	for _, entry := range m.Config.Entries {
		if err := refusals[entry.Algorithm]; err != nil {
			return err
		}
	}
	if m.Config.Algorithm != nil || len(refusals) < len(algo.All()) {
		return refusals[m.Config.Algorithm]
	}
	// The refusal to show is that of an algorithm which has the knobs, and so reached the device's limits.
	at := slices.IndexFunc(algo.All(), func(a *search.Algorithm) bool {
		bad, is := errors.AsType[*search.KnobError](refusals[a])
		return is && a.CheckKnob(bad.Key, bad.Value) == nil
	})
	return refusals[algo.All()[max(at, 0)]]
}

// Each runs a task for each factory: on the GPUs all at once, as they mine, and on the CPU devices
// one after another, since they share their cores.
func (factories Factories) Each(task func(i int, f *Factory)) {
	var gpus sync.WaitGroup
	for i, f := range factories {
		if isGPU(f.Device) {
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
