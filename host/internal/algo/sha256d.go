package algo

import (
	"crypto/sha256"
	"encoding/binary"

	"adit/host/internal/work"
)

func init() {
	register(&Algorithm{
		Name:         "sha256d",
		Summary:      "SHA-256 twice: Bitcoin and its relatives",
		Protocol:     work.Protocol{Multiplier: 1, CoinbaseHash: work.SHA256d, BranchHash: work.SHA256d},
		Hash:         headerHash(work.SHA256d),
		Variants:     []string{"unrolled"},
		Kernels:      []string{"search"},
		Knobs:        []Knob{noncesPerItem},
		KnownAnswers: knownScan(work.BitcoinHeaderSize, 0xfffff398, 0xfffff3fb, 0xfffff448, 0xfffff9f6, 0xfffffa3e, 0xfffffbac, 0xfffffce8, 0xfffffd6f),
		plan:         planSHA256d,
	})
}

func planSHA256d(p *Plan) error {
	p.useArcGates()
	localSize := 256
	if speaksPTX(p.device) {
		// The kernel is larger than the instruction cache. One large group stays in step, and shares its fetches.
		localSize = 1024
	}
	p.scan(scan{
		prepare: func(header []byte) []uint32 {
			return append(sha256Midstate(header), wordsOf(binary.BigEndian, header[sha256.BlockSize:work.BitcoinNonceOffset])...)
		},
		stages: []stage{p.searchStage("sha256d.cl", localSize, 16, nil)},
	})
	return nil
}

// sha256Midstate gives SHA-256's chaining value after a message's first block. The library saves
// its state as four bytes that name the format, and then those words.
func sha256Midstate(message []byte) []uint32 {
	saved := savedState(absorb(sha256.New(), message[:sha256.BlockSize]))
	return wordsOf(binary.BigEndian, saved[4:4+sha256.Size])
}
