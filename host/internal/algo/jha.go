package algo

import (
	"cmp"
	"slices"

	"golang.org/x/crypto/sha3"

	"adit/cl"
	"adit/host/internal/hash/blake512"
	"adit/host/internal/hash/groestl"
	"adit/host/internal/hash/jh"
	"adit/host/internal/hash/skein"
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

var jhaVariants = []string{groestlTable, groestlPacked, groestlSliced}

func init() {
	register(&Algorithm{
		Name:     "jha",
		Aliases:  []string{"jackpot"},
		Summary:  "Keccak, then Grøstl or Skein and BLAKE or JH, three times: JackpotCoin",
		Protocol: work.Protocol{Multiplier: 65536, CoinbaseHash: work.SHA256d, BranchHash: work.SHA256d},
		Hash:     headerHash(jhaHash),
		// The variants are designs of Grøstl, which is nearly half of the work.
		Variants: jhaVariants,
		Kernels:  []string{"keccak", "split", "groestl", "skein", "blake", "jh"},
		Knobs:    []Knob{noncesPerItem, keccakUnroll},
		KnownAnswers: knownScan(work.BitcoinHeaderSize,
			0xfffff1cb, 0xfffff3fb, 0xfffff404, 0xfffff475, 0xfffff581, 0xfffff594, 0xfffff5f8, 0xfffff607, 0xfffff87c, 0xfffffe29),
		prefer: preferJHA,
		plan:   planJHA,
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

func preferJHA(d *cl.DeviceInfo) []string {
	return slices.DeleteFunc(preferGroestl(d), func(variant string) bool { return !slices.Contains(jhaVariants, variant) })
}

func planJHA(p *Plan) error {
	try(p, "variant", preferJHA(p.device)...)
	try(p, "groestl.local_size", 128, 256, 512, 1024)
	try(p, noncesPerItem.Name, 1, 2, 4)

	p.useArcGates()
	wanted := cmp.Or(p.number("batch_size", 0), min(jhaUsualNonces, p.device.ComputeUnits<<15))
	capacity := p.roomFor(min(wanted, jhaMostNonces), jhaNonceBytes, jhaValueBytes)
	values, sides, lists := &scanBuffer{words: capacity * jhaValueBytes / 4}, &scanBuffer{words: capacity / 4}, &scanBuffer{words: capacity}
	lengths := &scanBuffer{words: 2 * jhaSteps, cleared: true}

	stageOf := func(kernel string, nonces int, parameters defines) stage {
		// Grøstl's group shares a table. Small groups pack the others' many registers more tightly.
		localSize := 128
		if kernel == "groestl" {
			localSize = 256
		}
		return p.namedStage("jha.cl", kernel, localSize, nonces, parameters, values, sides, lists, lengths)
	}
	// Each list holds about half of the batch.
	nonces := 2 * p.number(noncesPerItem.Name, 1)
	stages := []stage{stageOf("keccak", 1, p.keccakDefines()).with(uint32(0))}
	split := stageOf("split", jhaSplitRun, defines{"SPLIT_RUN": jhaSplitRun})
	groestlStage := stageOf("groestl", nonces, defines{
		"GROESTL_PACKED": map[string]int{groestlPacked: groestlColumns}[p.variant],
		"GROESTL_SLICED": p.variant == groestlSliced,
	})
	if p.variant == groestlSliced {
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
	p.scan(scan{
		prepare: func(header []byte) []uint32 {
			return keccakStart(absorb(sha3.NewLegacyKeccak512(), header), len(header))
		},
		stages:   stages,
		capacity: uint64(capacity),
	})
	return nil
}
