package search

import (
	"slices"
	"testing"

	"adit/cl"
	"adit/internal/sample"
)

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
