package power

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"strconv"
	"strings"
)

// A tree is one card's folder under /sys.
type tree struct {
	fs.FS
	write func(name, text string) error
}

func systemTree(pci string) tree {
	folder := "/sys/bus/pci/devices/" + pci
	return tree{os.DirFS(folder), func(name, text string) error { return os.WriteFile(folder+"/"+name, []byte(text+"\n"), 0o644) }}
}

// sysfsControls looks for the files anew each time, because their folders' numbers change when a driver is reloaded.
// The names are those of the kernel's sysfs-driver-intel-i915-hwmon, sysfs-driver-intel-xe-hwmon and gpu/amdgpu/thermal.
func sysfsControls(t tree) [len(quantities)]control {
	monitors, _ := fs.Glob(t, "hwmon/hwmon*/name")
	for _, name := range monitors {
		monitor := path.Dir(name) + "/"
		switch driver, _ := t.text(name); driver {
		case "i915":
			// A card goes to its boost clock whenever a program waits for it, whatever its highest clock is.
			card := "drm/card*/gt_"
			return [...]control{
				t.intelPower(monitor, "power1_max"),
				&files{tree: t, least: card + "RPn_freq_mhz", levels: []string{card + "min_freq_mhz", card + "max_freq_mhz", card + "boost_freq_mhz"}},
			}
		case "xe":
			clocks := "tile0/gt0/freq0/"
			return [...]control{
				t.intelPower(monitor, "power1_max", "power2_max", "power1_cap", "power2_cap"),
				&files{tree: t, least: clocks + "rpn_freq", levels: []string{clocks + "min_freq", clocks + "max_freq"}},
			}
		case "amdgpu":
			return [...]control{&files{tree: t, least: monitor + "power1_cap_min", levels: []string{monitor + "power1_cap"}}, overdrive{t}}
		}
	}
	none := lacking{errors.New("Adit can do that for NVIDIA cards, and on Linux for those of the drivers i915, xe and amdgpu")}
	return [...]control{none, none}
}

// intelPower takes the first of a card's limits that is switched on, or else the first that it has. Of xe's, "max" holds over
// seconds and "cap" over milliseconds; channel 1 is the whole card, and channel 2 the chip.
func (t tree) intelPower(monitor string, names ...string) control {
	var chosen string
	for _, name := range names {
		value, err := t.number(monitor + name)
		if err == nil && (chosen == "" || value > 0) {
			chosen = name
		}
		if value > 0 {
			break
		}
	}
	if chosen == "" {
		return lacking{errors.New("the driver offers none for this card; a newer Linux may, and --max-core-clock also saves power")}
	}
	return &files{tree: t, levels: []string{monitor + chosen}, zeroIsOff: true}
}

// files is a control with a file for each level. The names are patterns.
type files struct {
	tree
	levels    []string
	least     string
	zeroIsOff bool
}

func (f *files) read() (s setting, err error) {
	s.Least, _ = f.number(f.least)
	for _, name := range f.levels {
		level, err := f.number(name)
		switch {
		case err != nil:
			return s, err
		case level == 0 && f.zeroIsOff:
			level = unlimited
		case level <= 0:
			return s, fmt.Errorf("%s reads %d, which could not be put back", path.Base(name), level)
		}
		s.Levels = append(s.Levels, level)
	}
	return s, nil
}

func (f *files) set(levels []int64) error {
	now, err := f.read()
	if err != nil {
		return err
	}
	return move(now.Levels, levels, func(at int) error {
		level := levels[at]
		if level == unlimited {
			level = 0
		}
		return f.write(f.find(f.levels[at]), strconv.FormatInt(level, 10))
	})
}

// find gives the file that a pattern matches, or else the pattern.
func (t tree) find(pattern string) string {
	names, _ := fs.Glob(t, pattern)
	return append(names, pattern)[0]
}

func (t tree) number(pattern string) (int64, error) {
	text, err := t.text(t.find(pattern))
	if err != nil {
		return 0, err
	}
	return strconv.ParseInt(text, 10, 64)
}

// text drops the zero bytes with which some kernels pad amdgpu's tables.
func (t tree) text(name string) (string, error) {
	data, err := fs.ReadFile(t, name)
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("the driver offers no %s for this card", path.Base(name))
	}
	return strings.TrimSpace(strings.ReplaceAll(string(data), "\x00", "")), err
}
