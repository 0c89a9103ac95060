package tune

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"adit/host/internal/search"
	"adit/host/internal/worker"
)

// toyPlan has two variants, and a knob "unroll" that only the second reads.
func toyPlan(given search.Knobs) (*search.Plan, error) {
	knobs := search.Knobs{"variant": "table", "lanes": "local", "size": "64", "turns": "1"}.With(given)
	trials := [][]search.Knobs{
		{{"size": "64"}, {"size": "128"}, {"size": "256"}, {"size": "4096"}},
		{{"turns": "1"}, {"turns": "4"}},
		{{"unroll": "2"}},
	}
	if knobs["variant"] == "table" {
		delete(knobs, "unroll")
	}
	if knobs["size"] == "4096" {
		return nil, errors.New("too large")
	}
	return &search.Plan{Knobs: knobs, Trials: trials, Programs: []search.Program{{Options: fmt.Sprint(knobs)}}}, nil
}

// A toyBench gives each setting the rate of its name, such as "table 128 4", or else 50.
type toyBench struct {
	t     *testing.T
	rates map[string]float64
	// fault may spoil a run; the count is of that setting's runs so far.
	fault    func(ctx context.Context, name string, count int) error
	runs     map[string]int
	prepared map[search.Program]bool
}

func nameOfToy(k search.Knobs) string {
	return strings.TrimSpace(strings.Join([]string{k["variant"], k["size"], k["turns"], k["unroll"]}, " "))
}

func (b *toyBench) prepare(programs []search.Program) {
	for _, program := range programs {
		b.prepared[program] = true
	}
}

func (b *toyBench) measure(ctx context.Context, s *setting, thorough bool, _ float64) (float64, error) {
	name := nameOfToy(s.plan.Knobs)
	if b.runs[name]++; !b.prepared[s.plan.Programs[0]] {
		b.t.Errorf("%s was not prepared", name)
	}
	if b.fault != nil {
		if err := b.fault(ctx, name, b.runs[name]); err != nil {
			return 0, err
		}
	}
	if lucky, ok := b.rates["quick "+name]; ok && !thorough {
		return lucky, nil
	}
	if rate, ok := b.rates[name]; ok {
		return rate, nil
	}
	return 50, nil
}

func failing(wanted string, from int) func(context.Context, string, int) error {
	return func(_ context.Context, name string, count int) error {
		if strings.HasPrefix(name, wanted) && count >= from {
			return worker.ErrDied
		}
		return nil
	}
}

func toyTask(limit time.Duration) task {
	return task{
		starts: []search.Knobs{{}, {"variant": "quad"}}, plan: toyPlan, limit: limit, heard: func(Trial) {},
		whileCool: func(ctx context.Context, measure func(context.Context) error) error { return measure(ctx) },
	}
}

func (b *toyBench) run(ctx context.Context, task task) (Result, error) {
	b.runs, b.prepared = map[string]int{}, map[search.Program]bool{}
	return task.run(ctx, b)
}

func TestSearch(t *testing.T) {
	for name, c := range map[string]struct {
		rates   map[string]float64
		fault   func(context.Context, string, int) error
		pinned  search.Knobs
		want    string
		refused int
	}{
		"a gain that shows only in a second round": {rates: map[string]float64{"table 64 4": 110, "table 256 4": 120}, want: "table 256 4"},
		"a slower variant that tunes better":       {rates: map[string]float64{"quad 64 1": 90, "quad 64 1 2": 130}, want: "quad 64 1 2"},
		"a variant far behind is not climbed":      {rates: map[string]float64{"quad 64 1 2": 130}, want: "table 64 1"},
		"noise is no gain":                         {rates: map[string]float64{"table 128 1": 100.3}, want: "table 64 1"},
		"nor is one lucky run":                     {rates: map[string]float64{"quick table 128 1": 200}, want: "table 64 1"},
		"the user's knobs stay": {
			rates: map[string]float64{"table 256 1": 200, "table 128 4": 60}, pinned: search.Knobs{"size": "128", "variant": "table"}, want: "table 128 4",
		},
		"a setting that fails is passed over": {
			rates: map[string]float64{"table 128 1": 200, "table 256 1": 110}, fault: failing("table 128", 1), want: "table 256 1", refused: 1,
		},
		"and one that fails at the end": {rates: map[string]float64{"table 128 1": 200}, fault: failing("table 128 1", 3), want: "table 64 1"},
		"and so is a start":             {rates: map[string]float64{"quad 128 1": 60}, fault: failing("table", 1), want: "quad 128 1", refused: 1},
	} {
		b := &toyBench{t: t, rates: map[string]float64{"table 64 1": 100}, fault: c.fault}
		maps.Copy(b.rates, c.rates)
		task := toyTask(time.Hour)
		task.pinned = c.pinned
		result, err := b.run(t.Context(), task)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		plan, _ := toyPlan(result.Knobs.With(c.pinned))
		if got := nameOfToy(plan.Knobs); got != c.want || result.refused != c.refused || !result.finished || result.rate != b.rates[c.want] {
			t.Errorf("%s: got %s, %+v", name, got, result)
		}
		if result.trials != len(b.runs) || (result.Knobs["variant"] == "") != (c.pinned != nil) {
			t.Errorf("%s: %+v after the runs %v", name, result, b.runs)
		}
	}
}

