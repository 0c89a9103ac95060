// Package groestl is Grøstl-512, as tweaked for the last round of the SHA-3 competition, written
// plainly from its specification. It checks what the kernels find, and prepares their input.
// It imports nothing of the project.
package groestl

import (
	"encoding/binary"
	"math/bits"
)

const (
	blockSize = 128
	columns   = 16
	rounds    = 14
)

// A State is a matrix of 8 by 16 bytes. Each number is a column, with row 0 in its lowest byte.
type State [columns]uint64

// A permutation is P or Q, which differ in their constants and shifts.
type permutation struct {
	// complement is added to every column, and the round's constants to constantRow.
	complement  uint64
	constantRow int
	// shifts are the columns by which each row moves left.
	shifts [8]int
}

var (
	p = permutation{shifts: [8]int{0, 1, 2, 3, 4, 5, 6, 11}}
	q = permutation{complement: ^uint64(0), constantRow: 7, shifts: [8]int{1, 3, 5, 11, 0, 2, 4, 6}}

	// initial holds the digest's length in bits, big-endian, in its last bytes.
	initial = State{columns - 1: bits.ReverseBytes64(512)}
)

// Sum512 gives the digest of a message.
func Sum512(message []byte) [64]byte {
	h := initial
	for _, m := range pad(message) {
		h = h.plus(p.apply(h.plus(m))).plus(q.apply(m))
	}
	h = h.plus(p.apply(h))

	var digest [64]byte
	for i, column := range h[columns/2:] {
		binary.LittleEndian.PutUint64(digest[8*i:], column)
	}
	return digest
}

// pad cuts a message into blocks, and ends it with a one bit and the number of blocks.
func pad(message []byte) []State {
	blocks := make([]State, (len(message)+8)/blockSize+1)
	put := func(at int, b byte) { blocks[at/blockSize][at/8%columns] |= uint64(b) << (at % 8 * 8) }
	for at, b := range message {
		put(at, b)
	}
	put(len(message), 0x80)
	blocks[len(blocks)-1][columns-1] = bits.ReverseBytes64(uint64(len(blocks)))
	return blocks
}

// At gives one byte.
func (s *State) At(row, column int) byte { return byte(s[column] >> (8 * row)) }

func (s State) plus(other State) State {
	for c := range s {
		s[c] ^= other[c]
	}
	return s
}

func (perm *permutation) apply(s State) State {
	for round := range rounds {
		s = perm.mix(perm.addConstants(s, round))
	}
	return s
}

func (perm *permutation) addConstants(s State, round int) State {
	for c := range s {
		s[c] ^= perm.complement ^ uint64(c<<4^round)<<(8*perm.constantRow)
	}
	return s
}

// mix is SubBytes, ShiftBytes and MixBytes.
func (perm *permutation) mix(s State) (mixed State) {
	for c := range mixed {
		for row, shift := range perm.shifts {
			mixed[c] ^= share(s.At(row, (c+shift)%columns), row)
		}
	}
	return mixed
}

// share gives what a byte adds to its column. The matrix of MixBytes is circulant, so every row
// gives the same, rotated.
func share(b byte, row int) uint64 { return bits.RotateLeft64(spread[b], 8*row) }

// spread is the share of each byte in row 0.
var spread = func() (table [256]uint64) {
	firstRow := [8]byte{2, 2, 3, 4, 5, 3, 5, 7}
	for b := range table {
		s := substitute(byte(b))
		for row := range 8 {
			table[b] |= uint64(multiply(s, firstRow[(8-row)%8])) << (8 * row)
		}
	}
	return table
}()

// substitute is the S-box of AES: the inverse, which is the 254th power, and then an affine map.
func substitute(b byte) byte {
	inverse := byte(1)
	for range 7 {
		b = multiply(b, b)
		inverse = multiply(inverse, b)
	}
	s := byte(0x63)
	for by := range 5 {
		s ^= bits.RotateLeft8(inverse, by)
	}
	return s
}

// multiply works in the field of AES, modulo x^8 + x^4 + x^3 + x + 1.
func multiply(a, b byte) (product byte) {
	for ; b != 0; b >>= 1 {
		product ^= a * (b & 1)
		a = a<<1 ^ 0x1b*(a>>7)
	}
	return product
}
