package scan

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"adit/cl"
	"adit/host/internal/search"
	"adit/host/internal/search/searchtest"
	"adit/internal/sample"
)

func TestGroestlSuitsEachCard(t *testing.T) {
	small := &cl.DeviceInfo{GPU: true, MaxLocalSize: 256, LocalBytes: 16 << 10, MemoryBytes: 1 << 30}
	for name, c := range map[string]struct {
		card *cl.DeviceInfo
		want string
	}{
		"H100":       {sample.H100(), "mixed packed table sliced quad"},
		"RTX 4090":   {sample.GeForce(89, 8<<10), "packed table sliced quad"},
		"RTX 5090":   {sample.GeForce(120, 8<<10), "packed table sliced quad mixed"},
		"GTX 1080":   {sample.GeForce(61, 8<<10), "table sliced packed quad"},
		"Arc A770":   {sample.ArcA770(), "sliced quad table packed mixed"},
		"Radeon VII": {sample.Radeon("gfx906", 64, 60), "table sliced packed quad mixed"},
		"16 KiB":     {small, "sliced quad"},
	} {
		for _, algorithm := range []string{"myr-gr", "groestl"} {
			a, _ := parseSetting(t, algorithm)
			got := a.PreferredVariants(c.card)
			if !slices.Equal(got, strings.Fields(c.want)) {
				t.Errorf("%s on %s: got %s, want %s", algorithm, name, got, c.want)
			}
			for _, variant := range a.Variants {
				if _, err := a.Plan(c.card, search.Knobs{"variant": variant}, 0); (err == nil) != slices.Contains(got, variant) {
					t.Errorf("%s on %s, variant %s: planning gives %v", algorithm, name, variant, err)
				}
			}
		}
	}
}

// checkRefusals wants each setting refused for its key, or planned if that is empty.
func checkRefusals(t *testing.T, card *cl.DeviceInfo, keys map[string]string) {
	t.Helper()
	for setting, key := range keys {
		a, knobs := parseSetting(t, setting)
		_, err := a.Plan(card, knobs, 0)
		if refusal := new(search.KnobError); err != nil && !errors.As(err, &refusal) || refusal.Key != key {
			t.Errorf("%s: got %v, want a refusal of %q", setting, err, key)
		}
	}
}

func TestGroestlRefusesWhatCannotWork(t *testing.T) {
	checkRefusals(t, sample.GeForce(89, 8<<10), map[string]string{
		"myr-gr variant=mixed":                             "variant",
		"myr-gr variant=quad lanes=local local_size=126":   "local_size",
		"groestl variant=quad lanes=local local_size=1024": "local_size",
	})
}

// The limit is that of calculateMaxWorkGroupSize in Intel's compute runtime.
func TestLargeRegistersHalveTheWorkGroupOnArc(t *testing.T) {
	checkRefusals(t, sample.ArcA770(), map[string]string{
		"groestl local_size=1024":                   "local_size",
		"myr-gr local_size=1024 sub_group_size=16":  "local_size",
		"myr-gr variant=table local_size=1024":      "local_size",
		"jha groestl.local_size=1024":               "groestl.local_size",
		"heavy blake.local_size=1024":               "blake.local_size",
		"groestl local_size=512":                    "",
		"groestl local_size=1024 sub_group_size=32": "",
		"groestl local_size=1024 variant=quad":      "",
		"heavy hefty.local_size=1024":               "",
	})
}

// A pair of nonces does not divide 3, and a work-group of 12 has quads that are 3 lanes apart.
func TestGroestlInOddShapes(t *testing.T) {
	device := searchtest.OpenDevice(t)
	for _, setting := range []string{"groestl variant=sliced local_size=96 nonces_per_item=3", "groestl variant=quad lanes=local local_size=12 nonces_per_item=3"} {
		a, knobs := parseSetting(t, setting)
		checkRandomRanges(t, a, searchtest.Open(t, device, a, knobs))
	}
}
