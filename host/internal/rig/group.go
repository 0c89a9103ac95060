package rig

import (
	"context"
	"slices"
	"time"

	"github.com/sirupsen/logrus"

	"adit/host/config"
	"adit/host/internal/search"
	"adit/host/internal/work"
)

// DefaultGroup is the name of the only group of a rig that has not been divided.
const DefaultGroup = config.DefaultGroup

const (
	// farewell keeps the source of a group that was removed running, for the shares of its last batches.
	farewell = time.Second
	// rerun is the pause before a source that gave up is run again, while other groups mine.
	rerun = time.Second
)

// A GroupConfig is some cards that mine for one source.
type GroupConfig struct {
	Name string
	// Source keeps running through every Configure that has it.
	Source work.Source
	// Pools counts those behind the source.
	Pools int
	// Algorithm is mined until the source's status names another.
	Algorithm *search.Algorithm
	Cards     []Card
	// OnlyCPU says that the processor stands in for cards that were not found.
	OnlyCPU bool
}

// A group runs one source, and is its work.Sink. The rig's mutex guards it.
type group struct {
	rig *Rig
	log *logrus.Entry
	GroupConfig
	// stop is nil until the source runs.
	stop context.CancelFunc
	// failure is why the source gave up. It stands until there is work again.
	failure error

	algorithm *search.Algorithm
	status    work.Status
	ledger    ledger
	offer     *offer
	jobs      uint64
	delays    struct{ last, longest time.Duration }
	outage    stopwatch
	rejects   rejects
	shareLog  [work.Void]throttle
	jobLog    throttle
}

// An offer is a job as the devices see it.
type offer struct {
	job   *work.Job
	space *space
	since time.Time
	// Its shares go to the group's source and into the account, wherever their device is by then.
	group   *group
	source  work.Source
	account *account
	solo    bool
}

// run feeds the group until ctx ends.
func (g *group) run(ctx context.Context, source work.Source) {
	for {
		err := source.Run(ctx, g)
		if err == nil || g.giveUp(err) || !work.Sleep(ctx, rerun) {
			return
		}
	}
}

// giveUp ends the run if every group's source has given up.
func (g *group) giveUp(err error) (ended bool) {
	r := g.rig
	var known bool
	r.locked(func() {
		known, g.failure = g.failure != nil, err
		ended = !slices.ContainsFunc(r.groups, func(other *group) bool { return other.failure == nil })
	})
	if ended {
		r.stop(&failure{err})
	} else if !known {
		g.log.Errorf("%v; the other groups mine on, and this one keeps trying", err)
	}
	return ended
}

// SetJob is for the Source to call.
func (g *group) SetJob(job *work.Job) {
	r := g.rig
	r.mutex.Lock()
	if g.offer = nil; job != nil {
		g.offer = &offer{
			job: job, space: g.ledger.spaceOf(job), since: time.Now(), group: g, source: g.Source, account: r.accountOf(g), solo: g.status.Solo,
		}
		g.jobs, g.failure = g.jobs+1, nil
	}
	level, protocol := g.jobLog.level(!r.config.Quiet && job != nil, ""), &g.algorithm.Protocol
	r.review()
	r.mutex.Unlock()
	if job != nil {
		about(g.log, routineTopic).Logf(level, "new job %.24s, difficulty %.4g", work.Printable(job.ID), protocol.Difficulty(job.Target))
	}
}

// SetStatus is for the Source to call. With another algorithm it ends the job at hand, and the cards switch.
func (g *group) SetStatus(status work.Status) {
	r := g.rig
	r.mutex.Lock()
	at := slices.IndexFunc(r.config.Algorithms, func(a *search.Algorithm) bool { return a.Name == status.Algorithm && a != g.algorithm })
	if g.status = status; at >= 0 {
		g.algorithm, g.offer, g.rejects = r.config.Algorithms[at], nil, rejects{}
	}
	r.review()
	r.mutex.Unlock()
	if at >= 0 {
		g.log.Infof("the cards switch to %s, for %s", status.Algorithm, status.URL)
	}
}

// members are the group's devices.
func (g *group) members() []*slot {
	return slices.DeleteFunc(slices.Clone(g.rig.devices), func(d *slot) bool { return d.group != g })
}

// inOutage says that a card would earn, if only the group had a pool that gave work and accepted shares.
func (g *group) inOutage() bool {
	return (g.offer == nil || g.status.Rejecting) && slices.ContainsFunc(g.rig.devices, func(d *slot) bool {
		return d.group == g && (d.tally.State == Idle || d.tally.State == Mining)
	})
}

// noteDelay records how long after a job's arrival a device began on it.
func (g *group) noteDelay(d *slot, delay time.Duration) {
	g.rig.locked(func() { g.delays.last, g.delays.longest = delay, max(g.delays.longest, delay) })
	g.log.Debugf("%v began the new job after %v", d, delay.Round(10*time.Microsecond))
}
