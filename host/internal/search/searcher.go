package search

import (
	"errors"
	"time"

	"adit/host/internal/work"
)

// ErrWrong ends the errors of a searcher that has caught its device out.
var ErrWrong = errors.New("it is computing wrongly")

// A Searcher runs one algorithm on one device. The caller keeps Depth batches queued and collects
// the oldest, so the device never waits and the Searcher sees each header early. Only one goroutine
// may use it. After an error it can only be closed.
type Searcher interface {
	// Depth is how many batches to keep queued and not yet collected. It may follow the device's speed.
	Depth() int
	// Fit says how many positions a batch of a job should hold from `first` on, and may hold at most.
	// It is at least 1, and follows the device's speed unless the knob batch_size is set.
	Fit(job *work.Job, first uint64) uint64
	// Queue starts a batch and does not wait for the device.
	Queue(Batch) error
	// Collect waits for the oldest batch, sleeping rather than spinning.
	Collect() (Result, error)
	// Close waits for the device and frees what the Searcher holds.
	Close()
}

// A Batch is a run of a job's positions.
type Batch struct {
	Job          *work.Job
	First, Count uint64
}

// A Find is what a device reports, as yet unchecked.
type Find struct {
	Position uint64
	Solution []byte
}

// A Result is a finished batch.
type Result struct {
	Batch
	// Finds are in order of position, and then of solution. All that meet the target are among them,
	// however many, and any others that the algorithm's Check allows.
	Finds []Find
	// Launches is filled only on a Device opened for profiling.
	Launches []Launch
	// NextIsDone says that Collect has waited for the next batch as well.
	NextIsDone bool
}

// A Launch is one run of a kernel, timed on the device.
type Launch struct {
	Kernel            string
	Groups, LocalSize int
	Time              time.Duration
	// Bytes is the device memory that it reads and writes, counted from its design; 0 if negligible.
	Bytes uint64
}
