package scan

import (
	"crypto/sha256"
	"encoding/binary"

	"adit/host/internal/search"
	"adit/host/internal/work"
)

func init() {
	register(algorithm{
		name:     "sha256d",
		aliases:  []string{"sha256"},
		summary:  "SHA-256 twice: Bitcoin and its relatives",
		protocol: work.Protocol{Multiplier: 1, CoinbaseHash: work.SHA256d, BranchHash: work.SHA256d},
		hash:     work.SHA256d,
		variants: []string{"unrolled"},
		kernels:  []string{"search"},
		knobs:    []search.Knob{noncesPerItem},
		known:    []uint32{0xfffff398, 0xfffff3fb, 0xfffff448, 0xfffff9f6, 0xfffffa3e, 0xfffffbac, 0xfffffce8, 0xfffffd6f},
		plan:     planSHA256d,
	})
}

func planSHA256d(p planner) pipeline {
	p.useArcGates()
	return pipeline{
		prepare: func(header []byte) []uint32 {
			return append(sha256Midstate(header), wordsOf(binary.BigEndian, header[sha256.BlockSize:work.BitcoinNonceOffset])...)
		},
		stages: []stage{p.searchStage("sha256d.cl", 256, 16, nil)},
	}
}

// sha256Midstate gives SHA-256's chaining value after a message's first block. The library saves
// its state as four bytes that name the format, and then those words.
func sha256Midstate(message []byte) []uint32 {
	saved := savedState(absorb(sha256.New(), message[:sha256.BlockSize]))
	return wordsOf(binary.BigEndian, saved[4:4+sha256.Size])
}
