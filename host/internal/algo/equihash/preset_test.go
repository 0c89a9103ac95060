package equihash

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"adit/cl"
	"adit/host/internal/search"
	"adit/host/internal/search/searchtest"
	"adit/internal/sample"
)

// solverOf gives the design behind a plan.
func solverOf(p *search.Plan) *solver {
	_, s := searchtest.DryRun(p)
	return s.(*searcher).solver
}

func mustPlan(t *testing.T, card *cl.DeviceInfo, setting string, limit uint64) *search.Plan {
	t.Helper()
	a, knobs := parseSetting(t, setting)
	plan, err := a.Plan(card, knobs, limit)
	if err != nil {
		t.Fatalf("%s on %v: %v", setting, card.Architecture(), err)
	}
	return plan
}

func TestConsumerCardsMoveFewBytes(t *testing.T) {
	for _, c := range []struct {
		card          *cl.DeviceInfo
		setting       string
		bytes, memory uint64
		// coarse is the largest coarse bucket that the card's cache holds several of.
		coarse int
	}{
		{sample.GeForce(86, 7973), "144,5", 4.4e9, 2816 * mib, 1127 << 10},
		{sample.GeForce(86, 7973), "192,7", 8.2e9, 5376 * mib, 1127 << 10},
		{sample.Radeon("gfx1030", 32, 30), "144,5", 5.6e9, 3000 * mib, 1127 << 10},
		{sample.ArcA380(), "144,5", 5.7e9, 3000 * mib, 1127 << 10},
		{sample.ArcA770(), "144,5", 5.6e9, 3000 * mib, 4500 << 10},
		{sample.ArcB580(), "144,5", 5.6e9, 3000 * mib, 4500 << 10},
	} {
		plan := mustPlan(t, c.card, c.setting, 0)
		s, moved := solverOf(plan), uint64(0)
		for _, st := range s.steps[1:] {
			moved += st.bytes + st.hashTraffic(s.layers[0])
		}
		// No design can do with less than writing and reading each string's own bits once in each layer.
		least := uint64(2 * s.strings() * s.k * s.n / 2 / 8)
		if moved < least || moved > c.bytes || plan.MemoryBytes > c.memory || s.queueCount != 1 {
			t.Errorf("%s on %v moves %d bytes in %d MiB, on %d queues", c.setting, c.card.Architecture(), moved, plan.MemoryBytes/mib, s.queueCount)
		}
		for _, l := range s.layers {
			if size := l.coarseSlots * l.written().bytes(); size > c.coarse+l.coarseSlots {
				t.Errorf("%s on %v: layer %d has coarse buckets of %d KiB", c.setting, c.card.Architecture(), l.number, size>>10)
			}
		}
	}
}

// Alchemist rounds 33 KiB up to 64, and Turing's and Vega's compute units have 64 in all.
func TestTwoWorkGroupsShareASmallLocalMemory(t *testing.T) {
	check := func(card *cl.DeviceInfo, setting string, limit uint64) {
		for _, st := range solverOf(mustPlan(t, card, setting, limit)).steps {
			if st.localBytes() > 32<<10 {
				t.Errorf("%s on %v within %d MiB: %s takes %d bytes", setting, card.Architecture(), limit/mib, st.name, st.localBytes())
			}
		}
	}
	for _, card := range []*cl.DeviceInfo{sample.ArcA770(), sample.ArcA380(), sample.Radeon("gfx906", 64, 60), sample.GeForce(75, 7973)} {
		for _, setting := range []string{"144,5", "192,7", "200,9", "144,5 variant=fused", "144,5 write=scan", "144,5 write=two-pass lanes=local",
			"192,7 variant=fused", "192,7 variant=plain", "192,7 write=scan", "192,7 write=position", "192,7 variant=fused write=two-pass hash.write=position"} {
			if search.SpeaksPTX(card) && strings.Contains(setting, writeTwoPass) {
				continue // whose sizes are the H100's
			}
			check(card, setting, 0)
		}
		for _, limit := range []uint64{3800 * mib, 3000 * mib} {
			check(card, "144,5", limit)
			check(card, "192,7", limit)
		}
	}
}

func TestRetraceHasRoomForTheMostCandidates(t *testing.T) {
	s := solverOf(mustPlan(t, sample.ArcA770(), fmt.Sprint("192,7 dropped_bits=", maxBareDroppedBits), 0))
	if leaves := 2 << s.droppedBits << s.k; !s.bare || 2*leaves > maxNodes {
		t.Errorf("a nonce has %d leaves on average, and there is room for %d", leaves, maxNodes)
	}
}

