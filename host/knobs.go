package host

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/sirupsen/logrus"

	"adit/configs"
	"adit/host/config"
	"adit/host/internal/algo"
)

// A setting is the knobs that one worker is started with, and the plan that they give.
type setting struct {
	knobs algo.Knobs
	plan  *algo.Plan
	// memoryLimit is the one that the plan was made for.
	memoryLimit uint64
	// tuned names the stored knobs that are among them, if any are.
	tuned string
}

func (s setting) String() string {
	text := fmt.Sprintf("variant %s, lanes %s", s.plan.Knobs["variant"], s.plan.Knobs["lanes"])
	if s.tuned != "" {
		text += ", " + s.tuned
	}
	if !s.optimized() {
		text += ", optimizer off (many times slower; a newer driver may mend that)"
	}
	return text
}

func (s setting) optimized() bool { return s.plan.Knobs["optimizer"] != "off" }

// A layer is stored knobs, and a few words on where they come from.
type layer struct {
	name  string
	knobs algo.Knobs
}

// userKnobs gives what the user set for a device, and where each knob was set.
func (h *Host) userKnobs(m *machine, d *device, a *algo.Algorithm) (algo.Knobs, map[string]string) {
	knobs, places := algo.Knobs{}, map[string]string{}
	for _, entry := range h.config.Entries {
		if d.matches(entry.Match) && (entry.Algorithm == nil || entry.Algorithm == a) {
			knobs = knobs.With(entry.Knobs)
			maps.Copy(places, entry.Places)
		}
	}
	if h.config.Variant != "" {
		knobs, places["variant"] = knobs.With(algo.Knobs{"variant": h.config.Variant}), "--variant"
	}
	// Equihash has no use for an intensity: one nonce fills a card.
	if list := h.config.Intensity; len(list) > 0 && a.Verify == nil {
		if intensity := list[min(max(slices.Index(m.chosen, d), 0), len(list)-1)]; intensity > 0 {
			whole, fraction := math.Modf(intensity)
			size := fmt.Sprint(uint64(math.Exp2(whole) * (1 + fraction)))
			knobs, places["batch_size"] = knobs.With(algo.Knobs{"batch_size": size}), "--intensity"
		}
	}
	return knobs, places
}

// suits says whether stored knobs are for the variant and lanes that the user set. Sizes that were
// found for other kernels are no better than the defaults.
func suits(stored, user algo.Knobs) bool {
	for _, key := range []string{"variant", "lanes"} {
		if stored[key] != "" && user[key] != "" && stored[key] != user[key] {
			return false
		}
	}
	return true
}

// shippedLayers gives the table's entries that fit a device and suit the user, from last to first.
func shippedLayers(table []configs.Tuning, d *device, a *algo.Algorithm, user algo.Knobs) (layers []layer) {
	for _, entry := range slices.Backward(table) {
		knobs := algo.Knobs{}
		for key, value := range entry.Knobs {
			knobs[key] = fmt.Sprint(value)
		}
		if entry.Matches(a.Name, d.info) && suits(knobs, user) {
			layers = append(layers, layer{"shipped tuning (" + entry.Basis + ")", knobs})
		}
	}
	return layers
}

// settings is resolve for the memory that the device has to spare now.
func (h *Host) settings(m *machine, d *device, a *algo.Algorithm) ([]setting, error) {
	return h.resolve(m, d, a, h.memoryLimit(d, d.sensors().Memory()))
}

