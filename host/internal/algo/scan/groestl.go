package scan

import (
	"adit/host/internal/hash/groestl"
	"adit/host/internal/work"
)

func init() {
	register(algorithm{
		name:     "groestl",
		aliases:  []string{"groestlcoin"},
		summary:  "Grøstl-512 twice: Groestlcoin",
		protocol: work.Protocol{Multiplier: 256, HigherMultipliers: []float64{4096}, CoinbaseHash: work.SHA256, BranchHash: work.SHA256d},
		hash: func(header []byte) work.Hash {
			first := groestl.Sum512(header)
			second := groestl.Sum512(first[:])
			return work.Hash(second[:])
		},
		variants: groestlVariants,
		kernels:  []string{"search"},
		knobs:    groestlKnobs,
		known:    []uint32{0xfffff2fd, 0xfffffb1d, 0xfffffdb8, 0xfffffee7, 0xffffffba},
		fits:     groestlFits,
		plan:     planGroestl("groestl.cl"),
	})
}
