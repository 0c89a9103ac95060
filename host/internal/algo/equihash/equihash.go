// Package equihash drives the solver of kernels/equihash.cl; docs/developers/kernels-equihash.md has the reasons.
//
//  1. A card's presets are its defaults, and then ever smaller layouts (preset.go).
//  2. The planner reads the knobs (knob.go, plan.go) into layers of records (layer.go, format.go) and the steps
//     that make them (step.go), and packs their arrays into the card's memory (memory.go, arena.go).
//  3. The searcher deals each batch's nonces out (searcher.go) to pipelines, which launch the steps (pipeline.go).
//
// Of the project it may import search, hash/equihash, work and cl.
package equihash

import (
	"encoding/hex"
	"fmt"
	"slices"

	"adit/cl"
	reference "adit/host/internal/hash/equihash"
	"adit/host/internal/search"
	"adit/host/internal/work"
)

const (
	// leastSolutions is a safe floor for the solutions of a nonce: 48,5 has the fewest.
	leastSolutions = 0.25
	// A fast solver drops a few records, and not the same ones each time. So it may miss one solution, and
	// one more for each lossAllowance.
	lossAllowance = 64
)

// Algorithms gives one for each set of parameters.
func Algorithms() []*search.Algorithm {
	return []*search.Algorithm{
		puzzle{n: 144, k: 5}.algorithm("BgoldPoW", "Bitcoin Gold, BitcoinZ", []string{variantBare, variantRelay}, "zhash"),
		puzzle{n: 192, k: 7}.algorithm("ZERO_PoW", "Zero, Ycash, Zclassic", []string{variantBare, variantLarge, variantRelay}),
		puzzle{n: 200, k: 9}.algorithm("ZcashPoW", "Zcash", []string{variantLarge}, "equihash"),
		puzzle{n: 96, k: 5}.algorithm("ZcashPoW", "test networks", []string{variantBare}),
		// Its records are so short that many are equal, and a search for bare ones cannot tell those apart.
		puzzle{n: 48, k: 5}.algorithm("ZcashPoW", "test networks", nil),
	}
}

// algorithm takes the variants that the set has besides fused and plain.
func (z puzzle) algorithm(personal, coins string, variants []string, aliases ...string) *search.Algorithm {
	set := fmt.Sprintf("%d_%d", z.n, z.k)
	return &search.Algorithm{
		Name:     "equihash" + set,
		Aliases:  append(aliases, set, "equi"+set, fmt.Sprint("equihash", z.n)),
		Summary:  fmt.Sprintf("Equihash %d,%d: %s", z.n, z.k, coins),
		Protocol: work.Protocol{Dialect: work.Zcash, N: z.n, K: z.k, Personal: work.Personal([]byte(personal))},
		Unit:     search.Unit{Name: "Sol/s", CountsFinds: true},

		Hash:         hash,
		Check:        z.check,
		FindsDue:     func(*work.Job) float64 { return leastSolutions },
		MayMiss:      func(finds int) int { return 1 + finds/lossAllowance },
		TestJob:      testJob,
		KnownAnswers: knownAnswers("equihash" + set),
		Lines: search.Lines{
			Task: readTask, Verify: z.verifyLine,
			Key: "solutions", Item: func(s work.Share) string { return fmt.Sprintf(`"%x"`, s.Solution) },
		},

		Variants: append([]string{variantFused, variantPlain}, variants...),
		Fits: func(card *cl.DeviceInfo, variant string) bool {
			return (variant != variantLarge || search.SpeaksPTX(card)) && (variant != variantRelay || canRelay(card))
		},
		Kernels: z.kernels(),
		Knobs:   knobs,
		Planner: z.plan,
	}
}

func hash(header, solution []byte) work.Hash {
	return work.SHA256d(slices.Concat(header, work.WithLength(solution)))
}

// check knows of no quick test, since a device gives every solution, whatever the target.
func (z puzzle) check(find work.Share, thorough bool) error {
	if !thorough {
		return nil
	}
	return reference.Params{N: z.n, K: z.k}.Verify(find.Header, find.Job.Personal, find.Solution)
}

// testJob makes every solution a share, so that all are verified.
func testJob(personal work.Personal, _ work.Target) *work.Job {
	return &work.Job{Header: make([]byte, work.ZcashHeaderSize), Personal: personal, FreeBytes: 8, Target: work.EasiestTarget()}
}

func readTask(line search.Line) search.Batch {
	job := &work.Job{Header: line.Bytes("header", work.ZcashHeaderSize), Personal: line.Personal(), Target: work.EasiestTarget()}
	return search.Batch{Job: job, Count: 1}
}

func (z puzzle) verifyLine(line search.Line) (any, bool) {
	type answer struct {
		Valid  bool   `json:"valid"`
		Hash   string `json:"hash,omitempty"`
		Reason string `json:"reason,omitempty"`
	}
	job, solution := readTask(line).Job, line.Bytes("solution", 0)
	if err := z.check(work.Share{Job: job, Header: job.Header, Solution: solution}, true); err != nil {
		return answer{Reason: err.Error()}, false
	}
	sum := hash(job.Header, solution)
	return answer{Valid: true, Hash: hex.EncodeToString(sum[:])}, true
}
