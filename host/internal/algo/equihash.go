package algo

import (
	"fmt"
	"slices"

	"adit/cl"
	"adit/host/internal/hash/equihash"
	"adit/host/internal/work"
)

func init() {
	registerEquihash(144, 5, "BgoldPoW", "Bitcoin Gold, BitcoinZ", "zhash")
	registerEquihash(192, 7, "ZERO_PoW", "Zero, Ycash, Zclassic")
	registerEquihash(200, 9, "ZcashPoW", "Zcash", "equihash")
	registerEquihash(96, 5, "ZcashPoW", "test networks")
	registerEquihash(48, 5, "ZcashPoW", "test networks")
}

func registerEquihash(n, k int, personal, coins string, aliases ...string) {
	params := equihash.Params{N: n, K: k}
	name := fmt.Sprintf("equihash%d_%d", n, k)
	register(&Algorithm{
		Name:     name,
		Aliases:  append(aliases, fmt.Sprintf("%d_%d", n, k), fmt.Sprintf("equi%d_%d", n, k), fmt.Sprintf("equihash%d", n)),
		Summary:  fmt.Sprintf("Equihash %d,%d: %s", n, k, coins),
		Protocol: work.Protocol{Dialect: work.Zcash, N: n, K: k, Personal: work.Personal([]byte(personal))},
		Hash: func(header, solution []byte) work.Hash {
			return work.SHA256d(slices.Concat(header, work.WithLength(solution)))
		},
		Verify: func(header []byte, personal work.Personal, solution []byte) error {
			return params.Verify(header, personal, solution)
		},
		Variants:     equihashVariants(n, nil),
		Kernels:      equihashKernels(k),
		Knobs:        equihashKnobs(),
		KnownAnswers: knownEquihashAnswers(name),
		prefer:       func(d *cl.DeviceInfo) []string { return equihashVariants(n, d) },
		plan:         func(p *Plan) error { return planEquihash(p, n, k) },
	})
}
