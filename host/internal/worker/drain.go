package worker

import (
	"slices"
	"sync"
	"time"

	"adit/host/internal/search"
	"adit/host/internal/work"
)

// An inbox holds what the parent has ordered and the device has not begun.
type inbox struct {
	mutex    sync.Mutex
	tasks    []Task
	selfTest bool
	changed  chan struct{}
}

// put takes in an order. If that is a drop, it gives the answer.
func (b *inbox) put(order Order) (dropped *Dropped) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if order.Drop {
		dropped, b.tasks = &Dropped{Tasks: b.tasks}, nil
		for i := range dropped.Tasks {
			dropped.Tasks[i].Job = nil
		}
	}
	b.selfTest = b.selfTest || order.SelfTest
	b.tasks = append(b.tasks, order.Tasks...)
	select {
	case b.changed <- struct{}{}:
	default:
	}
	return dropped
}

// cut takes the next batch off the first task. There is none while a self-test waits, or the searcher is not prepared for it.
func (b *inbox) cut(searcher search.Searcher) (Task, bool) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if b.selfTest || len(b.tasks) == 0 || !search.Prepared(searcher, b.tasks[0].Job) {
		return Task{}, false
	}
	rest := &b.tasks[0]
	batch := *rest
	batch.Count = min(searcher.Fit(rest.Job, rest.First), rest.Count)
	rest.First, rest.Count = rest.First+batch.Count, rest.Count-batch.Count
	if rest.Count == 0 {
		b.tasks = b.tasks[1:]
	}
	return batch, true
}

// nextJob is that of the first task, or nil.
func (b *inbox) nextJob() *work.Job {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if len(b.tasks) == 0 {
		return nil
	}
	return b.tasks[0].Job
}

func (b *inbox) takeSelfTest() (wanted bool) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	wanted, b.selfTest = b.selfTest, false
	return wanted
}

// work tests the searcher, says that it is ready, and carries out orders until one fails
// or another Setup comes.
func (c *child) work(a *search.Algorithm, answers []search.KnownAnswer, searcher search.Searcher, ready Ready) error {
	heartbeat := func(r *Result) { c.send(message{TestBatch: fullBatchTime(r, ready.Knobs)}) }
	c.send(message{Progress: &Progress{Testing: true}})
	if err := selfTest(a, answers, searcher, heartbeat); err != nil {
		return err
	}
	ready.Fit = searcher.Fit(answers[0].Batch.Job, 0)
	c.send(message{Ready: &ready})
	for {
		if err := drain(&c.inbox, a, searcher, func(r *Result) { c.send(message{Report: Report{Result: r}}) }); err != nil {
			return err
		}
		switch job := c.inbox.nextJob(); {
		case c.inbox.takeSelfTest():
			if err := selfTest(a, answers, searcher, heartbeat); err != nil {
				return err
			}
			c.send(message{Report: Report{Tested: true}})
		case job == nil:
			if <-c.inbox.changed; len(c.setup) > 0 {
				return nil
			}
		case !search.Prepared(searcher, job):
			// Between steps the task may be dropped, so a dataset's first batch is of the newest job.
			step, err := searcher.(search.Preparer).Prepare(job)
			if err != nil {
				return err
			}
			c.send(message{Report: Report{Preparing: &Preparing{Step: step, Finished: search.Prepared(searcher, job)}}})
		}
	}
}

// fullBatchTime tells from a self-test's batch how long one that mines will take. That is no longer,
// unless a knob has fixed its size; then the watchdog must not take it for a hang.
func fullBatchTime(r *Result, knobs search.Knobs) time.Duration {
	took := float64(r.Took)
	if size := knobs["batch_size"]; size != "" && size != "0" {
		took *= max(float64(r.Fit)/float64(r.Count), 1)
	}
	return time.Duration(min(max(took, 1), float64(time.Hour)))
}

// reportEvery is how long finished batches that hold no share are gathered into one Result. Waking
// the parent for each would cost as much processor time as all the rest of its work.
const reportEvery = 500 * time.Millisecond

// drain keeps the searcher full from the inbox, until it is empty and the inbox has no batch for it.
func drain(from *inbox, a *search.Algorithm, searcher search.Searcher, deliver func(*Result)) error {
	var queued []uint64 // the tasks of the batches in flight
	var finished *Result
	// What was found before an error is still worth sending.
	defer func() {
		if finished != nil {
			deliver(finished)
		}
	}()
	last, due, nextIsDone := time.Now(), false, false
	for {
		for len(queued) < searcher.Depth() {
			batch, ok := from.cut(searcher)
			if !ok {
				break
			}
			if err := searcher.Queue(search.Batch{Job: batch.Job, First: batch.First, Count: batch.Count}); err != nil {
				return err
			}
			queued = append(queued, batch.ID)
		}
		// The device gets its next batch first; the pipe can wait. Batches that were waited for together
		// are reported together, or the first would seem to have taken all the time.
		if finished != nil && (due && !nextIsDone || len(queued) == 0 || queued[0] != finished.Task) {
			deliver(finished)
			finished, due = nil, false
		}
		if len(queued) == 0 {
			return nil
		}
		r, err := searcher.Collect()
		if err != nil {
			return err
		}
		if finished == nil {
			finished = &Result{Task: queued[0], First: r.First}
		}
		now := time.Now()
		finished.Count, finished.Fit = finished.Count+r.Count, searcher.Fit(r.Job, 0)
		finished.Took, finished.Longest = finished.Took+now.Sub(last), max(finished.Longest, now.Sub(last))
		finished.Finds, finished.Launches = append(finished.Finds, r.Finds...), append(finished.Launches, r.Launches...)
		due = due || finished.Took >= reportEvery || slices.ContainsFunc(r.Finds, func(find search.Find) bool {
			return r.Job.Target.MetBy(shareOf(a, r.Job, find).Hash)
		})
		queued, last, nextIsDone = queued[1:], now, r.NextIsDone
	}
}
