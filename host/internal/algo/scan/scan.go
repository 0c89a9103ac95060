// Package scan holds the algorithms that hash a Bitcoin-style header, nonce after nonce. Each has a file that
// registers it, and nothing elsewhere names it; docs/developers/adding-an-algorithm.md writes one.
//
// Its plan is a pipeline of kernels (plan.go), which the one searcher runs (searcher.go). Of the project the
// package may import search, hash/*, work and cl.
package scan

import (
	"encoding"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"hash"

	"adit/cl"
	"adit/host/internal/search"
	"adit/host/internal/work"
)

// The known answer of every scan searches the last nonces of one made-up header, for a target that
// one hash in 512 meets. The count fills no whole number of work-groups.
const (
	knownHeader = "Adit tries this header before it mines, and again while it does, on a card: ????vote"
	knownCount  = 4099
	knownWork   = 512
)

// An algorithm is what sets one scan apart from the others. search.Algorithm explains most of the fields.
type algorithm struct {
	name, summary string
	aliases       []string
	protocol      work.Protocol
	// hash is the plain Go twin of the kernels.
	hash func(header []byte) work.Hash
	// known are the nonces that win on knownHeader. TestKnownScansAreRight prints them.
	known []uint32

	variants, kernels []string
	fits              func(card *cl.DeviceInfo, variant string) bool
	knobs             []search.Knob
	plan              func(planner) pipeline
}

var registered []*search.Algorithm

// Algorithms gives those that have registered.
func Algorithms() []*search.Algorithm { return registered }

func register(a algorithm) {
	registered = append(registered, &search.Algorithm{
		Name: a.name, Aliases: a.aliases, Summary: a.summary, Protocol: a.protocol, Unit: search.Unit{Name: "H/s"},

		Hash:         func(header, _ []byte) work.Hash { return a.hash(header) },
		Check:        check,
		FindsDue:     func(job *work.Job) float64 { return 1 / job.Target.Work() },
		MayMiss:      func(int) int { return 0 },
		TestJob:      a.testJob,
		KnownAnswers: a.knownAnswers(),
		Lines: search.Lines{
			Task: a.readTask, Verify: a.verifyLine,
			Key: "nonces", Item: func(s work.Share) string { return fmt.Sprint(s.Position) },
		},

		Variants: a.variants, Fits: a.fits, Kernels: a.kernels, Knobs: a.knobs, TakesIntensity: true,
		Planner: func(p *search.Plan) error {
			planner{p}.complete(a.plan(planner{p}))
			return nil
		},
	})
}

// check allows for near misses, since a kernel compares only the top 32 bits.
func check(find work.Share, _ bool) error {
	if !find.Job.Target.NearlyMetBy(find.Hash) {
		return fmt.Errorf("its hash %x is far from the target", find.Hash)
	}
	return nil
}

func (a algorithm) testJob(_ work.Personal, target work.Target) *work.Job {
	return &work.Job{Header: make([]byte, a.protocol.HeaderSize()), Coinbase: &work.Coinbase{ExtranonceSize: 4}, Target: target}
}

func (a algorithm) knownAnswers() []search.KnownAnswer {
	job := &work.Job{Header: []byte(knownHeader[:a.protocol.HeaderSize()]), Target: work.TargetFromWork(knownWork)}
	known := search.KnownAnswer{Batch: search.Batch{Job: job, First: 1<<32 - knownCount, Count: knownCount}}
	for _, nonce := range a.known {
		known.Want = append(known.Want, search.Find{Position: uint64(nonce)})
	}
	return []search.KnownAnswer{known}
}

func (a algorithm) readTask(line search.Line) search.Batch {
	job := &work.Job{Header: line.Bytes("header", a.protocol.HeaderSize()), Target: work.Target(line.Bytes("target", len(work.Target{})))}
	first, count := line.Whole("first_nonce"), line.Whole("count")
	if first >= job.Space() || count > job.Space()-first {
		line.Refuse(`"first_nonce" and "count" reach past the last nonce, %d`, job.Space()-1)
	}
	return search.Batch{Job: job, First: first, Count: count}
}

func (a algorithm) verifyLine(line search.Line) (any, bool) {
	sum := a.hash(line.Bytes("header", a.protocol.HeaderSize()))
	return map[string]string{"hash": hex.EncodeToString(sum[:])}, true
}

func absorb(h hash.Hash, message []byte) hash.Hash {
	h.Write(message)
	return h
}

// savedState is how a library's hash shows its midstate. Neither SHA-256 nor Keccak can fail to
// save theirs, and the known answers would show a change of form.
func savedState(h hash.Hash) []byte {
	marshaler, _ := h.(encoding.BinaryMarshaler)
	saved, _ := marshaler.MarshalBinary()
	return saved
}

// wordsOf reads bytes as 32-bit words.
func wordsOf(order binary.ByteOrder, data []byte) []uint32 {
	words := make([]uint32, len(data)/4)
	for i := range words {
		words[i] = order.Uint32(data[4*i:])
	}
	return words
}
