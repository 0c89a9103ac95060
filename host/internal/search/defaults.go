package search

import (
	"cmp"
	"maps"
	"slices"

	"adit/cl"
	"adit/configs"
)

// Facts gives what the rows of configs/tuning.toml are chosen by.
func (a *Algorithm) Facts(card *cl.DeviceInfo) configs.Facts {
	is, localKiB := card.Architecture(), int(card.LocalBytes>>10)
	facts := configs.Facts{
		"algo": a.Name, "kind": "cpu", "family": string(is.Family), "chip": is.Chip, "capability": card.ComputeCapability,
		"compute_units": card.ComputeUnits, "memory_mib": int(card.MemoryBytes >> 20), "local_kib": localKiB,
	}
	if card.GPU {
		facts["kind"], facts["vendor"] = "gpu", cl.VendorNames[card.VendorID]
	}
	if SpeaksPTX(card) {
		facts["isa"] = "ptx"
	} else if IsArc(card) {
		facts["isa"] = "arc"
	}
	for _, row := range facts.Select(configs.Tuning().Architectures) {
		maps.Copy(facts, row.Has)
	}
	facts["group_kib"] = min(facts["group_kib"].(int), localKiB)
	return facts
}

// PreferredVariants ranks the variants that the miner may choose for a card, best first.
func (a *Algorithm) PreferredVariants(card *cl.DeviceInfo) []string {
	var first []string
	for _, row := range a.Facts(card).Select(configs.Tuning().Defaults) {
		if row.Variants != nil {
			first = row.Variants
		}
	}
	rank := func(variant string) int { return slices.Index(slices.Concat(first, a.Variants), variant) }
	variants := slices.SortedFunc(slices.Values(a.Variants), func(x, y string) int { return cmp.Compare(rank(x), rank(y)) })
	return slices.DeleteFunc(variants, func(variant string) bool { return a.Fits != nil && !a.Fits(card, variant) })
}

// Defaults lays the database's defaults over one another, for the plan's facts and some more.
func (p *Plan) Defaults(more map[string]any) (preset Sourced) {
	facts := maps.Clone(p.Facts)
	maps.Copy(facts, more)
	for _, row := range facts.Select(configs.Tuning().Defaults) {
		preset = preset.With(Knobs(row.Knobs).From("the defaults for " + row.Name))
	}
	return preset
}
