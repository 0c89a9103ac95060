package rig

import (
	"strings"
	"testing"
	"time"

	"adit/host/internal/search"
	"adit/host/internal/work"
	"adit/host/internal/worker"
)

// fakeMemory is what a fake card may use, and a growing puzzle takes a MiB for each epoch of ten days.
const fakeMemory = 100 << 20

type tenDays struct{ work.Epochs }

func (tenDays) EpochAt(height uint64) uint64 { return height / 10 }

func growing(_ *bench, c *Config) {
	a := *puzzle
	a.Protocol.Epochs, a.Protocol.PeriodBlocks = tenDays{}, 3
	a.Dataset = &search.Dataset{BlockTime: 24 * time.Hour, Needs: func(_ string, height uint64) uint64 { return height / 10 << 20 }}
	c.Groups[0].Algorithm = &a
}

func (b *bench) mineAt(height uint64) {
	job := newJob("a", byte(height), 4)
	job.Height = height
	b.SetJob(job)
	pass(time.Second)
}

func TestCardIsWarnedAndThenWaitsForAJobThatFits(t *testing.T) {
	onBench(t, 1, growing, func(t *testing.T, b *bench) {
		for _, c := range []struct {
			height uint64
			state  State
			events int
			last   string
		}{
			{970, Mining, 0, ""},
			{980, Mining, 1, "within 30 days this coin's dataset outgrows the 100 MiB"},
			{981, Mining, 1, "within 30 days"},
			{1010, Idle, 2, "puzzle at height 1010 needs 101 MiB"},
			{1011, Idle, 2, "waits for a job that fits"},
			{500, Mining, 2, ""},
		} {
			b.mineAt(c.height)
			before := b.pool.count()
			pass(time.Second)
			d, events := b.seen().Devices[0], b.Snapshot().Events
			if d.State != c.state || d.Restarts > 0 || (b.pool.count() > before) != (c.state == Mining) || strings.Contains(d.Detail, "needs 101 MiB") != (c.state == Idle) {
				t.Errorf("at height %d the device is %+v", c.height, d)
			}
			if len(events) != c.events || c.events > 0 && !strings.Contains(events[c.events-1].Text, c.last) {
				t.Errorf("at height %d the events are %v", c.height, events)
			}
		}
	})
}

func TestPreparingIsShown(t *testing.T) {
	onBench(t, 1, func(b *bench, c *Config) { growing(b, c); b.cards[0].stalled = true }, func(t *testing.T, b *bench) {
		b.mineAt(0)
		step := func(fraction float64) Device {
			b.cards[0].current.report(worker.Report{Preparing: &worker.Preparing{Step: search.Step{What: "the dataset", Fraction: fraction}, Finished: fraction == 1}})
			pass(time.Second)
			return b.seen().Devices[0]
		}
		b.SetStatus(work.Status{Connected: true})
		if d := step(0.25); d.State != Preparing || d.Progress != 0.25 || d.Detail != "the dataset, 25%" || b.Snapshot().Trouble() != "" {
			t.Errorf("the device is %+v, and the trouble is %q", d, b.Snapshot().Trouble())
		}
		d, events := step(1), b.Snapshot().Events
		if d.State != Mining || len(events) != 2 || events[1].Text != "device 0 has built and checked the dataset in 1.0 s" {
			t.Errorf("the device is %+v, and the events are %v", d, events)
		}
	})
}

func TestWorkerIsRenewedAfterManyPeriods(t *testing.T) {
	onBench(t, 1, growing, func(t *testing.T, b *bench) {
		workers := func() (count int) {
			b.cards[0].with(func() { count = len(b.cards[0].opened) })
			return count
		}
		for period := range uint64(mostPeriods) {
			job := newJob("a", byte(period), 4)
			job.Height = 3 + period%2*3
			b.SetJob(job)
			pass(3 * batchTime)
		}
		if b.mineAt(7); workers() != 1 {
			t.Errorf("there have been %d workers within the limit", workers())
		}
		b.mineAt(9)
		if d := b.seen().Devices[0]; workers() != 2 || d.State != Mining || d.Restarts > 0 || len(b.Snapshot().Events) != 1 {
			t.Errorf("after %d workers the device is %+v, and the events are %v", workers(), d, b.Snapshot().Events)
		}
	})
}

func TestCardThatDiesInEveryBuildIsSetAside(t *testing.T) {
	onBench(t, 1, func(b *bench, c *Config) { growing(b, c); b.cards[0].stalled = true }, func(t *testing.T, b *bench) {
		b.mineAt(0)
		for range maxBarren {
			b.cards[0].with(func() {
				b.cards[0].current.report(worker.Report{Preparing: &worker.Preparing{Step: search.Step{Fraction: 0.5}}})
			})
			pass(2 * steadyTime)
			b.cards[0].crash()
			pass(2 * longestPause)
		}
		if d := b.seen().Devices[0]; d.State != SetAside {
			t.Errorf("the device is %+v", d)
		}
	})
}
