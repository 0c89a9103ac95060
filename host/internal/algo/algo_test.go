package algo

import (
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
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
		"sha256d":       {"sha256", "SHA-256"},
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

func TestTheManualAndTheTableNameTheSameCoins(t *testing.T) {
	manual, err := os.ReadFile("../../../docs/coins.md")
	if err != nil {
		t.Fatal(err)
	}
	unnamed := Coins()
	for _, row := range regexp.MustCompile("(?m)^\\| `([^`]+)` \\| ([^|]+) \\|").FindAllStringSubmatch(string(manual), -1) {
		for entry := range strings.SplitSeq(row[2], ", ") {
			for name := range strings.SplitSeq(entry, " (") {
				coin, err := LookupCoin(name)
				if err != nil || row[1] != coin.Algorithm && row[1] != string(coin.Personal[:]) {
					t.Errorf("the manual has %s under %s, and the table gives %+v, %v", name, row[1], coin, err)
				}
				unnamed = slices.DeleteFunc(unnamed, func(other Coin) bool { return other.Name == coin.Name })
			}
		}
	}
	if len(unnamed) > 0 {
		t.Errorf("the manual lacks %+v", unnamed)
	}
}
