package rig

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"adit/host/internal/search"
	"adit/host/internal/work"
)

// riddle is a second algorithm, with puzzle's answers.
var riddle = func() *search.Algorithm {
	a := *puzzle
	a.Name = "riddle"
	return &a
}()

// A livePool is a fakePool that has a job as soon as it runs, and keeps its sink.
type livePool struct {
	*fakePool
	content byte
	sink    atomic.Pointer[work.Sink]
	runs    atomic.Int64
}

func (b *bench) newPool(content byte) *livePool {
	return &livePool{fakePool: &fakePool{t: b.pool.t, seen: map[string]bool{}, fail: make(chan error)}, content: content}
}

func (p *livePool) Run(ctx context.Context, sink work.Sink) error {
	p.runs.Add(1)
	p.sink.Store(&sink)
	p.offer(nil)
	return p.fakePool.Run(ctx, sink)
}

// offer gives work, of another algorithm unless that is nil.
func (p *livePool) offer(a *search.Algorithm) {
	sink := *p.sink.Load()
	if a != nil {
		sink.SetStatus(work.Status{Algorithm: a.Name})
	}
	sink.SetJob(newJob("a", p.content, 4))
}

func (b *bench) groupOf(name string, pool work.Source, a *search.Algorithm, cards ...int) GroupConfig {
	g := GroupConfig{Name: name, Source: pool, Algorithm: a}
	for _, i := range cards {
		g.Cards = append(g.Cards, b.cards[i].able(puzzle, riddle))
	}
	return g
}

func (b *bench) regroup(groups ...GroupConfig) {
	b.Configure(Config{Groups: groups, Algorithms: []*search.Algorithm{puzzle, riddle}})
	pass(time.Second)
}

// starts counts each card's workers so far, and marks with + one that has a worker now.
func (b *bench) starts() (text string) {
	for _, c := range b.cards {
		c.with(func() {
			if text += fmt.Sprint(len(c.opened)); c.current.Err() == nil {
				text += "+"
			}
		})
	}
	return text
}

func TestOnlyWhatChangesIsRestarted(t *testing.T) {
	onBench(t, 3, nil, func(t *testing.T, b *bench) {
		want := func(when, starts string) {
			t.Helper()
			if got := b.starts(); got != starts {
				t.Errorf("%s, the starts are %s, not %s", when, got, starts)
			}
		}
		first, second := b.newPool(1), b.newPool(2)
		b.regroup(b.groupOf("a", first, puzzle, 0, 1), b.groupOf("b", second, riddle, 2))
		want("with another algorithm for one card", "1+1+2+")
		b.regroup(b.groupOf("b", second, riddle, 1, 2), b.groupOf("a", first, puzzle, 0))
		want("with a card moved", "1+2+2+")
		changed := b.groupOf("b", second, riddle, 2)
		changed.Cards[0].Settings[riddle] = "other knobs"
		b.regroup(b.groupOf("a", first, puzzle, 0), changed)
		want("with a card taken out, and one's knobs changed", "1+23+")
		first.offer(riddle)
		pass(time.Second)
		want("with a pool of another algorithm", "2+23+")
		if s := b.Snapshot(); first.runs.Load() != 1 || second.runs.Load() != 1 || s.Groups[0].Algorithm != "riddle" || s.Groups[0].Rate != 100 || len(s.Totals) != 3 {
			t.Errorf("the pools were run %d and %d times, and the rig is %+v", first.runs.Load(), second.runs.Load(), s)
		}
	})
}

func TestOwnersPauseEndsTheWorkerInTime(t *testing.T) {
	onBench(t, 2, func(b *bench, _ *Config) { b.cards[1].stalled = true }, func(t *testing.T, b *bench) {
		b.SetJob(newJob("a", 1, 4))
		pass(95 * time.Millisecond)
		for card, want := range []time.Duration{5 * time.Millisecond, drainTime} {
			began := time.Now()
			b.SetPause(card, Owner, "asked to")
			if b.Settle(); time.Since(began) != want {
				t.Errorf("card %d was freed after %v", card, time.Since(began))
			}
		}
		pass(time.Hour)
		if s := b.Snapshot(); b.starts() != "11" || s.Shares.Accepted != 10 || s.Trouble() != "" || s.Outage != 0 {
			t.Errorf("after %s starts the rig is %+v", b.starts(), s)
		}
		b.SetPause(0, Owner, "")
		if pass(time.Second); b.starts() != "2+1" || b.seen().Devices[0].Restarts != 0 || b.pool.count() != 110 {
			t.Errorf("after %s starts and %d shares the cards are %+v", b.starts(), b.pool.count(), b.seen().Devices)
		}
	})
}

