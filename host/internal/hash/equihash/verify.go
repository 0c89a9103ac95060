package equihash

import (
	"crypto/subtle"
	"errors"
	"fmt"
)

// Verify says why a solution, in the minimal encoding, does not solve a header; nil means that it does.
func (p Params) Verify(header []byte, personal [8]byte, solution []byte) error {
	if len(header) != headerSize {
		return fmt.Errorf("the header has %d bytes, not %d", len(header), headerSize)
	}
	if len(solution) != p.solutionSize() {
		return fmt.Errorf("the solution has %d bytes, not %d", len(solution), p.solutionSize())
	}
	indices := p.decode(solution)
	if !distinct(indices) {
		return errors.New("an index appears twice")
	}
	root, err := p.newGenerator(header, personal).fold(indices, p.K)
	if err != nil {
		return err
	}
	if p.digit(root, p.K) != 0 {
		return errors.New("the strings do not XOR to zero")
	}
	return nil
}

// fold checks the tree over some indices, and gives the XOR of their strings.
func (g *generator) fold(indices []uint32, height int) ([]byte, error) {
	if height == 0 {
		return g.str(indices[0]), nil
	}
	half := len(indices) / 2
	if indices[0] > indices[half] {
		return nil, fmt.Errorf("the halves of a node at height %d are out of order", height)
	}
	left, err := g.fold(indices[:half], height-1)
	if err != nil {
		return nil, err
	}
	right, err := g.fold(indices[half:], height-1)
	if err != nil {
		return nil, err
	}
	subtle.XORBytes(left, left, right)
	if g.digit(left, height-1) != 0 {
		return nil, fmt.Errorf("the strings under a node at height %d do not collide", height)
	}
	return left, nil
}

func (p Params) digit(str []byte, number int) uint32 {
	return bitsAt(str, number*p.digitBits(), p.digitBits())
}
