// Package device lists and chooses cards, and starts workers on them:
//
//  1. A Machine lists the Devices, and deals them to the config's groups (machine.go, group.go, choice.go).
//  2. It plans an algorithm on each, with the knobs that package knobs resolves for the card and its memory (plan.go, memory.go).
//  3. Each Factory starts its device's workers, and falls back until one passes the self-test (factory.go, gate.go).
//
// Whatever loads a card holds it to its limits (limit.go), and heeds its HeatGuard (heat.go). Of the project the package may import knobs, config, worker,
// sensor, power, doctor, algo, search, work and cl.
package device

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync/atomic"

	"adit/cl"
	"adit/host/internal/knobs"
	"adit/host/internal/sensor"
	"adit/host/internal/work"
	"adit/host/internal/worker"
)

// A Device is a card or a processor as the user sees it.
type Device struct {
	Index int
	Name  string
	// Vendor is "intel", "amd" or "nvidia", or else the driver's own word.
	Vendor string
	Kind   Kind
	Info   *cl.DeviceInfo
	ref    worker.Ref
	// Heat is set once the machine is open.
	Heat *HeatGuard
	// mostFree is the most free memory that the card has been seen to have.
	mostFree atomic.Uint64
}

// Model is equal for identical cards.
func (d *Device) Model() knobs.Model { return knobs.ModelOf(d.Info).Identity() }

func (d *Device) sensors() sensor.Card {
	return sensor.Card{PCI: d.Info.PCI, VendorID: d.Info.VendorID}
}

func isGPU(d *Device) bool { return d.Kind != CPU }

func (d *Device) String() string { return fmt.Sprintf("device %d (%s)", d.Index, d.Name) }

// A Kind ranks devices: those of a later one stay off beside those of an earlier one.
type Kind int

const (
	discrete Kind = iota
	integrated
	// CPU is a processor, for which OpenCL has runtimes too.
	CPU
)

func (k Kind) String() string { return [...]string{"GPU", "integrated GPU", "CPU"}[k] }

func vendorOf(info *cl.DeviceInfo) string {
	if name, known := cl.VendorNames[info.VendorID]; known && info.GPU {
		return name
	}
	text := strings.ToLower(work.Printable(info.Vendor))
	for _, name := range slices.Sorted(maps.Values(cl.VendorNames)) {
		if strings.Contains(strings.ReplaceAll(text, "advanced micro devices", "amd"), name) {
			return name
		}
	}
	return text
}

func newDevice(listing *worker.Listing, at int) *Device {
	info := &listing.Devices[at]
	d := &Device{Name: work.Printable(cl.StableName(info.Name)), Vendor: vendorOf(info), Info: info, ref: listing.Ref(at)}
	if info.Board != "" {
		d.Name = fmt.Sprintf("%s (%s)", work.Printable(info.Board), d.Name)
	}
	switch {
	case !info.GPU:
		d.Kind = CPU
	case info.Integrated():
		d.Kind = integrated
	}
	return d
}
