package algo

import (
	"fmt"
	"math/bits"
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
var equihashTwoPass = map[int]string{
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

// In the variant "relay", records are bare, and splits share the launch of the round after them. With 64 registers, four
// work-groups of 256 fit a compute unit. It starts from the knobs of "large", where there are any.
var equihashRelay = map[int]string{
	144: "queues=2 hash.write=sectors dropped_bits=2 local_size=256 registers=64 hash.registers=0 " +
		"round1.registers=0 round5.registers=48 expand.local_size=512 split1.split_bits=6 " +
		"split1.lead=3 split2.lead=2 split3.lead=3 split4.lead=4 split1.tile=2560 split2.tile=2816 split3.tile=3584 split4.tile=3584 " +
		"hash_share=0 round1.hash_share=30 round2.hash_share=30 round3.hash_share=24 round4.hash_share=16",
	192: "dropped_bits=2 expand.local_size=512 round1.write=two-pass round1.local_size=576 round1.registers=56 round2.local_size=320 round2.registers=64 " +
		"split1.split_bits=6 split2.split_bits=6 split1.lead=3 split2.lead=3 split3.lead=2 split4.lead=2 split5.lead=4 " +
		"split1.tile=2240 split2.tile=2560 split3.tile=2560 " +
		"round1.hash_share=14 round2.hash_share=16 round3.hash_share=16 round4.hash_share=27 round5.hash_share=22",
}

// At a few hundred GB/s the bytes moved decide, and records that are fetched through the cache move
// only once. Splits are then short or absent, so the rounds carry the hashing.
const equihashFetched = "write=position tile=4096 hash_share=0 round2.hash_share=4 round3.hash_share=4 round4.hash_share=4"

// The dropped bits bring layer 0 down by a word, or the last layer's strings to one.
var equihashBare = map[int]string{
	144: "dropped_bits=2",
	192: "dropped_bits=1",
	96:  "dropped_bits=0",
	48:  "dropped_bits=0",
}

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
	switch {
	case equihashBare[n] == "":
	case d != nil && d.GPU && n > 100 && memoryOf(d).bandwidth < ampleBandwidth:
		variants = slices.Insert(variants, 0, variantBare)
	default:
		variants = append(variants, variantBare)
	}
	if equihashLarge[n] != "" && (d == nil || speaksPTX(d)) {
		variants = append(variants, variantLarge)
	}
	if equihashRelay[n] != "" && (d == nil || canRelay(d)) {
		variants = append(variants, variantRelay)
	}
	return variants
}

// A presetMaker lays a device's defaults over one another.
type presetMaker struct {
	*Plan
	puzzle
	memory memorySystem
	preset Knobs
	list   []Knobs
}

func (m *presetMaker) lay(format string, args ...any) {
	m.preset = m.preset.With(parseKnobs(fmt.Sprintf(format, args...)))
}

// offer lays knobs over the preset, and lists the result.
func (m *presetMaker) offer(format string, args ...any) {
	m.lay(format, args...)
	m.list = append(m.list, m.preset)
}

// inForce gives the knobs that the preset would come to, so that a choice can bring the sizes that suit it.
func (m *presetMaker) inForce() Knobs { return m.preset.With(m.given) }

// presets lists a device's defaults, each a little slower and smaller than the one before.
func presets(p *Plan, n, k int) []Knobs {
	m := presetMaker{Plan: p, puzzle: puzzle{n: n, k: k}, memory: memoryOf(p.device)}
	m.lay("%s %s", anyEquihash, equihashSets[n])
	if p.variant == variantLarge || p.variant == variantRelay {
		m.lay("%s", equihashTwoPass[n])
		m.lay("%s", equihashLarge[n])
	}
	if p.variant == variantRelay {
		// Its coarse, fine and next records are live together, so in less memory the other variants do better.
		m.lay("%s", equihashRelay[n])
		if referenceKnob(p.given) != "" {
			m.lay("dropped_bits=11 search_bits=4")
		}
		m.offer("")
		m.offer("queues=1")
		return m.list
	}

	// Unless it is asked for by name, the variant bare serves only the ways of writing that it was made for.
	asked, fetched := p.given["variant"] == variantBare, slices.Contains([]string{"", writePosition, writeScan}, p.given["write"])
	asked = asked || p.given["variant"] == "" && p.given["write"] == writeScan
	if asked || p.variant == variantBare && fetched {
		bare := m
		bare.layDevice(true)
		bare.offer("variant=bare expand.local_size=512 %s", equihashBare[n])
		bare.offer("hash_share=0")
		if m.list = bare.list; asked {
			return m.list
		}
	}
	if p.variant != variantLarge {
		m.layDevice(false)
	}
	m.shrink()
	return m.list
}

// layDevice lays what follows from the device's bandwidth, cache and local memory.
func (m *presetMaker) layDevice(bare bool) {
	switch ample := speaksPTX(m.device) && m.memory.bandwidth >= ampleBandwidth; {
	case !m.device.GPU:
		m.lay(equihashOnProcessors, m.k)
		return
	case m.n < 100:
		return
	case m.n != 200 && (bare || !ample && m.given["write"] != writeTwoPass):
		m.lay(equihashFetched)
	case speaksPTX(m.device):
		m.lay("%s", equihashTwoPass[m.n])
	}
	if bare && m.memory.bandwidth < scantBandwidth {
		m.lay("write=scan round1.hash_share=4")
	}

	// A bucket of 144,5 takes up to 48 KiB, and those of the others 32.
	if m.memory.groupKiB < 48 && m.n == 144 || m.device.LocalBytes < 48<<10 {
		m.lay("bucket_bits=%d", m.preset.number("bucket_bits")+1)
	}
	m.bucketBits = m.inForce().number("bucket_bits")
	switch family := m.device.Architecture().Family; {
	case m.preset.get("crew") != "0":
	case m.meanSlots() > 1024:
		m.lay("local_size=512 expand.local_size=128")
	case family == cl.Polaris || family == cl.Vega || family == cl.CDNA:
		// Two work-groups then give each of a compute unit's four processors three wavefronts.
		m.lay("local_size=384 expand.local_size=256")
	}
	for number := range m.k {
		m.layCoarseBuckets(number, bare)
	}
}

// layCoarseBuckets gives a layer that is fetched through the cache the fewest coarse buckets of which four
// fit there. More would shorten the runs.
func (m *presetMaker) layCoarseBuckets(number int, bare bool) {
	writer := writerName(number) + ".write"
	write := m.inForce().get(writer)
	if write != writePosition && write != writeScan || m.preset.get("crew") != "0" {
		return
	}
	words := wordsFor(m.n - number*m.digitBits() - 16)
	most := 9 + onlyIf(words > 4 && m.memory.groupKiB >= 48, 1)
	coarseBits := min(max(bits.Len(uint(4*4*words*m.strings()/(m.memory.cacheKiB<<10)-1)), 7), most)
	switch {
	case m.n == 192 && number == 1 && m.memory.groupKiB < 48 && m.given.get(writer) == "":
		// Round 1 has local memory left for no more bins than this, and none for those of layer 0.
		m.lay("round1.hash_share=0")
		write, coarseBits = writePosition, 7
	case bare && number == m.k-1 && m.bucketBits-most <= 5 && m.memory.cacheKiB < 16<<10 && m.given.get(writer) == "":
		// Positions would be as long as these records.
		write = writeScan
	}
	if write == writeScan {
		// A scan reads a side byte for each record of the coarse bucket.
		coarseBits = max(coarseBits, 9)
	}
	m.lay("%s=%s split%d.split_bits=%d", writer, write, number, min(max(m.bucketBits-coarseBits, 1), 8))
}

// shrink offers the preset, and then gives up speed for memory step by step.
func (m *presetMaker) shrink() {
	m.offer("")
	// The next layer 0 is then not live beside this one.
	m.offer("queues=1 split0.hash_share=0 round1.hash_share=0")
	for round := 2; round < m.k-1; round++ {
		m.offer("round%d.references=copy", round)
	}
	// Windows keep coarse records to the end. The last layer's are needed until then in any case.
	m.offer("search_bits=0 round%d.search_bits=%d", m.k-1, m.preset.number("search_bits"))
	if m.given["variant"] != variantFused {
		m.offer("variant=plain hash_share=0")
	}
	m.offer("round1.references=copy")
	if m.preset.get("hash.write") == writeSectors {
		m.offer("write=two-pass")
	}
	if m.preset.get("hash.write") == writePosition && m.preset.get("crew") == "0" && m.device.LocalBytes >= 48<<10 {
		// Fewer and fuller buckets need less spare room, and fewer coarse ones let an index into a side word.
		m.offer("bucket_bits=%d split_bits=7 local_size=384", parseKnobs(equihashSets[m.n]).number("bucket_bits"))
		m.offer("write=two-pass hash.write=position split0.split_bits=6 round%d.search_bits=3", m.k-1)
		m.offer("write=two-pass split_bits=7")
	}
	m.offer("references=copy")
}
