// Package blake512 is BLAKE-512 as it stood in the last round of the SHA-3 competition: 16 rounds,
// with no salt. It is the plain twin of kernels/lib/blake512.cl, and imports nothing of the project.
package blake512

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

const (
	blockSize = 128
	rounds    = 16
)

// iv is SHA-512's.
var iv = [8]uint64{
	0x6a09e667f3bcc908, 0xbb67ae8584caa73b, 0x3c6ef372fe94f82b, 0xa54ff53a5f1d36f1,
	0x510e527fade682d1, 0x9b05688c2b3e6c1f, 0x1f83d9abfb41bd6b, 0x5be0cd19137e2179,
}

// pi holds the first digits of π's fraction.
var pi = [16]uint64{
	0x243f6a8885a308d3, 0x13198a2e03707344, 0xa4093822299f31d0, 0x082efa98ec4e6c89,
	0x452821e638d01377, 0xbe5466cf34e90c6c, 0xc0ac29b7c97c50dd, 0x3f84d5b5b5470917,
	0x9216d5d98979fb1b, 0xd1310ba698dfb5ac, 0x2ffd72dbd01adfb7, 0xb8e1afed6a267e96,
	0xba7c9045f12c7f99, 0x24a19947b3916cf7, 0x0801f2e2858efc16, 0x636920d871574e69,
}

// sigma is the order in which each round takes the message's words.
var sigma = [10][16]uint8{
	{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15},
	{14, 10, 4, 8, 9, 15, 13, 6, 1, 12, 0, 2, 11, 7, 5, 3},
	{11, 8, 12, 0, 5, 2, 15, 13, 10, 14, 3, 6, 7, 1, 9, 4},
	{7, 9, 3, 1, 13, 12, 11, 14, 2, 6, 5, 10, 4, 0, 15, 8},
	{9, 0, 5, 7, 2, 4, 10, 15, 14, 1, 11, 12, 6, 8, 3, 13},
	{2, 12, 6, 10, 0, 11, 8, 3, 4, 13, 7, 5, 15, 14, 1, 9},
	{12, 5, 1, 15, 14, 13, 4, 10, 0, 7, 6, 3, 9, 2, 8, 11},
	{13, 11, 7, 14, 12, 1, 3, 9, 5, 0, 15, 4, 8, 6, 2, 10},
	{6, 15, 14, 9, 11, 3, 0, 8, 12, 2, 13, 7, 1, 4, 10, 5},
	{10, 2, 8, 4, 7, 6, 1, 5, 15, 11, 9, 14, 3, 12, 13, 0},
}

// Sum hashes a message.
func Sum(message []byte) (digest [64]byte) {
	// The padding is a one, zeros, another one, and the length in 128 bits.
	padded := slices.Concat(message, []byte{0x80}, make([]byte, -(len(message)+17)&(blockSize-1)))
	padded[len(padded)-1] |= 1
	padded = binary.BigEndian.AppendUint64(append(padded, make([]byte, 8)...), 8*uint64(len(message)))

	chain := iv
	for at := 0; at < len(padded); at += blockSize {
		// A block counts the message's bits up to its own end, or 0 if it holds none of them.
		var counter uint64
		if at < len(message) {
			counter = 8 * uint64(min(at+blockSize, len(message)))
		}
		compress(&chain, padded[at:], counter)
	}
	for i, word := range chain {
		binary.BigEndian.PutUint64(digest[8*i:], word)
	}
	return digest
}

func compress(chain *[8]uint64, block []byte, counter uint64) {
	var v [16]uint64
	copy(v[:], chain[:])
	copy(v[8:], pi[:])
	v[12] ^= counter
	v[13] ^= counter

	for round := range rounds {
		order := &sigma[round%len(sigma)]
		// G works on the four columns of v, and then on its four diagonals.
		for g := range 8 {
			slant := g / 4
			a, b, c, d := &v[g%4], &v[4+(g+slant)%4], &v[8+(g+2*slant)%4], &v[12+(g+3*slant)%4]
			for half, rotation := range [2][2]int{{32, 25}, {16, 11}} {
				*a += *b + (binary.BigEndian.Uint64(block[8*order[2*g+half]:]) ^ pi[order[2*g+1-half]])
				*d = bits.RotateLeft64(*d^*a, -rotation[0])
				*c += *d
				*b = bits.RotateLeft64(*b^*c, -rotation[1])
			}
		}
	}
	for i := range chain {
		chain[i] ^= v[i] ^ v[i+8]
	}
}
