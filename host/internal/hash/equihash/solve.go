package equihash

import (
	"bytes"
	"crypto/subtle"
	"slices"
)

// A node is a tree of distinct indices, and the XOR of their strings.
type node struct {
	xor     []byte
	indices []uint32
}

// Solve gives every solution of a header, in ascending order. It has no capacity to run out of, so
// it is the oracle for faster solvers, and it is only fit for the small sets.
func (p Params) Solve(header []byte, personal [8]byte) [][]byte {
	g := p.newGenerator(header, personal)
	layer := make([]node, 1<<p.indexBits())
	for i := range layer {
		layer[i] = node{xor: g.str(uint32(i)), indices: []uint32{uint32(i)}}
	}
	for digit := range p.K {
		layer = p.pair(layer, digit)
	}
	var solutions [][]byte
	for _, root := range layer {
		if p.digit(root.xor, p.K) == 0 {
			solutions = append(solutions, p.encode(root.indices))
		}
	}
	slices.SortFunc(solutions, bytes.Compare)
	return solutions
}

// pair joins every two nodes that agree in a digit and share no index.
func (p Params) pair(layer []node, digit int) []node {
	var next []node
	earlier := make([][]node, 1<<p.digitBits())
	for _, a := range layer {
		key := p.digit(a.xor, digit)
		for _, b := range earlier[key] {
			indices := slices.Concat(a.indices, b.indices)
			if b.indices[0] < a.indices[0] {
				indices = slices.Concat(b.indices, a.indices)
			}
			if distinct(indices) {
				xor := make([]byte, len(a.xor))
				subtle.XORBytes(xor, a.xor, b.xor)
				next = append(next, node{xor: xor, indices: indices})
			}
		}
		earlier[key] = append(earlier[key], a)
	}
	return next
}
