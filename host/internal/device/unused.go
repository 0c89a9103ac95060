package device

import (
	"fmt"
	"slices"
	"strings"

	"adit/host/config"
)

// Unused names the parts of the config that apply to no device, and the cards that it has forgotten.
func (m *Machine) Unused() (unused []string) {
	c := m.Config
	for _, g := range c.Groups() {
		for _, pattern := range g.Devices {
			if rest, is := negated(pattern); is && !slices.ContainsFunc(m.All, func(d *Device) bool { return d.matches(rest) }) {
				unused = append(unused, fmt.Sprintf("no device here matches %q, so %q leaves none out", rest, pattern))
			}
		}
		if c.TypedDevices() == nil && !slices.ContainsFunc(m.Groups, func(other Group) bool { return other.Name == g.Name }) && len(g.Pools) > 0 {
			unused = append(unused, fmt.Sprintf("%v has no device, so its pools are not used", &g))
		}
	}
	for _, entry := range c.Entries {
		if why := m.whyIdle(entry); why != "" {
			unused = append(unused, fmt.Sprintf("%s: %s, so it has no effect", entry.Place, why))
		}
	}
	for _, d := range m.forgotten() {
		unused = append(unused, fmt.Sprintf("%v is in no group and does not mine; add it to one, or give it enabled = false", d))
	}
	return unused
}

func (m *Machine) whyIdle(entry config.Entry) string {
	matches := func(d *Device) bool { return d.matches(entry.Match) }
	var groups []config.Group
	for _, g := range m.Groups {
		if slices.ContainsFunc(g.Chosen, matches) {
			groups = append(groups, g.Group)
		}
	}
	switch mined := config.Algorithms(groups...); {
	case !slices.ContainsFunc(m.All, matches):
		return fmt.Sprintf("no device here matches %q", entry.Match)
	case slices.ContainsFunc(m.All, func(d *Device) bool { return matches(d) && m.switchedOff(d) }):
		// It is, or waits beside, the entry that has switched the device off.
	case groups == nil:
		return fmt.Sprintf("no device that is chosen matches %q", entry.Match)
	case mined != nil && entry.Algorithm != nil && !slices.Contains(mined, entry.Algorithm) &&
		!(m.Config.AlgorithmIsTyped() && entry.Algorithm == m.Config.Algorithm):
		var names []string
		for _, a := range mined {
			names = append(names, a.Name)
		}
		return fmt.Sprintf("it is for %s, and every device that it matches runs %s", entry.Algorithm.Name, strings.Join(names, " or "))
	}
	return ""
}

// switchedOff says that an entry keeps a device from mining at all.
func (m *Machine) switchedOff(d *Device) bool {
	return !slices.Contains(m.Chosen, d) && slices.ContainsFunc(m.Config.Entries, func(e config.Entry) bool {
		return e.Enabled != nil && !*e.Enabled && d.matches(e.Match)
	})
}

// forgotten gives the cards that a rig would mine on by default, and that its groups neither take nor leave out.
func (m *Machine) forgotten() []*Device {
	groups := m.Config.Groups()
	if groups[0].Place == "" || m.Config.TypedDevices() != nil {
		return nil
	}
	usual, _ := choose(m.All, m.Config.Devices, false)
	return slices.DeleteFunc(usual, func(d *Device) bool {
		return slices.Contains(m.Chosen, d) || m.switchedOff(d) || slices.ContainsFunc(groups, func(g config.Group) bool { return d.isExcluded(g.Devices) })
	})
}
