package power

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"strconv"
	"strings"
	"testing/fstest"
)

// cards has the files that matter, laid out as on real cards. A few values are varied to reach a case.
var cards = map[string]map[string]string{
	"A380 under i915": {
		"hwmon/hwmon0/name": "i915_gt0", "hwmon/hwmon1/name": "i915", "hwmon/hwmon1/power1_max": "55000000", "hwmon/hwmon1/power1_rated_max": "0",
		"drm/card1/gt_RPn_freq_mhz": "300", "drm/card1/gt_min_freq_mhz": "300", "drm/card1/gt_max_freq_mhz": "2450", "drm/card1/gt_boost_freq_mhz": "2450",
	},
	"A380 under xe":      xe("2450", "300", "power2_max", "55000000"),
	"B580":               xe("2850", "1200", "power1_cap", "190000000"),
	"B580 on Linux 6.16": xe("2850", "400", "power1_crit", "380000000"),
	"xe, limit off":      xe("2850", "400", "power1_max", "0"),
	"RX 580": amdgpu("155", "0", "OD_SCLK:\n0:        300MHz        750mV\n1:        600MHz        769mV\n2:       1145MHz       1125mV\n"+
		"3:       1366MHz       1150mV\nOD_MCLK:\n0:        300MHz        750mV\n1:       1750MHz        975mV\nOD_RANGE:\nSCLK:     300MHz       2000MHz"),
	"RX 5500 XT": amdgpu("130", "65", "OD_SCLK:\n0: 500Mhz\n1: 1900Mhz\nOD_MCLK:\n1: 875MHz\nOD_VDDC_CURVE:\n0: 500MHz 736mV\n"+
		"OD_RANGE:\nSCLK:     800Mhz       2200Mhz\nVDDC_CURVE_SCLK[0]:     800Mhz       2200Mhz"),
	"RX 6600, undervolted": amdgpu("120", "94", "OD_SCLK:\n0: 2600Mhz\n1: 2700Mhz\nOD_MCLK:\n0: 97Mhz\n1: 925MHz\n\x00\x00OD_VDDGFX_OFFSET:\n-100mV\n"+
		"\x00\x00OD_RANGE:\nSCLK:     500Mhz       2900Mhz\n\x00\x00"),
	"RX 7600S, overdrive off": amdgpu("95", "95", ""),
	"RX 9070 XT":              amdgpu("304", "212", "OD_SCLK_OFFSET:\n0Mhz\nOD_VDDGFX_OFFSET:\n-50mV\nOD_RANGE:\nSCLK_OFFSET:    -500Mhz       1000Mhz"),
	"HD 7870":                 {"hwmon/hwmon3/name": "radeon"},
}

func xe(highest, lowest, limit, microwatts string) map[string]string {
	return map[string]string{
		"hwmon/hwmon2/name": "xe", "hwmon/hwmon2/" + limit: microwatts, "tile0/gt1/freq0/max_freq": "1500",
		"tile0/gt0/freq0/max_freq": highest, "tile0/gt0/freq0/min_freq": lowest, "tile0/gt0/freq0/rpn_freq": "300",
	}
}

func amdgpu(watts, least, clocks string) map[string]string {
	return map[string]string{
		"hwmon/hwmon4/name": "amdgpu", "hwmon/hwmon4/power1_cap": watts + "000000", "hwmon/hwmon4/power1_cap_min": least + "000000",
		"hwmon/hwmon4/power1_cap_default": "100000000", overdriveFile: clocks,
	}
}

// A driver takes writes to a card's files by the kernel's rules.
type driver struct {
	files map[string]string
	// written has each write that was taken, and committed amdgpu's table as the card has it.
	written   []string
	committed string
	// refusal is given to each write to a file whose name holds `refused`.
	refusal error
	refused string
}

func newDriver(card string) *driver {
	return &driver{files: maps.Clone(cards[card]), committed: cards[card][overdriveFile]}
}

func (d *driver) controls(Card) [len(quantities)]control { return sysfsControls(tree{d, d.write}) }

func (d *driver) Open(name string) (fs.File, error) {
	files := fstest.MapFS{}
	for name, text := range d.files {
		files[name] = &fstest.MapFile{Data: []byte(text + "\n")}
	}
	return files.Open(name)
}

func (d *driver) write(name, text string) error {
	if d.refusal != nil && strings.Contains(name, d.refused) {
		return d.refusal
	}
	next := maps.Clone(d.files)
	next[name] = text
	if words := strings.Fields(text); name == overdriveFile && text == "c" {
		next[name], d.committed = d.files[name], d.files[name]
	} else if name == overdriveFile {
		row := regexp.MustCompile(`(?i)\n` + words[1] + `: +(\d+)mhz(?: +(\d+)mv)?`).FindStringSubmatchIndex(d.files[name])
		if table := d.files[name]; words[0] == "s" && (row[4] < 0 || table[row[4]:row[5]] == words[3]) {
			next[name] = table[:row[2]] + words[2] + table[row[3]:]
		}
	}
	if _, exists := d.files[name]; !exists || !inOrder(next) {
		return errors.New("invalid argument")
	}
	d.files, d.written = next, append(d.written, fmt.Sprint(path.Base(name), " ", text))
	return nil
}

// inOrder says that no lowest value is above its highest.
func inOrder(files map[string]string) bool {
	ordered := func(low, high string) bool {
		a, _ := strconv.Atoi(low)
		b, _ := strconv.Atoi(high)
		return a <= b
	}
	clocks := append(regexp.MustCompile(`(?i)SCLK:\n0: +(\d+).*\n1: +(\d+)`).FindStringSubmatch(files[overdriveFile]), "", "", "")
	return ordered(clocks[1], clocks[2]) && ordered(files["tile0/gt0/freq0/min_freq"], files["tile0/gt0/freq0/max_freq"]) &&
		ordered(files["drm/card1/gt_RPn_freq_mhz"], files["drm/card1/gt_max_freq_mhz"]) &&
		ordered(files["hwmon/hwmon4/power1_cap_min"], files["hwmon/hwmon4/power1_cap"])
}
