package scan

import (
	"encoding/binary"
	"hash"
	"math/bits"

	"golang.org/x/crypto/sha3"

	"adit/host/internal/search"
	"adit/host/internal/work"
)

func init() {
	registerKeccak("keccak", "Keccak-256: Maxcoin, SmartCash", []float64{128, 256}, work.SHA256, "maxcoin")
	registerKeccak("keccakc", "Keccak-256 with Bitcoin's coinbase hash: Creativecoin (no pool left)", []float64{256}, work.SHA256d)
}

// registerKeccak adds one of two algorithms that differ only in how pools treat them.
func registerKeccak(name, summary string, multipliers []float64, coinbaseHash func([]byte) work.Hash, aliases ...string) {
	register(algorithm{
		name:     name,
		aliases:  aliases,
		summary:  summary,
		protocol: work.Protocol{Multiplier: multipliers[0], HigherMultipliers: multipliers[1:], CoinbaseHash: coinbaseHash, BranchHash: work.SHA256d},
		hash: func(header []byte) work.Hash {
			return work.Hash(absorb(sha3.NewLegacyKeccak256(), header).Sum(nil))
		},
		variants: []string{"interleaved"},
		kernels:  []string{"search"},
		knobs:    []search.Knob{noncesPerItem, keccakUnroll},
		known:    []uint32{0xfffff29a, 0xfffff58a, 0xfffff5f3, 0xfffff6b6, 0xfffffbb8, 0xfffffd70, 0xfffffe4a},
		plan:     planKeccak,
	})
}

var keccakUnroll = search.Knob{Name: "unroll", Help: "Keccak rounds in one pass of their loop", Choices: []string{"1", "3", "7", "21"}}

func planKeccak(p planner) pipeline {
	p.useArcGates()
	search.Try(p.Plan, keccakUnroll.Name, keccakUnroll.Choices...)
	return pipeline{
		prepare: func(header []byte) []uint32 {
			return keccakStart(absorb(sha3.NewLegacyKeccak256(), header), len(header))
		},
		stages: []stage{p.searchStage("keccak.cl", 256, 16, p.keccakDefines())},
	}
}

// keccakDefines reads the knob keccakUnroll. Three rounds fit a GPU's nearest instruction cache.
func (p planner) keccakDefines() search.Defines {
	return search.Defines{"KECCAK_UNROLL": p.Number(keccakUnroll.Name, 3)}
}

// keccakLanes gives a sponge's state, with any unfinished block XORed in. The library saves it
// behind four bytes that name the format and one for the rate.
func keccakLanes(sponge hash.Hash) (lanes [25]uint64) {
	saved := savedState(sponge)
	for i := range lanes {
		lanes[i] = binary.LittleEndian.Uint64(saved[5+8*i:])
	}
	return lanes
}

// keccakStart gives the keccak_start_t of a sponge that has absorbed `size` bytes, in whole lanes:
// it pads the last block, and takes the first round's theta, rho and pi.
func keccakStart(sponge hash.Hash, size int) []uint32 {
	a := keccakLanes(sponge)
	a[size%sponge.BlockSize()/8] ^= 1
	a[sponge.BlockSize()/8-1] ^= 1 << 63

	var parity [5]uint64
	for i, lane := range a {
		parity[i%5] ^= lane
	}
	for i := range a {
		a[i] ^= parity[(i+4)%5] ^ bits.RotateLeft64(parity[(i+1)%5], 1)
	}
	// Pi moves the lanes other than the first along one cycle, and rho turns them by the triangular numbers.
	moved := a
	for t, x, y := 1, 1, 0; t < len(a); t++ {
		lane := a[x+5*y]
		x, y = y, (2*x+3*y)%5
		moved[x+5*y] = bits.RotateLeft64(lane, t*(t+1)/2)
	}
	return interleave(moved)
}

// interleave splits each lane into a word of its even bits and a word of its odd ones.
func interleave(lanes [25]uint64) []uint32 {
	words := make([]uint32, 2*len(lanes))
	for i, lane := range lanes {
		for bit := range 64 {
			words[2*i+bit%2] |= uint32(lane>>bit&1) << (bit / 2)
		}
	}
	return words
}
