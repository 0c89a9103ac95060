package device

import (
	"fmt"
	"slices"

	"adit/host/config"
	"adit/host/internal/search"
	"adit/host/internal/sensor"
)

// CheckHeight refuses a height of the user's that the card cannot mine.
func (f *Factory) CheckHeight(height uint64) error {
	return f.machine.checkHeight(f.Device, f.Settings[0].Plan, height)
}

func (m *Machine) checkHeight(d *Device, plan *search.Plan, height uint64) error {
	a := plan.Algorithm
	if a.Dataset == nil {
		return nil
	}
	if err := a.Protocol.Epochs.CheckHeight(height); err != nil {
		return config.Errorf("--height: %w", err)
	}
	if err := a.Admit(plan.Variant, height, m.mostMemory(d)); err != nil {
		return fmt.Errorf("%v: %w", d, err)
	}
	return nil
}

// Height is that of a benchmark: the user's, or else the usual, or the highest below it that the card has room for.
func (f *Factory) Height() uint64 {
	a, plan := f.Algorithm, f.Settings[0].Plan
	switch given := f.machine.Config.Height; {
	case a.Dataset == nil:
		return 0
	case given != nil:
		return *given
	}
	if err := a.Admit(plan.Variant, a.Dataset.BenchHeight, plan.MemoryLimit); err != nil {
		f.Log.Warnf("%v: %v; height %d is taken instead", f.Device, err, plan.Height)
	}
	return plan.Height
}

// DemoHeight is the user's, or one that suits all of some devices and does not change with the memory that is free.
// Processors alone begin at 0, whose light cache takes the least time.
func (m *Machine) DemoHeight(devices []*Device, a *search.Algorithm) uint64 {
	if m.Config.Height != nil && a.Dataset != nil {
		return *m.Config.Height
	}
	var heights []uint64
	for _, d := range devices {
		if plan, err := a.Plan(d.Info, nil, m.memoryLimit(d, sensor.Memory{})); err == nil && isGPU(d) {
			heights = append(heights, plan.Height)
		}
	}
	if len(heights) == 0 {
		return 0
	}
	return slices.Min(heights)
}
