package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/sirupsen/logrus"

	"adit/configs"
	"adit/host/internal/algo"
	"adit/host/internal/console"
	"adit/host/internal/report"
	"adit/host/internal/tune"
)

const (
	tuningFile      = "tuning.json"
	defaultTuneTime = 105 * time.Second
	// firstTuneTime leaves room to end the workers within a minute.
	firstTuneTime = 57 * time.Second
)

// TuneOptions are those that only tuning has.
type TuneOptions struct {
	// FromDefaults leaves out the saved and shipped knobs.
	FromDefaults bool
}

// Tune finds and saves the best knobs for each kind of chosen device. If ctx ends, the best so far are saved.
func (h *Host) Tune(ctx context.Context, options TuneOptions) error {
	if _, err := tune.Load(statePath(tuningFile)); err != nil {
		return err
	}
	m, rounds, err := h.openRounds(ctx, defaultAlgorithm)
	if err != nil {
		return err
	}
	defer m.close()

	var rows [][]any
	var failures []error
	for _, round := range rounds {
		for _, t := range h.tuneAll(ctx, m, round.algorithm, oneOfEachKind(round), cmp.Or(h.config.TimeLimit, defaultTuneTime), options) {
			if t.err == nil {
				t.err = h.saveTuning(t)
				rows = append(rows, t.row())
			}
			if t.err != nil && !errors.Is(t.err, context.Cause(ctx)) {
				failures = append(failures, fmt.Errorf("tuning %s on %v: %w", t.algorithm.Name, t.device, t.err))
			}
		}
	}
	if len(rows) > 0 {
		headings := []string{"Algorithm", ">#", "Device", ">Before", ">After", ">Gain", ">Trials", ">Refused", "Knobs"}
		failures = append(failures, console.Table(h.out, headings, rows))
	}
	return errors.Join(failures...)
}

// tuneNewCards tunes each kind of GPU that has neither a saved tuning nor a measured shipped one.
// Nothing that goes wrong here keeps a card from mining.
func (h *Host) tuneNewCards(ctx context.Context, m *machine, a *algo.Algorithm, starters []*starter) (tuned bool) {
	table, _ := configs.Tunings()
	saved := h.savedTunings()
	brief := h.config.TimeLimit > 0 && h.config.TimeLimit <= time.Minute
	if h.config.NoTune || brief || saved == nil {
		return false
	}
	fresh := slices.DeleteFunc(oneOfEachKind(round{a, starters}), func(s *starter) bool { return !s.device.needsTuning(a, table, saved) })
	if len(fresh) == 0 {
		return false
	}
	logrus.Info("a kind of card that is new here is tuned once, for a minute at most; --no-tune skips this")
	for _, t := range h.tuneAll(ctx, m, a, fresh, firstTuneTime, TuneOptions{}) {
		if ctx.Err() != nil {
			break
		}
		if t.err == nil {
			t.err = h.saveTuning(t)
		}
		if t.err != nil {
			logrus.Warnf("%v: the first tuning failed, and `adit tune` can repeat it: %v", t.device, t.err)
		}
	}
	return true
}

func (d *device) needsTuning(a *algo.Algorithm, table []configs.Tuning, saved *tune.Saved) bool {
	measured := func(entry configs.Tuning) bool { return entry.Measured() && entry.Fits(a.Name, d.vendor, d.name) }
	return d.kind != processor && saved.Find(tune.KeyOf(a.Name, d.info)) == nil && !slices.ContainsFunc(table, measured)
}

