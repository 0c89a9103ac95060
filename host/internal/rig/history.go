package rig

import (
	"context"
	"slices"
	"time"

	"adit/host/internal/work"
)

const (
	// The history is an hour long.
	historyEvery = 5 * time.Second
	maxHistory   = 720
)

// Snapshot gives the rig as it is now.
func (r *Rig) Snapshot() *Snapshot {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	a := r.config.Algorithm
	s := &Snapshot{
		Time: time.Now(), Uptime: time.Since(r.began), Algorithm: a.Name, Unit: a.Unit.Name,
		Pool: r.status, Jobs: r.jobs, JobDelay: r.delays.last, LongestJobDelay: r.delays.longest,
		Shares: r.totalShares(), Events: r.log.recent(), History: slices.Clone(r.history), OnlyCPU: r.config.OnlyCPU,
	}
	if r.offer != nil {
		s.JobID, s.Difficulty = work.Printable(r.offer.job.ID), a.Protocol.Difficulty(r.offer.job.Target)
	}
	var done float64
	var mined time.Duration
	for _, d := range r.devices {
		tally := d.tally
		tally.Rate, tally.AverageRate = d.rate(), d.meter.Average()
		if tally.State == SetAside {
			tally.RetryIn = max(time.Until(d.retryAt), 0)
		}
		s.Devices = append(s.Devices, tally)
		s.Rate, done = s.Rate+tally.Rate, done+d.meter.Total.Done
		mined = max(mined, d.meter.Total.Busy)
	}
	s.Waited = max(s.Uptime-mined, 0)
	if mined > 0 {
		s.AverageRate, s.PoolRate = done/mined.Seconds(), r.credited/mined.Seconds()
	}
	return s
}

func (d *slot) rate() float64 {
	if d.tally.State != Mining {
		return 0
	}
	return d.meter.Recent()
}

func (r *Rig) keepHistory(ctx context.Context) {
	for work.Sleep(ctx, historyEvery) {
		r.locked(func() {
			sample := Sample{Time: time.Now()}
			for _, d := range r.devices {
				sample.Rates = append(sample.Rates, d.rate())
			}
			r.history = appendRecent(r.history, sample, maxHistory)
		})
	}
}

// noteDelay records how long after a job's arrival a device began on it.
func (r *Rig) noteDelay(d *slot, delay time.Duration) {
	r.locked(func() { r.delays.last, r.delays.longest = delay, max(r.delays.longest, delay) })
	r.log.Debugf("%v began the new job after %v", d, delay.Round(10*time.Microsecond))
}

func appendRecent[T any](list []T, item T, most int) []T {
	return append(list[max(len(list)+1-most, 0):], item)
}
