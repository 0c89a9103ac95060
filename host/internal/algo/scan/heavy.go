package scan

import (
	"encoding/binary"
	"slices"

	"golang.org/x/crypto/sha3"

	"adit/host/internal/hash/blake512"
	"adit/host/internal/hash/groestl"
	"adit/host/internal/hash/hefty1"
	"adit/host/internal/search"
	"adit/host/internal/work"
)

// The variants say how HEFTY1 chooses a blend: see kernels/lib/hefty1.cl.
const (
	heavySelects  = "selects"
	heavyProducts = "products"
)

const (
	// heavyCandidates is the room for nonces that pass the first sieve: 1 in 16 of the largest batches.
	heavyCandidates = 1 << 20
	// heavyCandidateWords is the size of a candidate_t. Each also has a place on two lists.
	heavyCandidateWords = 10
)

func init() {
	register(algorithm{
		name:     "heavy",
		summary:  "HEFTY1 with SHA-256, Keccak, Grøstl and BLAKE: Heavycoin (no pool left)",
		protocol: work.Protocol{Multiplier: 1, HigherMultipliers: []float64{65536}, CoinbaseHash: heavyHash, BranchHash: heavyHash, Votes: true},
		hash:     heavyHash,
		variants: []string{heavySelects, heavyProducts},
		kernels:  []string{"hefty", "keccak", "groestl", "blake"},
		knobs:    []search.Knob{{Name: "unroll", Help: "HEFTY1 rounds in one pass of their loop", Choices: []string{"1", "2", "4", "8"}}},
		known:    []uint32{0xfffff596, 0xfffff625, 0xfffff69a, 0xfffffefa},
		plan:     planHeavy,
	})
}

// heavyHash is the proof of work, and also hashes transactions and merkle nodes.
func heavyHash(data []byte) (result work.Hash) {
	hefty := hefty1.Sum(data)
	message := slices.Concat(data, hefty[:])
	first, third, fourth := work.SHA256(message), groestl.Sum512(message), blake512.Sum(message)
	for k, digest := range [][]byte{first[:], absorb(sha3.NewLegacyKeccak512(), message).Sum(nil), third[:], fourth[:]} {
		strand := binary.LittleEndian.Uint64(digest[24:])
		for j := range 64 {
			bit := 4*j + 3 - k
			result[bit/8] |= byte(strand>>j&1) << (bit % 8)
		}
	}
	return result
}

func planHeavy(p planner) pipeline {
	search.Try(p.Plan, "variant", heavySelects, heavyProducts)
	search.Try(p.Plan, "hefty.local_size", 64, 128, 256, 512)
	search.Try(p.Plan, "unroll", 1, 2, 4)

	p.useArcGates()
	slots := p.roomFor(heavyCandidates, 4*(heavyCandidateWords+2), 4*heavyCandidateWords)
	candidates, lengths := &sharedBuffer{words: slots * heavyCandidateWords}, &sharedBuffer{words: 3, cleared: true}
	afterKeccak, afterGroestl := &sharedBuffer{words: slots}, &sharedBuffer{words: slots}
	stageOf := func(kernel string, nonces int, parameters search.Defines) stage {
		return p.namedStage("heavy.cl", kernel, 256, nonces, parameters, candidates, afterKeccak, afterGroestl, lengths, uint32(slots))
	}
	// The later kernels loop over their lists, and are launched for one nonce in 64 to pass each sieve.
	stages := []stage{
		stageOf("hefty", 1, search.Defines{"HEFTY1_PRODUCTS": p.Variant == heavyProducts, "HEFTY1_UNROLL": p.Number("unroll", 4)}),
		stageOf("keccak", 1<<6, nil),
		stageOf("groestl", 1<<12, search.Defines{"GROESTL_PACKED": 0}),
		stageOf("blake", 1<<18, nil),
	}
	// The last two would spill on Arc, and their speed does not matter.
	p.takeLargeRegisters(stages[2])
	p.takeLargeRegisters(stages[3])
	return pipeline{prepare: prepareHeavy, stages: stages}
}

func prepareHeavy(header []byte) []uint32 {
	hefty, keccak := hefty1.Midstate(header[:work.BitcoinNonceOffset]), sha3.NewLegacyKeccak512()
	return slices.Concat(wordsOf(binary.LittleEndian, header), hefty.Chain[:], hefty.Sponge[:], sha256Midstate(header),
		interleave(keccakLanes(absorb(keccak, header[:keccak.BlockSize()]))))
}
