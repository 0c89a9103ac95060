package algo

import (
	"adit/host/internal/hash/groestl"
	"adit/host/internal/work"
)

func init() {
	register(&Algorithm{
		Name:     "groestl",
		Aliases:  []string{"groestlcoin"},
		Summary:  "Grøstl-512 twice: Groestlcoin",
		Protocol: work.Protocol{Multiplier: 256, HigherMultipliers: []float64{4096}, CoinbaseHash: work.SHA256, BranchHash: work.SHA256d},
		Hash: headerHash(func(header []byte) work.Hash {
			first := groestl.Sum512(header)
			second := groestl.Sum512(first[:])
			return work.Hash(second[:])
		}),
		Variants:     groestlVariants,
		Kernels:      []string{"search"},
		Knobs:        groestlKnobs,
		KnownAnswers: knownScan(work.BitcoinHeaderSize, 0xfffff2fd, 0xfffffb1d, 0xfffffdb8, 0xfffffee7, 0xffffffba),
		prefer:       preferGroestl,
		plan:         planGroestl("groestl.cl"),
	})
}
