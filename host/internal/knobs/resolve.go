// Package knobs decides which knobs a card runs with. Mining, bench, tune, selftest, doctor and `config check`
// all call Resolve, so what one prints is what the others run. From the strongest on, a value comes from:
//
//  1. the user's flags and config file (user.go);
//  2. what the tuner has saved for the card (saved.go);
//  3. an entry of configs/tuning.toml;
//  4. the defaults, which the algorithm's planner takes from the same file and fits to the card.
//
// Of the project it may import config, configs, search, cl and wholefile.
package knobs

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/sirupsen/logrus"

	"adit/cl"
	"adit/configs"
	"adit/host/config"
	"adit/host/internal/search"
)

// A Request is an algorithm that is to run on a card.
type Request struct {
	Algorithm *search.Algorithm
	Card      *cl.DeviceInfo
	// Device names the card in messages.
	Device string
	User   search.Sourced
	Saved  *Saved
	// Limit is the device memory that a plan should keep within, and Most what it may take if none does.
	Limit, Most uint64
	Log         *logrus.Logger
}

// A layer is knobs that the miner has chosen, and a few words on where they come from.
type layer struct {
	source string
	knobs  search.Knobs
	// tuned marks those that were saved or shipped.
	tuned bool
}

// Resolve lists what to try, best first: within the limit or, if nothing fits that, in the least memory that the
// card allows. A knob of the user's that cannot work gives a *config.Error that names its place. Any other error
// is the card's own, such as an *search.MemoryError.
func Resolve(r Request) ([]Setting, error) {
	within := func(limit uint64) ([]Setting, error) {
		bounded := r
		bounded.Limit = limit
		return bounded.rank(bounded.tunedLayers(configs.Tuning().Entries))
	}
	list, err := within(r.Limit)
	if short, is := errors.AsType[*search.MemoryError](err); is && r.Limit < short.Need && short.Need < r.Most {
		list, err = within(short.Need)
	}
	if err != nil && r.Limit < r.Most {
		list, err = within(r.Most)
	}
	if err != nil {
		return nil, r.blame(err)
	}
	return list, nil
}

// blame says whose fault an error is. A card that could not mine without the user's knobs either is no mistake of the user's.
func (r Request) blame(err error) error {
	bad, isKnob := errors.AsType[*search.KnobError](err)
	if !isKnob {
		return fmt.Errorf("%s: %w", r.Device, err)
	}
	place := r.User.Sources[bad.Key]
	r.User, r.Limit = search.Sourced{}, r.Most
	switch _, unfit := r.rank(nil); {
	case unfit != nil:
		return fmt.Errorf("%s: %w", r.Device, unfit)
	case place != "":
		return config.Errorf("%s: for %s on %s: %w", place, r.Algorithm.Name, r.Device, err)
	}
	return config.Errorf("the knobs set for %s on %s do not go together: %w", r.Algorithm.Name, r.Device, err)
}

// key gives what a tuning that began now would hold for.
func (r *Request) key() Key {
	return Key{Algorithm: r.Algorithm.Name, Model: ModelOf(r.Card), UserKnobs: Tunable(r.User.Knobs), MemoryLimit: r.Limit}
}

// tunedLayers gives the saved knobs and then the shipped ones, each from last to first. It leaves out those for
// another variant or lanes than the user set: sizes that were found for other kernels are no better than the defaults.
func (r *Request) tunedLayers(shipped []configs.Row) (layers []layer) {
	for _, entry := range r.Saved.find(r.key()) {
		layers = append(layers, layer{"saved tuning", entry.Knobs, true})
	}
	for _, entry := range slices.Backward(r.Algorithm.Facts(r.Card).Select(shipped)) {
		layers = append(layers, layer{"shipped tuning (" + entry.Basis + ")", entry.Knobs, true})
	}
	return slices.DeleteFunc(layers, func(l layer) bool {
		differs := func(key string) bool { return l.knobs[key] != "" && l.knobs.With(r.User.Knobs)[key] != l.knobs[key] }
		return differs("variant") || differs("lanes")
	})
}

// rank lays the user's knobs over each tuned layer, then over the defaults, each other variant and way
// of exchange, and the last resort. So what the miner chose can fall back, and what the user set cannot.
func (r Request) rank(tuned []layer) (list []Setting, refusal error) {
	try := func(base layer) (err error) {
		next := Setting{Sourced: base.knobs.From(base.source).With(r.User), request: &r, base: base}
		next.Plan, err = r.Algorithm.Plan(r.Card, next.Knobs, r.Limit)
		if err == nil && !slices.ContainsFunc(list, func(s Setting) bool { return maps.Equal(s.Plan.Knobs, next.Plan.Knobs) }) &&
			(len(list) == 0 || next.heedsUserLike(list[0])) {
			list = append(list, next)
		}
		return err
	}
	for _, base := range tuned {
		if err := try(base); err != nil {
			r.Log.Debugf("%s: the %s is not used: %v", r.Device, base.source, err)
		}
	}
	refusal = try(layer{})
	if bad, is := errors.AsType[*search.KnobError](refusal); is && len(list) == 0 && r.User.Knobs[bad.Key] != "" {
		return nil, refusal
	}
	for _, lanes := range search.Lanes(r.Card) {
		for _, variant := range r.Algorithm.PreferredVariants(r.Card) {
			err := try(layer{source: "a fallback", knobs: search.Knobs{"lanes": lanes, "variant": variant}})
			if short, least := new(search.MemoryError), new(search.MemoryError); errors.As(err, &short) && errors.As(refusal, &least) && short.Need < least.Need {
				refusal = short
			}
		}
	}
	if len(list) == 0 {
		return nil, refusal
	}
	// It may not go with the user's knobs; the others do.
	_ = try(layer{source: "the last resort", knobs: search.LastResort()})
	return list, nil
}
