package solo

import (
	"slices"

	"adit/host/internal/work"
)

// branchOf gives the path from a block's first leaf to its merkle root, given the other leaves.
func branchOf(others []work.Hash) []work.Hash {
	var branch []work.Hash
	for len(others) > 0 {
		branch = append(branch, others[0])
		var above []work.Hash
		for pair := range slices.Chunk(others[1:], 2) {
			above = append(above, join(pair[0], pair[len(pair)-1]))
		}
		others = above
	}
	return branch
}

// rootOf gives the merkle root of a first leaf and the others.
func rootOf(first work.Hash, others []work.Hash) work.Hash {
	for _, sibling := range branchOf(others) {
		first = join(first, sibling)
	}
	return first
}

// join is SHA-256d on every coin here, whatever hash gives its transactions their ids.
func join(left, right work.Hash) work.Hash { return work.SHA256d(append(left[:], right[:]...)) }
