package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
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
	defaultTuneTime = 105 * time.Second
	// firstTuneTime leaves room to end the workers within a minute.
	firstTuneTime = 57 * time.Second
)

// TuneOptions are those that only tuning has.
type TuneOptions struct {
	// FromDefaults leaves out the saved and shipped knobs.
	FromDefaults bool
	// unasked marks the tuning at a card's first start.
	unasked bool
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
		for _, t := range h.tuneAll(ctx, m, round.algorithm, h.oneOfEachKind(m, round), cmp.Or(h.config.TimeLimit, defaultTuneTime), options) {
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

// tuneNewCards tunes each kind of GPU that needs it. Nothing that goes wrong here keeps a card from mining.
func (h *Host) tuneNewCards(ctx context.Context, m *machine, a *algo.Algorithm, starters []*starter) (tuned bool) {
	brief := h.config.TimeLimit > 0 && h.config.TimeLimit <= time.Minute
	if h.config.NoTune || brief || h.savedTunings() == nil {
		return false
	}
	fresh := slices.DeleteFunc(slices.Clone(starters), func(s *starter) bool { return !h.needsTuning(m, a, s) })
	if len(fresh) == 0 {
		return false
	}
	logrus.Info("a kind of card that is new here is tuned first, for a minute at most; --no-tune skips this")
	for _, t := range h.tuneAll(ctx, m, a, h.oneOfEachKind(m, round{a, fresh}), firstTuneTime, TuneOptions{unasked: true}) {
		if ctx.Err() != nil {
			break
		}
		if t.err == nil {
			t.err = h.saveTuning(t)
		}
		if t.err != nil && !errors.Is(t.err, errTunedAlready) {
			logrus.Warnf("%v: the first tuning failed, and `adit tune` can repeat it: %v", t.device, t.err)
		}
	}
	return true
}

// needsTuning is true of a GPU that has no measured entry in the shipped table, and no saved tuning
// whose race of the designs has ended.
func (h *Host) needsTuning(m *machine, a *algo.Algorithm, s *starter) bool {
	table, _ := configs.Tunings()
	d, saved := s.device, h.savedTunings().Find(h.keyOf(m, a, s))
	measured := func(entry configs.Tuning) bool { return entry.Measured() && entry.Matches(a.Name, d.info) }
	return d.kind != processor && (len(saved) == 0 || saved[0].Unraced) && !slices.ContainsFunc(table, measured)
}

// oneOfEachKind takes, of identical cards with the same knobs, the first that has the most memory to spare.
func (h *Host) oneOfEachKind(m *machine, r round) (starters []*starter) {
	for _, s := range r.starters {
		key := h.keyOf(m, r.algorithm, s)
		twin := slices.IndexFunc(starters, func(other *starter) bool {
			return other.device.model() == s.device.model() && maps.Equal(h.keyOf(m, r.algorithm, other).UserKnobs, key.UserKnobs)
		})
		if twin < 0 {
			starters = append(starters, s)
		} else if key.MemoryLimit > starters[twin].settings[0].memoryLimit {
			starters[twin] = s
		}
	}
	return starters
}

// A tuning is one device's search, and how far it has come.
type tuning struct {
	TuneOptions
	algorithm *algo.Algorithm
	device    *device
	limit     time.Duration
	key       tune.Key
	result    tune.Result
	err       error

	mutex  sync.Mutex
	began  time.Time
	trials []tune.Trial
	best   float64
	ended  bool
}

func (h *Host) tuneAll(ctx context.Context, m *machine, a *algo.Algorithm, starters []*starter, limit time.Duration, options TuneOptions) []*tuning {
	if ctx.Err() != nil {
		return nil
	}
	tunings := make([]*tuning, len(starters))
	for i, s := range starters {
		tunings[i] = &tuning{TuneOptions: options, algorithm: a, device: s.device, limit: limit}
	}
	defer follow(h, tunings, (*tuning).progress)()
	onEach(starters, func(i int) {
		s, t := starters[i], tunings[i]
		logrus.Infof("tuning %s on %v, for %v at most", a.Name, s.device, limit)
		t.locked(func() { t.began = time.Now() })
		defer t.locked(func() { t.ended = true })
		for {
			t.key = h.keyOf(m, a, s)
			if t.result, t.err = t.search(ctx, s, len(starters)); !s.shrink(t.err) {
				return
			}
			if options.unasked && !h.needsTuning(m, a, s) {
				t.err = errTunedAlready
				return
			}
		}
	})
	return tunings
}

var errTunedAlready = errors.New("the smaller layout has a tuning already")

// search runs the tuner for the time that is left, beside the tuners of so many other devices.
func (t *tuning) search(ctx context.Context, s *starter, devices int) (tune.Result, error) {
	a, info, setup := t.algorithm, s.device.info, s.setup
	setup.MaxMemory = t.key.MemoryLimit
	task := tune.Task{
		Pinned: t.key.UserKnobs, Plan: func(knobs algo.Knobs) (*algo.Plan, error) { return a.Plan(info, knobs, setup.MaxMemory) },
		Limit: t.limit - time.Since(t.began).Truncate(time.Second), WhileCool: s.device.heat.whileCool, Heard: t.hear,
	}
	task.Starts, task.Designs = t.starts(s.settings)
	room := tune.Room{Cores: (runtime.NumCPU() - 1) / devices, MemoryBytes: setup.MaxMemory - s.settings[0].plan.MemoryBytes}
	card := tune.NewCard(a, info, setup, s.launch, room)
	defer card.Close()
	return tune.Run(ctx, task, card)
}

// starts takes the stored settings, and the defaults that keep the first one's variant or its lanes. Each
// start is compiled from scratch, and one that changes both seldom wins. Equihash's designs are the default
// one and those that its plan offers first; a hash's are its variants, which are starts already.
func (t *tuning) starts(settings []setting) (starts, designs []algo.Knobs) {
	// In little memory, only a stored setting may fit.
	if defaults, err := rank(t.device, t.algorithm, t.key.UserKnobs, nil, t.key.MemoryLimit); err == nil {
		if t.FromDefaults {
			settings = defaults
		}
		if choices := defaults[0].plan.Trials; t.algorithm.Verify != nil && len(choices) > 0 {
			for _, design := range slices.Concat([]algo.Knobs{nil}, choices[0]) {
				designs = append(designs, defaults[0].knobs.With(design))
			}
		}
	}
	first := settings[0].plan.Knobs
	for _, s := range settings {
		alike := s.plan.Knobs["variant"] == first["variant"] || s.plan.Knobs["lanes"] == first["lanes"]
		if s.tuned != "" || alike && s.optimized() == settings[0].optimized() {
			starts = append(starts, tune.Tunable(s.knobs))
		}
	}
	return starts, designs
}

func (t *tuning) locked(f func()) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	f()
}

func (t *tuning) hear(trial tune.Trial) {
	t.locked(func() {
		if t.trials = append(t.trials, trial); trial.Best {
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
		tried, fraction := len(t.trials), 0.0
		if tried > 0 {
			fraction = float64(tried) / float64(tried+t.trials[tried-1].Left+1)
		}
		switch {
		case t.ended:
			fraction = 1
		case !t.began.IsZero():
			fraction = max(fraction, time.Since(t.began).Seconds()/t.limit.Seconds())
		}
		line = fmt.Sprintf("%s %d tried, best %s: %s on %v\n", console.Bar(fraction), tried, t.rate(t.best), t.algorithm.Name, t.device)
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
