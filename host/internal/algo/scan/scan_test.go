package scan

import (
	"encoding/binary"
	"fmt"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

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

// hashVectors are the public answers of one algorithm.
type hashVectors struct {
	Cases []struct {
		Name         string
		Header, Hash testenv.Hex
	}
	Scans []struct {
		Name           string
		Header, Target testenv.Hex
		First          uint64 `json:"first_nonce"`
		Count          uint64
		Nonces         []uint64
	}
}

// vectorFiles names the algorithms that have public vectors. Any other is held to its Go twin alone.
var vectorFiles = map[string][]string{
	"sha256d": {"sha256d", "all-real/sha256d"},
	"myr-gr":  {"myr-gr", "all-real/myr-gr"},
	"groestl": {"groestl", "all-real/groestl"},
	"keccak":  {"keccak"},
	"keccakc": {"keccak"},
	"heavy":   {"heavy"},
	"jha":     {"jha"},
}

func readHashVectors(t *testing.T, file string) (vectors hashVectors) {
	t.Helper()
	testenv.ReadShared(t, "vectors/"+file+".json", &vectors)
	if len(vectors.Cases) == 0 {
		t.Fatalf("%s holds no case", file)
	}
	return vectors
}

// forEachHash runs a subtest for each algorithm.
func forEachHash(t *testing.T, test func(*testing.T, *search.Algorithm)) {
	for _, a := range Algorithms() {
		t.Run(a.Name, func(t *testing.T) { test(t, a) })
	}
}

func positions(finds []search.Find) []uint64 {
	var list []uint64
	for _, find := range finds {
		list = append(list, find.Position)
	}
	return list
}

// scanInGo gives the positions that a device must report, near misses too.
func scanInGo(a *search.Algorithm, batch search.Batch) (reported []uint64) {
	for position := batch.First; position < batch.First+batch.Count; position++ {
		if batch.Job.Target.NearlyMetBy(a.Hash(batch.Job.HeaderAt(&a.Protocol, position), nil)) {
			reported = append(reported, position)
		}
	}
	return reported
}

// checkAgainstGo searches the ranges back to back, and holds each to the plain Go hash.
func checkAgainstGo(t *testing.T, a *search.Algorithm, s search.Searcher, ranges ...search.Batch) {
	t.Helper()
	for i, finds := range searchtest.Search(t, s, ranges...) {
		if got, want := positions(finds), scanInGo(a, ranges[i]); !slices.Equal(got, want) {
			t.Errorf("%d positions from %#x: the device reports %d, beginning %x; Go finds %d, beginning %x",
				ranges[i].Count, ranges[i].First, len(got), got[:min(len(got), 4)], len(want), want[:min(len(want), 4)])
		}
	}
}

func TestHashesMatchTheVectors(t *testing.T) {
	for name, files := range vectorFiles {
		a, _ := parseSetting(t, name)
		for _, file := range files {
			for _, c := range readHashVectors(t, file).Cases {
				if got := a.Hash(c.Header, nil); got != work.Hash(c.Hash) {
					t.Errorf("%s, %s: got %x, want %x", name, c.Name, got, c.Hash)
				}
			}
		}
	}
}

func TestKnownScansAreRight(t *testing.T) {
	forEachHash(t, func(t *testing.T, a *search.Algorithm) {
		if len(a.KnownAnswers) == 0 {
			t.Fatal("the algorithm has no known answer")
		}
		for _, known := range a.KnownAnswers {
			want := scanInGo(a, known.Batch)
			if len(want) == 0 || !slices.Equal(positions(known.Want), want) {
				t.Errorf("the known nonces should be %s", strings.NewReplacer(" ", ", ", "[", "", "]", "").Replace(fmt.Sprintf("%#x", want)))
			}
		}
	})
}

// TestScanKernels holds every variant that suits the device to the vectors and to its Go twin.
func TestScanKernels(t *testing.T) {
	device := searchtest.OpenDevice(t)
	forEachHash(t, func(t *testing.T, a *search.Algorithm) {
		for _, variant := range a.Variants {
			t.Run(variant, func(t *testing.T) {
				knobs := search.Knobs{"variant": variant}
				if _, err := a.Plan(device.Info, knobs, 0); err != nil && !slices.Contains(a.PreferredVariants(device.Info), variant) {
					t.Skipf("not for this device: %v", err)
				}
				s := searchtest.Open(t, device, a, knobs)
				t.Run("known", func(t *testing.T) { searchtest.CheckKnownAnswers(t, a, s) })
				t.Run("random", func(t *testing.T) { checkRandomRanges(t, a, s) })
				if vectorFiles[a.Name] != nil {
					t.Run("scans", func(t *testing.T) { checkScans(t, a, s) })
					t.Run("cases", func(t *testing.T) { checkCases(t, a, s) })
				}
			})
		}
	})
}

// checkScans wants exactly the vectors' nonces. Among them are a hash equal to the target, and nonce 0xffffffff.
func checkScans(t *testing.T, a *search.Algorithm, s search.Searcher) {
	scans := readHashVectors(t, vectorFiles[a.Name][0]).Scans
	if len(scans) == 0 {
		t.Fatal("the vectors hold no scan")
	}
	for _, scan := range scans {
		batch := search.Batch{Job: &work.Job{Header: scan.Header, Target: work.Target(scan.Target)}, First: scan.First, Count: scan.Count}
		if got := positions(searchtest.Winners(t, a, batch, searchtest.Search(t, s, batch)[0])); !slices.Equal(got, scan.Nonces) {
			t.Errorf("%s: got %d, want %d", scan.Name, got, scan.Nonces)
		}
	}
}

// checkCases pins the device's top 32 bits of some hashes: each passes a target equal to it, and
// fails the next lower one that a kernel can tell apart.
func checkCases(t *testing.T, a *search.Algorithm, s search.Searcher) {
	cases := readHashVectors(t, vectorFiles[a.Name][0]).Cases
	for i := 0; i < len(cases); i += len(cases)/8 + 1 {
		header, target := cases[i].Header, work.Target(cases[i].Hash)
		nonce := uint64(binary.LittleEndian.Uint32(header[work.BitcoinNonceOffset:]))
		checkAgainstGo(t, a, s, search.Batch{Job: &work.Job{Header: header, Target: target}, First: nonce, Count: 1})
		if target.Top() > 0 {
			lower := work.TargetFromInt(new(big.Int).Sub(target.Int(), new(big.Int).Lsh(big.NewInt(1), 224)))
			checkAgainstGo(t, a, s, search.Batch{Job: &work.Job{Header: header, Target: lower}, First: nonce, Count: 1})
		}
	}
}

// checkRandomRanges tries seeded headers, ranges and targets, and the roll to the next extranonce.
func checkRandomRanges(t *testing.T, a *search.Algorithm, s search.Searcher) {
	random := rand.New(rand.NewPCG(3, 5))
	var ranges []search.Batch
	for _, tries := range []float64{1, 1.5, 2, 3, 7, 16, 33, 100} {
		ranges = append(ranges, search.Batch{Job: searchtest.RandomJob(random, a, tries), First: random.Uint64N(1<<32 - 1000), Count: 1 + random.Uint64N(700)})
	}
	rolling := searchtest.RandomJob(random, a, 2)
	rolling.Coinbase = &work.Coinbase{Before: []byte("before"), ExtranonceSize: 4, After: []byte("after"), Branch: []work.Hash{{1}}}
	checkAgainstGo(t, a, s, append(ranges, search.Batch{Job: rolling, First: 7<<32 - 101, Count: 203})...)
}
