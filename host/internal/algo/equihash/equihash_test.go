package equihash

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	reference "adit/host/internal/hash/equihash"
	"adit/host/internal/search"
	"adit/host/internal/search/searchtest"
	"adit/host/internal/work"
	"adit/internal/testenv"
)

// parseSetting reads "ALGORITHM KNOB=VALUE ...".
func parseSetting(tb testing.TB, setting string) (*search.Algorithm, search.Knobs) {
	tb.Helper()
	return searchtest.Setting(tb, Algorithms(), setting)
}

type vector struct {
	Name, Personal string
	Header, Mined  testenv.Hex
	Solutions      []testenv.Hex
}

func readVectors(t *testing.T, a *search.Algorithm) []vector {
	t.Helper()
	var file struct{ Cases []vector }
	testenv.ReadShared(t, fmt.Sprintf("vectors/equihash-%d-%d.json", a.Protocol.N, a.Protocol.K), &file)
	return file.Cases
}

// checkVectors wants every mined solution, 98% of all solutions, and nothing else.
func checkVectors(t *testing.T, a *search.Algorithm, s search.Searcher, vectors []vector) {
	t.Helper()
	var batches []search.Batch
	for _, v := range vectors {
		batches = append(batches, search.Batch{Job: &work.Job{Header: v.Header, Personal: work.Personal([]byte(v.Personal))}, Count: 1})
	}
	found, all := 0, 0
	for i, finds := range searchtest.Search(t, s, batches...) {
		v := vectors[i]
		for _, find := range finds {
			if !slices.ContainsFunc(v.Solutions, func(want testenv.Hex) bool { return bytes.Equal(want, find.Solution) }) {
				t.Errorf("%s: a find is not among the solutions: %v", v.Name, a.Check(work.Share{Job: batches[i].Job, Header: v.Header, Solution: find.Solution}, true))
			}
		}
		if v.Mined != nil && !slices.ContainsFunc(finds, func(f search.Find) bool { return bytes.Equal(f.Solution, v.Mined) }) {
			t.Errorf("%s: the mined solution is missing", v.Name)
		}
		found, all = found+len(finds), all+len(v.Solutions)
	}
	if all == 0 || 100*found < 98*all {
		t.Errorf("found %d of %d solutions", found, all)
	}
}

// Between them, these settings take every way of writing a layer, with references whole, copied, cut short and left out.
// PoCL 3.1 miscompiles a round that also hashes, but for the last, so those run on the other runtimes (runtimes_test.go).
func TestEquihashSmallSets(t *testing.T) {
	device := searchtest.OpenDevice(t)
	for _, setting := range []string{
		"48,5",
		"96,5",
		"48,5 variant=fused",
		"96,5 variant=bare queues=2 hash.write=scan round1.write=position round2.write=two-pass round3.write=one-pass round4.write=scan",
		"96,5 variant=fused queues=2 hash_share=0 split2.hash_share=1 bucket_bits=7 search_bits=4 round2.write=two-pass round4.write=two-pass crew=16",
		"96,5 variant=fused queues=2 hash_share=0 split0.hash_share=1 split4.hash_share=2 references=copy round1.references=keep " +
			"hash.write=position round1.write=two-pass round2.write=sectors round3.write=one-pass round4.write=two-pass",
	} {
		t.Run(setting, func(t *testing.T) {
			a, knobs := parseSetting(t, setting)
			s := searchtest.Open(t, device, a, knobs)
			searchtest.CheckKnownAnswers(t, a, s)
			checkAgainstOracle(t, a, s)
			checkVectors(t, a, s, readVectors(t, a))
		})
	}
}

// openAltered is openSearcher, with a change made to the programs that brings a rare case about.
func openAltered(t *testing.T, device *search.Device, a *search.Algorithm, knobs search.Knobs, alter func(*search.Program)) search.Searcher {
	t.Helper()
	plan, err := a.Plan(device.Info, knobs, 0)
	if err != nil {
		t.Fatal(err)
	}
	before := slices.Clone(plan.Programs)
	for i := range plan.Programs {
		alter(&plan.Programs[i])
	}
	if slices.Equal(plan.Programs, before) {
		t.Fatal("no program was altered")
	}
	return searchtest.OpenPlan(t, device, plan)
}

func replaceInSource(t *testing.T, p *search.Program, text, with string) {
	t.Helper()
	if count := strings.Count(p.Source, text); count != 1 {
		t.Fatalf("%s has %q %d times", p.Name, text, count)
	}
	p.Source = strings.Replace(p.Source, text, with, 1)
}

// A crew's loop for long runs is too rare for its loss to show, unless every run is a long one.
func TestCrewsFinishLongRuns(t *testing.T) {
	a, knobs := parseSetting(t, "48,5 round3.write=two-pass crew=8")
	items := regexp.MustCompile(`CREW_ITEMS=[1-9]\d*`)
	checkAgainstOracle(t, a, openAltered(t, searchtest.OpenDevice(t), a, knobs, func(p *search.Program) {
		p.Options = items.ReplaceAllString(p.Options, "CREW_ITEMS=1")
	}))
}

