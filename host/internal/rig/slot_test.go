package rig

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"adit/host/internal/search"
	"adit/host/internal/work"
	"adit/host/internal/worker"
)

func TestCrashingWorkerIsReplacedForEverWithBackoff(t *testing.T) {
	onBench(t, 1, nil, func(t *testing.T, b *bench) {
		b.SetJob(newJob("a", 1, 4))
		pass(time.Second)
		var pauses []string
		for _, mined := range append(slices.Repeat([]time.Duration{time.Second}, 9), steadyTime+time.Second, 0) {
			crashed := time.Now()
			b.cards[0].crash()
			for pass(0); b.seen().Devices[0].State != Mining; {
				pass(firstPause)
			}
			pauses = append(pauses, time.Since(crashed).String())
			pass(mined)
		}
		if got, want := strings.Join(pauses, " "), "100ms 200ms 400ms 800ms 1.6s 3s 3s 3s 3s 3s 100ms"; got != want || b.seen().Devices[0].Restarts != 11 {
			t.Errorf("the pauses were %s", got)
		}
	})
}

func TestWorkersThatEndAfterLongWithNoBatch(t *testing.T) {
	for name, c := range map[string]struct {
		job  *work.Job
		end  error
		want State
	}{
		"frozen in the first": {newJob("a", 1, 4), worker.ErrFroze, SetAside},
		"killed while idle":   {nil, worker.ErrDied, Idle},
	} {
		onBench(t, 1, func(b *bench, _ *Config) { b.cards[0].stalled = true }, func(t *testing.T, b *bench) {
			b.SetJob(c.job)
			for range maxBarren {
				pass(worker.DefaultPatience)
				b.cards[0].with(func() { b.cards[0].current.end(c.end) })
				pass(longestPause)
			}
			if got := b.seen().Devices[0]; got.State != c.want {
				t.Errorf("%s: the card is %+v", name, got)
			}
		})
	}
}

func TestBadCardIsRestartedAndThenSetAside(t *testing.T) {
	for name, c := range map[string]struct {
		goBad  func(*fakeCard)
		starts int
		says   string
	}{
		"wrong results": {func(c *fakeCard) {
			c.spoil = func(finds []search.Find) []search.Find { finds[0].Solution[0]++; return finds }
		}, maxWrong, "keeps giving wrong results"},
		"no results":         {func(c *fakeCard) { c.spoil = func([]search.Find) []search.Find { return nil } }, maxWrong, "found nothing"},
		"a failed self-test": {func(c *fakeCard) { c.testErr = &worker.Failure{Wrong: true, Text: "the self-test failed"} }, maxWrong, "self-test failed"},
		"gone from the bus": {func(c *fakeCard) {
			c.openErr = errors.New("no longer listed")
			c.current.end(worker.ErrFroze)
		}, 1 + maxBarren, "no longer listed"},
	} {
		t.Run(name, func(t *testing.T) {
			onBench(t, 2, func(_ *bench, c *Config) { c.SelfTestEvery = 5 * time.Second }, func(t *testing.T, b *bench) {
				b.SetJob(newJob("a", 1, 4))
				pass(time.Second)
				b.cards[0].with(func() { c.goBad(b.cards[0]) })
				pass(39 * time.Second)
				s := b.seen()
				if bad := s.Devices[0]; bad.State != SetAside || !strings.Contains(bad.Detail, c.says) || len(b.cards[0].opened) != c.starts {
					t.Errorf("after %d starts the card is %+v", len(b.cards[0].opened), bad)
				}
				if good := s.Devices[1]; good.Shares.Accepted != 4000 || good.Restarts != 0 || b.Snapshot().Events[len(b.Snapshot().Events)-1].Level != "error" {
					t.Errorf("the good card is %+v, and the events %v", good, b.Snapshot().Events)
				}

				if s.AverageRate > 150 {
					t.Errorf("the bad card still counts in the average of %v", s.AverageRate)
				}

				b.cards[1].with(func() { c.goBad(b.cards[1]) })
				began := time.Now()
				if err := b.ended(); err == nil || !strings.Contains(err.Error(), "no device is left") || time.Since(began).Round(15*time.Minute) != time.Hour {
					t.Errorf("with no card left, after %v: %v", time.Since(began), err)
				}
			})
		})
	}
}

