package device

import (
	"slices"
	"strings"
	"testing"

	"adit/cl"
	"adit/host/config"
	"adit/host/internal/worker"
	"adit/internal/testenv"
)

func TestAMissingCardIsAMistakeOnlyIfNoDriverCanBeLate(t *testing.T) {
	const mines, fails, mistake = "mines", "fails", "mistake"
	for _, c := range []struct {
		listed          []cl.DeviceInfo
		problems        []string
		patterns        string
		command, mining string
	}{
		{nil, nil, "0", fails, fails},
		{[]cl.DeviceInfo{testenv.PoCL}, nil, "nvidia", fails, fails},
		{[]cl.DeviceInfo{testenv.PoCL}, nil, "0 1", fails, fails},
		{[]cl.DeviceInfo{testenv.PoCL}, nil, "0", mines, fails},
		{[]cl.DeviceInfo{testenv.PoCL}, nil, "amd", mines, fails},
		{[]cl.DeviceInfo{testenv.IntelCPU}, nil, "intel", mines, fails},
		{[]cl.DeviceInfo{testenv.PoCL}, nil, "cpu", mines, mines},
		{[]cl.DeviceInfo{testenv.PoCL, testenv.A770}, nil, "1", mines, mines},
		{[]cl.DeviceInfo{testenv.UHD770}, nil, "nvidia", fails, fails},
		{[]cl.DeviceInfo{testenv.A770}, []string{"it crashed"}, "nvidia", fails, fails},
		{[]cl.DeviceInfo{testenv.A770}, nil, "nvidia", mistake, mistake},
		{[]cl.DeviceInfo{testenv.A770}, nil, "03:00.0 0a:00.0", mistake, mines},
		{[]cl.DeviceInfo{testenv.A770}, []string{"it crashed"}, "intel nvidia", fails, mines},
	} {
		var got []string
		for _, unattended := range []bool{false, true} {
			m := machineOf(config.Config{Devices: strings.Fields(c.patterns)})
			m.Unattended = unattended
			switch err := m.choose(&worker.Listing{Devices: c.listed, Problems: c.problems}, func() bool { return true }); {
			case err == nil:
				got = append(got, mines)
			case config.IsMistake(err):
				got = append(got, mistake)
			default:
				got = append(got, fails)
			}
		}
		if !slices.Equal(got, []string{c.command, c.mining}) {
			t.Errorf("-d %q among %v, with the problems %q: %v", c.patterns, devicesOf(c.listed...), c.problems, got)
		}
	}
}

func TestAnIndexChoosesTheProcessorWhereNoCardIsAwaited(t *testing.T) {
	for name, c := range map[string]struct{ demo, hasCard bool }{"the demo": {true, true}, "no card on the bus": {false, false}} {
		m := machineOf(config.Config{Devices: []string{"0"}, Demo: c.demo})
		m.Unattended = true
		if err := m.choose(&worker.Listing{Devices: []cl.DeviceInfo{testenv.PoCL}}, func() bool { return c.hasCard }); err != nil || len(m.Chosen) != 1 {
			t.Errorf("%s: %v", name, err)
		}
	}
}
