package doctor

import (
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"
)

// A machine is all that the doctor sees of the system. Paths given to its methods are absolute.
type machine struct {
	windows bool
	cards   []card
	root    fs.FS
	getenv  func(string) string
	// mayUse says whether this user may read and write a device node, and which group owns it.
	mayUse func(node string) (allowed bool, group string)
}

// A card is a graphics device on the PCI bus.
type card struct {
	address string
	vendor  *vendor
	model   uint32
	// driver is the kernel's, or on Windows the service's name. It is empty if there is none.
	driver     string
	integrated bool
	// aperture is the size of the card's largest window in the processor's address space, or 0 if unknown.
	aperture uint64
}

func (c card) String() string {
	return fmt.Sprintf("%s %s [%04x:%04x]", c.address, c.vendor.name, c.vendor.id, c.model)
}

// isPolaris tells the RX 460 to 590, which ROCm 6 and later refuse.
func (c card) isPolaris() bool {
	return c.vendor == amd && (c.model>>6 == 0x67c0>>6 || c.model>>5 == 0x6980>>5 || c.model == 0x6fdf)
}

// intelIntegrated is the address of the graphics inside every Intel processor.
const intelIntegrated = "0000:00:02.0"

const pciDevices = "/sys/bus/pci/devices/"

// readBus lists the cards as Linux shows them.
func (m *machine) readBus() []card {
	const displayClass = 0x03
	var cards []card
	for _, dir := range m.glob(pciDevices + "*") {
		c := card{address: path.Base(dir), vendor: vendorOf(uint32(hex(m.text(dir + "/vendor")))), model: uint32(hex(m.text(dir + "/device")))}
		if c.vendor == nil || hex(m.text(dir+"/class"))>>16 != displayClass {
			continue
		}
		if link, err := fs.ReadLink(m.root, relative(dir+"/driver")); err == nil {
			c.driver = path.Base(link)
		}
		// amdgpu gives a northbridge voltage only for graphics inside a processor.
		c.integrated = c.vendor == intel && c.address == intelIntegrated || c.vendor == amd && m.exists(dir+"/hwmon/hwmon*/in1_input")
		// A line of "resource" is a first address, a last one, and flags. The first six are the card's windows.
		fields := strings.Fields(m.text(dir + "/resource"))
		for i := 0; i < 6*3 && i+1 < len(fields); i += 3 {
			if first, last := hex(fields[i]), hex(fields[i+1]); last > first {
				c.aperture = max(c.aperture, last-first+1)
			}
		}
		cards = append(cards, c)
	}
	return cards
}

func hex(text string) uint64 {
	value, _ := strconv.ParseUint(text, 0, 64)
	return value
}

// findLibrary gives the path of the first match, looking for a bare name where the dynamic linker would.
func (m *machine) findLibrary(patterns ...string) string {
	var candidates []string
	for _, pattern := range patterns {
		if path.IsAbs(pattern) {
			candidates = append(candidates, pattern)
			continue
		}
		for dir := range strings.SplitSeq(m.getenv("LD_LIBRARY_PATH"), ":") {
			candidates = append(candidates, path.Join("/", dir, pattern))
		}
		// The linker's cache ends in a table of whole paths, each closed by a NUL.
		for name := range strings.SplitSeq(m.text("/etc/ld.so.cache"), "\x00") {
			if strings.HasSuffix(name, "/"+pattern) {
				candidates = append(candidates, name[strings.IndexByte(name, '/'):])
			}
		}
		for _, dir := range []string{"/usr/lib/*-linux-gnu", "/usr/lib64", "/usr/lib"} {
			candidates = append(candidates, path.Join(dir, pattern))
		}
	}
	for _, candidate := range candidates {
		if found := m.glob(candidate); len(found) > 0 {
			return found[0]
		}
	}
	return ""
}

// glob leaves out links that lead nowhere.
func (m *machine) glob(pattern string) []string {
	names, _ := fs.Glob(m.root, relative(pattern))
	names = slices.DeleteFunc(names, func(name string) bool {
		_, err := fs.Stat(m.root, name)
		return err != nil
	})
	for i, name := range names {
		names[i] = "/" + name
	}
	return names
}

func (m *machine) exists(pattern string) bool { return len(m.glob(pattern)) > 0 }

// text is empty for a file that cannot be read.
func (m *machine) text(name string) string {
	data, _ := fs.ReadFile(m.root, relative(name))
	return strings.TrimSpace(string(data))
}

func relative(name string) string { return strings.TrimPrefix(path.Clean(name), "/") }
