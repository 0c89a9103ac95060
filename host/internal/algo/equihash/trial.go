package equihash

import (
	"cmp"
	"slices"

	"adit/host/internal/search"
)

// designs are the ways of writing a whole nonce, the likeliest first. A card's first minute races four of them.
func (s *planner) designs() []search.Knobs {
	twoPass, single := search.Knobs{"write": writeTwoPass, "hash.write": writePosition}, search.Knobs{"write": writeSingle}
	if !slices.Contains(s.Algorithm.Variants, variantBare) || s.n < 100 || !s.Card.GPU || s.Variant == variantLarge || s.Variant == variantRelay {
		return []search.Knobs{twoPass, {"write": writePosition}, {"write": writeTwoPass, "hash.write": writeSectors}, single, {"write": writeOnePass}}
	}
	fused := search.Knobs{"variant": variantFused}
	designs := []search.Knobs{{"variant": variantBare, "write": writeScan}, {"variant": variantBare, "write": writePosition}}
	designs = slices.DeleteFunc(designs, func(design search.Knobs) bool { return s.bare && design["write"] == s.layers[0].write })
	return append(designs, twoPass.With(fused), single.With(fused))
}

// takes says whether the kernels could be built with some knobs changed, whatever memory that needs.
func (s *planner) takes(change search.Knobs) bool {
	p := *s.Plan
	p.Given, p.Knobs, p.Variant = s.Given.With(change), search.Knobs{}, cmp.Or(change["variant"], s.Variant)
	other := planner{Plan: &p, solver: solver{puzzle: puzzle{n: s.n, k: s.k}}}
	p.Preset = other.presets(&p)[0]
	other.read()
	return p.Err == nil
}

// addTrials lists what the tuner may try: the design as a whole, and then each kernel's part in it.
func (s *planner) addTrials() {
	if s.Designs = slices.DeleteFunc(s.designs(), func(design search.Knobs) bool { return !s.takes(design) }); len(s.Designs) > 0 {
		s.Trials = append(s.Trials, s.Designs)
	}
	search.Try(s.Plan, "bucket_bits", s.bucketBits-1, s.bucketBits+1)
	search.Try(s.Plan, "queues", 1, 2, 3)
	search.Try(s.Plan, "local_size", 256, 384, 512)
	if s.Lanes == search.LanesSubgroup {
		search.Try(s.Plan, "sub_group_size", 0, 8, 16, 32)
	}
	if !s.bare {
		search.Try(s.Plan, "search_bits", 0, 3)
	}
	if slices.ContainsFunc(s.steps, func(st *step) bool { return st.suitsCrews }) {
		search.Try(s.Plan, "crew", 0, 16, 32)
	}
	if at := slices.IndexFunc(s.layers, (*layer).isCoarse); at >= 0 {
		search.Try(s.Plan, "split_bits", s.layers[at].splitBits-1, s.layers[at].splitBits+1, s.layers[at].splitBits-2)
	}
	solving := s.steps[1:slices.IndexFunc(s.steps, (*step).traces)]
	if s.fused {
		s.tryShares(solving)
	}
	writes := []string{writeTwoPass, writePosition, writeSingle, writeSectors}
	if s.bare {
		writes = []string{writeScan, writePosition}
	}
	for _, l := range s.layers {
		search.Try(s.Plan, writerName(l.number)+".write", writes...)
	}
	for _, st := range solving {
		search.Try(s.Plan, st.name+".local_size", 256, 384, 512)
		if st.splits() {
			search.Try(s.Plan, st.reads.splitName()+".tile", st.tile/2, st.tile*3/2)
		}
		if st.lead > 0 {
			search.Try(s.Plan, st.reads.splitName()+".lead", st.lead-1, st.lead+1)
		}
	}
}

// tryShares varies each kernel's share of the hashing. Shares count only against each other, so the values follow theirs.
func (s *planner) tryShares(steps []*step) {
	largest := 0
	for _, st := range steps {
		largest = max(largest, s.Knobs.Number(st.name+".hash_share"))
	}
	for _, st := range steps {
		if key, share := st.name+".hash_share", s.Knobs.Number(st.name+".hash_share"); share > 0 {
			search.Try(s.Plan, key, 0, share*2/3, search.DivUp(share*3, 2))
		} else {
			search.Try(s.Plan, key, search.DivUp(largest, 2), largest)
		}
	}
}
