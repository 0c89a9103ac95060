package scan

import (
	"cmp"

	"golang.org/x/crypto/sha3"

	"adit/host/internal/hash/blake512"
	"adit/host/internal/hash/groestl"
	"adit/host/internal/hash/jh"
	"adit/host/internal/hash/skein"
	"adit/host/internal/search"
	"adit/host/internal/work"
)

const (
	jhaSteps = 6
	// A nonce in a batch takes its value, its side and a place on a list.
	jhaValueBytes = 64
	jhaNonceBytes = jhaValueBytes + 1 + 4
	// jhaUsualNonces fill a batch's time on the fastest cards. Past jhaMostNonces, indices would wrap.
	jhaUsualNonces = 1 << 22
	jhaMostNonces  = 1 << 29
	// jhaSplitRun is the nonces that a work-item of the kernel split sorts; 32 at most.
	jhaSplitRun = 8
)

func init() {
	register(algorithm{
		name:     "jha",
		aliases:  []string{"jackpot"},
		summary:  "Keccak, then Grøstl or Skein and BLAKE or JH, three times: JackpotCoin (no pool left)",
		protocol: work.Protocol{Multiplier: 65536, CoinbaseHash: work.SHA256d, BranchHash: work.SHA256d},
		hash:     jhaHash,
		// The variants are designs of Grøstl, which is nearly half of the work.
		variants: []string{groestlTable, groestlPacked, groestlSliced},
		kernels:  []string{"keccak", "split", "groestl", "skein", "blake", "jh"},
		knobs:    []search.Knob{noncesPerItem, keccakUnroll},
		known:    []uint32{0xfffff1cb, 0xfffff3fb, 0xfffff404, 0xfffff475, 0xfffff581, 0xfffff594, 0xfffff5f8, 0xfffff607, 0xfffff87c, 0xfffffe29},
		fits:     groestlFits,
		plan:     planJHA,
	})
}

func jhaHash(header []byte) work.Hash {
	evenOrOdd := [2][2]func([]byte) [64]byte{{skein.Sum512, groestl.Sum512}, {jh.Sum512, blake512.Sum}}
	value := [64]byte(absorb(sha3.NewLegacyKeccak512(), header).Sum(nil))
	for step := range jhaSteps {
		value = evenOrOdd[step%2][value[0]%2](value[:])
	}
	return work.Hash(value[:])
}

func planJHA(p planner) pipeline {
	search.Try(p.Plan, "variant", p.Algorithm.PreferredVariants(p.Card)...)
	search.Try(p.Plan, "groestl.local_size", 128, 256, 512, 1024)
	search.Try(p.Plan, noncesPerItem.Name, 1, 2, 4)

	p.useArcGates()
	wanted := cmp.Or(p.Number("batch_size", 0), min(jhaUsualNonces, p.Card.ComputeUnits<<15))
	capacity := p.roomFor(min(wanted, jhaMostNonces), jhaNonceBytes, jhaValueBytes)
	values, sides, lists := &sharedBuffer{words: capacity * jhaValueBytes / 4}, &sharedBuffer{words: capacity / 4}, &sharedBuffer{words: capacity}
	lengths := &sharedBuffer{words: 2 * jhaSteps, cleared: true}

	stageOf := func(kernel string, nonces int, parameters search.Defines) stage {
		// Grøstl's group shares a table. Small groups pack the others' many registers more tightly.
		localSize := 128
		if kernel == "groestl" {
			localSize = 256
		}
		return p.namedStage("jha.cl", kernel, localSize, nonces, parameters, values, sides, lists, lengths)
	}
	// Each list holds about half of the batch.
	nonces := 2 * p.Number(noncesPerItem.Name, 1)
	stages := []stage{stageOf("keccak", 1, p.keccakDefines()).with(uint32(0))}
	split := stageOf("split", jhaSplitRun, search.Defines{"SPLIT_RUN": jhaSplitRun})
	groestlStage := stageOf("groestl", nonces, search.Defines{
		"GROESTL_PACKED": map[string]int{groestlPacked: groestlColumns}[p.Variant],
		"GROESTL_SLICED": p.Variant == groestlSliced,
	})
	if p.Variant == groestlSliced {
		groestlStage.noncesPerGroup *= 2
	}
	hashes := [2][2]stage{
		{groestlStage, stageOf("skein", nonces, nil)},
		{stageOf("jh", nonces, nil), stageOf("blake", nonces, nil)},
	}
	p.takeLargeRegisters(groestlStage)
	for step := range uint32(jhaSteps) {
		stages = append(stages, split.with(step), hashes[step%2][0].with(step), hashes[step%2][1].with(step))
	}
	return pipeline{
		prepare: func(header []byte) []uint32 {
			return keccakStart(absorb(sha3.NewLegacyKeccak512(), header), len(header))
		},
		stages:   stages,
		capacity: uint64(capacity),
	}
}
