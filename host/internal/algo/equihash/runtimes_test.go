package equihash

import (
	"fmt"
	"testing"

	"adit/host/internal/search"
	"adit/host/internal/search/searchtest"
)

// asArc opens a setting with the defaults of an Arc card.
func asArc(t *testing.T, device *search.Device, setting string) (*search.Algorithm, search.Searcher) {
	t.Helper()
	a, knobs := parseSetting(t, setting)
	return a, searchtest.AsArc(t, device, a, knobs)
}

func TestSubGroupsAtEachWidth(t *testing.T) {
	if !searchtest.OnIntelRuntime(t, searchtest.RolledUp) {
		return
	}
	device := searchtest.OpenDevice(t)
	for _, width := range []int{8, 16, 32} {
		lanes := fmt.Sprint(" lanes=subgroup sub_group_size=", width)
		for _, setting := range []string{
			"48,5 variant=plain write=sectors",
			"96,5 write=sectors round2.write=two-pass search_bits=4 hash_share=0 round4.hash_share=1",
			"96,5 variant=bare write=scan round2.write=position hash_share=0 round3.hash_share=1",
		} {
			t.Run(setting+lanes, func(t *testing.T) {
				a, s := asArc(t, device, setting+lanes)
				checkVectors(t, a, s, readVectors(t, a))
			})
		}
	}
}

// PoCL 3.1 can hold a relay only in the last round.
func TestRelayInEachRound(t *testing.T) {
	if !searchtest.OnIntelRuntime(t, searchtest.RolledUp) {
		return
	}
	a, knobs := parseSetting(t, "96,5 variant=fused queues=2 write=two-pass hash.write=position round2.write=position "+
		"lead=2 split3.lead=1 split4.lead=20 crew=32 search_bits=4 round3.hash_share=1")
	s := searchtest.Open(t, searchtest.OpenDevice(t), a, knobs)
	checkAgainstOracle(t, a, s)
	checkVectors(t, a, s, readVectors(t, a))
}

// This compiler takes minutes over a large set, so one stands for all. Its second nonce is hashed inside the rounds of the first.
func TestSubGroupsOnALargeSet(t *testing.T) {
	if !searchtest.OnIntelRuntime(t) {
		return
	}
	a, s := asArc(t, searchtest.OpenDevice(t), "144,5 lanes=subgroup sub_group_size=16")
	checkVectors(t, a, s, readVectors(t, a)[:2])
}

func TestOclgrindReportsNothing(t *testing.T) {
	// Without the vectors the test must skip here, since all that it prints under Oclgrind counts as a report.
	set, _ := parseSetting(t, "48,5")
	vectors := readVectors(t, set)[3:5]
	if !searchtest.OnOclgrind(t) {
		return
	}
	device := searchtest.OpenDevice(t)
	for _, setting := range []string{
		"48,5 bucket_bits=5 search_bits=4 hash.write=position round1.write=two-pass round2.write=sectors round3.write=position round4.write=two-pass",
		"48,5 variant=plain references=copy hash.write=single round1.write=position round2.write=one-pass round3.write=two-pass round4.write=single crew=8",
		"48,5 variant=plain hash.write=sectors dropped_bits=0",
		"48,5 variant=bare dropped_bits=0 bucket_bits=4 split_bits=2 expand.local_size=64 " +
			"hash.write=scan round1.write=position round2.write=two-pass round3.write=single round4.write=scan",
	} {
		t.Run(setting, func(t *testing.T) {
			// Only this set is small enough to simulate, and these vectors have no equal records to mislead a search.
			a, knobs := parseSetting(t, setting)
			a.Variants = append(a.Variants, variantBare)
			checkVectors(t, a, searchtest.AsArc(t, device, a, knobs), vectors)
		})
	}
}
