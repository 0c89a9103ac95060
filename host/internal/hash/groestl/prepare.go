package groestl

// Block pads a message of at most 119 bytes to the one block that it fills.
func Block(message []byte) State { return pad(message)[0] }

// Fold does the part of the first two rounds that a nonce cannot change, for a message of at most
// 119 bytes whose last four are the nonce. For P and then Q, and for each round, it gives the sum of
// what the bytes out of the nonce's reach become, with the next round's constants added.
func Fold(message []byte) [2][2]State {
	var nonce State
	for at := len(message) - 4; at < len(message); at++ {
		nonce[at/8] |= 0xff << (at % 8 * 8)
	}
	m := Block(message)
	return [2][2]State{p.fold(m.plus(initial), nonce), q.fold(m, nonce)}
}

// fold leaves out the bytes that are not zero in `reached`, and follows them from round to round.
func (perm *permutation) fold(s, reached State) (folded [2]State) {
	s = perm.addConstants(s, 0)
	for round := range folded {
		var mixed, next State
		for c := range mixed {
			for row, shift := range perm.shifts {
				if from := (c + shift) % columns; reached.At(row, from) == 0 {
					mixed[c] ^= share(s.At(row, from), row)
				} else {
					next[c] = ^uint64(0)
				}
			}
		}
		s, reached = perm.addConstants(mixed, round+1), next
		folded[round] = s
	}
	return folded
}
