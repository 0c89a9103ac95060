package algo

import (
	"fmt"
	"slices"
	"strings"

	"adit/cl"
)

// What suits any device.
const anyEquihash = "variant=fused write=two-pass references=keep split_bits=7 local_size=256 tile=2048 hashes=1 " +
	"hash_share=4 search_bits=0 capacity=100 queues=1 batch_size=0 registers=0 crew=0 lead=0 local_memory=0 expand.local_size=128"

// Buckets hold one or two thousand records, and the dropped bits save a word in several layers.
var equihashSets = map[int]string{
	144: "bucket_bits=14 dropped_bits=12",
	192: "bucket_bits=15 dropped_bits=11 tile=1536",
	200: "bucket_bits=11 dropped_bits=5 variant=plain split_bits=5 tile=1024 expand.local_size=256",
	96:  "bucket_bits=8 dropped_bits=4 split_bits=4 tile=1024 capacity=125",
	48:  "bucket_bits=3 dropped_bits=1 split_bits=1 local_size=64 tile=256 capacity=150",
}

// With terabytes a second to spend, two passes beat fewer bytes moved in a worse pattern. The sizes
// and shares are the best that were measured on an H100.
var equihashOnNVIDIA = map[int]string{
	144: "crew=32 hash.write=position search_bits=3 local_size=384 hash.local_size=256 hash.hashes=2 expand.local_size=128 " +
		"round1.local_size=512 round1.registers=40 round3.local_size=256 round4.registers=40 round5.local_size=256 " +
		"split0.split_bits=6 split0.tile=6144 split1.tile=2688 split2.tile=3456 split3.tile=3456 split4.tile=5376 " +
		"split0.hash_share=0 round1.hash_share=4 split1.hash_share=8 round2.hash_share=4 split2.hash_share=6 " +
		"round3.hash_share=0 split3.hash_share=5 round4.hash_share=3 split4.hash_share=2 round5.hash_share=0",
	192: "crew=32 search_bits=3 local_size=320 expand.local_size=128 hash.write=sectors round1.write=sectors round2.write=sectors " +
		"round1.hash_share=8 round2.hash_share=8 round4.hash_share=2 round5.hash_share=2 round6.hash_share=2 round7.hash_share=0",
	200: "crew=32 local_size=320 expand.local_size=256 queues=3",
}

// The variant "large" takes more local memory than NVIDIA's driver reports, for fewer buckets and
// longer runs. The driver refuses to build it for a card that has too little.
var equihashLarge = map[int]string{
	192: "local_memory=96 bucket_bits=14 queues=2 search_bits=4 round2.write=two-pass local_size=256 registers=64 " +
		"hash.local_size=512 hash.registers=0 round1.local_size=640 round1.registers=48 round2.local_size=512 round2.registers=0 " +
		"round3.local_size=320 round7.registers=0 split2.local_size=384 split2.registers=56 expand.local_size=128 " +
		"tile=2304 split2.tile=2688 split4.tile=3072 split5.tile=3584 split6.tile=5120 " +
		"hash_share=8 round1.hash_share=21 round2.hash_share=11 round4.hash_share=9 round5.hash_share=4 round6.hash_share=0 round7.hash_share=0",
	200: "local_memory=227 bucket_bits=9 write=one-pass hash_share=0 local_size=1024 hash.local_size=512 hash.hashes=2 expand.local_size=256",
}

// In the variant "relay", splits share the launch of the round after them. With 64 registers, four
// work-groups of 256 fit a compute unit. It starts from the knobs of "large", where there are any.
var equihashRelay = map[int]string{
	144: "queues=2 hash.write=sectors dropped_bits=11 search_bits=4 local_size=256 registers=64 hash.registers=0 " +
		"round1.registers=0 round5.registers=48 expand.local_size=64 split1.split_bits=6 " +
		"split1.lead=3 split2.lead=2 split3.lead=3 split4.lead=4 split1.tile=2560 split2.tile=2816 split3.tile=3584 split4.tile=3584 " +
		"hash_share=0 round1.hash_share=30 round2.hash_share=30 round3.hash_share=24 round4.hash_share=16",
	192: "queues=1 round1.write=two-pass round1.local_size=576 round1.registers=56 round2.local_size=320 round2.registers=64 " +
		"split1.split_bits=6 split2.split_bits=6 split1.lead=3 split2.lead=3 split3.lead=2 split4.lead=2 split5.lead=4 " +
		"split1.tile=2240 split2.tile=2560 split3.tile=2560 " +
		"round1.hash_share=14 round2.hash_share=16 round3.hash_share=16 round4.hash_share=27 round5.hash_share=22",
}

// At a few hundred GB/s the bytes moved decide, and splitting by position moves few. The splits are
// then short, so the rounds carry the hashing.
var equihashOnOtherCards = map[int]string{
	144: "write=position tile=4096 local_size=512 expand.local_size=128 hash_share=0 " +
		"round2.hash_share=4 round3.hash_share=4 round4.hash_share=4",
	192: "write=position tile=4096 hash_share=0 round2.hash_share=4 round3.hash_share=4 round4.hash_share=4",
}

// AMD's cards with wavefronts of 64 have too little cache to fetch records by position.
const equihashOnGCN = "write=two-pass tile=1536"

