// Package work holds the words that the whole miner shares: a Job goes down from a Source to the
// devices, and a Share that meets its Target comes back. It imports nothing else of the project.
package work

import (
	"encoding/binary"
	"slices"
	"sync/atomic"
)

// The header layouts. The first two begin with version, previous block and merkle root. KawPow's
// pools send only a hash of theirs, which the nonce follows here, little-endian.
const (
	RootOffset = 36

	BitcoinTimeOffset  = 68
	BitcoinNonceOffset = 76
	BitcoinHeaderSize  = 80

	ZcashTimeOffset  = 100
	ZcashNonceOffset = 108
	ZcashHeaderSize  = 140

	KawPowNonceOffset = 32
	KawPowHeaderSize  = 40
)

// maxSpaceBits caps a job's positions, so that a sum of two never wraps.
const maxSpaceBits = 62

// Personal is Equihash's personalization: eight bytes that set one coin's puzzle apart.
type Personal [8]byte

// A Job is a family of headers and the target that their hashes must meet. Its headers are
// numbered by position, from 0 to Space()-1. A Job is plain data, since it crosses a pipe, and is
// never changed once it has left its Source.
type Job struct {
	// ID is the pool's name for the job. It may come back with other work.
	ID string
	// Serial tells a Source's jobs apart. No two have the same, across connections and pools too.
	Serial uint64
	// Clean says that shares of earlier jobs are no longer wanted.
	Clean  bool
	Target Target

	// Header is the header at position 0, but for the merkle root if there is a Coinbase.
	Header []byte

	// Personal and FreeBytes belong to Zcash-style headers. The last FreeBytes bytes of the nonce
	// are the miner's; a position is XORed into the first of them, little-endian.
	Personal  Personal
	FreeBytes int

	// Height belongs to KawPow's headers, and so does FreeBytes: there the nonce's low bytes are the miner's,
	// and a position is added to it.
	Height uint64
	// Epoch is that of a pool's Height. To go to a job of another, the cards must build a dataset.
	Epoch uint64

	// Coinbase belongs to Bitcoin-style headers. There a position's low 32 bits are the nonce and
	// the others count extranonces. Without a Coinbase, the root is fixed.
	Coinbase *Coinbase
}

var lastSerial atomic.Uint64

// NextSerial gives a Serial that no other job of this process has.
func NextSerial() uint64 { return lastSerial.Add(1) }

// A Coinbase is the first transaction of a block, with a gap for the miner's extranonce.
type Coinbase struct {
	Before         []byte
	ExtranonceSize int
	After          []byte
	// Branch is the merkle path from the coinbase to the root, in header order.
	Branch []Hash
}

// Space is the number of positions in the job.
func (j *Job) Space() uint64 {
	bits := 32
	switch {
	case len(j.Header) == ZcashHeaderSize, len(j.Header) == KawPowHeaderSize:
		bits = 8 * j.FreeBytes
	case j.Coinbase != nil:
		bits += 8 * j.Coinbase.ExtranonceSize
	}
	return 1 << min(bits, maxSpaceBits)
}

// HeaderAt builds the header at a position.
func (j *Job) HeaderAt(p *Protocol, position uint64) []byte {
	header := slices.Clone(j.Header)
	if p.Dialect == KawPow {
		binary.LittleEndian.PutUint64(header[KawPowNonceOffset:], KawPowNonce(header)+position)
		return header
	}
	if p.Dialect == Zcash {
		for i := range min(j.FreeBytes, 8) {
			header[ZcashHeaderSize-j.FreeBytes+i] ^= byte(position >> (8 * i))
		}
		return header
	}
	if c := j.Coinbase; c != nil {
		root := p.CoinbaseHash(c.TransactionAt(position))
		for _, sibling := range c.Branch {
			root = p.BranchHash(append(root[:], sibling[:]...))
		}
		copy(header[RootOffset:], root[:])
	}
	binary.LittleEndian.PutUint32(header[BitcoinNonceOffset:], uint32(position))
	return header
}

// KawPowHeader joins a pool's header hash and a nonce.
func KawPowHeader(headerHash []byte, nonce uint64) []byte {
	return binary.LittleEndian.AppendUint64(slices.Clip(headerHash), nonce)
}

// KawPowNonce gives the nonce of such a header.
func KawPowNonce(header []byte) uint64 { return binary.LittleEndian.Uint64(header[KawPowNonceOffset:]) }

// ExtranonceAt gives the bytes that fill the gap at a position: a big-endian count.
func (c *Coinbase) ExtranonceAt(position uint64) []byte {
	extranonce := make([]byte, c.ExtranonceSize)
	for i := range min(c.ExtranonceSize, 4) {
		extranonce[c.ExtranonceSize-1-i] = byte(position >> (32 + 8*i))
	}
	return extranonce
}

// TransactionAt gives the whole coinbase at a position.
func (c *Coinbase) TransactionAt(position uint64) []byte {
	return slices.Concat(c.Before, c.ExtranonceAt(position), c.After)
}
