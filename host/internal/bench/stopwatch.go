package bench

import (
	"fmt"
	"math"
	"runtime"
	"slices"
	"time"

	"adit/host/internal/meter"
	"adit/host/internal/report"
	"adit/host/internal/rig"
	"adit/host/internal/search"
)

const (
	longestWarmUp = time.Second
	// spreadSlices is how many parts a run is cut into, to see how its rate varies.
	spreadSlices = 10

	// Where a rate counts nonces, the target aims at mostWinners in a run, and the run lasts until a fifth of them were due.
	// Their number may stray from that by winnerSigmas standard deviations: once in 1.7 million runs.
	// If their checks would take over half of the cores, it aims lower, down to fewestWinners.
	mostWinners   = 2000
	fewestWinners = 250
	winnerSigmas  = 5
)

// A stopwatch turns one device's checked batches into a rate.
type stopwatch struct {
	algorithm *search.Algorithm
	length    time.Duration
	aimed     float64

	// early holds the batches that were checked before those ahead of them.
	early map[uint64]rig.Batch
	next  uint64

	// nonces counts the batches after the warm-up. Its spread is the device's doing; how many solutions a nonce has is luck.
	warmUp, nonces meter.Meter
	running        bool
	// due is the number of winners that the claimed positions should have given.
	due              float64
	winners, invalid uint64
	kernels          []report.Kernel
	// longest is the time of the slowest batch, which shows a stall.
	longest time.Duration
}

// newStopwatch makes one of so many that run at once.
func newStopwatch(a *search.Algorithm, length time.Duration, devices int) *stopwatch {
	s := &stopwatch{algorithm: a, length: length, aimed: mostWinners, early: map[uint64]rig.Batch{}, nonces: meter.Meter{Grain: length / spreadSlices}}
	if a.Dataset != nil {
		affordable := float64(length/a.Dataset.CheckTime) * float64(runtime.NumCPU()) / float64(2*devices)
		s.aimed = min(max(affordable, fewestWinners), mostWinners)
	}
	return s
}

// add takes batches in any order. Those after the end are ignored.
func (s *stopwatch) add(batch rig.Batch) {
	s.early[batch.Serial] = batch
	for ; !s.done(); s.next++ {
		b, arrived := s.early[s.next]
		if !arrived {
			return
		}
		delete(s.early, s.next)
		s.invalid += uint64(len(b.Faults))
		if s.running {
			s.count(b)
			continue
		}
		s.warmUp.Add(float64(b.Count), b.Busy)
		s.running = s.warmUp.Total.Busy >= min(s.length/5, longestWarmUp)
		// A batch as long as this dwarfs any warming up. It began on an idle device, so it flatters nothing.
		if b.Serial == 0 && b.Longest >= max(s.length, longestWarmUp)/2 {
			s.count(b)
		}
	}
}

func (s *stopwatch) count(b rig.Batch) {
	s.nonces.Add(float64(b.Count), b.Busy)
	s.winners, s.longest = s.winners+uint64(len(b.Shares)), max(s.longest, b.Longest)
	s.due += float64(b.Count) * s.algorithm.FindsDue(b.Job)
	for _, launch := range b.Launches {
		at := slices.IndexFunc(s.kernels, func(k report.Kernel) bool { return k.Name == launch.Kernel })
		if at < 0 {
			at, s.kernels = len(s.kernels), append(s.kernels, report.Kernel{Name: launch.Kernel, LocalSize: launch.LocalSize})
		}
		k := &s.kernels[at]
		k.Launches, k.Groups, k.Seconds, k.Bytes = k.Launches+1, k.Groups+launch.Groups, k.Seconds+launch.Time.Seconds(), k.Bytes+launch.Bytes
	}
}

// tries is the work for each winner that gives the wanted number, once the warm-up has shown the speed.
func (s *stopwatch) tries() float64 {
	if !s.running {
		return 1 << 32
	}
	return max(s.warmUp.Average()*s.length.Seconds()/s.aimed, 16)
}

func (s *stopwatch) done() bool {
	if s.algorithm.Unit.CountsFinds {
		return s.nonces.Total.Busy >= s.length && s.winners > 0
	}
	return s.nonces.Total.Busy >= s.length && s.due >= s.aimed/5
}

// fill puts the figures of a finished run into a result. It fails if the winners belie the nonces that were claimed.
func (s *stopwatch) fill(r *report.Result) error {
	r.Rate, r.Seconds, r.Spread, r.Invalid = s.nonces.Average(), s.nonces.Total.Busy.Seconds(), s.nonces.Spread(), s.invalid
	if r.Profile != nil {
		for _, k := range s.kernels {
			k.Groups, k.Seconds, k.Bytes = k.Groups/k.Launches, k.Seconds/float64(k.Launches), k.Bytes/uint64(k.Launches)
			r.Profile.Kernels = append(r.Profile.Kernels, k)
		}
	}
	if s.algorithm.Unit.CountsFinds {
		r.SolutionsPerNonce = float64(s.winners) / s.nonces.Total.Done
		r.Rate *= r.SolutionsPerNonce
	} else if math.Abs(float64(s.winners)-s.due) > winnerSigmas*math.Sqrt(s.due) {
		return fmt.Errorf("%d results were verified where the claimed rate should give about %.0f, so that rate is false", s.winners, s.due)
	}
	return nil
}
