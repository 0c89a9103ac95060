package rig

import (
	"fmt"
	"slices"
	"time"

	"adit/host/internal/search"
	"adit/host/internal/worker"
)

const (
	// A worker is replaced after maxStrikes batches with wrong finds within strikeTime. A rarer one
	// costs less than a restart does.
	maxStrikes = 3
	strikeTime = 10 * time.Minute

	// maxDrought is how many finds may be due with none seen. The odds against a sound card are e^-40.
	maxDrought = 40
)

// health watches one worker for wrong results, and for none.
type health struct {
	strikes []time.Time
	// due is the number of finds that chance should have given since the last.
	due float64
}

// strike notes a batch with a wrong find. An error says that the worker should be replaced.
func (h *health) strike(fault error) error {
	h.strikes = slices.DeleteFunc(h.strikes, func(t time.Time) bool { return time.Since(t) > strikeTime })
	if h.strikes = append(h.strikes, time.Now()); len(h.strikes) < maxStrikes {
		return nil
	}
	return &worker.Failure{Wrong: true, Text: fmt.Sprintf("it keeps giving wrong results (%v)", fault)}
}

// count notes a finished batch. An error says that the worker should be replaced.
func (h *health) count(a *search.Algorithm, batch *worker.Result) error {
	if h.due += float64(batch.Count) * a.FindsDue(batch.Job); len(batch.Finds) > 0 {
		h.due = 0
	}
	if h.due < maxDrought {
		return nil
	}
	return &worker.Failure{Wrong: true, Text: fmt.Sprintf("it found nothing where %.0f results or more were due", h.due)}
}
