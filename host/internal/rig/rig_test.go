package rig

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"adit/host/internal/work"
)

func TestEveryPositionIsSearchedOnce(t *testing.T) {
	for _, devices := range []int{1, 3, 12} {
		for freeBytes, size := range []int{1, 256} {
			t.Run(fmt.Sprintf("%d devices, %d positions", devices, size), func(t *testing.T) {
				onBench(t, devices, nil, func(t *testing.T, b *bench) {
					b.SetJob(newJob("a", 1, freeBytes))
					pass(time.Minute)
					if d := b.seen().Devices[0]; b.pool.count() != size || d.State != Idle || d.Rate != 0 {
						t.Errorf("%d shares, and then the device is %+v", b.pool.count(), d)
					}
				})
			})
		}
	}
}

func gathering(b *bench, _ *Config) { b.cards[0].gathers = true }

func TestWorkerHoldsASecondLeaseBeforeItsFirstReport(t *testing.T) {
	onBench(t, 1, gathering, func(t *testing.T, b *bench) {
		job := newJob("a", 1, 4)
		b.SetJob(job)
		pass(batchTime)
		b.locked(func() {
			if leased := b.ledger.spaceOf(job).next; leased != 2*leaseBatches {
				t.Errorf("it holds %d positions, and runs dry while the rig reads its first report", leased)
			}
		})
	})
}

func TestJobIsTimedThoughTheNextCameBeforeItsFirstReport(t *testing.T) {
	onBench(t, 1, gathering, func(t *testing.T, b *bench) {
		for content := range byte(3) {
			b.SetJob(newJob("a", content, 4))
			pass(5*batchTime + 3*time.Millisecond)
		}
		// When the second came, the batch in flight had 7 ms to go.
		if got := b.seen().JobDelay; got != 7*time.Millisecond {
			t.Errorf("the job took %v", got)
		}
	})
}

// The pool fails the test at any duplicate; the count shows that nothing was skipped either.
func TestRepeatedWorkAndCrashesNeitherRepeatNorLosePositions(t *testing.T) {
	for seed := range uint64(20) {
		onBench(t, 3, gathering, func(t *testing.T, b *bench) {
			random := rand.New(rand.NewPCG(seed, 0))
			for i := range 100 {
				switch n := random.IntN(20); {
				case n == 0:
					b.cards[random.IntN(3)].crash()
				case n < 3:
					b.SetJob(nil)
				default:
					b.SetJob(newJob(fmt.Sprint(i), byte(n%2), 1))
				}
				time.Sleep(time.Duration(random.Int64N(int64(3 * batchTime))))
			}
			for content := range byte(2) {
				b.SetJob(newJob("last", content, 1))
				pass(time.Minute)
			}
			if got := b.Snapshot().Shares; b.pool.count() != 512 || got != (Shares{Accepted: 512}) {
				t.Errorf("seed %d: the pool has %d shares, and the rig counts %+v", seed, b.pool.count(), got)
			}
		})
	}
}

func TestStalledDeviceHoldsUpNoOtherUnderAFloodOfJobs(t *testing.T) {
	onBench(t, 2, func(b *bench, _ *Config) { b.cards[0].stalled = true }, func(t *testing.T, b *bench) {
		for i := range 2000 {
			b.SetJob(newJob(fmt.Sprint(i), byte(i), 4))
			pass(time.Millisecond)
		}
		s := b.seen()
		if s.Devices[0].Shares.Accepted != 0 || s.Devices[1].Shares.Accepted != 200 {
			t.Errorf("the devices have %+v and %+v", s.Devices[0].Shares, s.Devices[1].Shares)
		}
	})
}

func TestFiguresOfASteadyRun(t *testing.T) {
	onBench(t, 2, nil, func(t *testing.T, b *bench) {
		job := newJob("a\x1b[2J", 1, 4)
		job.Target = work.TargetFromWork(4)
		b.SetJob(job)
		pass(40*time.Second + 3*time.Millisecond)
		b.SetJob(newJob("b", 2, 4))
		s := b.seen()
		if s.Rate != 200 || s.Devices[1].AverageRate != 100 || math.Abs(s.PoolRate-200) > 20 {
			t.Errorf("rates of %v, %v for one device, and %v at the pool", s.Rate, s.Devices[1].AverageRate, s.PoolRate)
		}
		if history := b.History(false)[0].Samples; len(history) != 8 || !slices.Equal(history[7].Rates, []float64{100, 100}) || len(b.Snapshot().Events) != 0 {
			t.Errorf("the history is %v, and the events %v", history, b.Snapshot().Events)
		}
		// The batch in flight had 7 ms to go.
		if pass(time.Second); b.seen().LongestJobDelay != 7*time.Millisecond {
			t.Errorf("the job took %v", b.seen().LongestJobDelay)
		}
	})
}