func TestAChoiceBringsTheSizesThatFitIt(t *testing.T) {
	for _, card := range []*cl.DeviceInfo{sample.ArcA770(), sample.Radeon("gfx1100", 32, 48), sample.Radeon("gfx906", 64, 60), sample.GeForce(86, 7973), sample.H100()} {
		for _, set := range []string{"144,5", "192,7"} {
			for _, write := range []string{writeTwoPass, writePosition, writeSingle} {
				for _, key := range []string{"write", "round2.write"} {
					if plan := mustPlan(t, card, set+" "+key+"="+write, 0); plan.Knobs["round2.write"] != write {
						t.Errorf("%s on %v: %s = %s gives %v", set, card.Architecture(), key, write, plan.Knobs)
					}
				}
			}
		}
	}
}

// These are the README's figures.
func TestLeastMemoryHoldsWhereABufferIsAQuarterOfIt(t *testing.T) {
	for setting, memory := range map[string]uint64{"144,5": 1741, "192,7": 2457} {
		for _, capability := range []int{61, 75, 86} {
			mustPlan(t, sample.GeForce(capability, memory), setting, memory*mib)
		}
	}
	a, _ := parseSetting(t, "192,7")
	if _, err := a.Plan(sample.GeForce(61, 1990), nil, 0); !errors.As(err, new(*search.MemoryError)) {
		t.Errorf("a card that is too small gives %v", err)
	}
}

func TestSmallestLayoutsHaveNotGrown(t *testing.T) {
	for _, card := range []*cl.DeviceInfo{sample.ArcA770(), sample.Radeon("gfx906", 64, 60), sample.GeForce(86, 12000), sample.H100()} {
		mustPlan(t, card, "144,5", 1643*mib)
		mustPlan(t, card, "192,7", 2305*mib)
	}
}

// Knobs that only records with references have a use for were all there were in 0.1.0.
func TestKnobsOfReferencesKeepTheirMeaning(t *testing.T) {
	for _, setting := range []string{"dropped_bits=12", "search_bits=3", "round2.references=copy", "write=two-pass", "variant=fused"} {
		_, knobs := parseSetting(t, "144,5 "+setting)
		plan := mustPlan(t, sample.ArcA770(), "144,5 "+setting, 0)
		for key, want := range knobs {
			if got := cmp.Or(plan.Knobs[key], plan.Knobs["round1."+key]); got != want || solverOf(plan).bare {
				t.Errorf("%s gives %v", setting, plan.Knobs)
			}
		}
	}
}

func TestRelayIsBareUnlessAKnobAsksForReferences(t *testing.T) {
	for setting, bare := range map[string]bool{"": true, "search_bits=4": false, "dropped_bits=11": false} {
		for _, set := range []string{"144,5", "192,7"} {
			if got := solverOf(mustPlan(t, sample.H100(), set+" variant=relay "+setting, 0)).bare; got != bare {
				t.Errorf("%s with %q: bare is %v", set, setting, got)
			}
		}
	}
}

func TestTunerRacesEachDesignAndVariesWhatMatters(t *testing.T) {
	for _, card := range []*cl.DeviceInfo{sample.ArcA770(), sample.Radeon("gfx1030", 32, 30), sample.GeForce(86, 7973)} {
		plan := mustPlan(t, card, "144,5", 0)
		raced := []string{plan.Knobs["round1.write"]}
		for _, design := range plan.Trials[0] {
			raced = append(raced, design["write"])
		}
		if slices.Sort(raced); !slices.Equal(raced, []string{writePosition, writeScan, writeSingle, writeTwoPass}) {
			t.Errorf("%v races %v", card.Architecture(), raced)
		}
		if !slices.ContainsFunc(plan.Trials, func(choice []search.Knobs) bool { return choice[0]["bucket_bits"] != "" }) {
			t.Errorf("%v never varies bucket_bits", card.Architecture())
		}
	}
	trials := slices.Concat(mustPlan(t, sample.H100(), "144,5 variant=relay", 0).Trials...)
	for _, share := range []string{"20", "45"} {
		if !slices.ContainsFunc(trials, func(k search.Knobs) bool { return k["round1.hash_share"] == share }) {
			t.Errorf("beside a share of 30, %s is not tried", share)
		}
	}
}
