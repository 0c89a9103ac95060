package doctor

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
)

// explainMissing goes up from the kernel to OpenCL for a card that is on the bus and not listed.
// It names every cause that it sees, so that one visit mends them all.
func (e *exam) explainMissing(c card) {
	if c.integrated && slices.ContainsFunc(e.cards, func(other card) bool { return !other.integrated }) {
		e.add(note, c.String(), "integrated graphics that OpenCL does not list; beside a card, Adit would leave it off anyway", "")
		return
	}
	if e.windows {
		e.explainOnWindows(c)
		return
	}
	for _, variable := range c.vendor.hiders {
		if value := e.getenv(variable); value != "" {
			e.add(e.faultIfNoCardOf(c.vendor), c.String(), fmt.Sprintf("not listed, and %s=%q hides some cards", variable, value), "unset "+variable)
			return
		}
	}
	explained := e.checkKernelDriver(c) || e.checkNodes(c)
	if c.isPolaris() && !e.offersRusticl(amd) && len(e.Problems) == 0 {
		e.add(fault, c.String(), "ROCm 6 and later do not run the RX 460 to 590", e.enableRusticl(amd))
		return
	}
	if !c.isPolaris() && !e.listsCardOf(c.vendor) && e.checkRuntime(c.String(), c.vendor) {
		explained = true
	}
	source := c.vendor.source
	if c.isPolaris() {
		source = "Mesa"
	}
	switch {
	case explained:
	case e.NoLoader || len(e.Problems) > 0:
		e.add(note, c.String(), "not listed, because OpenCL itself has a fault", "")
	default:
		e.add(fault, c.String(), "its drivers are in place, and OpenCL does not list it: they may be older than the card, or have failed on it",
			"look for errors in: sudo dmesg | grep -i "+c.driver+"\nrestart the machine if a driver was just updated, or else install the newest of "+source)
	}
}

// faultIfNoCardOf weighs what may have been meant, such as a container that was given only some cards.
func (e *exam) faultIfNoCardOf(v *vendor) severity {
	if e.listsCardOf(v) {
		return note
	}
	return fault
}

func (e *exam) explainOnWindows(c card) {
	text := "its driver does not offer it to OpenCL"
	if c.driver == "" || strings.EqualFold(c.driver, "BasicDisplay") {
		text = "it has no driver but Windows' basic one"
	}
	e.add(fault, c.String(), text, "install the graphics driver from "+c.vendor.name+"'s own site, restart, and see that Device Manager shows no warning on the card")
}

// checkKernelDriver, like the checks after it, says whether it found a cause.
func (e *exam) checkKernelDriver(c card) bool {
	switch {
	case slices.Contains(c.vendor.kernelDrivers, c.driver):
		return false
	case c.driver == "vfio-pci":
		e.add(note, c.String(), "set aside for a virtual machine, by vfio-pci", "to mine on it here, take its ID off vfio-pci's list, and restart")
	case c.driver == "":
		e.add(fault, c.String(), "no kernel driver has taken it", e.kernelDriverFix(c))
	default:
		e.add(fault, c.String(), fmt.Sprintf("its kernel driver is %s, and OpenCL needs %s", c.driver, strings.Join(c.vendor.kernelDrivers, " or ")),
			e.kernelDriverFix(c))
	}
	return true
}

func (e *exam) kernelDriverFix(c card) string {
	const battlemage = 0xe2
	switch {
	case c.vendor == nvidia:
		return "install " + nvidia.source + ", and restart"
	case c.driver == "radeon":
		return "start the kernel with radeon.si_support=0 radeon.cik_support=0 amdgpu.si_support=1 amdgpu.cik_support=1"
	case c.vendor == amd:
		return "install AMD's firmware (Debian: firmware-amd-graphics), take nomodeset off the kernel's command line, and restart"
	}
	needed := "6.2"
	if c.model>>8 == battlemage {
		needed = "6.12"
	}
	return fmt.Sprintf("it needs Linux %s or later (this is %s) with current firmware files, and no nomodeset on the kernel's command line",
		needed, cmp.Or(e.text("/proc/sys/kernel/osrelease"), "unknown"))
}

// checkNodes looks at the files in /dev through which a driver reaches the card.
func (e *exam) checkNodes(c card) bool {
	for _, node := range e.nodesOf(c) {
		if !e.exists(node) {
			fix := "in a container, pass the card in: docker run --device " + node
			if c.vendor == nvidia {
				// The first makes nvidiactl and each card's file, and the second those of unified memory.
				fix = "run sudo nvidia-smi && sudo nvidia-modprobe -u -c 0; in a container, pass the card in: docker run --gpus all"
			}
			e.add(e.faultIfNoCardOf(c.vendor), c.String(), node+" is missing", fix)
			return true
		}
		if allowed, group := e.mayUse(node); !allowed {
			e.add(fault, c.String(), fmt.Sprintf("this user may not open it, being outside the group %s", group),
				fmt.Sprintf("sudo usermod -aG %s $USER, then log out and in again", group))
			return true
		}
	}
	return false
}

func (e *exam) nodesOf(c card) []string {
	if c.vendor == nvidia {
		nodes := []string{"/dev/nvidiactl", "/dev/nvidia-uvm"}
		for line := range strings.Lines(e.text("/proc/driver/nvidia/gpus/" + c.address + "/information")) {
			if minor, found := strings.CutPrefix(line, "Device Minor:"); found {
				nodes = append(nodes, "/dev/nvidia"+strings.TrimSpace(minor))
			}
		}
		return nodes
	}
	var nodes []string
	for _, name := range e.glob(pciDevices + c.address + "/drm/renderD*") {
		nodes = append(nodes, "/dev/dri/"+path.Base(name))
	}
	if c.vendor == amd && !c.isPolaris() {
		nodes = append(nodes, "/dev/kfd")
	}
	return nodes
}
