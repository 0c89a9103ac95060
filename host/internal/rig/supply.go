package rig

import (
	"cmp"
	"context"
	"maps"
	"time"

	"adit/host/internal/work"
	"adit/host/internal/worker"
)

const (
	// leaseBatches is the length of a lease. A worker holds one to two, so it does not run dry if
	// the parent is slow for a moment, and the short batch at a lease's end is rare.
	leaseBatches = 256
	// leasesEach cuts a small space into at least this many leases for each device.
	leasesEach = 4

	defaultSelfTestEvery = 10 * time.Minute
)

// A workerRun is one worker's time on a device: it keeps the worker supplied, and takes its results.
// Each of the worker's tasks is a lease of some job's positions.
type workerRun struct {
	*assignment
	*worker.Run
	// fit is the number of positions in a batch.
	fit uint64
	// offer is what new leases come from, or nil. offers also has those of the leases that are left.
	offer  *offer
	offers map[*work.Job]*offer
	// timed is when the last offer came whose way to the device has been timed, or need not be.
	timed  time.Time
	health health
	// faulty hears from the checks of batches with wrong finds.
	faulty chan error
	// tested is when the last self-test was due.
	tested time.Time
	datasetWatch
}

// drive ends with ctx, or with the reason why the worker should be replaced.
func (a *assignment) drive(ctx context.Context, w worker.Worker) (err error) {
	r := &workerRun{
		assignment: a, Run: worker.NewRun(w), fit: max(w.Ready().Fit, 1), offers: map[*work.Job]*offer{}, faulty: make(chan error, maxStrikes),
		tested: time.Now(), datasetWatch: datasetWatch{variant: w.Ready().Knobs["variant"], memory: w.Ready().MostMemory},
	}
	// Finds count only once they are reported, so all that was not can be searched again.
	defer func() { r.giveBack(r.Tasks) }()
	for err == nil {
		select {
		case fault := <-r.faulty:
			r.Send(worker.Order{SelfTest: true})
			err = r.health.strike(fault)
		default:
			if dismissed := r.supply(); !dismissed.IsZero() && len(r.Tasks) == 0 {
				r.rig.log.Debugf("%v is idle %v after its worker was told to stop", r.slot, time.Since(dismissed).Round(10*time.Microsecond))
				r.stop()
			}
			err = r.takeReport(ctx)
		}
	}
	return err
}

// supply brings the worker's tasks into line with its group's job. It says since when the worker is no longer wanted, if it is not.
func (r *workerRun) supply() (dismissed time.Time) {
	maps.DeleteFunc(r.offers, func(job *work.Job, _ *offer) bool { return r.Owed(job) == 0 })
	var order worker.Order
	var offered *offer
	r.rig.locked(func() {
		if dismissed = r.dismissed; dismissed.IsZero() && len(r.pauses) == 0 {
			offered = r.group.offer
		}
		wanted := r.admit(offered)
		if time.Since(r.tested) >= cmp.Or(r.rig.config.SelfTestEvery, defaultSelfTestEvery) {
			r.tested, order.SelfTest = time.Now(), true
		}
		if wanted != r.offer && !r.Dropping {
			if r.offer == nil {
				// The device was starting or paused, or had no job: that is not this job's delay.
				r.timed = wanted.since
			}
			r.offer, order.Drop = wanted, true
		}
		if wanted == r.offer && wanted != nil {
			order.Tasks = r.lease()
		}
		r.show(r.state(len(r.Tasks)+len(order.Tasks) > 0))
	})
	if r.Send(order); offered != nil {
		r.noteEpoch(offered.job)
	}
	return dismissed
}

// lease takes positions until the worker holds more than a lease's worth of the job, or none is left.
// It may report nothing before a lease's end, and must have the next by then.
func (r *workerRun) lease() (tasks []worker.Task) {
	job, space := r.offer.job, r.offer.space
	r.offers[job] = r.offer
	length := max(min(leaseBatches*r.fit, space.size/uint64(leasesEach*len(r.group.Cards))), 1)
	for held := r.Owed(job); held <= length; {
		taken := space.take(length)
		if taken.count == 0 {
			break
		}
		tasks, held = append(tasks, worker.Task{Job: job, First: taken.first, Count: taken.count}), held+taken.count
	}
	return tasks
}

func (r *workerRun) state(hasWork bool) (State, string) {
	switch {
	case !r.dismissed.IsZero():
		return r.waitingState()
	case len(r.pauses) > 0:
		return r.pausedState()
	case r.group.offer == nil:
		return Idle, "no work"
	case r.refusal != nil:
		return Idle, r.refusal.Error()
	case !hasWork:
		return Idle, "the job's nonces are used up"
	case r.step != nil:
		return r.preparingState()
	}
	return Mining, ""
}

func (r *workerRun) takeReport(ctx context.Context) error {
	switch report, err := r.Next(ctx, r.wake); {
	case err != nil:
		return err
	case report.Tested:
		r.rig.log.Debugf("%v passed its self-test again", r.slot)
	case report.Dropped != nil:
		r.giveBack(report.Dropped.Tasks)
	case report.Preparing != nil:
		r.notePreparing(report.Preparing)
	case report.Result != nil:
		r.step = nil
		return cmp.Or(r.finish(report.Result), r.notePeriod(report.Result.Job))
	}
	return nil
}

// giveBack returns positions that will not be searched to their spaces.
func (r *workerRun) giveBack(tasks []worker.Task) {
	r.rig.locked(func() {
		for _, task := range tasks {
			r.offers[task.Job].space.giveBack(span{task.First, task.Count})
		}
		r.rig.review()
	})
}

// finish has a batch checked.
func (r *workerRun) finish(result *worker.Result) error {
	r.fit = max(result.Fit, 1)
	o := r.offers[result.Job]
	if o.since.After(r.timed) {
		r.timed = o.since
		o.group.noteDelay(r.slot, max(time.Since(o.since)-result.Busy, 0))
	}
	batch := Batch{Serial: r.batches, Result: result}
	r.batches++
	r.rig.checks.Go(func() error {
		if fault := r.check(o, batch); fault != nil {
			trySend(r.faulty, fault)
			trySend(r.wake, struct{}{})
		}
		return nil
	})
	return r.health.count(r.algorithm, result)
}

// trySend drops what a channel has no room for.
func trySend[T any](to chan<- T, value T) {
	select {
	case to <- value:
	default:
	}
}
