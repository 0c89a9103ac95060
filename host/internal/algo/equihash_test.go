package algo

import (
	"bytes"
	"fmt"
	"slices"
	"testing"

	"adit/host/internal/work"
	"adit/internal/testenv"
)

type equihashVector struct {
	Name, Personal string
	Header, Mined  testenv.Hex
	Solutions      []testenv.Hex
}

func equihashVectors(t *testing.T, a *Algorithm) []equihashVector {
	t.Helper()
	var file struct{ Cases []equihashVector }
	testenv.ReadShared(t, fmt.Sprintf("vectors/equihash-%d-%d.json", a.Protocol.N, a.Protocol.K), &file)
	return file.Cases
}

// checkEquihashVectors wants every mined solution, 98% of all solutions, and nothing else.
func checkEquihashVectors(t *testing.T, a *Algorithm, s Searcher, vectors []equihashVector) {
	t.Helper()
	var batches []Batch
	for _, v := range vectors {
		batches = append(batches, Batch{Job: &work.Job{Header: v.Header, Personal: work.Personal([]byte(v.Personal))}, Count: 1})
	}
	found, all := 0, 0
	for i, finds := range search(t, s, batches...) {
		v := vectors[i]
		for _, find := range finds {
			if !slices.ContainsFunc(v.Solutions, func(want testenv.Hex) bool { return bytes.Equal(want, find.Solution) }) {
				t.Errorf("%s: a find is not among the solutions: %v", v.Name, a.Verify(v.Header, work.Personal([]byte(v.Personal)), find.Solution))
			}
		}
		if v.Mined != nil && !slices.ContainsFunc(finds, func(f Find) bool { return bytes.Equal(f.Solution, v.Mined) }) {
			t.Errorf("%s: the mined solution is missing", v.Name)
		}
		found, all = found+len(finds), all+len(v.Solutions)
	}
	if all == 0 || 100*found < 98*all {
		t.Errorf("found %d of %d solutions", found, all)
	}
}

// Between them, these settings take every way of writing a layer, with and without copied references.
func TestEquihashSmallSets(t *testing.T) {
	device := openDevice(t)
	for _, setting := range []string{
		"48,5",
		"96,5",
		"96,5 variant=fused queues=2 hash.write=position round1.write=two-pass round2.write=position round3.write=sectors round4.write=one-pass",
		"96,5 references=copy hash.write=position round1.write=position round2.write=two-pass round3.write=single round4.write=sectors",
	} {
		t.Run(setting, func(t *testing.T) {
			a, knobs := parseSetting(t, setting)
			checkEquihashVectors(t, a, openSearcher(t, device, a, knobs), equihashVectors(t, a))
		})
	}
}

func TestEquihashRealBlocks(t *testing.T) {
	if testing.Short() {
		t.Skip("a large set takes a processor many seconds")
	}
	device := openDevice(t)
	for _, setting := range []string{"144,5", "192,7", "200,9"} {
		t.Run(setting, func(t *testing.T) {
			a, knobs := parseSetting(t, setting)
			vectors := equihashVectors(t, a)
			if !device.info.GPU {
				vectors = vectors[:1]
			}
			checkEquihashVectors(t, a, openSearcher(t, device, a, knobs), vectors)
		})
	}
}
