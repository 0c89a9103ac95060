package equihash

import (
	"encoding/binary"
	"math/bits"

	"adit/host/internal/work"
)

// BLAKE2b's constants, from RFC 7693. Each hex digit of a schedule is one message word.
var (
	blake2bIV = [8]uint64{
		0x6a09e667f3bcc908, 0xbb67ae8584caa73b, 0x3c6ef372fe94f82b, 0xa54ff53a5f1d36f1,
		0x510e527fade682d1, 0x9b05688c2b3e6c1f, 0x1f83d9abfb41bd6b, 0x5be0cd19137e2179,
	}
	blake2bSchedules = [10]uint64{
		0x0123456789abcdef, 0xea489fd61c02b753, 0xb8c052fdae367194, 0x7931dcbe265a40f8, 0x905724afe1bc683d,
		0x2c6a0b834d75fe19, 0xc51fed4a0763928b, 0xdb7ec13950f4862a, 0x6fe9b308c2d714a5, 0xa2847615fb9e3cd0,
	}
)

type blake2bState [16]uint64

func newBlake2bState(chain [8]uint64, bytesSoFar uint64) (v blake2bState) {
	copy(v[:], chain[:])
	copy(v[8:], blake2bIV[:])
	v[12] ^= bytesSoFar
	return v
}

// mix is the function G, numbered as a round takes them: four columns, and four diagonals.
func (v *blake2bState) mix(number uint, x, y uint64) {
	slant := number / 4
	a, b, c, d := &v[number%4], &v[4+(number+slant)%4], &v[8+(number+2*slant)%4], &v[12+(number+3*slant)%4]
	*a, *b, *c, *d = halfMix(*a+x, *b, *c, *d, 32, 24)
	*a, *b, *c, *d = halfMix(*a+y, *b, *c, *d, 16, 63)
}

func halfMix(a, b, c, d uint64, rotateD, rotateB int) (_, _, _, _ uint64) {
	a += b
	d = bits.RotateLeft64(d^a, -rotateD)
	c += d
	return a, bits.RotateLeft64(b^c, -rotateB), c, d
}

// A midstate is the blake2b_midstate_t of kernels/lib/blake2b.cl: all of a hash that comes before its number.
type midstate struct {
	chain   [8]uint64
	v       blake2bState
	message [2]uint64
}

func (z puzzle) midstate(header []byte, personal work.Personal) midstate {
	const blockBytes, sequentialUnkeyed = 128, 0x01010000
	chain := blake2bIV
	chain[0] ^= sequentialUnkeyed | uint64(z.stringsPerHash()*z.n/8)
	chain[6] ^= binary.LittleEndian.Uint64(personal[:])
	chain[7] ^= uint64(z.k)<<32 | uint64(z.n)

	v := newBlake2bState(chain, blockBytes)
	for round := range 12 {
		for number := range uint(8) {
			words := blake2bSchedules[round%10] >> (56 - 8*number)
			v.mix(number, binary.LittleEndian.Uint64(header[words>>4&15*8:]), binary.LittleEndian.Uint64(header[words&15*8:]))
		}
	}
	for i := range chain {
		chain[i] ^= v[i] ^ v[i+8]
	}

	message := [2]uint64{binary.LittleEndian.Uint64(header[blockBytes:]), uint64(binary.LittleEndian.Uint32(header[blockBytes+8:]))}
	v = newBlake2bState(chain, work.ZcashHeaderSize+4)
	v[14] = ^v[14] // the last block
	v[0], v[4], v[8], v[12] = halfMix(v[0]+message[0], v[4], v[8], v[12], 32, 24)
	for number := uint(1); number < 4; number++ {
		v.mix(number, 0, 0)
	}
	return midstate{chain, v, message}
}