// A search that takes the wrong record is too rare to show, unless it compares only a few bits. A real
// one agrees in the low bits of word 0, so the check must do without that word here.
func TestTreesThatWereTracedWronglyAreNoFinds(t *testing.T) {
	for _, write := range []string{writeSingle, writeSectors} {
		a, knobs := parseSetting(t, "96,5 dropped_bits=1 search_bits=4 write=single round2.write=two-pass hash.write="+write)
		s := openAltered(t, searchtest.OpenDevice(t), a, knobs, func(p *search.Program) {
			if p.Name == "expand" {
				replaceInSource(t, p, "^ wanted, string_bits)", "^ wanted, 6)")
				replaceInSource(t, p, "folded ^= ", "if (w > 0) folded ^= ")
			}
		})
		batch := search.Batch{Job: searchtest.RandomJob(rand.New(rand.NewPCG(3, 5)), a, 1), Count: 20}
		batch.Job.FreeBytes = 8
		finds := searchtest.Winners(t, a, batch, searchtest.Search(t, s, batch)[0])
		if all := len(searchtest.Search(t, searchtest.Open(t, searchtest.OpenDevice(t), a, knobs), batch)[0]); len(finds) == 0 || 4*len(finds) > 3*all {
			t.Errorf("with %s, %d of %d solutions are left; many should be lost, but not all", write, len(finds), all)
		}
	}
}

// Rows of the log are taken in nearly the order of the runs, so a far row is too rare to show unless the guess is bad.
func TestTheLogIsSearchedToItsEnds(t *testing.T) {
	a, knobs := parseSetting(t, "96,5 variant=bare hash_share=0 hash.write=scan round3.write=scan expand.local_size=64")
	checkAgainstOracle(t, a, openAltered(t, searchtest.OpenDevice(t), a, knobs, func(p *search.Program) {
		if p.Name == "expand" {
			replaceInSource(t, p, "(float)position / bin.filled * rows", "(position & 1) * rows")
		}
	}))
}

func TestRelayWaitsForALateTile(t *testing.T) {
	device := searchtest.OpenDevice(t)
	if device.Info.GPU && !canRelay(device.Info) {
		t.Skip("this card cannot hold a relay")
	}
	a, knobs := parseSetting(t, "96,5 variant=fused round4.write=two-pass lead=1 split_bits=2 tile=1792")
	const (
		split = "split_tile(step, phase * TILES + part);"
		// The count must be used: if it is not, the assembler of CUDA 13.0 makes code that faults.
		dawdle = "for (uint i = 0; phase % 2 == 0 && part == 0 && i < 1000; i += 1 + read_count(&relay->tiles_done[phase]));"
	)
	s := openAltered(t, device, a, knobs, func(p *search.Program) {
		if p.Name == "round5" {
			replaceInSource(t, p, split, dawdle+split)
		}
	})
	searchtest.CheckKnownAnswers(t, a, s)
	checkAgainstOracle(t, a, s)
}

// checkAgainstOracle holds batches of several nonces, of seeded jobs, to the exhaustive solver.
func checkAgainstOracle(t *testing.T, a *search.Algorithm, s search.Searcher) {
	t.Helper()
	random, oracle := rand.New(rand.NewPCG(2, 7)), reference.Params{N: a.Protocol.N, K: a.Protocol.K}
	var ranges []search.Batch
	for range 2 {
		job := searchtest.RandomJob(random, a, 1)
		job.FreeBytes = 1 + random.IntN(31)
		binary.LittleEndian.PutUint64(job.Personal[:], random.Uint64())
		ranges = append(ranges, search.Batch{Job: job, First: random.Uint64N(200), Count: uint64(2 + onlyIf(oracle.N == 48, 30))})
	}
	found, all := 0, 0
	for i, finds := range searchtest.Search(t, s, ranges...) {
		r := ranges[i]
		var want []search.Find
		for position := r.First; position < r.First+r.Count; position++ {
			for _, solution := range oracle.Solve(r.Job.HeaderAt(&a.Protocol, position), r.Job.Personal) {
				want = append(want, search.Find{Position: position, Solution: solution})
			}
		}
		for _, find := range finds {
			if !slices.ContainsFunc(want, func(w search.Find) bool { return searchtest.SameFind(w, find) }) {
				t.Errorf("position %d has no solution %x", find.Position, find.Solution)
			}
		}
		found, all = found+len(finds), all+len(want)
	}
	if all == 0 || 100*found < 98*all {
		t.Errorf("found %d of the oracle's %d solutions", found, all)
	}
}

func TestEquihashRealBlocks(t *testing.T) {
	if testing.Short() {
		t.Skip("a large set takes a processor many seconds")
	}
	device := searchtest.OpenDevice(t)
	// Only 192,7 and 200,9 have strings that reach a sector's second half.
	settings := []string{"144,5", "192,7", "200,9", "200,9 hash.write=sectors"}
	if canRelay(device.Info) {
		settings = append(settings, "144,5 variant=relay", "192,7 variant=relay")
	}
	for _, setting := range settings {
		t.Run(setting, func(t *testing.T) {
			a, knobs := parseSetting(t, setting)
			vectors := readVectors(t, a)
			if !device.Info.GPU {
				vectors = vectors[:1]
			}
			if vectors[0].Mined == nil {
				t.Fatal("the first vector is no real block")
			}
			checkVectors(t, a, searchtest.Open(t, device, a, knobs), vectors)
		})
	}
}
