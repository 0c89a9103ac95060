package rig

import (
	"context"
	"errors"
	"testing"
	"time"

	"adit/host/internal/failover"
	"adit/host/internal/search"
	"adit/host/internal/work"
	"adit/host/internal/worker"
)

// A coinPool names its algorithm, as those of a list do, and has a job that lasts.
type coinPool struct {
	algorithm *search.Algorithm
	height    uint64
}

func (p *coinPool) Run(ctx context.Context, sink work.Sink) error {
	job := newJob("a", 1, 4)
	job.Height, job.Target = p.height, work.Target{}
	sink.SetStatus(work.Status{Algorithm: p.algorithm.Name, Connected: true})
	sink.SetJob(job)
	<-ctx.Done()
	return nil
}

func (*coinPool) Submit(_ work.Share, done func(work.Verdict)) { done(work.Verdict{}) }

// failOver makes one group of all cards, with two pools. A card cannot start an algorithm for which `fails` gives an error.
func (b *bench) failOver(first, backup *coinPool, fails func(card int, a *search.Algorithm) error) {
	g := GroupConfig{Source: failover.New(b.Rig.log, first, backup), Pools: 2, Algorithm: first.algorithm}
	for i, fake := range b.cards {
		card := fake.able(first.algorithm, backup.algorithm)
		card.Settings[first.algorithm] = "anew"
		card.Plan = func(_ context.Context, a *search.Algorithm, _ func(string, float64)) (Start, error) {
			return fake.open, fails(i, a)
		}
		g.Cards = append(g.Cards, card)
	}
	b.Configure(Config{Groups: []GroupConfig{g}, Algorithms: []*search.Algorithm{first.algorithm, backup.algorithm}})
}

func (b *bench) wantMining(t *testing.T, wait time.Duration, backup bool) {
	t.Helper()
	if pass(wait); b.seen().Pool.Backup != backup || b.seen().Rate == 0 {
		t.Fatalf("the group is %+v", b.seen())
	}
}

func TestCardsThatAreSetAsideMineTheBackupsAlgorithm(t *testing.T) {
	onBench(t, 2, nil, func(t *testing.T, b *bench) {
		began, tries := time.Now(), make(chan time.Duration, 9)
		b.failOver(&coinPool{algorithm: puzzle}, &coinPool{algorithm: riddle}, func(card int, a *search.Algorithm) error {
			if a == puzzle && card == 1 {
				tries <- time.Since(began)
			}
			if a == puzzle && time.Since(began) < 2*time.Minute {
				return worker.ErrDied
			}
			return nil
		})
		b.wantMining(t, 3*time.Second, true)
		b.wantMining(t, 170*time.Second, true)
		b.wantMining(t, 20*time.Second, false)
		for _, want := range []time.Duration{0, time.Minute, 3 * time.Minute} {
			if got := <-tries; got.Round(10*time.Second) != want {
				t.Errorf("a try came after %v, not %v", got, want)
			}
		}
	})
}

func TestGroupStaysWhileOneCardCanMine(t *testing.T) {
	onBench(t, 2, nil, func(t *testing.T, b *bench) {
		b.failOver(&coinPool{algorithm: puzzle}, &coinPool{algorithm: riddle}, func(card int, _ *search.Algorithm) error {
			return []error{worker.ErrDied, nil}[card]
		})
		b.wantMining(t, 10*time.Second, false)
	})
}

func TestRunEndsOnceEveryAlgorithmKeepsFailing(t *testing.T) {
	onBench(t, 1, nil, func(t *testing.T, b *bench) {
		began := time.Now()
		b.failOver(&coinPool{algorithm: puzzle}, &coinPool{algorithm: riddle}, func(int, *search.Algorithm) error { return worker.ErrDied })
		if err := b.ended(); !errors.Is(err, worker.ErrDied) || time.Since(began) < time.Hour || time.Since(began) > 2*time.Hour {
			t.Errorf("%v, after %v", err, time.Since(began))
		}
	})
}

func TestCardThatIsTooSmallMinesTheBackupsSmallerDataset(t *testing.T) {
	onBench(t, 1, growing, func(t *testing.T, b *bench) {
		a := b.group.algorithm
		b.failOver(&coinPool{a, 1010}, &coinPool{a, 500}, func(int, *search.Algorithm) error { return nil })
		b.wantMining(t, 3*time.Second, true)
		b.wantMining(t, 2*time.Minute, true)
	})
}
