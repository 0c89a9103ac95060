package sensor

import (
	"cmp"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"
)

// An hwmon reads one card's files under /sys. Their names and units are those of the kernel's
// sysfs-driver-intel-i915-hwmon, sysfs-driver-intel-xe-hwmon and gpu/amdgpu/thermal.
type hwmon struct {
	sys    fs.FS
	device string

	// counters are by their files' names.
	counters map[string]*energyCounter
}

func newHwmon(sys fs.FS, pci string) *hwmon {
	return &hwmon{sys: sys, device: "bus/pci/devices/" + pci, counters: map[string]*energyCounter{}}
}

// read looks for the monitor anew each time, because its number changes when a driver is reloaded.
func (h *hwmon) read() Reading {
	names, _ := fs.Glob(h.sys, h.device+"/hwmon/hwmon*/name")
	for _, name := range names {
		dir := path.Dir(name) + "/"
		// i915 has further monitors for parts of the chip, named i915_gt0 and so on.
		switch h.text(name) {
		case "i915":
			return Reading{
				Celsius:         scaled(h.number(dir+"temp1_input"), 1e3),
				CriticalCelsius: scaled(h.number(dir+"temp1_crit"), 1e3),
				Watts:           h.power(dir + "energy1_input"),
				FanRPM:          h.number(dir + "fan1_input"),
				CoreMHz:         h.number(h.device + "/drm/card*/gt_act_freq_mhz"),
			}
		case "xe":
			// Channel 1 is the whole card and channel 2 the chip. Alchemist has only the second, and on
			// some Battlemage cards the first stands still.
			return Reading{
				Celsius:         scaled(h.number(dir+"temp2_input"), 1e3),
				CriticalCelsius: scaled(h.number(dir+"temp2_crit"), 1e3),
				MemoryCelsius:   scaled(h.number(dir+"temp3_input"), 1e3),
				Watts:           cmp.Or(h.power(dir+"energy1_input"), h.power(dir+"energy2_input")),
				FanRPM:          h.number(dir + "fan1_input"),
				CoreMHz:         h.number(h.device + "/tile0/gt0/freq0/act_freq"),
			}
		case "amdgpu":
			return Reading{
				Celsius:         scaled(h.number(dir+"temp1_input"), 1e3),
				CriticalCelsius: scaled(h.number(dir+"temp1_crit"), 1e3),
				HotSpotCelsius:  scaled(h.number(dir+"temp2_input"), 1e3),
				MemoryCelsius:   scaled(h.number(dir+"temp3_input"), 1e3),
				Watts:           scaled(h.number(dir+"power1_average", dir+"power1_input"), 1e6),
				FanPercent:      scaled(h.number(dir+"pwm1"), 255.0/100),
				FanRPM:          h.number(dir + "fan1_input"),
				CoreMHz:         scaled(h.number(dir+"freq1_input"), 1e6),
				MemoryMHz:       scaled(h.number(dir+"freq2_input"), 1e6),
			}
		}
	}
	return Reading{}
}

func (h *hwmon) power(name string) *float64 {
	if h.counters[name] == nil {
		h.counters[name] = new(energyCounter)
	}
	return h.counters[name].watts(h.number(name))
}

// memory finds what is free only under amdgpu: Intel's drivers have no file for it.
func (h *hwmon) memory() (m Memory) {
	total, used := h.number(h.device+"/mem_info_vram_total"), h.number(h.device+"/mem_info_vram_used")
	if total != nil && used != nil {
		m.FreeBytes = uint64(max(*total-*used, 1))
	}
	cards, _ := fs.Glob(h.sys, h.device+"/drm/card*")
	connectors, _ := fs.Glob(h.sys, h.device+"/drm/card*/card*/status")
	m.Headless = len(cards) > 0 && !slices.ContainsFunc(connectors, func(name string) bool { return h.text(name) == "connected" })
	return m
}

// number reads the first file that the patterns match and that gives one. A file may be there and refuse.
func (h *hwmon) number(patterns ...string) *float64 {
	for _, pattern := range patterns {
		names, _ := fs.Glob(h.sys, pattern)
		for _, name := range names {
			if value, err := strconv.ParseInt(h.text(name), 10, 64); err == nil {
				return new(float64(value))
			}
		}
	}
	return nil
}

func (h *hwmon) text(name string) string {
	data, _ := fs.ReadFile(h.sys, name)
	return strings.TrimSpace(string(data))
}
