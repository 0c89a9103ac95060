package device

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"adit/cl"
	"adit/host/internal/worker"
	"adit/internal/testenv"
)

// under gives a card as one of Mesa's drivers lists it.
func under(platform string, info cl.DeviceInfo, pci string) cl.DeviceInfo {
	info.Platform, info.PCI, info.Extensions = platform, pci, nil
	return info
}

func devicesOf(infos ...cl.DeviceInfo) []*Device { return arrange(&worker.Listing{Devices: infos}) }

func TestChoiceOnRealRigs(t *testing.T) {
	mixed := []cl.DeviceInfo{testenv.PoCL, testenv.UHD770, testenv.A380, testenv.A770, under("rusticl", testenv.A770, testenv.A770.PCI), testenv.RadeonVII, under("Clover", testenv.RadeonVII, ""), testenv.RTX3060, testenv.RTX3060}
	for _, c := range []struct {
		rig []cl.DeviceInfo
		// want lists the chosen, each as its index and a part of its name.
		patterns, want string
	}{
		{mixed, "", "0=RTX 1=A770 2=VII 3=A380"},
		{mixed, "intel", "1=A770 3=A380"},
		{mixed, "amd,nvidia", "2=VII 0=RTX"},
		{mixed, "4,1,1", "4=UHD 1=A770"},
		{mixed, "all,uhd,cpu", "0=RTX 1=A770 2=VII 3=A380 4=UHD 5=pthread"},
		{mixed, "0000:0a:00.0,06:00.0,1:0,00000000:03:00.0", "3=A380 2=VII 0=RTX 1=A770"},
		{mixed, "arc a770,gfx906:sramecc+,3060", "1=A770 2=VII 0=RTX"},
		{mixed, "6", "none"},
		{mixed, "0,07:00.0", "none"},
		{[]cl.DeviceInfo{testenv.H100, testenv.A770}, "0001:03:00.0", "1=H100"},
		{[]cl.DeviceInfo{testenv.PoCL, testenv.UHD770}, "", "0=UHD"},
		{[]cl.DeviceInfo{testenv.Radeon("gfx1036", "AMD Radeon Graphics", "0000:01:00.0"), testenv.RadeonVII}, "", "0=VII"},
		{[]cl.DeviceInfo{under("rusticl", testenv.Radeon("AMD Radeon Graphics (radeonsi, renoir, LLVM 19.1.7, DRM 3.61, 6.12.10)", "", ""), "0000:01:00.0"), testenv.A770}, "", "0=A770"},
		{[]cl.DeviceInfo{testenv.RadeonVII, testenv.RadeonVII}, "", "0=VII"},
		{[]cl.DeviceInfo{testenv.RTX3060, testenv.UHD770}, "intel", "1=UHD"},
		{[]cl.DeviceInfo{under("Clover", testenv.RadeonVII, ""), under("Clover", testenv.RadeonVII, ""), testenv.A770}, "", "0=A770 1=VII 2=VII"},
		{[]cl.DeviceInfo{testenv.PoCL, testenv.IntelCPU, testenv.PoCL}, "", "0=i5 1=pthread 2=pthread"},
		{[]cl.DeviceInfo{testenv.PoCL}, "intel", "none"},
		{[]cl.DeviceInfo{testenv.PoCL}, "gpu", "none"},
	} {
		// The drivers' order must not matter.
		reversed := slices.Clone(c.rig)
		slices.Reverse(reversed)
		for _, rig := range [][]cl.DeviceInfo{c.rig, reversed} {
			chosen, unmatched := choose(devicesOf(rig...), strings.FieldsFunc(c.patterns, func(r rune) bool { return r == ',' }), false)
			right := slices.EqualFunc(chosen, strings.Fields(c.want), func(d *Device, want string) bool {
				index, name, _ := strings.Cut(want, "=")
				return fmt.Sprint(d.Index) == index && strings.Contains(d.Name, name) && d.Info.Platform != "rusticl"
			})
			if !right && (unmatched == nil || c.want != "none") {
				t.Errorf("-d %q chose %v and missed %q, not %s", c.patterns, chosen, unmatched, c.want)
			}
		}
	}
}
