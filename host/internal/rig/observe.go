package rig

import (
	"bytes"
	"time"

	"adit/host/internal/work"
)

// Snapshot gives the rig as it is now.
func (r *Rig) Snapshot() *Snapshot {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	s := &Snapshot{Time: time.Now(), Uptime: time.Since(r.began), Shares: r.totalShares(), Outage: r.outage.read(), Events: r.log.recent()}
	for _, g := range r.groups {
		s.Groups = append(s.Groups, g.observe(s.Uptime))
	}
	for _, a := range r.accounts {
		s.Totals = append(s.Totals, a.total())
	}
	return s
}

func (g *group) observe(uptime time.Duration) Group {
	a := g.algorithm
	seen := Group{
		Name: g.Name, Algorithm: a.Name, Unit: a.Unit.Name, Pool: g.status, Pools: g.Pools, OnlyCPU: g.OnlyCPU,
		Jobs: g.jobs, JobDelay: g.delays.last, LongestJobDelay: g.delays.longest, Waited: uptime, Outage: g.outage.read(),
	}
	if g.offer != nil {
		job := g.offer.job
		seen.JobID, seen.Difficulty = work.Printable(job.ID), a.Protocol.Difficulty(job.Target)
		seen.Personal = work.Printable(string(bytes.TrimRight(job.Personal[:], "\x00")))
	}
	for _, d := range g.members() {
		seen.Devices, seen.Rate = append(seen.Devices, d.observe()), seen.Rate+d.rate()
	}
	for _, account := range g.rig.accounts {
		if account.group != g.Name {
			continue
		}
		seen.Shares, seen.Blocks, seen.Waited = seen.Shares.plus(account.shares), seen.Blocks+account.blocks, max(seen.Waited-account.mined, 0)
		if total := account.total(); account.algorithm == a {
			seen.AverageRate, seen.PoolRate = total.AverageRate, total.PoolRate
		}
	}
	return seen
}

func (d *slot) observe() Device {
	seen, a := d.tally, d.group.algorithm
	seen.Group, seen.Algorithm, seen.Unit = d.group.Name, a.Name, a.Unit.Name
	seen.Rate, seen.AverageRate, seen.Down = d.rate(), d.meter(a).Average(), d.down.read()
	if seen.PausedByOwner = d.pauses[Owner] != ""; seen.State == SetAside {
		seen.RetryIn = max(time.Until(d.current.retryAt), 0)
	}
	return seen
}

// rate is in the unit of the group's algorithm.
func (d *slot) rate() float64 {
	if d.tally.State != Mining {
		return 0
	}
	return d.meter(d.group.algorithm).Recent()
}
