package search

import (
	"fmt"
	"time"

	"adit/host/internal/work"
)

// warningDays is how long before a dataset outgrows a card its owner is told.
const warningDays = 31

// A Dataset is a table on the card that every hash reads from. It follows from a job's height, and grows with it.
type Dataset struct {
	// Needs is the device memory that a variant takes at a height.
	Needs func(variant string, height uint64) uint64
	// BenchHeight is that of a benchmark that names none.
	BenchHeight uint64
	BlockTime   time.Duration
	// CheckTime is what a thorough check takes on a slow core.
	CheckTime time.Duration
}

// Admit gives a *MemoryError if a job's height needs more device memory than a variant may take.
func (a *Algorithm) Admit(variant string, height, memory uint64) error {
	if a.Dataset == nil || a.Dataset.Needs(variant, height) <= memory {
		return nil
	}
	return &MemoryError{Algorithm: fmt.Sprintf("%s at height %d", a.Name, height), Need: a.Dataset.Needs(variant, height), Have: memory}
}

// DaysLeft says within how many days a height that is admitted will no longer be, or gives 0 if that is over a month away.
func (a *Algorithm) DaysLeft(variant string, height, memory uint64) int {
	for days := 1; a.Dataset != nil && days <= warningDays; days++ {
		if a.Admit(variant, height+uint64(time.Duration(days)*24*time.Hour/a.Dataset.BlockTime), memory) != nil {
			return days
		}
	}
	return 0
}

// A Preparer is a Searcher that must get ready for some jobs before their batches are queued.
type Preparer interface {
	Searcher
	// Prepared is quick.
	Prepared(*work.Job) bool
	// Prepare does a twentieth of a second's work or so towards that, and waits for it. No batch may be in flight.
	// What it has done is kept until it is called for a job that needs something else.
	Prepare(*work.Job) (Step, error)
}

// A Step says how far preparing has come.
type Step struct {
	// What is being made, as in "the dataset of epoch 600".
	What string
	// Fraction is 0 where it cannot be told.
	Fraction float64
}

// Prepared says whether any searcher can take a job's batches now.
func Prepared(s Searcher, job *work.Job) bool {
	p, prepares := s.(Preparer)
	return !prepares || p.Prepared(job)
}
