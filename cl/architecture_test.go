package cl_test

import (
	"fmt"
	"strings"
	"testing"

	"adit/cl"
	"adit/internal/testenv"
)

func describe(d *cl.DeviceInfo) string {
	a := d.Architecture()
	text := fmt.Sprint(a.Family, " ", a.Chip)
	if d.Integrated() {
		text += " integrated"
	}
	return strings.TrimSpace(text)
}

func TestEveryListedCardIsKnown(t *testing.T) {
	want := map[string]string{
		"A380": "alchemist acm-g11", "A750": "alchemist acm-g10", "A770": "alchemist acm-g10", "B580": "battlemage bmg-g21",
		"RX 570": "polaris gfx803", "RX 580": "polaris gfx803", "5600": "rdna1 gfx1010", "6750": "rdna2 gfx1031", "6800": "rdna2 gfx1030",
		"7800": "rdna3 gfx1101", "7900": "rdna3 gfx1100", "890M": "rdna3 gfx1150 integrated",
		"1060": "pascal sm_61", "2080": "turing sm_75", "3060": "ampere sm_86", "PRO 500": "blackwell sm_120",
	}
	for _, card := range testenv.Cards(t) {
		var expected string
		for model, text := range want {
			if strings.Contains(card.Label, model) {
				expected = text
			}
		}
		if got := describe(&card.DeviceInfo); got != expected || got == "" {
			t.Errorf("%s: got %q, want %q", card.Label, got, expected)
		}
		if card.Name == "" || card.Driver == "" || card.ComputeUnits == 0 || card.MemoryBytes == 0 || card.MaxBufferBytes == 0 || card.LocalBytes == 0 {
			t.Errorf("%s has gaps: %+v", card.Label, card.DeviceInfo)
		}
	}
}

func TestArchitecturesUnderOtherDrivers(t *testing.T) {
	intel := func(name string, id, ipVersion uint32) cl.DeviceInfo {
		return cl.DeviceInfo{VendorID: cl.VendorIntel, Name: name, DeviceID: id, IPVersion: ipVersion}
	}
	amd := func(name string) cl.DeviceInfo { return cl.DeviceInfo{VendorID: cl.VendorAMD, Name: name} }
	nvidia := func(capability int) cl.DeviceInfo {
		return cl.DeviceInfo{VendorID: cl.VendorNVIDIA, ComputeCapability: capability}
	}
	for _, c := range []struct {
		want string
		info cl.DeviceInfo
	}{
		{"alchemist acm-g11", intel("Intel(R) Graphics [0x56a5]", 0x56a5, 0x000c0705)},
		{"alchemist acm-g11", intel("Intel(R) Arc(TM) Pro A40/A50 Graphics", 0x56b1, 0x030e0005)},
		{"alchemist acm-g10", intel("Intel(R) Arc(TM) A760A Graphics", 0x56af, 0x030dc008)},
		{"battlemage bmg-g31", intel("Intel(R) Graphics [0xe221]", 0xe221, 0x05008000)},
		{"alchemist", intel("Mesa Intel(R) Arc(tm) A770 Graphics (DG2)", 0, 0)},
		{"battlemage bmg-g21", intel("Mesa Intel(R) Arc(tm) B580 Graphics (BMG G21)", 0, 0)},
		{"", intel("Intel(R) Arc(TM) 140V GPU", 0x64a0, 0x05010004)},
		{"vega gfx906", amd("gfx906:sramecc+:xnack-")},
		{"vega gfx900", amd("gfx901")},
		{"vega gfx90c integrated", amd("gfx90c:xnack-")},
		{"cdna gfx942", amd("gfx942:sramecc+:xnack-")},
		{"rdna2 gfx1036 integrated", amd("gfx1036")},
		{"rdna4 gfx1201", amd("AMD Radeon RX 9070 XT (radeonsi, gfx1201, ACO, DRM 3.64, 6.17.0)")},
		{"rdna2 gfx1032", amd("AMD Radeon RX 6600 (navi23, LLVM 15.0.6, DRM 3.49, 6.1.0-18-amd64)")},
		{"polaris gfx803", amd("Radeon RX 580 Series (POLARIS10, DRM 3.40.0, 5.10.0-8-amd64, LLVM 11.0.1)")},
		{"rdna3 gfx1103 integrated", amd("AMD Radeon 780M (radeonsi, phoenix, LLVM 19.1.7, DRM 3.61, 6.12.9)")},
		{"gfx1300", amd("gfx1300")},
		{"", amd("Hawaii")},
		{"volta sm_70", nvidia(70)},
		{"ada sm_89", nvidia(89)},
		{"hopper sm_90", nvidia(90)},
		{"", nvidia(0)},
	} {
		if got := describe(&c.info); got != "" {
			t.Errorf("%+v is no GPU, and is taken for %s", c.info, got)
		}
		c.info.GPU = true
		if got := describe(&c.info); got != c.want {
			t.Errorf("%+v: got %q, want %q", c.info, got, c.want)
		}
	}
}

func TestANameOutlastsTheKernel(t *testing.T) {
	for name, want := range map[string]string{
		"AMD Radeon RX 6800 (radeonsi, navi21, ACO, DRM 3.54, 6.12.10-76061203-generic)": "AMD Radeon RX 6800 (radeonsi, navi21)",
		"AMD Radeon (TM) RX 480 (polaris10, LLVM 15.0.6, DRM 3.49, 6.1.0-18-amd64)":      "AMD Radeon (TM) RX 480 (polaris10)",
		"AMD Radeon RX 6800 (radeonsi, navi21)":                                          "AMD Radeon RX 6800 (radeonsi, navi21)",
		"Intel(R) Arc(TM) A770 Graphics":                                                 "Intel(R) Arc(TM) A770 Graphics",
	} {
		if got := cl.StableName(name); got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}
