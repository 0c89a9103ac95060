// Package hefty1 is HEFTY1, Heavycoin's hash: SHA-256 with a sponge of four words that absorbs the
// working variables and flips their bits. It is the plain twin of kernels/lib/hefty1.cl, and imports
// nothing of the project.
package hefty1

import (
	"encoding/binary"
	"math"
	"math/big"
	"math/bits"
	"slices"
)

const blockSize = 64

// SHA-256's constants: the fractions of the square and cube roots of the first primes.
var iv, k = func() (iv [8]uint32, k [64]uint32) {
	fraction := func(x float64) uint32 { return uint32(uint64(x * (1 << 32))) }
	for found, n := 0, int64(2); found < len(k); n++ {
		if big.NewInt(n).ProbablyPrime(0) {
			if found < len(iv) {
				iv[found] = fraction(math.Sqrt(float64(n)))
			}
			k[found] = fraction(math.Cbrt(float64(n)))
			found++
		}
	}
	return iv, k
}()

// A State is what carries over from block to block.
type State struct {
	Chain  [8]uint32
	Sponge [4]uint32
}

// Sum hashes a message.
func Sum(message []byte) (digest [32]byte) {
	padded := slices.Concat(message, []byte{0x80}, make([]byte, -(len(message)+9)&(blockSize-1)))
	for i, word := range Midstate(binary.BigEndian.AppendUint64(padded, 8*uint64(len(message)))).Chain {
		binary.BigEndian.PutUint32(digest[4*i:], word)
	}
	return digest
}

// Midstate gives the state after the first words of a message. Those past the last whole block
// have been fed to the sponge, and wait for their block's rounds.
func Midstate(prefix []byte) State {
	s := State{Chain: iv}
	var w [64]uint32
	for i := range len(prefix) / 4 {
		t := i % 16
		w[t] = binary.BigEndian.Uint32(prefix[4*i:])
		s.feed(w[t] ^ k[t])
		if t == 15 {
			s.rounds(&w)
		}
	}
	return s
}

// rounds extends the schedule and runs SHA-256's rounds. Each tap stirs the sponge, so their order matters.
func (s *State) rounds(w *[64]uint32) {
	for t := 16; t < len(w); t++ {
		x, y := w[t-15], w[t-2]
		w[t] = w[t-16] + (ror(x, 7) ^ ror(x, 18) ^ x>>3) + w[t-7] + (ror(y, 17) ^ ror(y, 19) ^ y>>10)
	}
	v := s.Chain
	for t := range w {
		a, b, c, d, e, f, g, h := v[0], v[1], v[2], v[3], v[4], v[5], v[6], v[7]
		if t < 16 {
			s.feed(d ^ h)
		} else {
			s.feed(d + h)
		}
		g1, f1, e1 := s.tap(g), s.tap(f), s.tap(e)
		t1 := h + k[t] + w[t] + (e&f1 ^ ^e&g1) + (ror(e1, 6) ^ ror(e1, 11) ^ ror(e1, 25))
		c1, b1, a1, a2 := s.tap(c), s.tap(b), s.tap(a), s.tap(a)
		t2 := (a1&b1 ^ a1&c1 ^ b1&c1) + (ror(a2, 2) ^ ror(a2, 13) ^ ror(a2, 22))
		v = [8]uint32{t1 + t2, a, b, c, d + s.tap(t1), e, f, g}
	}
	for i := range v {
		s.Chain[i] += v[i]
	}
}

func (s *State) feed(v uint32) {
	s.Sponge[0] ^= v
	s.stir()
}

// tap gives v with one bit, which the sponge chooses, kept, cleared, set or flipped.
func (s *State) tap(v uint32) uint32 {
	control := s.Sponge[0]
	s.stir()
	bit := uint32(1) << (control >> 8 % 32)
	return [4]uint32{v, v &^ bit, v | bit, v ^ bit}[control%4]
}

func (s *State) stir() {
	s0, s1, s2, s3 := s.Sponge[0], s.Sponge[1], s.Sponge[2], s.Sponge[3]
	// n gives the XOR of the nibbles of a byte of s0, counted from the top.
	n := func(i uint32) uint32 { return (s0 ^ s0>>4) >> (24 - 8*i) % 16 }

	s1 ^= ror(s0, n(0))
	mode := fold(s1)
	s2 = blend(mode, s2, ror(s0, n(mode)+1))
	mode = fold(s1 ^ s2)
	s3 = blend(mode, s3, ror(s0, n(mode)+2))
	s.Sponge = [4]uint32{s0 ^ ((s1 ^ s2) + s3), s1, s2, s3}
}

// fold is the XOR of a word's sixteen fields of two bits.
func fold(v uint32) uint32 {
	for width := 16; width >= 2; width /= 2 {
		v ^= v >> width
	}
	return v % 4
}

func blend(mode, v, u uint32) uint32 { return [4]uint32{v ^ u, v + ^u, v &^ u, v ^ u}[mode] }

func ror(x, n uint32) uint32 { return bits.RotateLeft32(x, -int(n)) }
