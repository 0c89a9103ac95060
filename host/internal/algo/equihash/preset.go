package equihash

import (
	"fmt"
	"math/bits"
	"slices"

	"adit/host/internal/search"
)

// The values of the fact "design", by which configs/tuning.toml chooses defaults.
const (
	designPlain   = "plain"
	designFetched = "fetched"
	designCrews   = "crews"
)

// A ladder is a card's presets, each a little slower and smaller than the one before. A preset has a value for
// each knob that nobody has set.
type ladder struct {
	*search.Plan
	puzzle
	preset search.Sourced
	rungs  []search.Sourced
}

func (z puzzle) presets(p *search.Plan) []search.Sourced {
	l, variant := ladder{Plan: p, puzzle: z}, p.Variant
	// Unless it is asked for by name, the variant bare serves only the ways of writing that it was made for.
	write := p.Given["write"]
	asked := p.Given["variant"] == variantBare || p.Given["variant"] == "" && write == writeScan && slices.Contains(p.Algorithm.Variants, variantBare)
	switch {
	case variant == variantRelay:
		// Its coarse, fine and next records are live together, so in less memory the other variants do better.
		l.begin(variant)
		l.stepDown(search.Knobs{"queues": "1"})
		return l.rungs
	case asked, variant == variantBare && slices.Contains([]string{"", writePosition, writeScan}, write):
		l.begin(variantBare)
		if l.stepDown(search.Knobs{"hash_share": "0"}); asked {
			return l.rungs
		}
	}
	if variant == variantBare {
		variant = variantFused
	}
	l.begin(variant)
	l.shrink()
	return l.rungs
}

// design says how a variant's records should reach their buckets on this card.
func (l *ladder) design(variant string) string {
	ptx := search.SpeaksPTX(l.Card)
	ample := ptx && l.Algorithm.PreferredVariants(l.Card)[0] != variantBare
	switch {
	case variant == variantLarge, variant == variantRelay:
		return designCrews
	case !l.Card.GPU, l.n < 100:
		return designPlain
	case l.n != 200 && (variant == variantBare || !ample && l.Given["write"] != writeTwoPass):
		return designFetched
	case ptx:
		return designCrews
	}
	return designPlain
}

// begin adds a variant's fastest preset: its defaults, and the sizes that follow from them and from the knobs that are given.
func (l *ladder) begin(variant string) {
	design := l.design(variant)
	facts := map[string]any{"variant": variant, "design": design, "records": "any", "write": l.Given["write"]}
	if referenceKnob(l.Given) != "" {
		facts["records"] = "references"
	}
	l.bucketBits = l.Defaults(facts).Knobs.With(l.Given).Number("bucket_bits")
	facts["bucket_records"] = l.meanSlots()
	l.preset = l.Defaults(facts).With(search.Knobs{"variant": variant}.From(search.DefaultSource))
	if l.Card.GPU && l.n > 100 && design != designCrews {
		for number := range l.k {
			l.fitCoarseBuckets(number, variant == variantBare)
		}
	}
	l.rungs = append(l.rungs, l.preset)
}

// fitCoarseBuckets gives a layer that is fetched through the cache the fewest coarse buckets of which four
// fit there. More would shorten the runs.
func (l *ladder) fitCoarseBuckets(number int, bare bool) {
	writer, sizes := writerName(number)+".write", search.Knobs{}
	write, free := l.preset.Knobs.With(l.Given).Get(writer), l.Given.Get(writer) == ""
	if write != writePosition && write != writeScan {
		return
	}
	cacheMiB, roomy := l.Facts["cache_mib"].(int), l.Facts["group_kib"].(int) >= 48
	words := wordsFor(l.n - number*l.digitBits() - 16)
	most := 9 + onlyIf(words > 4 && roomy, 1)
	coarseBits := min(max(bits.Len(uint(4*4*words*l.strings()/(cacheMiB<<20)-1)), 7), most)
	switch {
	case free && l.n == 192 && number == 1 && !roomy:
		// Round 1 has local memory left for no more bins than this, and none for those of layer 0.
		write, coarseBits, sizes["round1.hash_share"] = writePosition, 7, "0"
	case free && bare && number == l.k-1 && l.bucketBits-most <= 5 && cacheMiB < 16:
		// Positions would be as long as these records.
		write = writeScan
	}
	if write == writeScan {
		// A scan reads a side byte for each record of the coarse bucket.
		coarseBits = max(coarseBits, 9)
	}
	sizes[writer], sizes[splitName(number)+".split_bits"] = write, fmt.Sprint(min(max(l.bucketBits-coarseBits, 1), 8))
	l.preset = l.preset.With(sizes.From("the size of the card's cache"))
}

// stepDown lays knobs over the last preset, for the next.
func (l *ladder) stepDown(knobs search.Knobs) {
	l.preset = l.preset.With(knobs.From("the need to save memory"))
	l.rungs = append(l.rungs, l.preset)
}

// shrink gives up speed for memory, step by step.
func (l *ladder) shrink() {
	// The next layer 0 is then not live beside this one.
	l.stepDown(search.Knobs{"queues": "1", "split0.hash_share": "0", "round1.hash_share": "0"})
	for round := 2; round < l.k-1; round++ {
		l.stepDown(search.Knobs{writerName(round) + ".references": "copy"})
	}
	// Windows keep coarse records to the end. The last layer's are needed until then in any case.
	lastSearch := writerName(l.k-1) + ".search_bits"
	l.stepDown(search.Knobs{"search_bits": "0", lastSearch: fmt.Sprint(l.preset.Number("search_bits"))})
	if l.Given["variant"] != variantFused {
		l.stepDown(search.Knobs{"variant": variantPlain, "hash_share": "0"})
	}
	l.stepDown(search.Knobs{"round1.references": "copy"})
	if l.preset.Get("hash.write") == writeSectors {
		l.stepDown(search.Knobs{"write": writeTwoPass})
	}
	if l.preset.Get("hash.write") == writePosition && l.preset.Number("crew") == 0 && l.Card.LocalBytes >= 48<<10 {
		// Fewer and fuller buckets need less spare room, and fewer coarse ones let an index into a side word.
		l.stepDown(search.Knobs{"bucket_bits": l.Defaults(nil).Get("bucket_bits"), "split_bits": "7", "local_size": "384"})
		l.stepDown(search.Knobs{"write": writeTwoPass, "hash.write": writePosition, "split0.split_bits": "6", lastSearch: "3"})
		l.stepDown(search.Knobs{"write": writeTwoPass, "split_bits": "7"})
	}
	l.stepDown(search.Knobs{"references": "copy"})
}
