package device

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"adit/cl"
	"adit/host/config"
	"adit/host/internal/worker"
	"adit/internal/testenv"
)

// mixedRig has the devices 0 (NVIDIA), 1 (Arc), 2 (AMD), 3 (Arc) and 4 (the processor).
func mixedRig(t *testing.T, text, typed string) (*Machine, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "rig.toml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	var flags []config.Setting
	if typed != "" {
		flags = []config.Setting{{Name: "devices", Value: typed}}
	}
	c, err := config.Load(path, flags)
	if err != nil {
		t.Fatal(err)
	}
	m := machineOf(*c)
	return m, m.choose(&worker.Listing{Devices: []cl.DeviceInfo{testenv.PoCL, testenv.A380, testenv.A770, testenv.RadeonVII, testenv.RTX3060}}, nil)
}

func groupTable(name, devices string) string {
	return fmt.Sprintf("[[group]]\nname = %q\ndevices = %q\nurl = 'a:1'\n", name, devices)
}

func indices(devices []*Device) (text string) {
	for _, d := range devices {
		text += fmt.Sprint(d.Index)
	}
	return text
}

func TestDevicesAreDealtToGroups(t *testing.T) {
	const top = "url = 'b:1'\n"
	arc := groupTable("arc", "intel")
	for _, c := range []struct{ text, typed, want string }{
		{top, "!1", "default:023"},
		{top, "intel, ! 1", "default:3"},
		{top, "!amd,!nvidia", "default:13"},
		{top, "!9", `default:0123 no device here matches "9"`},
		{top + "[[device]]\nmatch = 'amd'\nenabled = false", "", "default:013"},
		{top + "[[device]]\nenabled = false\n[[device]]\nmatch = '1'\nenabled = true", "", "default:1"},
		{"algo = 'keccak'\n[[pool]]\n" + top + "[[device]]\nmatch = 'amd'\nalgo = 'keccak'\nenabled = false", "", "default:013"},
		{"algo = 'keccak'\n[[pool]]\n" + top + "[[pool]]\nurl = 'c:1'\nalgo = 'jha'\n[[device]]\nmatch = 'amd'\nalgo = 'keccak'\nenabled = false", "", "default:0123"},
		{top + arc, "", "default:02 arc:13"},
		{top + arc, "!3", "default:02 arc:1"},
		{top + arc, "0", "default:0"},
		{arc + groupTable("rest", "!intel"), "", "arc:13 rest:02"},
		{arc + groupTable("green", "0"), "", "arc:13 green:0 device 2 (AMD Radeon VII"},
		{arc + groupTable("big", "a770"), "", `device 1 (Intel(R) Arc(TM) A770 Graphics) is in both group "arc" and group "big"`},
		{top, "!gpu", "no device is left"},
	} {
		m, err := mixedRig(t, c.text, c.typed)
		var got []string
		for _, g := range m.Groups {
			got = append(got, g.Name+":"+indices(g.Chosen))
		}
		if got = append(got, m.Unused()...); config.IsMistake(err) && strings.Contains(err.Error(), c.want) {
			continue
		}
		if text := strings.Join(got, " "); err != nil || text != c.want && (m.Unused() == nil || !strings.HasPrefix(text, c.want+" ") && !strings.HasPrefix(text, c.want+",")) {
			t.Errorf("%q with -d %q: %s, %v", c.text, c.typed, text, err)
		}
	}
}

func TestOwnerSelectsDevicesOrGroups(t *testing.T) {
	m, err := mixedRig(t, "url = 'b:1'\n"+groupTable("Big ones", "1,2"), "")
	if err != nil {
		t.Fatal(err)
	}
	for list, want := range map[string]string{"": "0312", "all": "0312", "BIG ones": "12", " 0, intel": "031", "!big ones": "03", "intel,!1": "3", "4": "", "small": ""} {
		if got, err := m.Select(list); indices(got) != want || config.IsMistake(err) != (want == "") {
			t.Errorf("%q selects %v: %v", list, got, err)
		}
	}
}

func TestAVendorsNameDoesNotAskForItsProcessor(t *testing.T) {
	for pattern, want := range map[string]bool{"cpu": true, "0": true, "epyc": true, "amd": false, "all": false, "!1": false} {
		if NamesAny([]string{pattern}) != want {
			t.Errorf("%s: want %v", pattern, want)
		}
	}
}
