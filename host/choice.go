package host

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"adit/cl"
	"adit/host/internal/work"
	"adit/host/internal/worker"
)

// A device is a card or a processor as the user sees it.
type device struct {
	index int
	name  string
	// vendor is "intel", "amd" or "nvidia", or else the driver's own word.
	vendor string
	kind   kind
	info   *cl.DeviceInfo
	ref    worker.Ref
	// heat is set once the device is chosen.
	heat *heatGuard
}

func (d *device) String() string { return fmt.Sprintf("device %d (%s)", d.index, d.name) }

// A kind ranks devices: those of a later one stay off beside those of an earlier one.
type kind int

const (
	discrete kind = iota
	integrated
	processor
)

func (k kind) String() string { return [...]string{"GPU", "integrated GPU", "CPU"}[k] }

var vendors = []struct {
	name  string
	id    uint32
	words []string
}{
	{"intel", cl.VendorIntel, []string{"intel"}},
	{"amd", cl.VendorAMD, []string{"amd", "advanced micro devices"}},
	{"nvidia", cl.VendorNVIDIA, []string{"nvidia"}},
}

func vendorOf(info *cl.DeviceInfo) string {
	text := strings.ToLower(work.Printable(info.Vendor))
	for _, v := range vendors {
		if info.GPU && info.VendorID == v.id || slices.ContainsFunc(v.words, func(word string) bool { return strings.Contains(text, word) }) {
			return v.name
		}
	}
	return text
}

func newDevice(listing *worker.Listing, at int) *device {
	info := &listing.Devices[at]
	d := &device{name: work.Printable(cl.StableName(info.Name)), vendor: vendorOf(info), info: info, ref: listing.Ref(at)}
	if info.Board != "" {
		d.name = fmt.Sprintf("%s (%s)", work.Printable(info.Board), d.name)
	}
	switch {
	case !info.GPU:
		d.kind = processor
	case info.Integrated():
		d.kind = integrated
	}
	return d
}

// driverRank is 0 for a vendor's own driver. The others know none of the vendor's instructions.
func (d *device) driverRank() int {
	return 1 + slices.IndexFunc([]string{"rusticl", "portable computing language", "openclon12", "clover"}, func(name string) bool {
		return strings.Contains(strings.ToLower(d.info.Platform), name)
	})
}

// sameCard says whether d is another driver's view of a card that `better` stands for. A driver that
// gives no addresses is taken to list the same cards as a better one that lists any like it.
func (d *device) sameCard(better *device) bool {
	if d.kind == processor || better.kind == processor {
		return false
	}
	if d.info.PCI != "" && better.info.PCI != "" {
		return d.info.PCI == better.info.PCI
	}
	return d.vendor == better.vendor && d.kind == better.kind && d.driverRank() > better.driverRank()
}

// arrange lists each card once, and numbers them in an order that does not depend on the drivers':
// by kind, and then by PCI address.
func arrange(listing *worker.Listing) []*device {
	var views, devices []*device
	for at := range listing.Devices {
		views = append(views, newDevice(listing, at))
	}
	slices.SortStableFunc(views, func(a, b *device) int { return cmp.Compare(a.driverRank(), b.driverRank()) })
	for _, d := range views {
		if !slices.ContainsFunc(devices, d.sameCard) {
			devices = append(devices, d)
		}
	}
	slices.SortStableFunc(devices, func(a, b *device) int {
		const last = "~"
		return cmp.Or(cmp.Compare(a.kind, b.kind), cmp.Compare(cmp.Or(a.info.PCI, last), cmp.Or(b.info.PCI, last)),
			cmp.Compare(a.info.Platform, b.info.Platform), cmp.Compare(a.name, b.name))
	})
	for i, d := range devices {
		d.index = i
	}
	return devices
}

// pciPattern takes an address as lspci gives it. The domain and the function may be left out.
var pciPattern = regexp.MustCompile(`^(?:([0-9a-f]{1,8}):)?([0-9a-f]{1,2}):([0-9a-f]{1,2})(?:\.([0-7]))?$`)

// matches takes a pattern in lower case: an index, a PCI address, a vendor, a kind, or part of a name.
func (d *device) matches(pattern string) bool {
	// A longer number, such as 4090, is part of a name.
	if index, err := strconv.Atoi(pattern); err == nil && len(pattern) <= 2 {
		return index == d.index
	}
	if wanted := pciPattern.FindStringSubmatch(pattern); wanted != nil {
		own := pciPattern.FindStringSubmatch(d.info.PCI)
		return own != nil && slices.EqualFunc(wanted[1:], own[1:], func(a, b string) bool {
			return a == "" || strings.TrimLeft(a, "0") == strings.TrimLeft(b, "0")
		})
	}
	switch pattern {
	case "", "all":
		return true
	case "cpu", "gpu":
		return (d.kind == processor) == (pattern == "cpu")
	case "intel", "amd", "nvidia":
		return pattern == d.vendor
	}
	return pattern == d.vendor || strings.Contains(bare(d.name), bare(pattern))
}

// bare lets "arc a770" find "Intel(R) Arc(TM) A770 Graphics".
func bare(name string) string {
	return strings.NewReplacer("(r)", "", "(tm)", "", " ", "").Replace(strings.ToLower(name))
}

// choose picks from devices that arrange has ordered. Of those that one pattern matches it takes the
// first kind only, so "intel" means the Arc cards and not the processor's own GPU beside them.
func choose(devices []*device, patterns []string) (chosen []*device, unmatched []string) {
	if len(patterns) == 0 {
		patterns = []string{"all"}
	}
	for _, pattern := range patterns {
		matched := slices.DeleteFunc(slices.Clone(devices), func(d *device) bool { return !d.matches(pattern) })
		if len(matched) == 0 {
			unmatched = append(unmatched, pattern)
		}
		for _, d := range matched {
			if d.kind == matched[0].kind && !slices.Contains(chosen, d) {
				chosen = append(chosen, d)
			}
		}
	}
	return chosen, unmatched
}
