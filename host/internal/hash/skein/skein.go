// Package skein is Skein-512-512, version 1.3. It is the plain twin of kernels/lib/skein.cl, and
// imports nothing of the project.
package skein

import (
	"encoding/binary"
	"math/bits"
)

const (
	blockSize = 64
	rounds    = 72
	keyParity = 0x1bd11bdaa9fc1a22
)

// The second word of a tweak: what a block belongs to, and whether it opens or closes that.
const (
	typeConfig  = 4 << 56
	typeMessage = 48 << 56
	typeOutput  = 63 << 56
	firstBlock  = 1 << 62
	lastBlock   = 1 << 63
)

type words = [8]uint64

var rotations = [8][4]int{
	{46, 36, 19, 37}, {33, 27, 14, 42}, {17, 49, 36, 39}, {44, 9, 54, 56},
	{39, 30, 34, 24}, {13, 50, 10, 17}, {25, 29, 39, 43}, {8, 35, 56, 22},
}

// iv comes from the configuration: the schema "SHA3", version 1, and 512 bits of output.
var iv = absorb(words{}, []byte{'S', 'H', 'A', '3', 1, 0, 0, 0, 0, 512 >> 8, 31: 0}, typeConfig)

// Sum512 hashes a message.
func Sum512(message []byte) (digest [64]byte) {
	chain := absorb(iv, message, typeMessage)
	for i, word := range absorb(chain, make([]byte, 8), typeOutput) {
		binary.LittleEndian.PutUint64(digest[8*i:], word)
	}
	return digest
}

// absorb is Skein's unique block iteration. Even empty data takes one block.
func absorb(chain words, data []byte, kind uint64) words {
	for done, flags := 0, kind|firstBlock; ; flags = kind {
		var padded [blockSize]byte
		done += copy(padded[:], data[done:])
		if done == len(data) {
			flags |= lastBlock
		}
		var block words
		for i := range block {
			block[i] = binary.LittleEndian.Uint64(padded[8*i:])
		}
		chain = threefish(chain, uint64(done), flags, block)
		for i := range chain {
			chain[i] ^= block[i]
		}
		if done == len(data) {
			return chain
		}
	}
}

// threefish encrypts a block under a key and the two words of a tweak.
func threefish(key words, position, flags uint64, v words) words {
	keys := [9]uint64{8: keyParity}
	for i, word := range key {
		keys[i] = word
		keys[8] ^= word
	}
	tweaks := [3]uint64{position, flags, position ^ flags}
	addSubkey := func(s int) {
		for i := range v {
			v[i] += keys[(s+i)%len(keys)]
		}
		v[5] += tweaks[s%3]
		v[6] += tweaks[(s+1)%3]
		v[7] += uint64(s)
	}

	for round := range rounds {
		if round%4 == 0 {
			addSubkey(round / 4)
		}
		for pair, rotation := range rotations[round%8] {
			v[2*pair] += v[2*pair+1]
			v[2*pair+1] = bits.RotateLeft64(v[2*pair+1], rotation) ^ v[2*pair]
		}
		v = words{v[2], v[1], v[4], v[7], v[6], v[5], v[0], v[3]}
	}
	addSubkey(rounds / 4)
	return v
}
