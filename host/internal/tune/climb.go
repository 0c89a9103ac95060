package tune

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"adit/host/internal/search"
	"adit/host/internal/worker"
)

const (
	// margin is the gain that counts as more than noise.
	margin = 1.005
	// contender is the part of the best rate that a start needs to be climbed from as well.
	contender = 0.75
	// rateLife is how long the best setting's rate holds, on a card that is warming up.
	rateLife = 15 * time.Second
	// lookahead is how many trials are compiled before their turn.
	lookahead = 12
	// finalTime is kept back for the last comparison.
	finalTime = 6 * time.Second
)

// A task is one algorithm to be tuned on one device.
type task struct {
	// starts are the settings to begin with. Gains are counted from the first that works.
	starts []search.Knobs
	// designs are raced straight after the first start, and may take all the time.
	designs []search.Knobs
	// pinned are the user's knobs, which lie over every trial's.
	pinned search.Knobs
	plan   func(search.Knobs) (*search.Plan, error)
	limit  time.Duration
	// whileCool runs a measurement, and runs it anew if the card had to rest meanwhile.
	whileCool func(context.Context, func(context.Context) error) error
	// heard hears of each trial.
	heard func(Trial)
}

// A Trial is what became of one setting.
type Trial struct {
	// Change is what sets it apart from the best so far.
	Change search.Knobs
	// Rate is in nonces a second. It is 0 if the setting was refused, and Err says why.
	Rate float64
	Err  error
	// best marks the fastest so far.
	best bool
	// left estimates the trials to come.
	left int
}

// A Result is the best setting, without the user's knobs. Rates are in nonces a second.
type Result struct {
	Knobs            search.Knobs
	rate, rateBefore float64
	trials, refused  int
	// finished says that the search ran out of things to try, and not out of time.
	finished bool
	// raced says that every design was measured.
	raced bool
}

// A bench runs settings. It is a card, but for tests.
type bench interface {
	// prepare names the programs that will be needed, soonest first.
	prepare(programs []search.Program)
	// measure gives a setting's rate, or why it is not to be used. It may cut short a run that is
	// far slower than `toBeat`. A thorough run is longer.
	measure(ctx context.Context, s *setting, thorough bool, toBeat float64) (float64, error)
}

// A setting is knobs that the algorithm takes on this device.
type setting struct {
	knobs, change search.Knobs
	plan          *search.Plan
	rate          float64
	measured      time.Time
}

// identity is the same for knobs that come to the same thing.
func (s *setting) identity() string { return fmt.Sprint(s.plan.Knobs) }

// A climber is a task under way.
type climber struct {
	task
	bench       bench
	tried       map[string]bool
	plans       map[string]*search.Plan
	first, best *setting
	// failure is why the first refused setting was.
	failure error
	result  Result
}

// run tunes until there is nothing left to try, the time is up, or ctx ends. In each case it gives the best
// so far, and an error only if there is none.
func (t task) run(ctx context.Context, on bench) (Result, error) {
	s := &climber{task: t, bench: on, tried: map[string]bool{}, plans: map[string]*search.Plan{}}
	whole, stop := context.WithTimeout(ctx, t.limit)
	defer stop()
	searching, stopSearching := context.WithTimeout(whole, t.limit-min(finalTime, t.limit/8))
	defer stopSearching()

	starts := s.measureStarts(whole, searching)
	if s.best == nil {
		late := fmt.Errorf("no setting could be measured in %v; give it longer with --time-limit", t.limit)
		return s.result, cmp.Or(context.Cause(ctx), s.failure, late)
	}
	for _, start := range starts {
		if start.rate >= contender*s.best.rate {
			s.climb(searching, start)
		}
	}
	s.result.finished = searching.Err() == nil
	s.confirm(whole)
	// The sizes hold for these kernels, whichever a later version makes the default.
	kernels := search.Knobs{"variant": s.best.plan.Knobs["variant"], "lanes": s.best.plan.Knobs["lanes"]}
	s.result.Knobs, s.result.rate, s.result.rateBefore = kernels.With(s.best.knobs), s.best.rate, s.first.rate
	maps.DeleteFunc(s.result.Knobs, func(key, _ string) bool { return s.pinned[key] != "" })
	return s.result, nil
}

// measureStarts gives the starts that work, fastest first. The designs have until the first context ends,
// and the other starts until the second does.
func (s *climber) measureStarts(racing, searching context.Context) (working []*setting) {
	race := slices.Concat(s.starts[:1], s.designs)
	racers, starts := len(s.untried(nil, race)), s.untried(nil, slices.Concat(race, s.starts[1:]))
	for i, start := range starts {
		ctx := searching
		if i < racers {
			ctx = racing
		}
		s.prepare(starts[i:], nil, nil)
		if s.try(ctx, start, s.best, len(starts)-i-1+countTrials(start.plan.Trials)); start.rate > 0 {
			working = append(working, start)
		}
		// Every start was planned for memory that is not there.
		if i == 0 && errors.Is(s.failure, worker.ErrNoMemory) {
			return nil
		}
	}
	s.result.raced = s.result.trials >= racers
	slices.SortStableFunc(working, func(a, b *setting) int { return cmp.Compare(b.rate, a.rate) })
	return working
}

