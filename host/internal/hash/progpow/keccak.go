package progpow

import "math/bits"

// keccakF800 is Keccak's permutation on words of 32 bits. Its constants are derived as FIPS 202 defines them.
func keccakF800(a *[25]uint32) {
	lfsr := byte(1)
	for range 22 {
		var parity [5]uint32
		for i, word := range a {
			parity[i%5] ^= word
		}
		for i := range a {
			a[i] ^= parity[(i+4)%5] ^ bits.RotateLeft32(parity[(i+1)%5], 1)
		}

		moved := [25]uint32{a[0]}
		for t, x, y := 1, 1, 0; t < 25; t, x, y = t+1, y, (2*x+3*y)%5 {
			moved[y+5*((2*x+3*y)%5)] = bits.RotateLeft32(a[x+5*y], t*(t+1)/2)
		}
		for i := range a {
			row := i - i%5
			a[i] = moved[i] ^ moved[row+(i+2)%5]&^moved[row+(i+1)%5]
		}

		for j := range 7 {
			a[0] ^= uint32(lfsr&1) << (1<<j - 1)
			lfsr = lfsr<<1 ^ lfsr>>7*0x71
		}
	}
}