// resolve lists what to try on a device, best first: within a memory limit or, if nothing fits that, in
// the least that the device allows. A knob of the user's that cannot work gives a *config.Error that
// names its place. Any other error is the device's own, such as an *algo.MemoryError.
func (h *Host) resolve(m *machine, d *device, a *algo.Algorithm, limit uint64) ([]setting, error) {
	table, err := configs.Tunings()
	if err != nil {
		return nil, err
	}
	user, places := h.userKnobs(m, d, a)
	within := func(limit uint64) ([]setting, error) {
		return rank(d, a, user, append(h.savedLayers(d, a, user, limit), shippedLayers(table, d, a, user)...), limit)
	}
	most := h.mostMemory(d)
	list, err := within(limit)
	if short, is := errors.AsType[*algo.MemoryError](err); is && limit < short.Need && short.Need < most {
		list, err = within(short.Need)
	}
	if err != nil && limit < most {
		list, err = within(most)
	}
	if err == nil {
		return list, nil
	}

	bad, isKnob := errors.AsType[*algo.KnobError](err)
	if isKnob {
		// A card that could not mine without the user's knobs either is no mistake of the user's.
		if _, unfit := rank(d, a, nil, nil, most); unfit != nil {
			err, isKnob = unfit, false
		}
	}
	switch {
	case !isKnob:
		return nil, fmt.Errorf("%v: %w", d, err)
	case places[bad.Key] != "":
		return nil, config.Errorf("%s: for %s on %v: %w", places[bad.Key], a.Name, d, err)
	}
	return nil, config.Errorf("the knobs set for %s on %v do not go together: %w", a.Name, d, err)
}

// rank lays the user's knobs over each stored layer, then over the defaults, each other variant and way
// of exchange, and the last resort. So what the miner chose can fall back, and what the user set cannot.
func rank(d *device, a *algo.Algorithm, user algo.Knobs, stored []layer, maxMemory uint64) ([]setting, error) {
	var list []setting
	try := func(base layer) error {
		knobs := base.knobs.With(user)
		plan, err := a.Plan(d.info, knobs, maxMemory)
		if err == nil && !slices.ContainsFunc(list, func(s setting) bool { return maps.Equal(s.plan.Knobs, plan.Knobs) }) &&
			(len(list) == 0 || heeds(plan, list[0].plan, user)) {
			list = append(list, setting{knobs, plan, maxMemory, base.name})
		}
		return err
	}
	for _, base := range stored {
		if err := try(base); err != nil {
			logrus.Debugf("%v: the %s is not used: %v", d, base.name, err)
		}
	}
	refusal := try(layer{})
	if bad := (*algo.KnobError)(nil); len(list) == 0 && errors.As(refusal, &bad) && user[bad.Key] != "" {
		return nil, refusal
	}
	for _, lanes := range algo.Lanes(d.info) {
		for _, variant := range a.PreferredVariants(d.info) {
			var short, least *algo.MemoryError
			if errors.As(try(layer{knobs: algo.Knobs{"lanes": lanes, "variant": variant}}), &short) && errors.As(refusal, &least) && short.Need < least.Need {
				refusal = short
			}
		}
	}
	if len(list) == 0 {
		return nil, refusal
	}
	// It may not go with the user's knobs; the others do.
	_ = try(layer{knobs: algo.LastResort()})
	return list, nil
}

// heeds says whether a fallback still uses each of the user's knobs that the first choice does.
func heeds(fallback, first *algo.Plan, user algo.Knobs) bool {
	for key := range user {
		if uses(first, key) && !uses(fallback, key) {
			return false
		}
	}
	return true
}

// uses says whether a plan has read a knob: as it is named or, if that is for all kernels, for any one.
func uses(plan *algo.Plan, key string) bool {
	for read := range plan.Knobs {
		if read == key || strings.HasSuffix(read, "."+key) {
			return true
		}
	}
	return false
}

// idleKnobs names the user's knobs that belong to other kernels than those that will run.
func (h *Host) idleKnobs(m *machine, d *device, a *algo.Algorithm, s setting) (idle []string) {
	user, places := h.userKnobs(m, d, a)
	for _, key := range slices.Sorted(maps.Keys(user)) {
		if !uses(s.plan, key) {
			idle = append(idle, fmt.Sprintf("%s: %s has no effect on %s on device %d, with %v", places[key], key, a.Name, d.index, s))
		}
	}
	return idle
}
