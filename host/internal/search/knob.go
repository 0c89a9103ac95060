package search

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// A Knob is a setting that changes an algorithm's speed or memory, never its answers.
type Knob struct {
	Name, Help string
	// A knob takes one of its Choices or, if it has none, a whole number from Min to Max.
	Choices  []string
	Min, Max int
	// PerKernel knobs can also be set for one kernel, as "KERNEL.NAME".
	PerKernel bool
}

// LocalMemory is a knob of the families whose kernels gain from more than NVIDIA's driver admits to.
var LocalMemory = Knob{Name: "local_memory", Help: "KiB to use if the driver reports less; outside the OpenCL specification", Max: 227}

// Knobs are values by knob name, such as "local_size": "256" or "hash.local_size": "128".
type Knobs map[string]string

// With gives k overridden by a stronger layer. There a knob for all kernels also overrides what k
// sets for single ones.
func (k Knobs) With(stronger Knobs) Knobs {
	merged := Knobs{}
	for key, value := range k {
		_, name, _ := strings.Cut(key, ".")
		if _, overridden := stronger[name]; !overridden {
			merged[key] = value
		}
	}
	maps.Copy(merged, stronger)
	return merged
}

// keyOf gives the key that sets "NAME" or "KERNEL.NAME": the kernel's own if there is one, else the general one.
func (k Knobs) keyOf(key string) string {
	if _, name, forKernel := strings.Cut(key, "."); forKernel && k[key] == "" && k[name] != "" {
		return name
	}
	return key
}

// Get gives the value that holds for a key, or "".
func (k Knobs) Get(key string) string { return k[k.keyOf(key)] }

// Number is Get for a whole number. One that is not set is 0.
func (k Knobs) Number(key string) int {
	n, _ := strconv.Atoi(k.Get(key))
	return n
}

// DefaultSource is where a value comes from if nothing more can be said.
const DefaultSource = "the defaults"

// Sourced is knobs, and for each key a few words on where its value comes from.
type Sourced struct {
	Knobs
	Sources map[string]string
}

// From gives all the knobs one source.
func (k Knobs) From(source string) Sourced {
	s := Sourced{k, map[string]string{}}
	for key := range k {
		s.Sources[key] = source
	}
	return s
}

// With is that of Knobs.
func (s Sourced) With(stronger Sourced) Sourced {
	return Sourced{s.Knobs.With(stronger.Knobs), Knobs(s.Sources).With(stronger.Sources)}
}

// Source says where the value that holds for a key comes from, or is "".
func (s Sourced) Source(key string) string { return Knobs(s.Sources).Get(key) }

// A KnobError is a setting that the algorithm or the device cannot take.
type KnobError struct {
	Key, Value string
	// Problem gives the cause and the likely fix.
	Problem string
}

func (e *KnobError) Error() string { return fmt.Sprintf("%s = %q: %s", e.Key, e.Value, e.Problem) }

// AllKnobs lists the knobs that every algorithm has, and then the algorithm's own.
func (a *Algorithm) AllKnobs() []Knob {
	return append([]Knob{
		{Name: "variant", Help: "which version of the algorithm's kernels runs", Choices: a.Variants},
		{Name: "lanes", Help: "how the card's threads pass values to each other: Intel's way (subgroup), AMD's (amdgcn), NVIDIA's (ptx) or any card's (local)", Choices: []string{LanesSubgroup, lanesAMDGCN, LanesPTX, LanesLocal}},
		{Name: "optimizer", Help: "off is a last resort against a faulty compiler, and very slow", Choices: []string{"on", "off"}},
		{Name: "sub_group_size", Help: "threads that run in step, with lanes = subgroup; 0 leaves it to the driver", Choices: []string{"0", "8", "16", "32"}},
		{Name: "local_size", Help: "threads that work together as one group", Min: 1, Max: 1 << 16, PerKernel: true},
		{Name: "batch_size", Help: "nonces that the card is given at a time; 0 fits it to the device's speed", Max: 1 << 32},
	}, a.Knobs...)
}

// CheckKnob says whether the algorithm has a knob, and whether the value is in its range. The error
// is a *KnobError. A device's limits are checked by Plan.
func (a *Algorithm) CheckKnob(key, value string) error {
	refuse := func(format string, args ...any) error {
		return &KnobError{Key: key, Value: value, Problem: fmt.Sprintf(format, args...)}
	}
	kernel, name, forKernel := strings.Cut(key, ".")
	if !forKernel {
		name = key
	}
	knobs := a.AllKnobs()
	at := slices.IndexFunc(knobs, func(k Knob) bool { return k.Name == name })
	if at < 0 {
		return refuse("%s has no such knob; `adit algos` lists them", a.Name)
	}
	knob := knobs[at]
	switch {
	case forKernel && !slices.Contains(a.Kernels, kernel):
		return refuse("%s has no kernel %q; it has %s", a.Name, kernel, strings.Join(a.Kernels, ", "))
	case forKernel && !knob.PerKernel:
		return refuse("%s holds for all kernels; set it for the device", name)
	case knob.Choices != nil:
		if !slices.Contains(knob.Choices, value) {
			return refuse("%s takes one of %s", a.Name, strings.Join(knob.Choices, ", "))
		}
	default:
		if n, err := strconv.Atoi(value); err != nil || n < knob.Min || n > knob.Max {
			return refuse("use a whole number from %d to %d", knob.Min, knob.Max)
		}
	}
	return nil
}
