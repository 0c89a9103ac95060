package host

import (
	"time"

	"github.com/sirupsen/logrus"

	"adit/host/internal/algo"
	"adit/host/internal/tune"
)

const tuningFile = "tuning.json"

// model is equal for identical cards.
func (d *device) model() tune.Model { return tune.ModelOf(d.info).Identity() }

// keyOf gives what a tuning that began now would hold for.
func (h *Host) keyOf(m *machine, a *algo.Algorithm, s *starter) tune.Key {
	user, _ := h.userKnobs(m, s.device, a)
	return tune.Key{Algorithm: a.Name, Model: tune.ModelOf(s.device.info), UserKnobs: tune.Tunable(user), MemoryLimit: s.settings[0].memoryLimit}
}

// savedTunings gives what earlier runs saved or, after one warning, nil.
func (h *Host) savedTunings() *tune.Saved {
	h.loadTunings.Do(func() {
		var err error
		if h.tunings, err = tune.Load(statePath(tuningFile)); err != nil {
			logrus.Warnf("no saved tuning is used: %v", err)
		}
	})
	return h.tunings
}

// savedLayers gives the knobs that were saved for a device and suit the user's, the latest first.
func (h *Host) savedLayers(d *device, a *algo.Algorithm, user algo.Knobs, limit uint64) (layers []layer) {
	for _, entry := range h.savedTunings().Find(tune.Key{Algorithm: a.Name, Model: tune.ModelOf(d.info), UserKnobs: user, MemoryLimit: limit}) {
		if suits(entry.Knobs, user) {
			layers = append(layers, layer{"saved tuning", entry.Knobs})
		}
	}
	return layers
}

// saveTuning puts a result in force, even if the file cannot be written.
func (h *Host) saveTuning(t *tuning) error {
	saved := h.savedTunings()
	entry := tune.Entry{
		Key: t.key, Knobs: t.result.Knobs, Rate: t.result.Rate, Version: Version, Date: time.Now().UTC().Format(time.RFC3339),
		// A race gets one more start to end in, which finds the programs so far compiled.
		Unraced: t.unasked && !t.result.Raced && len(saved.Find(t.key)) == 0,
	}
	if saved != nil {
		saved.Put(entry)
	}
	path := statePath(tuningFile)
	if err := tune.Save(path, entry); err != nil {
		return err
	}
	more := ""
	if entry.Unraced {
		more = "; the next start measures the designs that are left"
	} else if !t.result.Finished {
		more = "; a longer `adit tune` may find more"
	}
	logrus.Infof("device %d: saved %s at %s (%s) in %s%s", t.device.index, t.algorithm.Name, t.rate(t.result.Rate), t.gain(), path, more)
	return nil
}
