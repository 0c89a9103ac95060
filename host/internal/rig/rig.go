// Package rig runs the devices of one machine, in groups that each mine for one Source: it hands out jobs, checks shares
// on the CPU, watches the workers and counts. It may import device, worker, config, search, meter, sensor and work, and
// never calls OpenCL.
//
// A job and a share take these steps:
//
//  1. The Source calls its group's SetJob, which wakes every device (group.go).
//  2. Each of the group's devices leases positions from the job's space (space.go) and sends them to its worker (supply.go).
//  3. The worker's finds are checked on the CPU, and the shares go to the Source (share.go).
//  4. The Source's verdict is counted, once (share.go, account.go).
//
// Around step 2, a card gets a new worker when its algorithm or its settings change (slot.go). One that fails is
// replaced, or its device set aside for a while (assignment.go).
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
	"adit/host/internal/worker"
)

// A Card is a device as the rig is given it.
type Card struct {
	*device.Device
	// Settings has each algorithm that the card can mine. Its worker is replaced when that one's text changes.
	Settings map[*search.Algorithm]string
	// Plan is called each time that the card takes up an algorithm, when no worker holds its memory. It may say what it is doing,
	// and how far that has come.
	Plan func(ctx context.Context, a *search.Algorithm, doing func(what string, fraction float64)) (Start, error)
}

// A Start gives a worker, as a device's Factory does. Until one call has succeeded, each failure sets the card aside.
type Start func(ctx context.Context, progress func(worker.Progress)) (worker.Worker, error)

// Config describes a rig.
type Config struct {
	// Groups are at least one. A card is in one at most.
	Groups []GroupConfig
	// Algorithms are those that a source may switch its group to.
	Algorithms []*search.Algorithm
	// SharesLimit, unless it is 0, ends Run after that many accepted shares. No share is sent while
	// those that await their verdict could reach it.
	SharesLimit uint64
	// SelfTestEvery is how often a device that mines repeats its self-test; 0 is ten minutes.
	SelfTestEvery time.Duration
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
	log   *Journal
	began time.Time
	// checks spreads the CPU's work over its cores. When they are all busy, the devices wait.
	checks errgroup.Group
	stop   context.CancelCauseFunc
	// configured tells Run of new devices and groups.
	configured chan struct{}

	// mutex guards all below, and each group, slot and account. Nothing logs or calls out while holding it.
	mutex  sync.Mutex
	config Config
	groups []*group
	// devices are in order of their indices. None ever leaves.
	devices   []*slot
	accounts  []*account
	outage    stopwatch
	hour, day []rates
	// over says that the run is ending.
	over bool
}

// New makes a rig that writes to a journal.
func New(journal *Journal, config Config) *Rig {
	r := &Rig{log: journal, began: time.Now(), configured: make(chan struct{}, 1)}
	r.checks.SetLimit(runtime.GOMAXPROCS(0))
	r.Configure(config)
	return r
}

// Configure changes what differs from the last config, and nothing else. Every count goes on.
func (r *Rig) Configure(config Config) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	old := r.groups
	r.config, r.groups = config, nil
	for _, d := range r.devices {
		d.group = nil
	}
	for _, wanted := range config.Groups {
		g := &group{rig: r, log: r.log.Of(wanted.Name), algorithm: wanted.Algorithm}
		if at := slices.IndexFunc(old, func(g *group) bool { return g.Source == wanted.Source }); at >= 0 {
			g = old[at]
			old = slices.Delete(old, at, at+1)
		}
		g.GroupConfig, g.failure, r.groups = wanted, nil, append(r.groups, g)
		for _, card := range wanted.Cards {
			r.slot(card.Index).join(g, card)
		}
	}
	for _, g := range old {
		if g.stop != nil {
			time.AfterFunc(farewell, g.stop)
		}
	}
	r.review()
	trySend(r.configured, struct{}{})
}

