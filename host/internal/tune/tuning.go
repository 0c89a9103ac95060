package tune

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"time"

	"adit/host/internal/console"
	"adit/host/internal/device"
	"adit/host/internal/knobs"
	"adit/host/internal/report"
	"adit/host/internal/search"
)

var errTunedAlready = errors.New("the settings for less memory are tuned already")

// A Tuning is one device's search, and how far it has come.
type Tuning struct {
	*device.Factory
	tuner Tuner
	// Result is the best setting, unless Err says why there is none.
	Result Result
	Err    error

	mutex  sync.Mutex
	began  time.Time
	Trials []Trial
	best   float64
	ended  bool
}

// run searches beside the tuners of so many devices in all, and again in less memory if an allocation fails.
func (t *Tuning) run(ctx context.Context, devices int) {
	t.Log.Infof("tuning %s on %v, for %v at most", t.Algorithm.Name, t.Device, t.tuner.Limit)
	t.locked(func() { t.began = time.Now() })
	defer t.locked(func() { t.ended = true })
	for {
		if t.Result, t.Err = t.search(ctx, devices); !t.Shrink(t.Err) {
			return
		}
		if t.tuner.unasked && isTuned(t.Factory) {
			t.Err = errTunedAlready
			return
		}
	}
}

// search runs for the time that is left.
func (t *Tuning) search(ctx context.Context, devices int) (Result, error) {
	key, setup := t.Settings[0].Key(), t.Setup
	setup.MaxMemory = key.MemoryLimit
	task := task{
		pinned: key.UserKnobs, plan: func(given search.Knobs) (*search.Plan, error) {
			return t.Algorithm.Plan(t.Info, given, key.MemoryLimit)
		},
		limit: t.tuner.Limit - time.Since(t.began).Truncate(time.Second), whileCool: t.Heat.WhileCool, heard: t.hear,
	}
	task.starts, task.designs = t.starts()
	// Each process that compiles ahead takes a core, and opens the device.
	room := min((runtime.NumCPU()-1)/devices, int((key.MemoryLimit-t.Settings[0].Plan.MemoryBytes)/memoryPerCompiler))
	card := newCard(t.Algorithm, t.Info, setup, t.Launch, room)
	defer card.close()
	return task.run(ctx, card)
}

// starts takes the stored settings, and the defaults that keep the first one's variant or its lanes. Each
// start is compiled from scratch, and one that changes both seldom wins. The designs are the default one and
// those that its plan offers, if it offers any.
func (t *Tuning) starts() (starts, designs []search.Knobs) {
	settings := t.Settings
	if defaults := settings[0].Untuned(); len(defaults) > 0 {
		if t.tuner.FromDefaults {
			settings = defaults
		}
		if others := defaults[0].Plan.Designs; len(others) > 0 {
			for _, design := range slices.Concat([]search.Knobs{nil}, others) {
				designs = append(designs, defaults[0].Knobs.With(design))
			}
		}
	}
	for _, s := range settings {
		keeps := func(key string) bool { return s.Plan.Knobs[key] == settings[0].Plan.Knobs[key] }
		if s.Tuned() || (keeps("variant") || keeps("lanes")) && keeps("optimizer") {
			starts = append(starts, knobs.Tunable(s.Knobs))
		}
	}
	return starts, designs
}

// Save keeps the result, or gives the reason why there is none.
func (t *Tuning) Save() error {
	if t.Err != nil {
		return t.Err
	}
	saved, key := t.tuner.Saved, t.Settings[0].Key()
	entry := knobs.Entry{
		Key: key, Knobs: t.Result.Knobs, Rate: t.Result.rate, Version: t.tuner.Version, Date: time.Now().UTC().Format(time.RFC3339),
		// A race gets one more start to end in, which finds the programs so far compiled.
		Unraced: t.tuner.unasked && !t.Result.raced && !saved.Has(key),
	}
	if err := saved.Save(entry); err != nil || saved.Path == "" {
		return err
	}
	more := ""
	if entry.Unraced {
		more = "; the next start goes on tuning"
	} else if !t.Result.finished {
		more = "; a longer `adit tune` may find more"
	}
	t.Log.Infof("device %d: saved %s at %s (%s) in %s%s", t.Index, t.Algorithm.Name, t.rate(entry.Rate), t.gain(), saved.Path, more)
	return nil
}

func (t *Tuning) locked(f func()) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	f()
}

func (t *Tuning) hear(trial Trial) {
	t.locked(func() {
		if t.Trials = append(t.Trials, trial); trial.best {
			t.best = trial.Rate
		}
	})
	change := cmp.Or(report.Knobs(trial.Change).String(), "the defaults")
	switch {
	case trial.Err != nil:
		t.Log.Warnf("device %d: %s refused: %v", t.Index, change, trial.Err)
	case trial.best:
		t.Log.Infof("device %d: %s with %s", t.Index, t.rate(trial.Rate), change)
	default:
		t.Log.Debugf("device %d: only %s with %s", t.Index, t.rate(trial.Rate), change)
	}
}

// fraction goes by the time or by the trials, whichever is further on.
func (t *Tuning) fraction() (fraction float64) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if tried := len(t.Trials); tried > 0 {
		fraction = float64(tried) / float64(tried+t.Trials[tried-1].left+1)
	}
	switch {
	case t.ended:
		fraction = 1
	case !t.began.IsZero():
		fraction = max(fraction, time.Since(t.began).Seconds()/t.tuner.Limit.Seconds())
	}
	return fraction
}

func (t *Tuning) progressLine() string {
	bar := console.Bar(t.fraction())
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return fmt.Sprintf("%s %d tried, best %s: %s on %v", bar, len(t.Trials), t.rate(t.best), t.Algorithm.Name, t.Device)
}

// follow tells the fraction each second, and never once stop has returned.
func (t *Tuning) follow(tell func(fraction float64)) (stop func()) {
	stopped := make(chan struct{})
	go func() {
		for {
			select {
			case <-time.After(time.Second):
				tell(t.fraction())
			case <-stopped:
				return
			}
		}
	}()
	return func() { stopped <- struct{}{} }
}

// rate names what trials compare: nonces, since the finds in a few vary by chance.
func (t *Tuning) rate(nonces float64) string {
	if t.Algorithm.Unit.CountsFinds {
		return fmt.Sprintf("%.4g nonces/s", nonces)
	}
	return console.Rate(nonces, t.Algorithm.Unit.Name)
}

func (t *Tuning) gain() string {
	return fmt.Sprintf("%+.1f%%", 100*(t.Result.rate/t.Result.rateBefore-1))
}

// Headings are those of a table of Rows.
var Headings = []string{"Algorithm", ">#", "Device", ">Before", ">After", ">Gain", ">Trials", ">Failed", "Knobs"}

// Row gives the result for a table.
func (t *Tuning) Row() []any {
	r := t.Result
	return []any{t.Algorithm.Name, t.Index, t.Name, t.rate(r.rateBefore), t.rate(r.rate), t.gain(), r.trials, r.refused, report.Knobs(r.Knobs).String()}
}
