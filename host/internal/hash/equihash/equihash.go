// Package equihash is the plain definition of Equihash: a verifier, and an exhaustive solver for the
// small sets. It shares nothing with the OpenCL solver that it judges, and imports nothing else of
// the project.
package equihash

import (
	"encoding"
	"encoding/binary"
	"hash"
	"slices"

	"golang.org/x/crypto/blake2b"
)

// headerSize is the length of a header, nonce included.
const headerSize = 140

// Params are n, the bits of a string, and k, the height of a solution's tree.
type Params struct {
	N, K int
}

func (p Params) digitBits() int      { return p.N / (p.K + 1) }
func (p Params) indexBits() int      { return p.digitBits() + 1 }
func (p Params) stringsPerHash() int { return 512 / p.N }

// solutionSize is the length in bytes of a solution in the minimal encoding.
func (p Params) solutionSize() int { return p.indexBits() << p.K / 8 }

// A generator gives the strings of one header.
type generator struct {
	Params
	hash savedHash
	// afterHeader is the state of the hash once it has taken in the header.
	afterHeader []byte
}

type savedHash interface {
	hash.Hash
	encoding.BinaryMarshaler
	encoding.BinaryUnmarshaler
}

// newGenerator personalizes BLAKE2b, for which the library has no option. The personalization is
// only XORed into the last two words of the initial state, and the library can save and restore
// its state: three bytes of magic, then the eight words, big-endian.
func (p Params) newGenerator(header []byte, personal [8]byte) *generator {
	const lastWords = 3 + 6*8
	plain, err := blake2b.New(p.stringsPerHash()*p.N/8, nil)
	must(err)
	g := &generator{Params: p, hash: plain.(savedHash)}
	state, err := g.hash.MarshalBinary()
	must(err)
	for i, word := range []uint64{binary.LittleEndian.Uint64(personal[:]), uint64(p.K)<<32 | uint64(p.N)} {
		at := state[lastWords+8*i:]
		binary.BigEndian.PutUint64(at, binary.BigEndian.Uint64(at)^word)
	}
	must(g.hash.UnmarshalBinary(state))
	g.hash.Write(header)
	g.afterHeader, err = g.hash.MarshalBinary()
	must(err)
	return g
}

// must stops at an error that only a wrong digest length or a changed library could cause.
func must(err error) {
	if err != nil {
		panic(err)
	}
}

// str gives the string of an index: n/8 bytes, read as a big-endian number.
func (g *generator) str(index uint32) []byte {
	perHash := uint32(g.stringsPerHash())
	must(g.hash.UnmarshalBinary(g.afterHeader))
	g.hash.Write(binary.LittleEndian.AppendUint32(nil, index/perHash))
	return g.hash.Sum(nil)[int(index%perHash)*g.N/8:][:g.N/8]
}

// bitsAt reads `count` bits, at most 32, from bit `at` of a big-endian string.
func bitsAt(data []byte, at, count int) uint32 {
	var window [8]byte
	copy(window[:], data[at/8:])
	return uint32(binary.BigEndian.Uint64(window[:]) << (at % 8) >> (64 - count))
}

func (p Params) decode(solution []byte) []uint32 {
	indices := make([]uint32, 1<<p.K)
	for i := range indices {
		indices[i] = bitsAt(solution, i*p.indexBits(), p.indexBits())
	}
	return indices
}

func (p Params) encode(indices []uint32) []byte {
	solution := make([]byte, p.solutionSize())
	for at := range 8 * len(solution) {
		bit := indices[at/p.indexBits()] >> (p.indexBits() - 1 - at%p.indexBits()) & 1
		solution[at/8] |= byte(bit << (7 - at%8))
	}
	return solution
}

func distinct(indices []uint32) bool {
	return len(slices.Compact(slices.Sorted(slices.Values(indices)))) == len(indices)
}
