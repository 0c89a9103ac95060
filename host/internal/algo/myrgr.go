package algo

import (
	"crypto/sha256"

	"adit/host/internal/hash/groestl"
	"adit/host/internal/work"
)

func init() {
	register(&Algorithm{
		Name:     "myr-gr",
		Aliases:  []string{"myriadcoin-groestl", "myrgr"},
		Summary:  "Grøstl-512, then SHA-256: Myriad, Verge",
		Protocol: work.Protocol{Multiplier: 1, HigherMultipliers: []float64{256, 4096}, CoinbaseHash: work.SHA256d, BranchHash: work.SHA256d},
		Hash: headerHash(func(header []byte) work.Hash {
			digest := groestl.Sum512(header)
			return sha256.Sum256(digest[:])
		}),
		Variants:     groestlVariants,
		Kernels:      []string{"search"},
		Knobs:        groestlKnobs,
		KnownAnswers: knownScan(work.BitcoinHeaderSize, 0xfffff002, 0xfffff0b4, 0xfffff489, 0xfffffb57),
		prefer:       preferGroestl,
		plan:         planGroestl("myrgr.cl"),
	})
}
