package config

import (
	"maps"
	"slices"
	"strings"

	"adit/host/internal/algo"
	"adit/host/internal/search"
)

// An Entry is one [[device]] of the file: knobs and limits for the devices that it matches.
type Entry struct {
	// Place names the file, the line and the entry. So does the source of each knob.
	Place string
	// Match is a pattern as for --devices, or empty for every device.
	Match string
	// Algorithm, unless it is nil, is the only one that the entry applies to.
	Algorithm *search.Algorithm
	search.Sourced
	// Enabled is nil unless it is given.
	Enabled *bool
	limits  []Setting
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
		case isKnob(key), prefix == "" && isDeviceKey(key):
		case isDeviceKey(key):
			return Errorf("%s: %s holds for a whole device; move it above [device.kernel.%s]", at, key, strings.TrimSuffix(prefix, "."))
		case optionOfKey(key).Name != "":
			return Errorf("%s: %s is no knob of a device; move it to the top of the file, or into its [[pool]]", at, key)
		default:
			return unknownKey(at, key, slices.Concat(knobNames(), deviceKeys(), []string{"kernel"}), "`adit algos` lists the knobs")
		}
		value, err := t.text(key)
		if err != nil {
			return err
		}
		switch o := optionOfKey(key); {
		case key == "match":
			e.Match = fold(value)
		case key == "algo":
			e.Algorithm, err = lookupAlgorithm(value)
		case key == "enabled":
			e.Enabled = new(bool)
			*e.Enabled, err = parseSwitch(value)
		case o.setLimit != nil:
			e.limits, err = append(e.limits, Setting{o.Name, value, at.String()}), o.setLimit(&Limits{}, value)
		default:
			e.Knobs[name], e.Sources[name] = fold(value), at.String()
		}
		if err != nil {
			return Errorf("%s: %w", at, err)
		}
	}
	return checkAgreement(e.limits)
}

// deviceKeys are an entry's keys that are no knobs.
func deviceKeys() []string {
	return append(optionKeys(func(o Option) bool { return o.setLimit != nil }), "match", "algo", "enabled")
}

func isDeviceKey(key string) bool {
	return slices.Contains(deviceKeys(), key) || optionOfKey(key).setLimit != nil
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
