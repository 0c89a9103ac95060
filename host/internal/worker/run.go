package worker

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"adit/host/internal/work"
)

// A Worker is a device that has passed its self-test: a *Process, or a test's fake.
type Worker interface {
	Ready() Ready
	Send(Order)
	Reports() <-chan Report
	Done() <-chan struct{}
	Err() error
	Close()
}

// A Run drives a worker, for the rig, the tuner and `adit solve` alike. It knows what the worker owes, and
// holds each report to that: a driver may have written all over its worker's memory, and what that worker
// says must not bring down the parent. Only one goroutine may use it.
type Run struct {
	worker Worker
	// Tasks are what the worker has neither finished nor dropped, oldest first.
	Tasks  []Task
	lastID uint64
	// Dropping and testing say that such an order is unanswered.
	Dropping, testing bool
	// busySince is when the last batch or step of preparing finished, or an idle worker got work.
	busySince time.Time
}

// NewRun takes a worker that has answered all its orders.
func NewRun(w Worker) *Run { return &Run{worker: w} }

// Send numbers an order's tasks, and passes it on. It leaves out a drop or a self-test while the last one is
// unanswered, so that orders cannot pile up, and for a worker with nothing to do, which may be paused to cool.
func (r *Run) Send(order Order) {
	idle := len(r.Tasks) == 0
	if idle {
		r.busySince = time.Now()
	}
	order.Drop, order.SelfTest = order.Drop && !idle && !r.Dropping, order.SelfTest && !idle && !r.testing
	r.Dropping, r.testing = r.Dropping || order.Drop, r.testing || order.SelfTest
	order.Tasks = slices.DeleteFunc(order.Tasks, isEmpty)
	for i := range order.Tasks {
		r.lastID++
		order.Tasks[i].ID = r.lastID
	}
	if r.Tasks = append(r.Tasks, order.Tasks...); order.Drop || order.SelfTest || len(order.Tasks) > 0 {
		r.worker.Send(order)
	}
}

// Owed counts the positions of a job among the Tasks.
func (r *Run) Owed(job *work.Job) (count uint64) {
	for _, task := range r.Tasks {
		if task.Job == job {
			count += task.Count
		}
	}
	return count
}

// Next waits for a report, and fills in its jobs. If `wake` comes first, the report is empty. After an
// error the worker can only be closed.
func (r *Run) Next(ctx context.Context, wake <-chan struct{}) (report Report, err error) {
	select {
	case <-wake:
		return report, nil
	case <-ctx.Done():
		return report, context.Cause(ctx)
	case <-r.worker.Done():
		return report, r.worker.Err()
	case report = <-r.worker.Reports():
	}
	switch {
	case report.Tested && r.testing:
		r.testing = false
	case report.Dropped != nil && r.Dropping:
		err = r.drop(report.Dropped.Tasks)
	case report.Preparing != nil:
		r.busySince = time.Now()
	case report.Result != nil:
		err = r.finish(report.Result)
	default:
		err = errors.New("the worker sent a report that answers no order")
	}
	r.Tasks = slices.DeleteFunc(r.Tasks, isEmpty)
	return report, err
}

func isEmpty(task Task) bool { return task.Count == 0 }

// drop takes their ends off some tasks. After an error it has taken none.
func (r *Run) drop(ends []Task) error {
	left := slices.Clone(r.Tasks)
	for i, end := range ends {
		task, err := holder(left, end)
		if err != nil {
			return err
		}
		task.Count, ends[i].Job = task.Count-end.Count, task.Job
	}
	r.Tasks, r.Dropping = left, false
	return nil
}

// finish takes a batch off the beginning of its task.
func (r *Run) finish(result *Result) error {
	task, err := holder(r.Tasks, Task{ID: result.Task, First: result.First, Count: result.Count})
	if err != nil {
		return err
	}
	if result.First != task.First {
		return fmt.Errorf("the worker searched from position %d, and was to go on from %d", result.First, task.First)
	}
	task.First, task.Count = task.First+result.Count, task.Count-result.Count
	now := time.Now()
	result.Job, result.Busy, r.busySince = task.Job, now.Sub(r.busySince), now
	return nil
}

// holder finds the task that some positions are part of.
func holder(tasks []Task, part Task) (*Task, error) {
	for i, task := range tasks {
		if task.ID == part.ID && part.Count <= task.Count && part.First-task.First <= task.Count-part.Count {
			return &tasks[i], nil
		}
	}
	return nil, fmt.Errorf("the worker reports %d positions from %d, which it was not given", part.Count, part.First)
}
