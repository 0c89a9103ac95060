package algo

import (
	"maps"
	"slices"
	"testing"

	"adit/cl"
	"adit/internal/sample"
)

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

func TestAGeneralKnobOverridesWeakerOnesForKernels(t *testing.T) {
	got := parseKnobs("local_size=64 hash.local_size=128 round1.local_size=512 hash.write=single").With(parseKnobs("local_size=256 round1.local_size=32"))
	if want := parseKnobs("local_size=256 round1.local_size=32 hash.write=single"); !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestLanesFollowTheExtensions(t *testing.T) {
	rusticl := &cl.DeviceInfo{GPU: true, VendorID: 0x1002, Extensions: []string{"cl_khr_subgroup_shuffle"}}
	noShuffles := &cl.DeviceInfo{GPU: true, Extensions: []string{"cl_khr_subgroups"}}
	for card, want := range map[*cl.DeviceInfo][]string{
		sample.H100(): {"ptx", "local"}, sample.ArcA770(): {"subgroup", "local"}, sample.Radeon("gfx1030", 32, 30): {"amdgcn", "local"},
		sample.RadeonWithHSAIL(): {"local"}, rusticl: {"subgroup", "local"}, noShuffles: {"local"},
	} {
		if got := Lanes(card); !slices.Equal(got, want) {
			t.Errorf("%v: got %v, want %v", card.Extensions, got, want)
		}
	}
}