// climb takes each choice in turn, and keeps what is faster. Choices bear on one another, so it goes
// round again until a whole round gains nothing.
func (s *climber) climb(ctx context.Context, top *setting) {
	for last := (*setting)(nil); top != last && ctx.Err() == nil; {
		last = top
		made := map[string]bool{}
		for ctx.Err() == nil {
			// Each gain brings a new plan, which may offer other choices.
			open := slices.DeleteFunc(slices.Clone(top.plan.Trials), func(choice []search.Knobs) bool { return made[nameOf(choice)] })
			if len(open) == 0 {
				break
			}
			made[nameOf(open[0])] = true
			top = s.choose(ctx, top, open[0], open[1:])
		}
	}
}

// choose gives the fastest of a setting and its alternatives.
func (s *climber) choose(ctx context.Context, top *setting, choice []search.Knobs, later [][]search.Knobs) *setting {
	alternatives := s.untried(top.knobs, choice)
	if len(alternatives) > 0 && time.Since(top.measured) > rateLife {
		_ = s.remeasure(ctx, top) // if it fails again at the end, it is dropped then
	}
	for i, alternative := range alternatives {
		s.prepare(alternatives[i:], top.knobs, later)
		if s.try(ctx, alternative, top, len(alternatives)-i-1+countTrials(later)) {
			top = alternative
			clear(s.plans)
		}
	}
	return top
}

// untried lays each change over a base, and leaves out what is refused or comes to something known.
func (s *climber) untried(base search.Knobs, changes []search.Knobs) (list []*setting) {
	for _, change := range changes {
		next := &setting{knobs: base.With(change).With(s.pinned), change: change}
		if next.plan = s.planOf(next.knobs); next.plan == nil || s.tried[next.identity()] {
			continue
		}
		if !slices.ContainsFunc(list, func(other *setting) bool { return other.identity() == next.identity() }) {
			list = append(list, next)
		}
	}
	return list
}

// planOf gives nil for knobs that are refused. Looking ahead asks for the same ones again and again.
func (s *climber) planOf(knobs search.Knobs) *search.Plan {
	key := fmt.Sprint(knobs)
	if _, known := s.plans[key]; !known {
		s.plans[key], _ = s.plan(knobs)
	}
	return s.plans[key]
}

// prepare has the next trials compiled, as they will be if the base stays the best.
func (s *climber) prepare(next []*setting, base search.Knobs, later [][]search.Knobs) {
	next = slices.Clone(next)
	for _, choice := range later {
		if len(next) < lookahead {
			next = append(next, s.untried(base, choice)...)
		}
	}
	var programs []search.Program
	for _, setting := range next {
		programs = append(programs, setting.plan.Programs...)
	}
	s.bench.prepare(programs)
}

// try measures a setting, and says whether it beats its rival, which is nil for the first.
// One quick run weeds out most; a gain has to show in a thorough one too.
func (s *climber) try(ctx context.Context, next, rival *setting, left int) bool {
	if ctx.Err() != nil {
		return false
	}
	s.tried[next.identity()] = true
	var rate, toBeat float64
	var err error
	if rival != nil {
		toBeat = margin * rival.rate
		rate, err = s.measure(ctx, next, false, toBeat)
	}
	if err == nil && rate >= toBeat {
		rate, err = s.measure(ctx, next, true, toBeat)
	}
	if err != nil && ctx.Err() != nil {
		return false
	}

	s.result.trials++
	if err != nil {
		s.result.refused++
		s.failure, rate = cmp.Or(s.failure, err), 0
	}
	next.rate, next.measured = rate, time.Now()
	wins := rate > toBeat
	if wins && (s.best == nil || s.best == rival || rate > margin*s.best.rate) {
		s.first, s.best = cmp.Or(s.first, next), next
	}
	s.heard(Trial{Change: next.change, Rate: rate, Err: err, best: s.best == next, left: left})
	return wins
}

func (s *climber) measure(ctx context.Context, next *setting, thorough bool, toBeat float64) (rate float64, err error) {
	err = s.whileCool(ctx, func(ctx context.Context) (err error) {
		rate, err = s.bench.measure(ctx, next, thorough, toBeat)
		return err
	})
	return rate, err
}

// remeasure keeps the old rate if the run fails.
func (s *climber) remeasure(ctx context.Context, old *setting) error {
	rate, err := s.measure(ctx, old, true, 0)
	if err == nil {
		old.rate, old.measured = rate, time.Now()
	}
	return err
}

// confirm runs the first setting and the best back to back. Of many trials, the fastest is also the
// luckiest, and a setting that fails now and then has one more chance to show it.
func (s *climber) confirm(ctx context.Context) {
	s.bench.prepare(nil)
	if s.best == s.first {
		return
	}
	firstErr, bestErr := s.remeasure(ctx, s.first), s.remeasure(ctx, s.best)
	if ctx.Err() == nil && firstErr == nil && (bestErr != nil || s.best.rate < s.first.rate) {
		s.best = s.first
	}
}

// nameOf tells a choice by its knobs, since their values may follow the plan.
func nameOf(choice []search.Knobs) string {
	keys := search.Knobs{}
	for _, alternative := range choice {
		maps.Copy(keys, alternative)
	}
	return strings.Join(slices.Sorted(maps.Keys(keys)), " ")
}

// countTrials takes one alternative of each choice to be the setting at hand.
func countTrials(choices [][]search.Knobs) (count int) {
	for _, choice := range choices {
		count += max(len(choice)-1, 0)
	}
	return count
}
