package device

import (
	"fmt"
	"slices"
	"strings"

	"adit/host/config"
	"adit/host/internal/search"
)

// A Group is one of the config's, with the devices that it has here.
type Group struct {
	config.Group
	Chosen []*Device
}

// OnlyCPU says that the group has no GPU.
func (g Group) OnlyCPU() bool { return !slices.ContainsFunc(g.Chosen, isGPU) }

// deal gives each group its devices. It takes a pattern that matches nothing for the user's mistake only if the
// drivers seem to have listed every card. At boot one may be late, and then a restart must be worth trying.
func (m *Machine) deal(problems []string, hasCard func() bool) error {
	c := m.Config
	// While a card's driver is late, the processor has the card's index, and perhaps its vendor's name.
	late := m.Unattended && !c.Demo && !slices.ContainsFunc(m.All, isGPU) && hasCard()
	groups, unmatched, err := claim(m.All, c.Groups(), late)
	if err != nil {
		return err
	}
	typed := c.TypedDevices()
	allowed, unknown := choose(m.All, typed, late)
	if m.Missing = unmatched; typed != nil {
		// What -d has not asked for is not missed.
		m.Missing = unknown
	}
	m.Groups, m.Chosen = nil, nil
	for _, g := range groups {
		g.Chosen = slices.DeleteFunc(slices.Clone(g.Chosen), func(d *Device) bool {
			// A card that is switched off for the best pool's algorithm may still mine a backup's.
			enabled := slices.ContainsFunc(g.Coins(), func(coin config.Coin) bool { return c.SwitchedOff(d.matches, coin.Algorithm) == "" })
			return !enabled || d.isExcluded(typed) || !slices.Contains(allowed, d) && slices.ContainsFunc(typed, includes)
		})
		if len(g.Chosen) > 0 {
			m.Groups, m.Chosen = append(m.Groups, g), append(m.Chosen, g.Chosen...)
		}
	}
	switch {
	case m.Missing == nil && m.Chosen == nil:
		return config.Errorf("no device is left, since each is left out by -d, by enabled = false or by the groups' devices; `adit devices` lists them")
	case m.Missing == nil, m.Unattended && !m.OnlyCPU():
		return nil
	case m.All[0].Kind != discrete || len(problems) > 0:
		return fmt.Errorf("%w that matches %q; a card's driver may be missing or not ready, and `adit doctor` says which", ErrNoDevice, m.Missing[0])
	}
	return config.Errorf("no device matches %q; `adit devices` lists the %d that OpenCL offers, and `adit doctor` says why a card is missing",
		m.Missing[0], len(m.All))
}

func includes(pattern string) bool { return !excludes(pattern) }

// NamesAny says that some patterns ask for certain devices, and not just for whichever there are, or a vendor has.
func NamesAny(patterns []string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		return includes(pattern) && !slices.Contains([]string{"all", "intel", "amd", "nvidia"}, pattern)
	})
}

// claim gives each [[group]] the devices that it names, and the default group those of its own that are left.
func claim(all []*Device, wanted []config.Group, onlyByWord bool) (groups []Group, unmatched []string, err error) {
	owners := map[*Device]*config.Group{}
	for _, g := range wanted {
		chosen, missed := choose(all, g.Devices, onlyByWord)
		groups, unmatched = append(groups, Group{g, chosen}), append(unmatched, missed...)
		for _, d := range chosen {
			if other := owners[d]; other != nil {
				return nil, nil, config.Errorf("%s: %v is in both %v and %v; take it out of one's devices, where a part \"!%d\" leaves it out",
					g.Place, d, other, &g, d.Index)
			} else if g.Place != "" {
				owners[d] = &g
			}
		}
	}
	if first := &groups[0]; first.Place == "" {
		first.Chosen = slices.DeleteFunc(first.Chosen, func(d *Device) bool { return owners[d] != nil })
	}
	return groups, unmatched, nil
}

// Enabled gives those of a group's devices that the config has not switched off for an algorithm.
func (m *Machine) Enabled(g Group, a *search.Algorithm) []*Device {
	return slices.DeleteFunc(slices.Clone(g.Chosen), func(d *Device) bool { return m.Config.SwitchedOff(d.matches, a) != "" })
}

// Select gives the chosen devices that a list names. It takes what -d does, and the names of groups.
func (m *Machine) Select(list string) (selected []*Device, err error) {
	var left []*Device
	var anyWanted bool
	for pattern := range strings.SplitSeq(strings.ToLower(list), ",") {
		if pattern = strings.TrimSpace(pattern); pattern == "" {
			continue
		}
		rest, leftOut := negated(pattern)
		switch matched := m.named(rest); {
		case len(matched) == 0:
			return nil, config.Errorf("no device or group that mines matches %q; `adit control status` lists them", rest)
		case leftOut:
			left = append(left, matched...)
		default:
			selected, anyWanted = append(selected, matched...), true
		}
	}
	return slices.DeleteFunc(slices.Clone(m.Chosen), func(d *Device) bool {
		return slices.Contains(left, d) || anyWanted && !slices.Contains(selected, d)
	}), nil
}

// named gives the devices of the group of a name or, if there is none, the chosen ones that it matches as a pattern.
func (m *Machine) named(word string) []*Device {
	if at := slices.IndexFunc(m.Groups, func(g Group) bool { return strings.EqualFold(g.Name, word) }); at >= 0 && !isIndex(word) {
		return m.Groups[at].Chosen
	}
	return slices.DeleteFunc(slices.Clone(m.Chosen), func(d *Device) bool { return !d.matches(word) })
}
