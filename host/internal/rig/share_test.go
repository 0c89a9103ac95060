package rig

import (
	"strings"
	"testing"
	"time"

	"adit/host/internal/search"
	"adit/host/internal/work"
)

func TestRateCountsEachSoundSolutionOnce(t *testing.T) {
	twice := func(b *bench, _ *Config) {
		b.cards[0].spoil = func(finds []search.Find) []search.Find { return append(finds, finds...) }
	}
	onBench(t, 1, twice, func(t *testing.T, b *bench) {
		b.SetJob(newJob("a", 1, 4))
		pass(time.Second)
		if s := b.seen(); s.Rate != 100 || s.Shares.Accepted != 100 {
			t.Errorf("a rate of %v, and %v", s.Rate, s.Shares)
		}
	})
}

func TestHashCountsItsNoncesUntilTooManyWinnersAreMissing(t *testing.T) {
	blind := func(b *bench, c *Config) {
		c.Groups[0].Algorithm = &search.Algorithm{Protocol: puzzle.Protocol, FindsDue: func(job *work.Job) float64 { return 1 / job.Target.Work() }}
		b.cards[0].spoil = func([]search.Find) []search.Find { return nil }
	}
	onBench(t, 1, blind, func(t *testing.T, b *bench) {
		// A winner is due each second.
		job := newJob("a", 1, 4)
		job.Target = work.TargetFromWork(100)
		b.SetJob(job)
		pass((maxDrought - 1) * time.Second)
		if d := b.seen().Devices[0]; d.Rate != 100 || d.Restarts != 0 {
			t.Errorf("while it may be bad luck: %+v", d)
		}
		pass(2 * time.Second)
		if s := b.seen(); s.Devices[0].Restarts != 1 || !strings.Contains(b.Snapshot().Events[0].Text, "found nothing") {
			t.Errorf("when it cannot: %+v, after %v", s.Devices[0], b.Snapshot().Events)
		}
	})
}

func TestShareThatIsBeingCheckedAtTheEndIsSent(t *testing.T) {
	slowCheck := func(_ *bench, c *Config) {
		c.Groups[0].Algorithm = new(*puzzle)
		c.Groups[0].Algorithm.Check = func(work.Share, bool) error {
			time.Sleep(time.Second)
			return nil
		}
	}
	onBench(t, 1, slowCheck, func(t *testing.T, b *bench) {
		b.SetJob(newJob("a", 1, 0))
		pass(2 * batchTime)
		b.halt()
		if err, got := b.ended(), b.Snapshot().Shares; err != nil || got != (Shares{Accepted: 1}) {
			t.Errorf("%v, with %#v", err, got)
		}
	})
}
