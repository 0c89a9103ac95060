// Package jh is JH-512 with 42 rounds, in the form that defines it: 256 elements of four bits. Its
// twin, kernels/lib/jh.cl, is bit-sliced and shares no table with it. It imports nothing of the project.
package jh

import (
	"crypto/subtle"
	"encoding/binary"
	"math/big"
	"slices"
	"sync"
)

const (
	blockSize = 64
	rounds    = 42
	elements  = 256
)

// A bit of the round's constant chooses between two S-boxes for each element.
var sboxes = [2][16]byte{
	{9, 0, 4, 11, 13, 12, 3, 15, 1, 10, 2, 6, 7, 5, 8, 14},
	{3, 12, 6, 13, 5, 7, 1, 9, 15, 2, 0, 4, 11, 10, 14, 8},
}

// roundConstants gives each round's bits. The first are those of √2's fraction; each round's make
// the next, as 64 elements put through a round of their own with the first S-box.
var roundConstants = sync.OnceValue(func() (constants [rounds][elements]byte) {
	root := new(big.Int).Sqrt(new(big.Int).Lsh(big.NewInt(2), 2*elements))
	var constant, zeros [elements / 4]byte
	for i := range elements {
		constant[i/4] |= byte(root.Bit(elements-1-i)) << (3 - i%4)
	}
	for r := range constants {
		for i := range elements {
			constants[r][i] = constant[i/4] >> (3 - i%4) & 1
		}
		round(constant[:], zeros[:])
	}
	return constants
})

// iv comes from compressing a block of zeros into a state that opens with the digest's length in bits.
var iv = sync.OnceValue(func() [2 * blockSize]byte {
	state := [2 * blockSize]byte{512 >> 8}
	compress(&state, make([]byte, blockSize))
	return state
})

// Sum512 hashes a message.
func Sum512(message []byte) [64]byte {
	// The padding is at least a whole block: a one, zeros, and the length.
	padding := make([]byte, blockSize+(-len(message)&(blockSize-1)))
	padding[0] = 0x80
	binary.BigEndian.PutUint64(padding[len(padding)-8:], 8*uint64(len(message)))

	state := iv()
	for block := range slices.Chunk(slices.Concat(message, padding), blockSize) {
		compress(&state, block)
	}
	return [64]byte(state[blockSize:])
}

func compress(state *[2 * blockSize]byte, block []byte) {
	subtle.XORBytes(state[:blockSize], state[:blockSize], block)
	permute(state)
	subtle.XORBytes(state[blockSize:], state[blockSize:], block)
}

// permute is E8. An element takes one bit from each quarter of the state, the first as its highest.
func permute(state *[2 * blockSize]byte) {
	place := func(element, quarter int) (index, shift int) {
		bit := elements*quarter + elements/2*(element%2) + element/2
		return bit / 8, 7 - bit%8
	}
	var grouped [elements]byte
	for element := range grouped {
		for quarter := range 4 {
			index, shift := place(element, quarter)
			grouped[element] |= state[index] >> shift & 1 << (3 - quarter)
		}
	}
	constants := roundConstants()
	for r := range constants {
		round(grouped[:], constants[r][:])
	}
	clear(state[:])
	for element := range grouped {
		for quarter := range 4 {
			index, shift := place(element, quarter)
			state[index] |= grouped[element] >> (3 - quarter) & 1 << shift
		}
	}
}

// round substitutes each element, mixes each pair, and deals the pairs out to the two halves.
func round(state, constant []byte) {
	var next [elements]byte
	half := len(state) / 2
	for pair := range half {
		a, b := sboxes[constant[2*pair]][state[2*pair]], sboxes[constant[2*pair+1]][state[2*pair+1]]
		b ^= double(a)
		a ^= double(b)
		if pair%2 == 1 {
			a, b = b, a
		}
		next[pair], next[half+(pair^1)] = a, b
	}
	copy(state, next[:])
}

// double multiplies by x, modulo x^4 + x + 1.
func double(a byte) byte { return a<<1 ^ a>>3*0b10011 }