func TestAnInterruptedSearchGivesTheBestSoFar(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	b := &toyBench{t: t, rates: map[string]float64{"table 128 1": 60}, fault: func(ctx context.Context, name string, _ int) error {
		if name == "table 256 1" {
			interrupt()
		}
		return ctx.Err()
	}}
	result, err := b.run(ctx, toyTask(time.Hour))
	if err != nil || result.Knobs["size"] != "128" || result.finished || result.refused != 0 {
		t.Errorf("got %+v, %v", result, err)
	}
}

func TestASearchWithNoResultSaysWhy(t *testing.T) {
	hang := func(ctx context.Context, _ string, _ int) error {
		<-ctx.Done()
		return ctx.Err()
	}
	if _, err := (&toyBench{t: t, fault: hang}).run(t.Context(), toyTask(10*time.Millisecond)); err == nil || !strings.Contains(err.Error(), "--time-limit") {
		t.Errorf("out of time: %v", err)
	}
	if _, err := (&toyBench{t: t, fault: failing("", 1)}).run(t.Context(), toyTask(time.Hour)); !errors.Is(err, worker.ErrDied) {
		t.Errorf("all failed: %v", err)
	}
}

func TestDesignsAreRacedFirstOnASlowCompiler(t *testing.T) {
	for _, c := range []struct {
		compiling time.Duration
		designs   int
		raced     bool
	}{{11 * time.Second, 4, true}, {9 * time.Second, 5, true}, {11 * time.Second, 5, false}} {
		synctest.Test(t, func(t *testing.T) {
			task, began := toyTask(57*time.Second), time.Now()
			b := &toyBench{t: t, rates: map[string]float64{}, fault: func(ctx context.Context, _ string, count int) error {
				took := time.Second
				if count == 1 {
					took += c.compiling
				}
				select {
				case <-time.After(took):
				case <-ctx.Done():
				}
				return ctx.Err()
			}}
			// Each design is faster than the one before, and the first is the first start.
			for turns := 1; turns <= c.designs; turns++ {
				task.designs, b.rates[fmt.Sprint("table 64 ", turns)] = append(task.designs, search.Knobs{"turns": fmt.Sprint(turns)}), float64(100*turns)
			}
			result, err := b.run(t.Context(), task)
			if won := result.Knobs["turns"] == fmt.Sprint(c.designs); err != nil || won != c.raced || result.raced != c.raced || time.Since(began) > task.limit {
				t.Errorf("%+v: %+v, %v, after %v", c, result, err, time.Since(began))
			}
		})
	}
}

func TestOnlyATrialThatWasNotPausedCounts(t *testing.T) {
	paused := false
	b := &toyBench{t: t, rates: map[string]float64{"table 128 1": 60}, fault: func(ctx context.Context, _ string, _ int) error { return ctx.Err() }}
	task := toyTask(time.Hour)
	task.whileCool = func(ctx context.Context, measure func(context.Context) error) error {
		hot, pause := context.WithCancel(ctx)
		pause()
		paused = measure(hot) != nil
		return measure(ctx)
	}
	if result, err := b.run(t.Context(), task); err != nil || !paused || result.refused != 0 || result.rate != 60 {
		t.Errorf("got %+v, %v", result, err)
	}
}

func TestASearchEndsAtOnceIfItsMemoryIsNotThere(t *testing.T) {
	b := &toyBench{t: t, fault: func(context.Context, string, int) error { return &worker.Failure{NoMemory: true} }}
	if _, err := b.run(t.Context(), toyTask(time.Hour)); !errors.Is(err, worker.ErrNoMemory) || len(b.runs) != 1 {
		t.Errorf("%v, after the runs %v", err, b.runs)
	}
}
