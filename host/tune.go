package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"adit/host/config"
	"adit/host/internal/algo"
	"adit/host/internal/console"
	"adit/host/internal/knobs"
	"adit/host/internal/tune"
)

const defaultTuneTime = 105 * time.Second

// Tune finds and saves the best knobs for each kind of chosen device. If ctx ends, the best so far are saved.
// fromDefaults leaves out the saved and shipped knobs.
func (h *Host) Tune(ctx context.Context, fromDefaults bool) (failures error) {
	saved, err := knobs.Load(config.StatePath(config.TuningFile))
	if err != nil {
		return err
	}
	m := h.machine(saved)
	each, err := m.OpenAndPlan(ctx, algo.Default)
	if err != nil {
		return err
	}
	defer m.Close()

	tuner := tune.Tuner{Screen: h.screen, Saved: saved, Version: Version, Limit: cmp.Or(h.config.TimeLimit, defaultTuneTime), FromDefaults: fromDefaults}
	var rows [][]any
	for _, factories := range each {
		for _, t := range tuner.Tune(ctx, factories) {
			if t.Err == nil {
				rows = append(rows, t.Row())
			}
			if err := t.Save(); err != nil && !errors.Is(err, context.Cause(ctx)) {
				failures = errors.Join(failures, fmt.Errorf("tuning %s on %v: %w", t.Algorithm.Name, t.Device, err))
			}
		}
	}
	if len(rows) == 0 {
		return failures
	}
	return errors.Join(failures, console.Table(h.out, tune.Headings, rows))
}