// A processor has no memory latency to hide, and pays as much for a local atomic as for a global one.
// If it is told to fuse, the last round carries the hashing: PoCL 3.1 miscompiles any other that does.
const equihashOnProcessors = "variant=plain write=single hash_share=0 round%d.hash_share=1"

// parseKnobs reads "KEY=VALUE ...".
func parseKnobs(text string) Knobs {
	knobs := Knobs{}
	for _, field := range strings.Fields(text) {
		key, value, _ := strings.Cut(field, "=")
		knobs[key] = value
	}
	return knobs
}

// equihashVariants ranks the variants for a device; with nil, it lists them all.
func equihashVariants(n int, d *cl.DeviceInfo) []string {
	variants := []string{variantFused, variantPlain}
	// The launches of 200,9 are too short to hide any hashing.
	if d != nil && (!d.GPU || n == 200) {
		slices.Reverse(variants)
	}
	if equihashLarge[n] != "" && (d == nil || speaksPTX(d)) {
		variants = append(variants, variantLarge)
	}
	if equihashRelay[n] != "" && (d == nil || canRelay(d)) {
		variants = append(variants, variantRelay)
	}
	return variants
}

// presets lists a device's defaults, each a little slower and smaller than the one before.
func presets(p *Plan, n, k int) []Knobs {
	preset := parseKnobs(anyEquihash).With(parseKnobs(equihashSets[n]))
	switch {
	case !p.device.GPU:
		preset = preset.With(parseKnobs(fmt.Sprintf(equihashOnProcessors, k)))
	case speaksPTX(p.device):
		preset = preset.With(parseKnobs(equihashOnNVIDIA[n]))
	default:
		preset = preset.With(parseKnobs(equihashOnOtherCards[n]))
	}
	if speaksAMDGCN(p.device) && slices.Contains(p.device.SubGroupSizes, 64) {
		preset = preset.With(parseKnobs(equihashOnGCN))
	}
	if p.variant == variantLarge || p.variant == variantRelay {
		preset = preset.With(parseKnobs(equihashLarge[n]))
	}
	if p.variant == variantRelay {
		// Its coarse, fine and next records are live together, so in less memory the other variants do better.
		preset = preset.With(parseKnobs(equihashRelay[n]))
		return []Knobs{preset, preset.With(Knobs{"queues": "1"})}
	}
	// OpenCL promises only 32 KiB of local memory, which takes buckets and tiles of half the size.
	if p.device.LocalBytes < 48<<10 && n > 100 && p.variant != variantLarge {
		preset = preset.With(parseKnobs(fmt.Sprint("tile=1024 hashes=1 local_size=256 bucket_bits=", preset.number("bucket_bits")+1)))
	}

	list := []Knobs{preset}
	shrink := func(format string, args ...any) {
		preset = preset.With(parseKnobs(fmt.Sprintf(format, args...)))
		list = append(list, preset)
	}
	// The next layer 0 is then not live beside this one.
	shrink("queues=1 split0.hash_share=0 round1.hash_share=0")
	for round := 2; round < k-1; round++ {
		shrink("round%d.references=copy", round)
	}
	// Windows keep coarse records to the end. The last layer's are needed until then in any case.
	shrink("search_bits=0 round%d.search_bits=%d", k-1, preset.number("search_bits"))
	if p.given["variant"] != variantFused {
		shrink("variant=plain hash_share=0")
	}
	shrink("round1.references=copy")
	if preset.get("hash.write") == writeSectors {
		shrink("write=two-pass")
	}
	shrink("references=copy")
	return list
}

// addTrials lists what the tuner may try: the design as a whole, and then each kernel's part in it.
func (s *solverPlan) addTrials() {
	var designs []Knobs
	for _, design := range []string{
		"write=two-pass hash.write=position", "write=position", "write=two-pass hash.write=sectors", "write=single", "write=one-pass",
	} {
		designs = append(designs, parseKnobs(design))
	}
	s.Trials = append(s.Trials, designs)
	try(s.Plan, "queues", 1, 2, 3)
	try(s.Plan, "search_bits", 0, 3)
	if slices.ContainsFunc(s.steps, func(st *step) bool { return st.suitsCrews }) {
		try(s.Plan, "crew", 0, 16, 32)
	}
	try(s.Plan, "local_size", 256, 384, 512)
	if s.lanes == lanesSubgroup {
		try(s.Plan, "sub_group_size", 0, 8, 16, 32)
	}
	try(s.Plan, "split_bits", s.preset.number("split_bits")-1, s.preset.number("split_bits"))
	for _, st := range s.steps[1 : len(s.steps)-1] {
		if s.fused {
			try(s.Plan, st.name+".hash_share", 0, 4, 8)
		}
	}
	for _, st := range s.steps {
		if st.kind == stepHash || st.kind == stepRound {
			try(s.Plan, st.name+".write", writeTwoPass, writePosition, writeSingle, writeSectors)
		}
	}
	for _, st := range s.steps[1 : len(s.steps)-1] {
		try(s.Plan, st.name+".local_size", 256, 384, 512)
		if st.splits() {
			try(s.Plan, st.reads.splitName()+".tile", st.tile/2, st.tile*3/2)
		}
		if st.lead > 0 {
			try(s.Plan, st.reads.splitName()+".lead", st.lead-1, st.lead+1)
		}
	}
}
