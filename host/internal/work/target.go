package work

import (
	"crypto/sha256"
	"encoding/binary"
	"math/big"
	"slices"
)

// A Hash is 32 bytes as a hash function gives them: a little-endian number.
type Hash [32]byte

// SHA256 hashes once.
func SHA256(data []byte) Hash { return sha256.Sum256(data) }

// SHA256d hashes twice.
func SHA256d(data []byte) Hash {
	inner := sha256.Sum256(data)
	return sha256.Sum256(inner[:])
}

// A Target is the largest hash that wins, little-endian like a Hash.
type Target [32]byte

// EasiestTarget is met by every hash.
func EasiestTarget() Target {
	return Target(slices.Repeat([]byte{0xff}, len(Target{})))
}

// TargetFromInt makes a target of a number that is not negative, capped at 2^256 - 1.
func TargetFromInt(n *big.Int) Target {
	if n.BitLen() > 256 {
		return EasiestTarget()
	}
	var t Target
	slices.Reverse(n.FillBytes(t[:]))
	return t
}

// TargetFromDifficulty gives 0xffff * 2^208 * multiplier / difficulty. Both must be finite and positive.
func TargetFromDifficulty(difficulty, multiplier float64) Target {
	ratio := new(big.Rat).SetInt(new(big.Int).Lsh(big.NewInt(0xffff), 208))
	ratio.Mul(ratio, new(big.Rat).SetFloat64(multiplier))
	ratio.Quo(ratio, new(big.Rat).SetFloat64(difficulty))
	return TargetFromInt(new(big.Int).Quo(ratio.Num(), ratio.Denom()))
}

// TargetFromWork gives the target that one hash in `tries` meets. Tries must be finite and positive.
func TargetFromWork(tries float64) Target {
	n, _ := new(big.Float).Quo(big.NewFloat(0x1p256), big.NewFloat(tries)).Int(nil)
	return TargetFromInt(n)
}

// Int gives the target as a number.
func (t Target) Int() *big.Int {
	slices.Reverse(t[:])
	return new(big.Int).SetBytes(t[:])
}

// Times gives a target that is so many times as easy. The factor must be finite and positive.
func (t Target) Times(factor float64) Target {
	n, ratio := t.Int(), new(big.Rat).SetFloat64(factor)
	return TargetFromInt(n.Quo(n.Mul(n, ratio.Num()), ratio.Denom()))
}

// Work is the number of hashes that a share of this target stands for.
func (t Target) Work() float64 {
	n, _ := t.Int().Float64()
	return 0x1p256 / (n + 1)
}

// MetBy says whether a hash is at most the target, on all 256 bits.
func (t Target) MetBy(h Hash) bool {
	for i := len(t) - 1; i >= 0; i-- {
		if h[i] != t[i] {
			return h[i] < t[i]
		}
	}
	return true
}

// Top is the target's most significant 32 bits: the least that a kernel compares.
func (t Target) Top() uint32 { return binary.LittleEndian.Uint32(t[28:]) }

// NearlyMetBy says whether a hash passes a kernel's test of the top 32 bits.
func (t Target) NearlyMetBy(h Hash) bool { return Target(h).Top() <= t.Top() }
