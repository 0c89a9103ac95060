package work

import (
	"encoding/binary"
	"slices"
)

// A Dialect is a header layout, and the kind of Stratum that carries it.
type Dialect int

// The dialects.
const (
	Bitcoin Dialect = iota
	Zcash
	KawPow
)

// Epochs are how a coin of the dialect KawPow goes from one dataset to the next.
type Epochs interface {
	// CheckHeight refuses a height that no card could mine. The other methods take only those that it allows.
	CheckHeight(height uint64) error
	EpochAt(height uint64) uint64
	// Expect has this process get ready to check the shares of a height, and of those soon to come. It does not wait.
	Expect(height uint64)
	// SeedAt is what a pool sends beside a height.
	SeedAt(height uint64) Hash
	// CheckSeed says, of any other seed, which algorithm the pool seems to mine.
	CheckSeed(height uint64, seed Hash) error
}

// Protocol is what a pool or node client must know of an algorithm.
type Protocol struct {
	// Algorithm is the algorithm's own name, such as "equihash144_5".
	Algorithm string
	Dialect   Dialect

	// N and K are Equihash's parameters, and Personal the personalization when nobody names one.
	N, K     int
	Personal Personal
	// Personals are those of the algorithm's known coins. On a pool that names none, each is tried.
	Personals []Personal

	// Multiplier scales a pool's difficulty: see TargetFromDifficulty.
	Multiplier float64
	// HigherMultipliers are those that some pools use in its place, in rising order. Multiplier is the
	// lowest known, so that no pool refuses its shares.
	HigherMultipliers []float64
	// CoinbaseHash starts the merkle root, and BranchHash takes each step towards it.
	CoinbaseHash, BranchHash func([]byte) Hash
	// Votes marks Heavycoin's header, which ends with a vote and a reward of two bytes each.
	Votes bool

	// Epochs and PeriodBlocks belong to the dialect KawPow. The blocks of a period share a program.
	Epochs       Epochs
	PeriodBlocks uint64
}

// HeaderSize is the length of a header in bytes.
func (p *Protocol) HeaderSize() int {
	switch {
	case p.Dialect == Zcash:
		return ZcashHeaderSize
	case p.Dialect == KawPow:
		return KawPowHeaderSize
	case p.Votes:
		return BitcoinHeaderSize + 4
	default:
		return BitcoinHeaderSize
	}
}

// Difficulty gives a target as the dialect's pools speak of it: in solutions a share for Zcash's.
func (p *Protocol) Difficulty(target Target) float64 {
	if p.Dialect == Zcash {
		return target.Work()
	}
	return target.Work() / TargetFromDifficulty(1, p.Multiplier).Work()
}

// WithLength puts a solution behind its CompactSize length, as it stands in a block or a share.
// No Equihash solution reaches 64 KiB.
func WithLength(solution []byte) []byte {
	if len(solution) < 0xfd {
		return slices.Concat([]byte{byte(len(solution))}, solution)
	}
	return append(binary.LittleEndian.AppendUint16([]byte{0xfd}, uint16(len(solution))), solution...)
}
