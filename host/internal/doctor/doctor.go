// Package doctor says why a card is missing or slow, and how to fix that. It sets the PCI bus
// against what OpenCL lists, and changes nothing. It loads no driver itself, and imports only cl.
package doctor

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"adit/cl"
)

// OpenCL is the doctor's way to the drivers and to what the miner asks of a device.
type OpenCL struct {
	// List asks the drivers, with these variables added to the environment.
	List func(env ...string) cl.Listing
	// Needs lists the algorithms that a device has too little memory for.
	Needs func(*cl.DeviceInfo) []Need
}

// A Need is the memory that an algorithm takes. Main marks the miner's main algorithm.
type Need struct {
	Algorithm string
	Bytes     uint64
	Main      bool
}

// Examine looks at this machine.
func Examine(openCL OpenCL) Report { return examine(thisMachine(), openCL) }

// An exam is one visit, and its findings so far.
type exam struct {
	machine
	OpenCL
	cl.Listing
	entries []entry
	report  Report
}

// HasCard says whether a graphics card of Intel, AMD or NVIDIA is on the PCI bus, with a driver or without.
func HasCard() bool { return len(thisMachine().cards) > 0 }

func examine(m machine, openCL OpenCL) Report {
	e := &exam{machine: m, OpenCL: openCL, Listing: openCL.List(), entries: m.icdEntries()}
	e.checkLoader()
	e.checkDrivers()
	unmatched := slices.Clone(e.Devices)
	for _, c := range e.cards {
		i := slices.IndexFunc(unmatched, func(d cl.DeviceInfo) bool { return d.PCI == c.address })
		if i < 0 && !c.integrated {
			i = slices.IndexFunc(unmatched, func(d cl.DeviceInfo) bool { return d.PCI == "" && d.GPU && d.VendorID == c.vendor.id })
		}
		if i < 0 {
			e.explainMissing(c)
		} else {
			e.checkDevice(&unmatched[i])
			unmatched = slices.Delete(unmatched, i, i+1)
		}
		e.checkAperture(c)
	}
	for i := range unmatched {
		e.checkDevice(&unmatched[i])
	}
	if len(e.cards) == 0 {
		e.checkEmptyBus()
	}
	return e.report
}

func (e *exam) checkLoader() {
	switch {
	case !e.NoLoader:
	case e.windows:
		e.add(fault, "OpenCL", "OpenCL.dll is missing from System32", "install the card's driver, which brings it")
	default:
		e.add(fault, "OpenCL", "the loader, libOpenCL.so.1, is not installed", e.install(loaderPackage))
	}
}

// checkDevice looks at a device that OpenCL lists.
func (e *exam) checkDevice(d *cl.DeviceInfo) {
	subject := strings.TrimSpace(d.PCI + " " + cmp.Or(d.Board, d.Name))
	if d.Platform == "Clover" {
		e.checkClover(subject, d)
		return
	}
	e.add(fine, subject, fmt.Sprintf("%s, driver %s, %s", d.Platform, d.Driver, humanize.IBytes(d.MemoryBytes)), "")
	for _, need := range e.Needs(d) {
		severity := note
		if need.Main && d.GPU && !d.Integrated() {
			severity = fault
		}
		e.add(severity, subject, fmt.Sprintf("too little memory for %s, which needs %s", need.Algorithm, humanize.IBytes(need.Bytes)),
			"mine another algorithm on it, or leave it out with -d")
	}
	ownDriver := func(other cl.DeviceInfo) bool { return other.PCI == d.PCI && other.GPU && other.Platform != d.Platform }
	v := vendorOf(d.VendorID)
	if v != nil && d.Platform == "rusticl" && d.Architecture().Family != cl.Polaris && !slices.ContainsFunc(e.Devices, ownDriver) {
		e.add(note, subject, "it mines on Rusticl; with "+v.name+"'s own OpenCL the kernels use more of the card's instructions", e.installOwnRuntime(v))
	}
}

// checkClover looks at a card under Mesa's old OpenCL, which gives no address.
func (e *exam) checkClover(subject string, d *cl.DeviceInfo) {
	const text = "Clover, Mesa's old driver, offers only OpenCL 1.1, and cannot build the kernels"
	better := func(other cl.DeviceInfo) bool {
		return other.Platform != d.Platform && other.Architecture() == d.Architecture() && other.VendorID == d.VendorID
	}
	if slices.ContainsFunc(e.Devices, better) {
		e.add(note, subject, text+"; another driver lists the card too", "")
	} else {
		e.add(fault, subject, text, e.enableRusticl(amd))
	}
}

// smallAperture is how much of a card's memory the processor sees at once without Resizable BAR.
const smallAperture = 256 << 20

func (e *exam) checkAperture(c card) {
	if c.vendor == intel && !c.integrated && c.aperture > 0 && c.aperture <= smallAperture {
		e.add(fault, c.String(), "Resizable BAR is off: an Arc card is slow without it, and under the xe driver may not be listed",
			`in the board's firmware, switch "Above 4G Decoding" and "Resizable BAR" on, and CSM off`)
	}
}

// checkEmptyBus covers a machine with no card, and a container or virtual machine that hides its bus.
func (e *exam) checkEmptyBus() {
	faults := e.report.Faults()
	for _, v := range vendors {
		signOfCard := e.findLibrary(v.libraries...) != "" || v == nvidia && e.exists("/dev/nvidiactl")
		if signOfCard && !e.listsCardOf(v) {
			e.checkRuntime(v.name+"'s cards", v)
		}
	}
	const seat = "check the card's seating, riser and power; give a container or virtual machine the card"
	switch {
	case len(e.Devices) == 0 && e.windows:
		e.add(fault, "this machine", "no Intel, AMD or NVIDIA card is on the PCI bus, and OpenCL lists no device", seat)
	case len(e.Devices) == 0:
		e.add(fault, "this machine", "no Intel, AMD or NVIDIA card is on the PCI bus, and OpenCL lists no device",
			seat+"\nto try Adit on the processor: "+e.install(poclPackage))
	case e.report.Faults() == faults && !slices.ContainsFunc(e.Devices, func(d cl.DeviceInfo) bool { return d.GPU }):
		e.add(note, "this machine", "no Intel, AMD or NVIDIA card is on the PCI bus, so Adit mines on the processor, slowly",
			"if there should be one, "+seat)
	}
}

func (e *exam) listsCardOf(v *vendor) bool {
	return slices.ContainsFunc(e.Devices, func(d cl.DeviceInfo) bool { return d.GPU && d.VendorID == v.id })
}