// Run mines until ctx ends or the limit of shares is reached. It fails if every group's source does, or when
// every device has never started or has kept failing for an hour. By the time it returns, every
// worker is closed and every share has its verdict.
func (r *Rig) Run(ctx context.Context) error {
	mining, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	r.stop = stop

	// The sources outlive the devices, so that the last shares are still sent.
	feeding, stopFeeding := context.WithCancel(context.WithoutCancel(ctx))
	defer stopFeeding()
	var devices, others sync.WaitGroup
	others.Go(func() { r.keepHistory(feeding) })
	for mining.Err() == nil {
		select {
		case <-r.configured:
			r.locked(func() {
				r.startSources(feeding, &others)
				r.startDevices(mining, &devices)
				if r.hasEnoughShares() {
					stop(nil)
				}
			})
		case <-mining.Done():
		}
	}
	devices.Wait()
	err := r.checks.Wait()
	stopFeeding()
	others.Wait()
	if failed, ok := errors.AsType[*failure](context.Cause(mining)); ok {
		return failed.error
	}
	return err
}

func (r *Rig) startSources(ctx context.Context, running *sync.WaitGroup) {
	for _, g := range r.groups {
		if g.stop == nil {
			own, stop := context.WithCancel(ctx)
			source := g.Source
			g.stop = stop
			running.Go(func() { g.run(own, source) })
		}
	}
}

func (r *Rig) startDevices(ctx context.Context, running *sync.WaitGroup) {
	for _, d := range r.devices {
		if !d.running {
			d.running = true
			running.Go(func() { d.run(ctx) })
		}
	}
}

// A failure is why the rig has stopped by itself.
type failure struct{ error }

// giveUpOn notes that nothing more is hoped of a device, and ends the run if that holds of them all.
func (r *Rig) giveUpOn(d *slot, cause error) (ended, alone bool) {
	var causes []error
	r.locked(func() {
		d.hopeless = cause
		for _, d := range r.devices {
			if d.group != nil {
				causes = append(causes, d.hopeless)
			}
		}
	})
	if slices.Contains(causes, nil) {
		return false, false
	}
	r.stop(&failure{&noDeviceError{causes: causes}})
	return true, len(causes) == 1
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

// A Reason is one of the things that can pause a device.
type Reason string

// The reasons.
const (
	// Heat pauses a card that is over its temperature limit. It keeps its worker and its memory.
	Heat Reason = "heat"
	// Owner pauses a card that is wanted for something else. Its worker ends, which frees its memory too.
	Owner Reason = "owner"
)

// SetPause gives a device a reason to pause, in words for the user; with no words it takes that reason away.
// The device mines while it has none.
func (r *Rig) SetPause(index int, reason Reason, words string) {
	r.locked(func() {
		d := r.slot(index)
		if d.pauses[reason] == words {
			return
		}
		if d.pauses[reason] = words; words == "" {
			delete(d.pauses, reason)
		}
		d.review()
	})
}

// Settle waits for the end of every worker that a pause or a new config has no use for.
func (r *Rig) Settle() {
	var ending []*assignment
	r.locked(func() {
		for _, d := range r.devices {
			if d.current != nil && !d.current.dismissed.IsZero() {
				ending = append(ending, d.current)
			}
		}
	})
	for _, a := range ending {
		<-a.over
	}
}

// SetSensors gives a device's latest readings. The values that they point to must not change.
func (r *Rig) SetSensors(index int, sensors sensor.Reading) {
	r.locked(func() { r.slot(index).tally.Sensors = sensors })
}

func (r *Rig) locked(do func()) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	do()
}

// review has every device look at what it should do now.
func (r *Rig) review() {
	for _, d := range r.devices {
		d.review()
	}
	r.timeOutages()
}

func (r *Rig) timeOutages() {
	for _, g := range r.groups {
		g.outage.set(g.inOutage())
	}
	r.outage.set(slices.ContainsFunc(r.groups, (*group).inOutage))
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
