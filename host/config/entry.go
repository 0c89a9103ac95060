package config

import (
	"maps"
	"slices"
	"strings"

	"adit/host/internal/algo"
	"adit/host/internal/search"
)

// An Entry is one [[device]] of the file: knobs for the devices that it matches.
type Entry struct {
	// Place names the file, the line and the entry. So does the source of each knob.
	Place string
	// Match is a pattern as for --devices, or empty for every device.
	Match string
	// Algorithm, unless it is nil, is the only one that the entry applies to.
	Algorithm *search.Algorithm
	search.Sourced
}

func readEntry(t table) (Entry, error) {
	e := Entry{Place: t.place.String(), Sourced: search.Knobs{}.From("")}
	kernels, _ := t.values["kernel"].(map[string]any)
	if kernels != nil {
		delete(t.values, "kernel")
	}
	for _, kernel := range slices.Sorted(maps.Keys(kernels)) {
		raw, isTable := kernels[kernel].(map[string]any)
		if !isTable {
			return e, Errorf("%s: name the kernel that %s is for, as in [device.kernel.hash]", t.place.at("kernel", kernel), kernel)
		}
		own, err := newTable(t.place.at("kernel", kernel), raw)
		if err != nil {
			return e, err
		}
		if err := e.read(own, fold(kernel)+"."); err != nil {
			return e, err
		}
	}
	if err := e.read(t, ""); err != nil {
		return e, err
	}
	return e, e.check()
}

// read takes in the entry's own table or, with a prefix, one kernel's.
func (e *Entry) read(t table, prefix string) error {
	for _, key := range t.keys() {
		name, at := prefix+key, t.place.at(key)
		switch {
		case name == "match", name == "algo", isKnob(key):
		case lookupOption(strings.ReplaceAll(key, "_", "-")).Name != "":
			return Errorf("%s: %s is no knob of a device; move it above the first table, or into its [[pool]]", at, key)
		default:
			return unknownKey(at, key, append(knobNames(), "match", "algo", "kernel"), "`adit algos` lists the knobs")
		}
		value, err := t.text(key)
		if err != nil {
			return err
		}
		switch name {
		case "match":
			e.Match = fold(value)
		case "algo":
			if e.Algorithm, err = lookupAlgorithm(value); err != nil {
				return Errorf("%s: %w", at, err)
			}
		default:
			e.Knobs[name], e.Sources[name] = fold(value), at.String()
		}
	}
	return nil
}

// check refuses a knob that no algorithm could take. Whether the one that runs does is seen then.
func (e *Entry) check() error {
	candidates := algo.All()
	if e.Algorithm != nil {
		candidates = []*search.Algorithm{e.Algorithm}
	}
	for _, key := range slices.Sorted(maps.Keys(e.Knobs)) {
		var refusals []error
		for _, a := range candidates {
			if e.Algorithm == nil && !hasKnob(a, key[strings.LastIndex(key, ".")+1:]) {
				continue
			}
			refusals = append(refusals, a.CheckKnob(key, e.Knobs[key]))
		}
		if !slices.Contains(refusals, nil) {
			return Errorf("%s: %w", e.Sources[key], refusals[0])
		}
	}
	return nil
}

func hasKnob(a *search.Algorithm, name string) bool {
	return slices.ContainsFunc(a.AllKnobs(), func(k search.Knob) bool { return k.Name == name })
}

func isKnob(name string) bool { return slices.Contains(knobNames(), name) }

func knobNames() (names []string) {
	for _, a := range algo.All() {
		for _, knob := range a.AllKnobs() {
			names = append(names, knob.Name)
		}
	}
	return names
}
