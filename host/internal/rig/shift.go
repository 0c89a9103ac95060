package rig

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/sirupsen/logrus"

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

// A shift is one worker's time on a device: it keeps the worker supplied, and takes its results.
type shift struct {
	*device
	worker Worker
	// fit is the number of positions in a batch.
	fit uint64

	// offer is what the worker's new leases come from, or nil.
	offer *offer
	// leases are the positions that the worker has neither finished nor dropped, oldest first.
	leases []*lease
	lastID uint64
	// While a drop or a self-test is unanswered no other is sent, so a flood of jobs cannot pile orders up.
	dropping, testing bool

	// busySince is when the last batch finished, or an idle worker got work.
	busySince time.Time
	// timed is when the last offer came whose way to the device has been timed, or need not be.
	timed  time.Time
	health health
	// faulty hears from the checks of batches with wrong finds.
	faulty chan error
}

// A lease is what is left of one of the worker's tasks.
type lease struct {
	id    uint64
	offer *offer
	span
}

func newShift(d *device, w Worker) *shift {
	return &shift{device: d, worker: w, fit: max(w.Ready().Fit, 1), faulty: make(chan error, maxStrikes)}
}

// run ends with ctx, or with the reason why the worker should be replaced.
func (s *shift) run(ctx context.Context) error {
	// Finds count only once they are reported, so all that was not can be searched again.
	defer func() {
		s.rig.locked(func() {
			for _, l := range s.leases {
				l.offer.space.giveBack(l.span)
			}
		})
		s.rig.wakeAll()
	}()
	selfTests := time.NewTicker(cmp.Or(s.rig.config.SelfTestEvery, defaultSelfTestEvery))
	defer selfTests.Stop()
	for {
		s.supply()
		var err error
		select {
		case <-ctx.Done():
			err = ctx.Err()
		case <-s.worker.Done():
			err = s.worker.Err()
		case <-s.wake:
		case <-selfTests.C:
			s.selfTest()
		case fault := <-s.faulty:
			s.selfTest()
			err = s.health.strike(fault)
		case report := <-s.worker.Reports():
			err = s.take(report)
		}
		if err != nil {
			return err
		}
	}
}

// selfTest spares a device with nothing to do: it may be paused to cool.
func (s *shift) selfTest() {
	if !s.testing && len(s.leases) > 0 {
		s.testing = true
		s.worker.Send(worker.Order{SelfTest: true})
	}
}

// supply brings the worker's tasks into line with the rig's job.
func (s *shift) supply() {
	var order worker.Order
	s.rig.locked(func() {
		wanted := s.rig.offer
		if s.paused {
			wanted = nil
		}
		if wanted != s.offer && !s.dropping {
			if s.offer == nil {
				// The device was starting or paused, or had no job: that is not this job's delay.
				s.timed = wanted.since
			}
			s.offer = wanted
			s.dropping = len(s.leases) > 0
			order.Drop = s.dropping
		}
		if wanted == s.offer && wanted != nil {
			order.Tasks = s.lease()
		}
		s.tally.State, s.tally.Detail = s.state()
	})
	if order.Drop || len(order.Tasks) > 0 {
		s.worker.Send(order)
	}
}

// lease takes positions until the worker holds more than a lease's worth of the job, or none is left.
// It may report nothing before a lease's end, and must have the next by then.
func (s *shift) lease() (tasks []worker.Task) {
	space := s.offer.space
	length := max(min(leaseBatches*s.fit, space.size/uint64(leasesEach*len(s.rig.devices))), 1)
	var held uint64
	for _, l := range s.leases {
		if l.offer == s.offer {
			held += l.count
		}
	}
	for held <= length {
		taken := space.take(length)
		if taken.count == 0 {
			break
		}
		if len(s.leases) == 0 {
			s.busySince = time.Now()
		}
		s.lastID++
		s.leases, held = append(s.leases, &lease{s.lastID, s.offer, taken}), held+taken.count
		tasks = append(tasks, worker.Task{ID: s.lastID, Job: s.offer.job, First: taken.first, Count: taken.count})
	}
	return tasks
}

func (s *shift) state() (State, string) {
	switch {
	case s.paused:
		return Paused, s.pauseReason
	case s.rig.offer == nil:
		return Idle, "no work"
	case len(s.leases) == 0:
		return Idle, "the job's nonces are used up"
	}
	return Mining, ""
}

func (s *shift) take(report worker.Report) error {
	defer func() { s.leases = slices.DeleteFunc(s.leases, func(l *lease) bool { return l.count == 0 }) }()
	switch {
	case report.Tested:
		s.testing = false
		logrus.Debugf("%v passed its self-test again", s.device)
	case report.Dropped != nil:
		return s.giveBack(report.Dropped.Tasks)
	case report.Result != nil:
		return s.finish(report.Result)
	default:
		return errors.New("the worker sent an empty report")
	}
	return nil
}

// leaseOf finds the lease that some positions are part of. A driver may have written all over its
// worker's memory, and what that worker says must not bring down the rig.
func (s *shift) leaseOf(task uint64, part span) (*lease, error) {
	for _, l := range s.leases {
		if l.id == task && part.count <= l.count && part.first-l.first <= l.count-part.count {
			return l, nil
		}
	}
	return nil, fmt.Errorf("the worker reports %d positions from %d, which it was not given", part.count, part.first)
}

// giveBack takes the ends that a worker has dropped off their leases.
func (s *shift) giveBack(dropped []worker.Task) error {
	defer s.rig.wakeAll()
	s.dropping = false
	for _, task := range dropped {
		end := span{task.First, task.Count}
		l, err := s.leaseOf(task.ID, end)
		if err != nil {
			return err
		}
		l.count -= end.count
		s.rig.locked(func() { l.offer.space.giveBack(end) })
	}
	return nil
}

// finish takes a batch off its lease, and has it checked.
func (s *shift) finish(result *worker.Result) error {
	l, err := s.leaseOf(result.Task, span{result.First, result.Count})
	if err != nil {
		return err
	}
	if result.First != l.first {
		return fmt.Errorf("the worker searched from position %d, and was to go on from %d", result.First, l.first)
	}
	l.span = span{l.first + result.Count, l.count - result.Count}
	s.fit = max(result.Fit, 1)

	began := s.busySince
	s.busySince = time.Now()
	if l.offer.since.After(s.timed) {
		s.timed = l.offer.since
		s.rig.noteDelay(s.device, max(began.Sub(l.offer.since), 0))
	}

	batch := Batch{Serial: s.batches, Job: l.offer.job, Busy: s.busySince.Sub(began), Result: result}
	s.batches++
	s.rig.checks.Go(func() error {
		if fault := s.check(batch); fault != nil {
			select {
			case s.faulty <- fault:
			default:
			}
		}
		return nil
	})
	return s.health.count(s.rig.config.Algorithm, batch)
}
