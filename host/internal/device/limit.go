package device

import (
	"fmt"

	"adit/cl"
	"adit/host/config"
	"adit/host/internal/power"
	"adit/host/internal/search"
)

// Limit holds a device to the limits that the config gives it for an algorithm. It is called before the device is
// put to work, whenever that changes algorithm, and at each reload.
func (m *Machine) Limit(d *Device, a *search.Algorithm) {
	m.holdTo(d, m.Config.LimitsFor(d.matches, a))
}

// Release lifts the limits of a device that no longer mines.
func (m *Machine) Release(d *Device) { m.holdTo(d, config.Limits{TempLimit: new(0.0)}) }

func (m *Machine) holdTo(d *Device, limits config.Limits) {
	d.Heat.setLimit(limits.TempLimit)
	card := power.Card{PCI: d.Info.PCI, NVIDIA: d.Info.VendorID == cl.VendorNVIDIA}
	m.limiter.Hold(fmt.Sprint("device ", d.Index), card, power.Limits{Watts: limits.PowerLimit, CoreMHz: limits.MaxCoreClock})
}
