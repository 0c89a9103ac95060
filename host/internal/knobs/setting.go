package knobs

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"adit/configs"
	"adit/host/internal/search"
)

// A Setting is the knobs that one worker is started with, and the plan that they give.
type Setting struct {
	search.Sourced
	Plan *search.Plan

	request *Request
	// base lies beneath the user's knobs.
	base layer
}

func (s Setting) String() string {
	text := fmt.Sprintf("variant %s, lanes %s", s.Plan.Knobs["variant"], s.Plan.Knobs["lanes"])
	if s.Tuned() {
		text += ", " + s.base.source
	}
	if s.Plan.Knobs["optimizer"] == "off" {
		text += ", optimizer off (many times slower; a newer driver may fix that)"
	}
	return text
}

// Explain lists every value in force by its source, as in "local_size=64 from rig.toml, line 5; variant=quad from saved tuning".
func (s Setting) Explain() string {
	bySource := map[string][]string{}
	for _, key := range slices.Sorted(maps.Keys(s.Plan.Knobs)) {
		source := cmp.Or(s.Source(key), s.Plan.Preset.Source(key), search.DefaultSource)
		bySource[source] = append(bySource[source], key+"="+s.Plan.Knobs[key])
	}
	var parts []string
	for _, source := range slices.Sorted(maps.Keys(bySource)) {
		parts = append(parts, strings.Join(bySource[source], " ")+" from "+source)
	}
	return strings.Join(parts, "; ")
}

// Idle names the user's knobs that belong to other kernels than those that will run.
func (s Setting) Idle() (idle []string) {
	r := s.request
	for _, key := range slices.Sorted(maps.Keys(r.User.Knobs)) {
		if !s.uses(key) {
			idle = append(idle, fmt.Sprintf("%s: %s has no effect on %s on %s, with %v", r.User.Sources[key], key, r.Algorithm.Name, r.Device, s))
		}
	}
	return idle
}

// uses says whether the plan has read a knob: as it is named or, if that is for all kernels, for any one.
func (s Setting) uses(key string) bool {
	for read := range s.Plan.Knobs {
		if read == key || strings.HasSuffix(read, "."+key) {
			return true
		}
	}
	return false
}

// heedsUserLike says whether a fallback still uses each of the user's knobs that the first choice does.
func (s Setting) heedsUserLike(first Setting) bool {
	for key := range s.request.User.Knobs {
		if first.uses(key) && !s.uses(key) {
			return false
		}
	}
	return true
}

// Tuned says that saved or shipped knobs are among the setting's.
func (s Setting) Tuned() bool { return s.base.tuned }

// Key gives what a tuning that began from the setting would hold for. It has the memory limit that the plan was made for.
func (s Setting) Key() Key { return s.request.key() }

// Untuned lists the settings that there would be with no saved or shipped knobs. In little memory there may be none.
func (s Setting) Untuned() []Setting {
	r := *s.request
	r.User.Knobs = Tunable(r.User.Knobs)
	list, _ := r.rank(nil)
	return list
}

// Measured says that the shipped table has an entry that was measured on such a card, or that a saved
// tuning has raced all the designs on it.
func (s Setting) Measured() bool {
	r := s.request
	saved := r.Saved.find(r.key())
	// An entry of 0.1.0, which names no memory, has met none of today's designs.
	raced := len(saved) > 0 && !saved[0].Unraced && (saved[0].MemoryGiB > 0 || len(s.Plan.Designs) == 0)
	return raced || slices.ContainsFunc(s.Plan.Facts.Select(configs.Tuning().Entries), configs.Row.Measured)
}
