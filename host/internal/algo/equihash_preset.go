package algo

import (
	"fmt"
	"strings"

	"adit/cl"
)

// What suits any device.
const anyEquihash = "variant=fused write=two-pass references=keep split_bits=7 local_size=256 tile=2048 hashes=1 " +
	"hash_share=4 capacity=100 queues=1 batch_size=0 registers=0 local_memory=0 expand.local_size=128"

// Buckets hold one or two thousand records, and the dropped bits save a word in several layers.
var equihashSets = map[int]string{
	144: "bucket_bits=14 dropped_bits=12",
	192: "bucket_bits=15 dropped_bits=11 tile=1536",
	200: "bucket_bits=11 dropped_bits=3 split_bits=5 tile=1024 expand.local_size=256",
	96:  "bucket_bits=8 dropped_bits=4 split_bits=4 tile=1024 capacity=125",
	48:  "bucket_bits=3 dropped_bits=1 split_bits=1 local_size=64 tile=256 capacity=150",
}

// With terabytes a second to spend, two passes beat fewer bytes moved in a worse pattern.
var equihashOnNVIDIA = map[int]string{
	144: "hash.write=position local_size=384 tile=2688 split0.tile=4608 split4.tile=4608 hash.local_size=256 hash.hashes=2 " +
		"round1.local_size=256 round1.hashes=2 round3.local_size=256 round5.local_size=256 expand.local_size=128 " +
		"split0.hash_share=0 round1.hash_share=2 split1.hash_share=8 round2.hash_share=4 split2.hash_share=6 " +
		"round3.hash_share=0 split3.hash_share=5 round4.hash_share=3 split4.hash_share=4 round5.hash_share=0",
	192: "local_size=320 hash.write=sectors round1.write=sectors round2.write=sectors expand.local_size=128 round7.hash_share=0",
	200: "local_size=320 queues=3 expand.local_size=256 round9.hash_share=0",
}

// At a few hundred GB/s the bytes moved decide, and splitting by position moves few.
var equihashOnOtherCards = map[int]string{
	144: "write=position tile=4096 local_size=512 expand.local_size=128",
	192: "write=position tile=4096",
}

// A processor has no memory latency to hide, and pays as much for a local atomic as for a global one.
const equihashOnProcessors = "variant=plain write=single"

// parseKnobs reads "KEY=VALUE ...".
func parseKnobs(text string) Knobs {
	knobs := Knobs{}
	for _, field := range strings.Fields(text) {
		key, value, _ := strings.Cut(field, "=")
		knobs[key] = value
	}
	return knobs
}

func equihashVariants(d *cl.DeviceInfo) []string {
	if d.GPU {
		return []string{variantFused, variantPlain}
	}
	return []string{variantPlain, variantFused}
}

// presets lists a device's defaults, each a little slower and smaller than the one before.
func presets(p *Plan, n, k int) []Knobs {
	preset := parseKnobs(anyEquihash).With(parseKnobs(equihashSets[n]))
	switch {
	case !p.device.GPU:
		preset = preset.With(parseKnobs(equihashOnProcessors))
	case speaksPTX(p.device):
		preset = preset.With(parseKnobs(equihashOnNVIDIA[n]))
	default:
		preset = preset.With(parseKnobs(equihashOnOtherCards[n]))
	}
	// OpenCL promises only 32 KiB of local memory, which takes buckets and tiles of half the size.
	if p.device.LocalBytes < 48<<10 && n > 100 {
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
	shrink("variant=plain")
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
		if st.kind == stepSplit {
			try(s.Plan, st.name+".tile", st.tile/2, st.tile*3/2)
		}
	}
}
