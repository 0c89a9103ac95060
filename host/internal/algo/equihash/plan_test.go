package equihash

import (
	"errors"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"adit/cl"
	"adit/host/internal/search"
	"adit/host/internal/search/searchtest"
	"adit/internal/sample"
)

const mib = 1 << 20

func TestEquihashFitsSmallMemory(t *testing.T) {
	for _, card := range []*cl.DeviceInfo{sample.H100(), sample.ArcA770(), sample.Radeon("gfx906", 64, 60)} {
		for _, c := range []struct {
			setting string
			limit   uint64
		}{{"144,5", 2560 * mib}, {"144,5", 1792 * mib}, {"192,7", 3481 * mib}, {"200,9", 512 * mib}} {
			a, knobs := parseSetting(t, c.setting)
			if plan, err := a.Plan(card, knobs, c.limit); err != nil || plan.MemoryBytes > c.limit {
				t.Errorf("%s, %s in %d MiB: %v", card.Name, c.setting, c.limit/mib, err)
			}
		}
	}
}

// A smaller layout has longer records, and the tiles that were chosen for the fastest must still hold them.
func TestLargeVariantsShrink(t *testing.T) {
	for setting, limit := range map[string]uint64{"192,7 variant=large": 2700 * mib, "200,9 variant=large": 400 * mib} {
		a, knobs := parseSetting(t, setting)
		if _, err := a.Plan(sample.H100(), knobs, limit); err != nil {
			t.Errorf("%s in %d MiB: %v", setting, limit/mib, err)
		}
	}
}

func TestEquihashGivesUpFusingLast(t *testing.T) {
	a, _ := parseSetting(t, "144,5")
	for limit, want := range map[uint64]string{
		0:          "variant=fused round3.search_bits=3 round3.references=keep",
		2560 * mib: "variant=fused round3.search_bits=3 round3.references=copy",
		2500 * mib: "variant=fused round3.search_bits=0 round4.search_bits=3",
		1792 * mib: "variant=plain",
	} {
		if plan, err := a.Plan(sample.H100(), nil, limit); err != nil || !maps.Equal(plan.Knobs, plan.Knobs.With(searchtest.Knobs(want))) {
			t.Errorf("in %d MiB: %v, %v; want %s", limit/mib, plan, err, want)
		}
	}
	var short *search.MemoryError
	if _, err := a.Plan(sample.H100(), search.Knobs{"variant": variantFused}, 1792*mib); !errors.As(err, &short) {
		t.Errorf("a variant that the user set gave way: %v", err)
	}
}

// PTX has had its memory model since Volta, and no other GPU's is known to reach across work-groups.
func TestRelayIsOnlyForCardsThatPromiseIt(t *testing.T) {
	a, _ := parseSetting(t, "144,5")
	pascal, volta := sample.H100(), sample.H100()
	pascal.ComputeCapability, volta.ComputeCapability = 61, 70
	for card, want := range map[*cl.DeviceInfo]bool{volta: true, pascal: false, sample.ArcA770(): false, sample.Radeon("gfx1030", 32, 30): false} {
		_, variantErr := a.Plan(card, search.Knobs{"variant": variantRelay}, 0)
		_, leadErr := a.Plan(card, search.Knobs{"lead": "2"}, 0)
		if offered := slices.Contains(a.PreferredVariants(card), variantRelay); offered != want || (variantErr == nil) != want || (leadErr == nil) != want {
			t.Errorf("%s, capability %d: offered is %v; the variant gives %v, and a lead %v", card.Name, card.ComputeCapability, offered, variantErr, leadErr)
		}
	}
}

func TestCrewsServeNoStageTooLongForThem(t *testing.T) {
	f := format{method: methodRuns, words: 3, binBits: 7}
	if short, long := f.withCrews(32, 21845), f.withCrews(32, 21846); short.crewItems == 0 || long.crewItems > 0 {
		t.Errorf("65,535 pieces take %d turns, and 65,538 take %d", short.crewItems, long.crewItems)
	}
}

func TestCrewsAreTriedWhereTheyChangeAKernel(t *testing.T) {
	for write, want := range map[string]bool{writeTwoPass: true, writePosition: false, writeSingle: false} {
		a, knobs := parseSetting(t, "144,5 tile=2048 write="+write)
		without, err := a.Plan(sample.ArcA770(), knobs, 0)
		with, crewErr := a.Plan(sample.ArcA770(), knobs.With(search.Knobs{"crew": "16"}), 0)
		if err != nil || crewErr != nil {
			t.Fatal(err, crewErr)
		}
		tried := slices.ContainsFunc(without.Trials, func(choice []search.Knobs) bool { return choice[0]["crew"] != "" })
		if changes := !slices.Equal(with.Programs, without.Programs); tried != want || changes != want {
			t.Errorf("with %s, crews are tried: %v; they change a kernel: %v", write, tried, changes)
		}
	}
}

func TestShortStringsAreNotSearchedFor(t *testing.T) {
	a, knobs := parseSetting(t, "48,5 round2.write=two-pass round4.write=two-pass")
	programs := func(more string) []search.Program {
		plan, err := a.Plan(sample.ArcA770(), knobs.With(searchtest.Knobs(more)), 0)
		if err != nil {
			t.Fatal(err)
		}
		return plan.Programs
	}
	// Layer 4 has twelve bits of each string. With more buckets, layer 3 has eighteen.
	if !slices.Equal(programs("round4.search_bits=4"), programs("")) {
		t.Error("twelve bits are trusted to tell slots apart")
	}
	if slices.Equal(programs("bucket_bits=5 round3.search_bits=4"), programs("bucket_bits=5")) {
		t.Error("eighteen bits are not trusted to")
	}
}

