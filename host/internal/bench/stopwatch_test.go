package bench

import (
	"math"
	"slices"
	"testing"
	"time"

	"adit/host/internal/algo"
	"adit/host/internal/report"
	"adit/host/internal/rig"
	"adit/host/internal/search"
	"adit/host/internal/work"
	"adit/host/internal/worker"
)

func stopwatchOf(t *testing.T, algorithm string, length time.Duration) *stopwatch {
	t.Helper()
	a, err := algo.Lookup(algorithm)
	if err != nil {
		t.Fatal(err)
	}
	return newStopwatch(a, length, 1)
}

// runStopwatch feeds a ten-second stopwatch, each pair of batches in the wrong order.
func runStopwatch(t *testing.T, algorithm string, batch func(serial uint64) (took time.Duration, positions uint64, winners int)) (report.Result, error) {
	t.Helper()
	s := stopwatchOf(t, algorithm, 10*time.Second)
	job := &work.Job{Target: work.TargetFromWork(1000)}
	for n := uint64(0); !s.done(); n++ {
		took, positions, winners := batch(n ^ 1)
		s.add(rig.Batch{
			Serial: n ^ 1, Findings: worker.Findings{Shares: make([]work.Share, winners)},
			Result: &worker.Result{Job: job, Busy: took, Count: positions, Longest: took, Launches: slices.Repeat([]search.Launch{{Kernel: "round", Groups: 8, LocalSize: 64, Time: took / 4, Bytes: 100}}, 2)},
		})
	}
	result := report.Result{Profile: &report.Profile{}}
	err := s.fill(&result)
	return result, err
}

func near(a, b float64) bool { return math.Abs(a-b) < 1e-6 }

func TestWarmUpIsLeftOutOfTheRate(t *testing.T) {
	r, err := runStopwatch(t, "zhash", func(serial uint64) (time.Duration, uint64, int) {
		if serial < 2 {
			return 500 * time.Millisecond, 1, 9
		}
		return 100 * time.Millisecond, 25, 50
	})
	if err != nil || !near(r.Rate, 500) || !near(r.Seconds, 10) || !near(r.SolutionsPerNonce, 2) || !near(r.Spread, 0) {
		t.Errorf("%v, %+v", err, r)
	}
	if k := r.Profile.Kernels[0]; k.Launches != 200 || k.Groups != 8 || k.LocalSize != 64 || !near(k.Seconds, 0.025) || k.Bytes != 100 {
		t.Errorf("the profile is %+v", k)
	}
}

// A worker reports half a second of short batches as one, which is more than a short run.
func TestShortRunLeavesOutItsWarmUpToo(t *testing.T) {
	s := stopwatchOf(t, "sha256d", 300*time.Millisecond)
	s.add(rig.Batch{Result: &worker.Result{Job: &work.Job{}, Busy: 510 * time.Millisecond, Count: 1000, Longest: 15 * time.Millisecond}})
	if !s.running || s.nonces.Total.Done > 0 {
		t.Errorf("after the first report it has counted %+v", s.nonces.Total)
	}
}

func TestSpreadIsThatOfTheSlices(t *testing.T) {
	r, _ := runStopwatch(t, "zhash", func(serial uint64) (time.Duration, uint64, int) { return time.Second, 90 + serial%2*20, 1 })
	if !near(r.Spread, 0.1) {
		t.Errorf("rates of 90 and 110 have a spread of %v", r.Spread)
	}
}

func TestSlowDeviceRunsUntilItHasASolution(t *testing.T) {
	r, err := runStopwatch(t, "zhash", func(serial uint64) (time.Duration, uint64, int) { return 20 * time.Second, 1, 4 * int(serial) })
	if err != nil || !near(r.Rate, 0.1) || !near(r.Seconds, 40) {
		t.Errorf("%v, %+v", err, r)
	}
}

func TestWinnersMustFitTheRate(t *testing.T) {
	for winners, honest := range map[int]bool{0: false, 17: false, 19: true, 20: true, 21: true, 23: false} {
		r, err := runStopwatch(t, "sha256d", func(uint64) (time.Duration, uint64, int) { return 100 * time.Millisecond, 20_000, winners })
		if (err == nil) != honest || !near(r.Rate, 200_000) {
			t.Errorf("%d winners where 20 are due: %v, at %v", winners, err, r.Rate)
		}
	}
	if r, _ := runStopwatch(t, "sha256d", func(uint64) (time.Duration, uint64, int) { return time.Second, 10_001, 10 }); r.Seconds != mostWinners/5/10 {
		t.Errorf("with few winners it ran for %v s", r.Seconds)
	}
}
