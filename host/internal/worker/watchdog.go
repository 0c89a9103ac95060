package worker

import (
	"slices"
	"sync"
	"time"
)

const (
	// DefaultPatience is how long a ready child may owe work and finish none.
	DefaultPatience = 15 * time.Second
	// slowBatches stretches that for a slow device: to this many of its longest recent batch.
	slowBatches = 8
	// Each tick wakes several threads of the parent, for every device.
	tick = time.Second
)

// A watchdog tells a frozen child from a busy or an idle one. Only finished work feeds it. It counts
// ticks rather than reading a clock, so time in which the parent itself stood still is not held
// against the child.
type watchdog struct {
	mutex    sync.Mutex
	patience time.Duration
	// owed counts what the child has yet to answer: positions, self-tests, and the steps of starting.
	owed uint64
	// held is set while the parent is not taking reports, which stops the child through no fault of its own.
	held   bool
	waited time.Duration
	recent [8]time.Duration
	next   int
}

// expect adds to what is owed.
func (w *watchdog) expect(count uint64) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.owed += count
}

func (w *watchdog) setPatience(patience time.Duration) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.patience = patience
}

// hear takes note of a message, and holds the count until release.
func (w *watchdog) hear(m *message) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.held = true
	took := m.TestBatch
	switch report := m.Report; {
	case report.Dropped != nil:
		// A child that hangs in its driver still answers drops.
		for _, task := range report.Dropped.Tasks {
			w.owed -= task.Count
		}
		return
	case report.Result != nil:
		w.owed, took = w.owed-report.Result.Count, report.Result.Longest
	case report.Tested, m.Listing != nil, m.Ready != nil:
		w.owed--
	}
	w.waited = 0
	if took > 0 {
		w.recent[w.next%len(w.recent)] = took
		w.next++
	}
}

func (w *watchdog) release() {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.held = false
}

// overdue counts one tick. It gives the time waited if that is too long, or else 0.
func (w *watchdog) overdue() time.Duration {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	switch {
	case w.owed == 0:
		w.waited = 0
	case !w.held:
		w.waited += tick
	}
	// The first tick may have come at once.
	if w.waited-tick < max(w.patience, slowBatches*slices.Max(w.recent[:])) {
		return 0
	}
	return w.waited
}
