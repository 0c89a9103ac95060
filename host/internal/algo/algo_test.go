package algo

import (
	"maps"
	"slices"
	"testing"

	"adit/host/internal/search"
	"adit/host/internal/search/searchtest"
)

// parseSetting reads "ALGORITHM KNOB=VALUE ...".
func parseSetting(tb testing.TB, setting string) (*search.Algorithm, search.Knobs) {
	tb.Helper()
	return searchtest.Setting(tb, All(), setting)
}

// settingOf is what parseSetting reads.
func settingOf(a *search.Algorithm, knobs search.Knobs) string {
	setting := a.Name
	for _, key := range slices.Sorted(maps.Keys(knobs)) {
		setting += " " + key + "=" + knobs[key]
	}
	return setting
}

func TestLookup(t *testing.T) {
	for want, names := range map[string][]string{
		"equihash144_5": {"zhash", "ZHash", "144_5", "144,5", "EQUI144_5", "equihash144", "equihash 144/5", " Equihash-144-5\r"},
		"equihash192_7": {"192,7", "EQUI192_7", "equihash192"},
		"equihash200_9": {"equihash", "200_9"},
		"myr-gr":        {"myrgr", "myriadcoin-groestl"},
		"keccak":        {"maxcoin"},
		"jha":           {"jackpot"},
	} {
		for _, name := range names {
			if a, err := Lookup(name); err != nil || a.Name != want {
				t.Errorf("%q: got %v, %v; want %s", name, a, err, want)
			}
		}
	}
	for _, name := range []string{"", "equihash125_4", "heavyhash", "144"} {
		if a, err := Lookup(name); err == nil {
			t.Errorf("%q is taken for %s", name, a.Name)
		}
	}
}
