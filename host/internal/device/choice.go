package device

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"adit/host/internal/worker"
)

// driverRank is 0 for a vendor's own driver. The others know none of the vendor's instructions.
func (d *Device) driverRank() int {
	return 1 + slices.IndexFunc([]string{"rusticl", "portable computing language", "openclon12", "clover"}, func(name string) bool {
		return strings.Contains(strings.ToLower(d.Info.Platform), name)
	})
}

// sameCard says whether d is another driver's view of a card that `better` stands for. A driver that
// gives no addresses is taken to list the same cards as a better one that lists any like it.
func (d *Device) sameCard(better *Device) bool {
	if d.Kind == CPU || better.Kind == CPU {
		return false
	}
	if d.Info.PCI != "" && better.Info.PCI != "" {
		return d.Info.PCI == better.Info.PCI
	}
	return d.Vendor == better.Vendor && d.Kind == better.Kind && d.driverRank() > better.driverRank()
}

// arrange lists each card once, and numbers them in an order that does not depend on the drivers':
// by kind, and then by PCI address.
func arrange(listing *worker.Listing) []*Device {
	var views, devices []*Device
	for at := range listing.Devices {
		views = append(views, newDevice(listing, at))
	}
	slices.SortStableFunc(views, func(a, b *Device) int { return cmp.Compare(a.driverRank(), b.driverRank()) })
	for _, d := range views {
		if !slices.ContainsFunc(devices, d.sameCard) {
			devices = append(devices, d)
		}
	}
	slices.SortStableFunc(devices, func(a, b *Device) int {
		const last = "~"
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(cmp.Or(a.Info.PCI, last), cmp.Or(b.Info.PCI, last)),
			cmp.Compare(a.Info.Platform, b.Info.Platform), cmp.Compare(a.Name, b.Name))
	})
	for i, d := range devices {
		d.Index = i
	}
	return devices
}

// pciPattern takes an address as lspci gives it. The domain and the function may be left out.
var pciPattern = regexp.MustCompile(`^(?:([0-9a-f]{1,8}):)?([0-9a-f]{1,2}):([0-9a-f]{1,2})(?:\.([0-7]))?$`)

// negated gives what follows the "!" of a pattern that leaves devices out.
func negated(pattern string) (rest string, is bool) {
	rest, is = strings.CutPrefix(pattern, "!")
	return strings.TrimSpace(rest), is && rest != ""
}

// matches takes a pattern in lower case: an index, a PCI address, a vendor, a kind, or part of a name.
// With "!" before it, it matches all other devices.
func (d *Device) matches(pattern string) bool {
	if rest, is := negated(pattern); is {
		return !d.matches(rest)
	}
	if index, _ := strconv.Atoi(pattern); isIndex(pattern) {
		return index == d.Index
	}
	if wanted := pciPattern.FindStringSubmatch(pattern); wanted != nil {
		own := pciPattern.FindStringSubmatch(d.Info.PCI)
		return own != nil && slices.EqualFunc(wanted[1:], own[1:], func(a, b string) bool {
			return a == "" || strings.TrimLeft(a, "0") == strings.TrimLeft(b, "0")
		})
	}
	switch pattern {
	case "", "all":
		return true
	case "cpu", "gpu":
		return (d.Kind == CPU) == (pattern == "cpu")
	case "intel", "amd", "nvidia":
		return pattern == d.Vendor
	}
	return pattern == d.Vendor || strings.Contains(bare(d.Name), bare(pattern))
}

// isIndex is false for a longer number, such as 4090, which is part of a name.
func isIndex(pattern string) bool {
	_, err := strconv.Atoi(pattern)
	return err == nil && len(pattern) <= 2
}

// bare lets "arc a770" find "Intel(R) Arc(TM) A770 Graphics".
func bare(name string) string {
	return strings.NewReplacer("(r)", "", "(tm)", "", " ", "").Replace(strings.ToLower(name))
}

// choose picks from devices that arrange has ordered. Of those that one pattern matches it takes the
// first kind only, so "intel" means the Arc cards and not the processor's own GPU beside them.
// With onlyByWord, no pattern but "cpu" and "all" matches a processor. Those with "!" then take devices away.
func choose(devices []*Device, patterns []string, onlyByWord bool) (chosen []*Device, unmatched []string) {
	wanted := slices.DeleteFunc(slices.Clone(patterns), excludes)
	if len(wanted) == 0 {
		wanted = []string{"all"}
	}
	for _, pattern := range wanted {
		matched := slices.DeleteFunc(slices.Clone(devices), func(d *Device) bool {
			return !d.matches(pattern) || onlyByWord && d.Kind == CPU && pattern != "cpu" && pattern != "all"
		})
		if len(matched) == 0 {
			unmatched = append(unmatched, pattern)
		}
		for _, d := range matched {
			if d.Kind == matched[0].Kind && !slices.Contains(chosen, d) {
				chosen = append(chosen, d)
			}
		}
	}
	return slices.DeleteFunc(chosen, func(d *Device) bool { return d.isExcluded(patterns) }), unmatched
}

func excludes(pattern string) bool {
	_, is := negated(pattern)
	return is
}

func (d *Device) isExcluded(patterns []string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return excludes(pattern) && !d.matches(pattern) })
}
