// Package rig runs the devices of one machine on one Source: it hands out jobs, checks shares on the
// CPU, watches the workers and counts. It may import device, worker, search, meter, sensor and work, and never calls OpenCL.
//
// A job and a share take these steps:
//
//  1. The Source calls SetJob, which wakes every device (rig.go).
//  2. Each device leases positions from the job's space (space.go) and sends them to its worker (supply.go).
//  3. The worker's finds are checked on the CPU, and the shares go to the Source (share.go).
//  4. The Source's verdict is counted, once (share.go).
//
// Around step 2, a worker that fails is replaced, or its device set aside for a while (slot.go).
package rig

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/sirupsen/logrus"
	"golang.org/x/sync/errgroup"

	"adit/host/internal/device"
	"adit/host/internal/search"
	"adit/host/internal/sensor"
	"adit/host/internal/work"
	"adit/host/internal/worker"
)

// A Card is a device as the rig is given it.
type Card struct {
	*device.Device
	Start Start
}

// A Start gives a worker, as a device's Factory does. Until one call has succeeded, each failure sets the card aside.
type Start func(ctx context.Context, progress func(worker.Progress)) (worker.Worker, error)

// Config describes a rig.
type Config struct {
	Algorithm *search.Algorithm
	Cards     []Card
	Journal   *Journal
	// SharesLimit, unless it is 0, ends Run after that many accepted shares. No share is sent while
	// those that await their verdict could reach it.
	SharesLimit uint64
	// SelfTestEvery is how often a device that mines repeats its self-test; 0 is ten minutes.
	SelfTestEvery time.Duration
	// OnlyCPU says that the processor stands in for cards that were not found.
	OnlyCPU bool
	// Quiet leaves jobs and accepted shares out of the log.
	Quiet bool
	// Checked, if set, hears of every batch once the CPU has checked it: from any goroutine, in any order.
	Checked func(Batch)
}

// A Batch is a finished batch, and what the CPU made of it.
type Batch struct {
	// Serial numbers a device's batches from 0, in the order in which they finished.
	Serial uint64
	*worker.Result
	worker.Findings
}

// A Rig is made by New and run once. Its other methods may be called from any goroutine.
type Rig struct {
	config  Config
	log     *Journal
	source  work.Source
	devices []*slot
	began   time.Time
	// checks spreads the CPU's work over its cores. When they are all busy, the devices wait.
	checks errgroup.Group
	stop   context.CancelCauseFunc

	// mutex guards all below, and each device's tally. Nothing logs or calls out while holding it.
	mutex    sync.Mutex
	ledger   ledger
	offer    *offer
	status   work.Status
	jobs     uint64
	delays   struct{ last, longest time.Duration }
	credited float64
	accepted uint64
	rejects  rejects
	shareLog [work.Void]throttle
	jobLog   throttle
	history  []Sample
}

// An offer is a job as the devices see it.
type offer struct {
	job   *work.Job
	space *space
	since time.Time
}

// New makes a rig that will mine for a source.
func New(config Config, source work.Source) *Rig {
	r := &Rig{config: config, log: config.Journal, source: source, began: time.Now()}
	r.checks.SetLimit(runtime.GOMAXPROCS(0))
	for _, card := range config.Cards {
		r.devices = append(r.devices, newSlot(r, card))
	}
	return r
}

// Run mines until ctx ends or the limit of shares is reached. It fails if the source does, or when
// every device has never started or has kept failing for an hour. By the time it returns, every
// worker is closed and every share has its verdict.
func (r *Rig) Run(ctx context.Context) error {
	mining, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	r.stop = stop

	// The source outlives the devices, so that the last shares are still sent.
	feeding, stopFeeding := context.WithCancel(context.WithoutCancel(ctx))
	defer stopFeeding()
	var others errgroup.Group
	others.Go(func() error {
		defer stop(nil)
		return r.source.Run(feeding, r)
	})
	others.Go(func() error {
		r.keepHistory(feeding)
		return nil
	})

	var devices sync.WaitGroup
	for _, d := range r.devices {
		devices.Go(func() { d.run(mining) })
	}
	devices.Wait()
	err := r.checks.Wait()
	stopFeeding()
	err = errors.Join(err, others.Wait())
	if noneLeft, ok := errors.AsType[*noDeviceError](context.Cause(mining)); ok && err == nil {
		return noneLeft
	}
	return err
}

// giveUpOn notes that nothing more is hoped of a device, and ends the run if that holds of them all.
func (r *Rig) giveUpOn(d *slot, cause error) (ended bool) {
	var causes []error
	r.locked(func() {
		d.hopeless = cause
		for _, d := range r.devices {
			causes = append(causes, d.hopeless)
		}
	})
	if slices.Contains(causes, nil) {
		return false
	}
	r.stop(&noDeviceError{causes: causes})
	return true
}

// A noDeviceError says that nothing is hoped of any device, and why.
type noDeviceError struct{ causes []error }

func (e *noDeviceError) Error() string {
	if len(e.causes) == 1 {
		return e.causes[0].Error()
	}
	return "no device is left to mine with; `adit selftest` and `adit doctor` may say more"
}

func (e *noDeviceError) Unwrap() []error { return e.causes }

// SetJob is for the Source to call.
func (r *Rig) SetJob(job *work.Job) {
	r.mutex.Lock()
	r.offer = nil
	if job != nil {
		r.offer = &offer{job: job, space: r.ledger.spaceOf(job), since: time.Now()}
		r.jobs++
	}
	level := r.jobLog.level(!r.config.Quiet && job != nil, "")
	r.mutex.Unlock()
	r.wakeAll()
	if job != nil {
		r.log.about(routineTopic).Logf(level, "new job %.24s, difficulty %.4g", work.Printable(job.ID), r.config.Algorithm.Protocol.Difficulty(job.Target))
	}
}

// SetStatus is for the Source to call.
func (r *Rig) SetStatus(status work.Status) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.status = status
}

// A Reason is one of the things that can pause a device.
type Reason string

// Heat pauses a card that is over its temperature limit.
const Heat Reason = "heat"

// SetPause gives a device a reason to pause, in words for the user; with no words it takes that reason away.
// The device mines while it has none. A paused one keeps its worker and its memory.
func (r *Rig) SetPause(index int, reason Reason, words string) {
	r.update(index, func(d *slot) {
		if d.pauses[reason] != words {
			trySend(d.wake, struct{}{})
		}
		if d.pauses[reason] = words; words == "" {
			delete(d.pauses, reason)
		}
	})
}

// SetSensors gives a device's latest readings. The values that they point to must not change.
func (r *Rig) SetSensors(index int, sensors sensor.Reading) {
	r.update(index, func(d *slot) { d.tally.Sensors = sensors })
}

func (r *Rig) update(index int, change func(*slot)) {
	for _, d := range r.devices {
		if d.card.Index == index {
			r.locked(func() { change(d) })
		}
	}
}

func (r *Rig) locked(do func()) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	do()
}

func (r *Rig) wakeAll() {
	for _, d := range r.devices {
		trySend(d.wake, struct{}{})
	}
}

// A throttle keeps a kind of line that can come by the thousand to one a second, and to one a minute
// while it repeats a topic. The rest are debug lines.
type throttle struct {
	last  time.Time
	topic string
}

func (t *throttle) level(wanted bool, topic string) logrus.Level {
	since := time.Since(t.last)
	if !wanted || since < time.Second || topic != "" && topic == t.topic && since < time.Minute {
		return logrus.DebugLevel
	}
	t.last, t.topic = time.Now(), topic
	return logrus.InfoLevel
}
