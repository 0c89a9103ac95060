package scan

import (
	"crypto/sha256"

	"adit/host/internal/hash/groestl"
	"adit/host/internal/work"
)

func init() {
	register(algorithm{
		name:     "myr-gr",
		aliases:  []string{"myriadcoin-groestl", "myrgr"},
		summary:  "Grøstl-512, then SHA-256: Myriad, Verge",
		protocol: work.Protocol{Multiplier: 1, HigherMultipliers: []float64{256, 4096}, CoinbaseHash: work.SHA256d, BranchHash: work.SHA256d},
		hash: func(header []byte) work.Hash {
			digest := groestl.Sum512(header)
			return sha256.Sum256(digest[:])
		},
		variants: groestlVariants,
		kernels:  []string{"search"},
		knobs:    groestlKnobs,
		known:    []uint32{0xfffff002, 0xfffff0b4, 0xfffff489, 0xfffffb57},
		fits:     groestlFits,
		plan:     planGroestl("myrgr.cl"),
	})
}
