package tune

import (
	"context"
	"errors"
	"slices"
	"sync"

	"adit/host/internal/device"
	"adit/host/internal/knobs"
)

// A First tunes each kind of GPU when it first takes up an algorithm, while the rig's other cards mine. Nothing that
// goes wrong here keeps a card from mining.
type First struct {
	Tuner

	mutex sync.Mutex
	// turns has a lock for each kind of card, so that identical ones wait for the first one's result.
	turns map[knobs.Model]chan struct{}
	// tried are the tunings of this run, which are not begun again if they failed or ran out of time.
	tried []knobs.Key
}

// Tune tunes a card if it needs that, and says whether its plan should be made anew. beside counts the other kinds of card
// in the rig. Before anything that takes time, and then each second, it says how far it has come.
func (t *First) Tune(ctx context.Context, f *device.Factory, beside int, progress func(fraction float64)) bool {
	if t.Saved == nil || isTuned(f) {
		return false
	}
	progress(0)
	turn := t.turnOf(f.Model())
	select {
	case turn <- struct{}{}:
		defer func() { <-turn }()
	case <-ctx.Done():
		return false
	}
	if key := f.Settings[0].Key(); !isTuned(f) && !t.hasTried(key) && t.run(ctx, f, beside, progress) {
		t.mutex.Lock()
		defer t.mutex.Unlock()
		t.tried = append(t.tried, key)
	}
	return true
}

// run says whether the tuning came to its end.
func (t *First) run(ctx context.Context, f *device.Factory, beside int, progress func(float64)) bool {
	f.Log.Infof("%v is new to %s, and is tuned first, for a minute at most; --no-tune skips this", f.Device, f.Algorithm.Name)
	tuner := t.Tuner
	tuner.Limit, tuner.unasked, tuner.beside, tuner.progress = FirstTime, true, beside, progress
	tunings := tuner.Tune(ctx, device.Factories{f})
	if ctx.Err() != nil {
		return false
	}
	if err := tunings[0].Save(); err != nil && !errors.Is(err, errTunedAlready) {
		f.Log.Warnf("%v: the first tuning failed, and `adit tune` can repeat it: %v", f.Device, err)
	}
	return true
}

func (t *First) turnOf(model knobs.Model) chan struct{} {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if t.turns == nil {
		t.turns = map[knobs.Model]chan struct{}{}
	}
	if t.turns[model] == nil {
		t.turns[model] = make(chan struct{}, 1)
	}
	return t.turns[model]
}

func (t *First) hasTried(run knobs.Key) bool {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return slices.ContainsFunc(t.tried, func(key knobs.Key) bool { return key.HoldsFor(run) })
}

func isTuned(f *device.Factory) bool { return f.Kind == device.CPU || f.Settings[0].Measured() }