func TestEachShareIsCountedOnce(t *testing.T) {
	judge := func(b *bench, _ *Config) {
		b.pool.judge = func(n int) work.Verdict { return work.Verdict{Outcome: work.Outcome(n % 8 % 6)} }
	}
	onBench(t, 3, judge, func(t *testing.T, b *bench) {
		b.SetJob(newJob("a", 1, 1))
		pass(time.Minute)
		if got := b.Snapshot().Shares; got != (Shares{Accepted: 64, Rejected: 64, Stale: 32, Pending: 32, Probes: 32}) {
			t.Errorf("while running: %#v", got)
		}
		b.halt()
		if err, got := b.ended(), b.Snapshot().Shares; err != nil || got != (Shares{Accepted: 64, Rejected: 64, Stale: 32, Unanswered: 32, Probes: 32}) {
			t.Errorf("at the end: %v, %#v", err, got)
		}
	})
}

func TestRunEnds(t *testing.T) {
	t.Run("at the limit of shares", func(t *testing.T) {
		onBench(t, 1, func(_ *bench, c *Config) { c.SharesLimit = 5 }, func(t *testing.T, b *bench) {
			b.SetJob(newJob("a", 1, 4))
			if err := b.ended(); err != nil || b.pool.count() != 5 || b.seen().Devices[0].State != Stopped {
				t.Errorf("%v, after %d shares", err, b.pool.count())
			}
		})
	})
	t.Run("with no share sent past the limit", func(t *testing.T) {
		onBench(t, 4, func(b *bench, c *Config) {
			c.SharesLimit, b.pool.judge = 5, func(int) work.Verdict { return work.Verdict{Outcome: work.Unanswered} }
		}, func(t *testing.T, b *bench) {
			b.SetJob(newJob("a", 1, 4))
			time.Sleep(20 * batchTime)
			if b.pool.count() != 5 {
				t.Errorf("%d shares await a verdict", b.pool.count())
			}
		})
	})
	t.Run("when the source gives up", func(t *testing.T) {
		onBench(t, 1, nil, func(t *testing.T, b *bench) {
			refused := errors.New("login refused")
			b.pool.fail <- refused
			if err := b.ended(); !errors.Is(err, refused) {
				t.Error(err)
			}
		})
	})
	t.Run("when no device starts", func(t *testing.T) {
		broken := errors.New("no compiler")
		onBench(t, 1, func(b *bench, _ *Config) { b.cards[0].openErr = broken }, func(t *testing.T, b *bench) {
			if err := b.ended(); !errors.Is(err, broken) || err.Error() != "device 0 (fake): no compiler" || len(b.cards[0].opened) != 1 {
				t.Errorf("%v, after %d starts", err, len(b.cards[0].opened))
			}
		})
	})
}

func TestPausedDeviceDoesNoWork(t *testing.T) {
	onBench(t, 2, func(_ *bench, c *Config) { c.SelfTestEvery = time.Second }, func(t *testing.T, b *bench) {
		b.SetJob(newJob("a", 1, 4))
		pass(95 * time.Millisecond)
		b.SetPause(1, Heat, "too hot")
		pass(5 * time.Second)
		if d := b.seen().Devices[1]; d.State != Paused || d.Detail != "too hot" || d.Shares.Accepted != 10 || b.cards[1].selfTests != 0 {
			t.Errorf("paused: %+v", d)
		}
		// It mines only when no reason is left.
		b.SetPause(1, "another", "asked to")
		b.SetPause(1, Heat, "")
		if pass(time.Second); b.seen().Devices[1].Detail != "asked to" {
			t.Errorf("with one reason of two: %+v", b.seen().Devices[1])
		}
		b.SetPause(1, "another", "")
		pass(time.Second)
		if d := b.seen().Devices[1]; d.State != Mining || d.Shares.Accepted != 110 || math.Abs(d.AverageRate-100) > 1e-9 {
			t.Errorf("resumed: %+v", d)
		}
	})
}