func TestMemoryErrorNamesEnough(t *testing.T) {
	for _, setting := range []string{"144,5", "192,7", "200,9", "96,5"} {
		a, _ := parseSetting(t, setting)
		var short *search.MemoryError
		if _, err := a.Plan(sample.ArcA770(), nil, mib); !errors.As(err, &short) {
			t.Fatalf("%s in 1 MiB: %v", setting, err)
		}
		if _, err := a.Plan(sample.ArcA770(), nil, short.Need); err != nil {
			t.Errorf("%s in the %d bytes that it asked for: %v", setting, short.Need, err)
		}
		if _, err := a.Plan(sample.ArcA770(), nil, short.Need-1); err == nil {
			t.Errorf("%s asked for more than it needs", setting)
		}
	}
}

// The least that OpenCL promises: a quarter of the memory in one buffer, and 32 KiB of local memory.
func TestEquihashFitsASmallCard(t *testing.T) {
	card := sample.Radeon("gfx803", 64, 32)
	card.MemoryBytes, card.MaxBufferBytes, card.LocalBytes = 4096*mib, 1024*mib, 32<<10
	for _, setting := range []string{"144,5", "200,9", "96,5", "48,5"} {
		a, _ := parseSetting(t, setting)
		if _, err := a.Plan(card, nil, 0); err != nil {
			t.Errorf("%s: %v", setting, err)
		}
	}
}

func TestEquihashInSeveralArenas(t *testing.T) {
	device := searchtest.OpenDevice(t)
	a, knobs := parseSetting(t, "48,5")
	info := *device.Info
	info.MaxBufferBytes = 140 << 10
	plan, err := a.Plan(&info, knobs, 0)
	if err != nil || strings.Contains(plan.Programs[0].Options, "ARENA_COUNT=1") {
		t.Fatalf("the plan has one arena, or none: %v", err)
	}
	checkAgainstOracle(t, a, searchtest.OpenFor(t, device, a, &info, knobs))
}

func TestALayerThatNoBufferHoldsLiesInTwo(t *testing.T) {
	device := searchtest.OpenDevice(t)
	a, knobs := parseSetting(t, "96,5 variant=plain write=position references=copy capacity=100")
	info := *device.Info
	info.MaxBufferBytes = 1500 << 10
	plan, err := a.Plan(&info, knobs, 0)
	if err != nil || !solverOf(plan).memory.halves {
		t.Fatalf("no array is cut in two: %v", err)
	}
	checkAgainstOracle(t, a, searchtest.OpenPlan(t, device, plan))
}

func TestRefusalsNameTheKnob(t *testing.T) {
	for _, c := range []struct{ setting, key, want string }{
		{"144,5 local_size=2048", "local_size", "at most 1024"},
		{"144,5 round2.local_size=100", "round2.local_size", "multiple of 32"},
		{"144,5 local_size=32", "local_size", "raise it"},
		{"144,5 round6.local_size=64", "round6.local_size", "no kernel"},
		{"144,5 hash.queues=2", "hash.queues", "for all kernels"},
		{"144,5 lanes=subgroup", "lanes", "offers ptx, local"},
		{"144,5 write=one-pass", "write", "try two-pass"},
		{"144,5 split1.tile=8192", "split1.tile", "local memory"},
		{"144,5 capacity=200", "capacity", "local memory"},
		{"144,5 bucket_bits=4", "bucket_bits", "takes 12 to"},
		{"144,5 dropped_bits=0", "dropped_bits", "takes 2 to"},
		{"144,5 variant=bare dropped_bits=12", "dropped_bits", "at most 6"},
		{"144,5 variant=bare search_bits=3", "search_bits", "no references"},
		{"144,5 variant=fused write=scan", "write", "needs variant = bare"},
		{"200,9 write=scan", "write", "needs variant = bare"},
		{"144,5 variant=bare write=scan split_bits=8", "split_bits", "at most 7"},
		{"144,5 batch_size=1000", "batch_size", "at most 64"},
		{"144,5 variant=large", "variant", "fused, plain, bare, relay"},
		{"144,5 variant=relay lanes=local", "variant", "needs lanes = ptx"},
		{"144,5 split2.lead=2 lanes=local", "split2.lead", "needs lanes = ptx"},
		{"144,5 variant=relay split2.tile=5120", "split2.tile", "local memory"},
		{"48,5 write=two-pass split_bits=3", "split_bits", "less than bucket_bits"},
	} {
		a, knobs := parseSetting(t, c.setting)
		var refusal *search.KnobError
		if _, err := a.Plan(sample.H100(), knobs, 0); !errors.As(err, &refusal) || refusal.Key != c.key || !strings.Contains(refusal.Problem, c.want) {
			t.Errorf("%s: got %v, want %s: %s", c.setting, err, c.key, c.want)
		}
	}
}

func TestPackedArraysNeverMeet(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 20 {
		const arenaWords = 20_000
		arrays := make([]*array, 2+random.IntN(14))
		for i := range arrays {
			arrays[i] = &array{words: 1 + random.Uint64N(5000), live: 1 + random.Uint64N(255)&random.Uint64()}
		}
		sizes := packArrays(arrays, arenaWords)
		if sizes == nil || slices.Max(sizes) > arenaWords {
			t.Fatalf("the arenas are %v", sizes)
		}
		for i, a := range arrays {
			if a.offset+a.words > sizes[a.arena] || a.offset%placeWords != 0 {
				t.Errorf("%+v lies badly in %v", a, sizes)
			}
			for _, b := range arrays[:i] {
				if a.live&b.live != 0 && a.arena == b.arena && a.offset < b.offset+b.words && b.offset < a.offset+a.words {
					t.Errorf("%+v and %+v overlap", a, b)
				}
			}
		}
	}
}