func TestOneWrongResultBringsASelfTestAndNoRestart(t *testing.T) {
	spoilOne := func(b *bench, _ *Config) {
		b.cards[0].spoil = func(finds []search.Find) []search.Find {
			if finds[0].Position == 7 {
				finds[0].Solution[0]++
			}
			return finds
		}
	}
	onBench(t, 1, spoilOne, func(t *testing.T, b *bench) {
		b.SetJob(newJob("a", 1, 1))
		pass(time.Minute)
		if d := b.seen().Devices[0]; d.Invalid != 1 || d.Shares.Accepted != 255 || d.Restarts != 0 || b.cards[0].selfTests != 1 {
			t.Errorf("%+v, after %d self-tests", d, b.cards[0].selfTests)
		}
	})
}

func TestLoneCardOutlastsAFault(t *testing.T) {
	for name, c := range map[string]struct {
		fault func(*fakeCard)
		lasts time.Duration
	}{
		"gone from the bus": {func(c *fakeCard) {
			c.openErr = errors.New("no longer listed")
			c.current.end(worker.ErrDied)
		}, 50 * time.Second},
		"a burst of wrong results": {func(c *fakeCard) {
			c.spoil = func(finds []search.Find) []search.Find { finds[0].Solution[0]++; return finds }
		}, time.Second},
	} {
		onBench(t, 1, nil, func(t *testing.T, b *bench) {
			card := b.cards[0]
			b.SetJob(newJob("a", 1, 4))
			pass(time.Second)
			card.with(func() { c.fault(card) })
			pass(c.lasts)
			if d := b.seen().Devices[0]; d.State != SetAside || d.RetryIn < 40*time.Second || d.RetryIn > time.Minute {
				t.Errorf("%s: the card is %+v", name, d)
			}
			card.with(func() { card.openErr, card.spoil = nil, nil })
			pass(time.Minute)
			// A crash is not held against it for what went before.
			card.crash()
			if pass(time.Second); b.seen().Devices[0].State != Mining {
				t.Errorf("%s: after the fault the card is %+v", name, b.seen().Devices[0])
			}
		})
	}
}

func TestRestsDoubleToAnHourWhileAnotherCardLives(t *testing.T) {
	onBench(t, 2, func(b *bench, _ *Config) { b.cards[0].openErr = errors.New("no compiler") }, func(t *testing.T, b *bench) {
		pass(3*time.Hour + 4*time.Minute)
		var rests []string
		for i, opened := range b.cards[0].opened[1:] {
			rests = append(rests, opened.Sub(b.cards[0].opened[i]).String())
		}
		if got := strings.Join(rests, " "); got != "1m0s 2m0s 4m0s 8m0s 16m0s 32m0s 1h0m0s 1h0m0s" {
			t.Errorf("the rests were %s", got)
		}
	})
}

func TestWorkerThatTalksNonsenseStopsNoOther(t *testing.T) {
	for name, report := range map[string]worker.Report{
		"an empty report":       {},
		"a result of no task":   {Result: &worker.Result{Task: 99, Count: 1}},
		"a drop of no task":     {Dropped: &worker.Dropped{Tasks: []worker.Task{{ID: 99, Count: 1}}}},
		"a drop past its lease": {Dropped: &worker.Dropped{Tasks: []worker.Task{{ID: 1, Count: 1 << 20}}}},
	} {
		onBench(t, 2, nil, func(t *testing.T, b *bench) {
			b.SetJob(newJob("a", 1, 2))
			pass(time.Second)
			b.cards[0].current.report(report)
			pass(9 * time.Second)
			if s := b.seen(); s.Devices[0].Restarts != 1 || s.Devices[0].State != Mining || s.Devices[1].Shares.Accepted != 1000 {
				t.Errorf("after %s the devices are %+v", name, s.Devices)
			}
		})
	}
}
