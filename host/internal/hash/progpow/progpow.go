// Package progpow is KawPow and its relatives in plain Go: the twin of kernels/kawpow.cl, which needs
// no dataset. It imports nothing of the project.
//
// A hash runs a random program on 16 lanes of 32 registers, and reads 64 rows of a dataset. The program
// changes with each period of a few blocks, and the dataset with each epoch. Any row can be worked out
// from the epoch's light cache, which is 64 times smaller.
package progpow

import (
	"encoding/binary"
	"math/big"

	"golang.org/x/crypto/sha3"
)

// The sizes that all relatives share.
const (
	laneCount     = 16
	registerCount = 32
	rounds        = 64

	ItemWords = 16
	RowWords  = 4 * ItemWords
	// L1Words is the start of the dataset, which the program looks its own values up in.
	L1Words = 4096
	// HashBytes is how much of the dataset a hash reads.
	HashBytes = rounds * RowWords * 4
)

// Params set one relative apart from the others.
type Params struct {
	EpochBlocks, PeriodBlocks uint64
	// From FrozenHeight on, unless that is 0, the epoch is FrozenEpoch.
	FrozenHeight, FrozenEpoch uint64
	// The sizes of epoch 0, and what each epoch adds, before they are cut down to primes.
	CacheBytes, CacheGrowth, DatasetBytes, DatasetGrowth uint64
	// FirstPadding and LastPadding fill the states of the hash's two permutations.
	FirstPadding [15]uint32
	LastPadding  [9]uint32
}

// KawPow is Ravencoin's.
var KawPow = Params{
	EpochBlocks: 7500, PeriodBlocks: 3,
	CacheBytes: 16 << 20, CacheGrowth: 128 << 10, DatasetBytes: 1 << 30, DatasetGrowth: 8 << 20,
	FirstPadding: [...]uint32{'r', 'A', 'V', 'E', 'N', 'C', 'O', 'I', 'N', 'K', 'A', 'W', 'P', 'O', 'W'},
	LastPadding:  [...]uint32{'r', 'A', 'V', 'E', 'N', 'C', 'O', 'I', 'N'},
}

// FiroPoW is Firo's.
var FiroPoW = Params{
	EpochBlocks: 1300, PeriodBlocks: 1, FrozenHeight: 1_205_100, FrozenEpoch: 650,
	CacheBytes: 16 << 20, CacheGrowth: 128 << 10, DatasetBytes: 3 << 29, DatasetGrowth: 8 << 20,
	FirstPadding: [15]uint32{0: 1, 8: 0x80008081},
	LastPadding:  [9]uint32{1: 1, 8: 0x80008081},
}

// An Epoch is all that its light cache and dataset follow from.
type Epoch struct {
	Number           uint64
	CacheItems, Rows uint64
}

// EpochAt gives the number of a block's epoch.
func (p *Params) EpochAt(height uint64) uint64 {
	if p.FrozenHeight > 0 && height >= p.FrozenHeight {
		return p.FrozenEpoch
	}
	return height / p.EpochBlocks
}

// Bounds gives the bytes that an epoch's light cache and dataset fall just short of.
func (p *Params) Bounds(number uint64) (cache, dataset uint64) {
	return p.CacheBytes + number*p.CacheGrowth, p.DatasetBytes + number*p.DatasetGrowth
}

// Epoch works out an epoch's sizes, which takes a search for two primes.
func (p *Params) Epoch(number uint64) Epoch {
	cache, dataset := p.Bounds(number)
	return Epoch{Number: number, CacheItems: primeBelow(cache / (4 * ItemWords)), Rows: primeBelow(dataset/(2*RowWords)) / 2}
}

// PeriodAt gives the number of a block's program.
func (p *Params) PeriodAt(height uint64) uint64 { return height / p.PeriodBlocks }

// Seeds yields each epoch's number and seed, without end. Its light cache grows from that, and pools send it with each job.
func Seeds(yield func(uint64, [32]byte) bool) {
	var seed [32]byte
	keccak := sha3.NewLegacyKeccak256()
	for number := uint64(0); yield(number, seed); number++ {
		keccak.Reset()
		keccak.Write(seed[:])
		keccak.Sum(seed[:0])
	}
}

// Seed picks one of Seeds.
func Seed(epoch uint64) (seed [32]byte) {
	var number uint64
	for number, seed = range Seeds {
		if number == epoch {
			break
		}
	}
	return seed
}

func primeBelow(n uint64) uint64 {
	for {
		// Below 2^64 the test is exact.
		if n--; new(big.Int).SetUint64(n).ProbablyPrime(0) {
			return n
		}
	}
}

// Mix runs a period's program for a nonce. It takes some milliseconds, nearly all of them in working out rows.
func (p *Params) Mix(cache *Cache, period uint64, headerHash [32]byte, nonce uint64) (mix [32]byte) {
	state := p.seeded(headerHash, nonce)
	digest := mixLanes(cache, NewProgram(period), state[0], state[1])
	writeWords(mix[:], digest[:])
	return mix
}

// Final gives the hash that is compared with the target, as a big-endian number. It is quick, and takes the mix on trust.
func (p *Params) Final(headerHash [32]byte, nonce uint64, mix [32]byte) (final [32]byte) {
	state := p.seeded(headerHash, nonce)
	readWords(state[8:16], mix[:])
	copy(state[16:], p.LastPadding[:])
	keccakF800(&state)
	writeWords(final[:], state[:8])
	return final
}

// FirstState is what the first permutation starts from.
func (p *Params) FirstState(headerHash [32]byte, nonce uint64) (state [25]uint32) {
	readWords(state[:8], headerHash[:])
	state[8], state[9] = uint32(nonce), uint32(nonce>>32)
	copy(state[10:], p.FirstPadding[:])
	return state
}

// seeded gives a state whose first eight words are the nonce's seed.
func (p *Params) seeded(headerHash [32]byte, nonce uint64) [25]uint32 {
	state := p.FirstState(headerHash, nonce)
	keccakF800(&state)
	return state
}

func mixLanes(cache *Cache, program Program, seed0, seed1 uint32) (digest [8]uint32) {
	var lanes [laneCount][registerCount]uint32
	for lane := range uint32(laneCount) {
		random := newKISS99(seed0, seed1, lane, lane)
		for i := range lanes[lane] {
			lanes[lane][i] = random.draw()
		}
	}
	for round := range rounds {
		row := cache.Row(uint64(lanes[round%laneCount][0]) % cache.Rows)
		for lane := range lanes {
			program.run(&lanes[lane], &cache.L1, row[4*((lane^round)%laneCount):])
		}
	}
	for i := range digest {
		digest[i] = fold(fold(lanes[i][:]...), fold(lanes[i+8][:]...))
	}
	return digest
}

const fnvPrime = 0x01000193

func fnv1(hash, x uint32) uint32 { return hash*fnvPrime ^ x }

// fold is FNV-1a, a word at a time.
func fold(words ...uint32) uint32 {
	hash := uint32(0x811c9dc5)
	for _, word := range words {
		hash = (hash ^ word) * fnvPrime
	}
	return hash
}

func readWords(words []uint32, bytes []byte) {
	for i := range words {
		words[i] = binary.LittleEndian.Uint32(bytes[4*i:])
	}
}

func writeWords(bytes []byte, words []uint32) {
	for i, word := range words {
		binary.LittleEndian.PutUint32(bytes[4*i:], word)
	}
}