// oneOfEachKind leaves out the cards that share a tuning with an earlier one.
func oneOfEachKind(r round) (starters []*starter) {
	seen := map[tune.Key]bool{}
	for _, s := range r.starters {
		if key := tune.KeyOf(r.algorithm.Name, s.device.info); !seen[key] {
			starters, seen[key] = append(starters, s), true
		}
	}
	return starters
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

// savedLayer gives the knobs that were saved for a device, if they suit the user's.
func (h *Host) savedLayer(d *device, a *algo.Algorithm, user algo.Knobs) []layer {
	if saved := h.savedTunings(); saved != nil {
		if entry := saved.Find(tune.KeyOf(a.Name, d.info)); entry != nil && suits(entry.Knobs, user) {
			return []layer{{"saved tuning", entry.Knobs}}
		}
	}
	return nil
}

// saveTuning puts a result in force, even if the file cannot be written.
func (h *Host) saveTuning(t *tuning) error {
	entry := tune.Entry{
		Key: tune.KeyOf(t.algorithm.Name, t.device.info), Knobs: t.result.Knobs, Rate: t.result.Rate,
		Version: Version, Date: time.Now().UTC().Format(time.RFC3339),
	}
	if saved := h.savedTunings(); saved != nil {
		saved.Put(entry)
	}
	path := statePath(tuningFile)
	if err := tune.Save(path, entry); err != nil {
		return err
	}
	more := ""
	if !t.result.Finished {
		more = "; a longer `adit tune` may find more"
	}
	logrus.Infof("device %d: saved %s at %s (%s) in %s%s", t.device.index, t.algorithm.Name, t.rate(t.result.Rate), t.gain(), path, more)
	return nil
}

// A tuning is one device's search, and how far it has come.
type tuning struct {
	algorithm *algo.Algorithm
	device    *device
	limit     time.Duration
	result    tune.Result
	err       error

	mutex       sync.Mutex
	began       time.Time
	tried, left int
	best        float64
	ended       bool
}

func (h *Host) tuneAll(ctx context.Context, m *machine, a *algo.Algorithm, starters []*starter, limit time.Duration, options TuneOptions) []*tuning {
	if ctx.Err() != nil {
		return nil
	}
	tunings := make([]*tuning, len(starters))
	for i, s := range starters {
		tunings[i] = &tuning{algorithm: a, device: s.device, limit: limit}
	}
	defer follow(h, tunings, (*tuning).progress)()
	onEach(starters, func(i int) {
		s, t := starters[i], tunings[i]
		task := tune.Task{
			Starts: startsAmong(s.settings, options), Limit: limit, Heard: t.hear,
			Plan: func(knobs algo.Knobs) (*algo.Plan, error) { return a.Plan(s.device.info, knobs, h.config.MaxMemory) },
		}
		task.Pinned, _ = h.userKnobs(m, s.device, a)
		room := tune.Room{Cores: (runtime.NumCPU() - 1) / len(starters), MemoryBytes: s.device.info.MemoryBytes - s.settings[0].plan.MemoryBytes}
		card := tune.NewCard(a, s.device.info, s.setup, s.launch, room)
		defer card.Close()

		logrus.Infof("tuning %s on %v, for %v at most", a.Name, s.device, limit)
		t.locked(func() { t.began = time.Now() })
		t.result, t.err = tune.Run(ctx, task, card)
		t.locked(func() { t.ended = true })
	})
	return tunings
}

// startsAmong takes the stored settings, and the defaults that keep the first one's variant or its
// lanes. Each start is compiled from scratch, and one that changes both seldom wins.
func startsAmong(settings []setting, options TuneOptions) (starts []algo.Knobs) {
	var first algo.Knobs
	for _, s := range settings {
		if s.tuned != "" && options.FromDefaults {
			continue
		}
		if first == nil {
			first = s.plan.Knobs
		}
		if s.tuned != "" || s.plan.Knobs["variant"] == first["variant"] || s.plan.Knobs["lanes"] == first["lanes"] {
			starts = append(starts, s.knobs)
		}
	}
	return starts
}

func (t *tuning) locked(f func()) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	f()
}

func (t *tuning) hear(trial tune.Trial) {
	t.locked(func() {
		if t.tried, t.left = t.tried+1, trial.Left; trial.Best {
			t.best = trial.Rate
		}
	})
	change := cmp.Or(report.Knobs(trial.Change).String(), "the defaults")
	switch {
	case trial.Err != nil:
		logrus.Warnf("device %d: %s refused: %v", t.device.index, change, trial.Err)
	case trial.Best:
		logrus.Infof("device %d: %s with %s", t.device.index, t.rate(trial.Rate), change)
	default:
		logrus.Debugf("device %d: only %s with %s", t.device.index, t.rate(trial.Rate), change)
	}
}

// progress goes by the time or by the trials, whichever is further on.
func (t *tuning) progress() (line string) {
	t.locked(func() {
		fraction := float64(t.tried) / float64(t.tried+t.left+1)
		switch {
		case t.ended:
			fraction = 1
		case !t.began.IsZero():
			fraction = max(fraction, time.Since(t.began).Seconds()/t.limit.Seconds())
		}
		line = fmt.Sprintf("%s %d tried, best %s: %s on %v\n", console.Bar(fraction), t.tried, t.rate(t.best), t.algorithm.Name, t.device)
	})
	return line
}

// rate names Equihash's for what it is: trials compare nonces, since the solutions in a few vary by chance.
func (t *tuning) rate(nonces float64) string {
	if t.algorithm.Verify != nil {
		return fmt.Sprintf("%.4g nonces/s", nonces)
	}
	return console.Rate(nonces, t.algorithm.Unit())
}

func (t *tuning) gain() string {
	return fmt.Sprintf("%+.1f%%", 100*(t.result.Rate/t.result.RateBefore-1))
}

func (t *tuning) row() []any {
	r := t.result
	return []any{t.algorithm.Name, t.device.index, t.device.name, t.rate(r.RateBefore), t.rate(r.Rate), t.gain(), r.Trials, r.Refused, report.Knobs(r.Knobs).String()}
}