func TestOutagesAreTimed(t *testing.T) {
	onBench(t, 1, nil, func(t *testing.T, b *bench) {
		pass(2 * time.Second)
		b.SetJob(newJob("a", 1, 4))
		pass(time.Second)
		b.SetStatus(work.Status{Rejecting: true})
		pass(5 * time.Second)
		b.SetStatus(work.Status{})
		b.cards[0].crash()
		if pass(time.Second); b.Snapshot().Outage != 7*time.Second || b.seen().Outage != 7*time.Second || b.seen().Devices[0].Down != firstPause {
			t.Errorf("%+v", b.Snapshot())
		}
	})
}

func TestRunEndsOnlyWhenEveryGroupsSourceHasGivenUp(t *testing.T) {
	onBench(t, 2, nil, func(t *testing.T, b *bench) {
		other, refused := b.newPool(1), errors.New("login refused")
		b.regroup(b.groupOf("a", b.pool, puzzle, 0), b.groupOf("b", other, puzzle, 1))
		b.pool.fail <- refused
		if pass(9 * time.Second); other.count() != 1000 {
			t.Errorf("the other group has %d shares", other.count())
		}
		if other.fail <- refused; !errors.Is(b.ended(), refused) {
			t.Error(b.ended())
		}
	})
}

func TestHistoryKeepsADay(t *testing.T) {
	onBench(t, 1, nil, func(t *testing.T, b *bench) {
		b.regroup(b.groupOf("a", b.pool, puzzle, 0))
		pass(26 * time.Hour)
		for wholeDay, want := range map[bool]time.Duration{false: time.Hour, true: 24 * time.Hour} {
			samples := b.History(wholeDay)[0].Samples
			inOrder := slices.IsSortedFunc(samples, func(a, b Sample) int { return a.Time.Compare(b.Time) })
			if got := time.Since(samples[0].Time); got.Round(5*time.Minute) != want || !inOrder {
				t.Errorf("%d samples reach back %v", len(samples), got)
			}
		}
	})
}

// The pools fail the test at a duplicate or a share that comes too late, and synctest at a goroutine that is left.
func TestRandomChangesLoseNoShareAndLeaveNoWorker(t *testing.T) {
	for seed := range uint64(5) {
		onBench(t, 3, gathering, func(t *testing.T, b *bench) {
			random, algorithms := rand.New(rand.NewPCG(seed, 0)), []*search.Algorithm{puzzle, riddle}
			pools := []*livePool{b.newPool(0), b.newPool(1)}
			live := slices.Clone(pools)
			for step := range 200 {
				card, at := random.IntN(3), random.IntN(2)
				switch change := random.IntN(8); {
				case change == 0:
					live[at] = b.newPool(byte(len(pools)))
					live[at].judge = func(n int) work.Verdict { return work.Verdict{Outcome: work.Outcome(n % 4)} }
					pools = append(pools, live[at])
					fallthrough
				case change == 1, step == 0:
					order := random.Perm(3)
					b.Configure(Config{Algorithms: algorithms, Groups: []GroupConfig{
						b.groupOf("a", live[0], puzzle, order[0]), b.groupOf("b", live[1], riddle, order[1:2+at]...),
					}})
				case change == 2:
					b.SetPause(card, []Reason{Owner, Heat}[at], "paused")
				case change == 3, change == 4:
					b.SetPause(card, []Reason{Owner, Heat}[at], "")
				case change == 5:
					(*live[at].sink.Load()).SetJob(nil)
				default:
					live[at].offer(algorithms[card%2])
				}
				pass(time.Duration(random.Int64N(int64(20 * batchTime))))
			}
			b.halt()
			err, s, found, byAlgorithm := b.ended(), b.Snapshot(), uint64(0), Shares{}
			for _, pool := range pools {
				found += uint64(pool.count())
			}
			for _, total := range s.Totals {
				byAlgorithm = byAlgorithm.plus(total.Shares)
			}
			if c := s.Shares; err != nil || found < 1000 || c.Accepted+c.Rejected+c.Stale+c.Unanswered != found || c.Pending != 0 || byAlgorithm != c {
				t.Errorf("seed %d: %v; the pools have %d shares, and the rig counts %#v and %#v", seed, err, found, c, byAlgorithm)
			}
		})
	}
}
