package algo

import (
	"cmp"
	"slices"
)

// designs are the ways of writing a whole nonce, the likeliest first. A card's first minute races four of them.
func (s *solverPlan) designs() []string {
	if equihashBare[s.n] == "" || s.n < 100 || !s.device.GPU || s.variant == variantLarge || s.variant == variantRelay {
		return []string{"write=two-pass hash.write=position", "write=position", "write=two-pass hash.write=sectors", "write=single", "write=one-pass"}
	}
	fetched := []string{"variant=bare write=scan", "variant=bare write=position"}
	if s.bare {
		fetched = slices.DeleteFunc(fetched, func(design string) bool { return parseKnobs(design)["write"] == s.layers[0].write })
	}
	return append(fetched, "variant=fused write=two-pass hash.write=position", "variant=fused write=single")
}

// takes says whether the kernels could be built with some knobs changed, whatever memory that needs.
func (s *solverPlan) takes(change Knobs) bool {
	p := *s.Plan
	p.given, p.Knobs, p.variant = s.given.With(change), Knobs{}, cmp.Or(change["variant"], s.variant)
	other := solverPlan{Plan: &p, preset: presets(&p, s.n, s.k)[0], solver: solver{puzzle: puzzle{n: s.n, k: s.k}}}
	other.read()
	return p.err == nil
}

// addTrials lists what the tuner may try: the design as a whole, and then each kernel's part in it.
func (s *solverPlan) addTrials() {
	var designs []Knobs
	for _, text := range s.designs() {
		if design := parseKnobs(text); s.takes(design) {
			designs = append(designs, design)
		}
	}
	if len(designs) > 0 {
		s.Trials = append(s.Trials, designs)
	}
	try(s.Plan, "bucket_bits", s.bucketBits-1, s.bucketBits+1)
	try(s.Plan, "queues", 1, 2, 3)
	try(s.Plan, "local_size", 256, 384, 512)
	if s.lanes == lanesSubgroup {
		try(s.Plan, "sub_group_size", 0, 8, 16, 32)
	}
	if !s.bare {
		try(s.Plan, "search_bits", 0, 3)
	}
	if slices.ContainsFunc(s.steps, func(st *step) bool { return st.suitsCrews }) {
		try(s.Plan, "crew", 0, 16, 32)
	}
	if at := slices.IndexFunc(s.layers, (*layer).isCoarse); at >= 0 {
		try(s.Plan, "split_bits", s.layers[at].splitBits-1, s.layers[at].splitBits+1, s.layers[at].splitBits-2)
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
		try(s.Plan, writerName(l.number)+".write", writes...)
	}
	for _, st := range solving {
		try(s.Plan, st.name+".local_size", 256, 384, 512)
		if st.splits() {
			try(s.Plan, st.reads.splitName()+".tile", st.tile/2, st.tile*3/2)
		}
		if st.lead > 0 {
			try(s.Plan, st.reads.splitName()+".lead", st.lead-1, st.lead+1)
		}
	}
}

// tryShares varies each kernel's share of the hashing. Shares count only against each other, so the values follow theirs.
func (s *solverPlan) tryShares(steps []*step) {
	largest := 0
	for _, st := range steps {
		largest = max(largest, s.Knobs.number(st.name+".hash_share"))
	}
	for _, st := range steps {
		if key, share := st.name+".hash_share", s.Knobs.number(st.name+".hash_share"); share > 0 {
			try(s.Plan, key, 0, share*2/3, divUp(share*3, 2))
		} else {
			try(s.Plan, key, divUp(largest, 2), largest)
		}
	}
}
