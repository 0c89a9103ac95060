package rig

import (
	"errors"
	"fmt"
	"time"

	"adit/host/internal/work"
	"adit/host/internal/worker"
)

// mostPeriods, three weeks of Ravencoin's, is as many as one worker mines. Some drivers never let go of a program that
// they have loaded: Rusticl keeps 11 KB of each.
const mostPeriods = 10_000

var errWornOut = errors.New("its worker has run for weeks, and some drivers use more and more RAM")

// A datasetWatch follows a worker whose jobs need a dataset on its card.
type datasetWatch struct {
	variant string
	memory  uint64
	// refusal is why the group's job is not given to the card, or nil.
	refusal error
	// judged is the last job's epoch, plus one. The log hears of each only once.
	judged uint64
	// period is that of the last finished batch, and periods counts its changes.
	period, periods uint64
	// step is nil unless the worker is preparing, and building is when it began on a dataset.
	step     *worker.Preparing
	building time.Time
}

// admit gives an offer unless the card has no room for its dataset.
func (r *workerRun) admit(o *offer) *offer {
	if r.refusal = nil; o != nil {
		r.refusal = r.algorithm.Admit(r.variant, o.job.Height, r.memory)
	}
	if r.refusal != nil {
		r.tooHigh = min(r.tooHigh, o.job.Height)
		return nil
	}
	return o
}

// noteEpoch says, once for each epoch, if the card is too small or soon will be.
func (r *workerRun) noteEpoch(job *work.Job) {
	a := r.algorithm
	if a.Dataset == nil || a.Protocol.Epochs.EpochAt(job.Height)+1 == r.judged {
		return
	}
	r.judged = a.Protocol.Epochs.EpochAt(job.Height) + 1
	if r.refusal != nil {
		r.rig.log.Errorf("%v waits for a job that fits: %v", r.slot, r.refusal)
	} else if days := a.DaysLeft(r.variant, job.Height, r.memory); days > 0 {
		r.rig.log.Warnf("%v: within %d days this coin's dataset outgrows the %d MiB that it may use; "+
			"it will then need a coin with a smaller one, or a higher --max-memory", r.slot, days, r.memory>>20)
	}
}

// notePeriod takes a finished batch's job, and gives errWornOut if that is one period too many.
func (r *workerRun) notePeriod(job *work.Job) error {
	if blocks := r.algorithm.Protocol.PeriodBlocks; blocks > 0 && job.Height/blocks != r.period {
		r.period, r.periods = job.Height/blocks, r.periods+1
	}
	if r.periods > mostPeriods {
		return errWornOut
	}
	return nil
}

func (r *workerRun) notePreparing(step *worker.Preparing) {
	if step.Fraction > 0 && r.building.IsZero() {
		r.building = time.Now()
		r.rig.log.Infof("%v is building %s", r.slot, step.What)
	}
	if step.Fraction == 1 {
		r.rig.log.Infof("%v has built and checked %s in %.1f s", r.slot, step.What, time.Since(r.building).Seconds())
	}
	if r.step, r.prepared = step, true; step.Finished {
		r.step = nil
	}
	if step.Fraction == 0 || step.Fraction == 1 {
		r.building = time.Time{}
	}
}

// preparingState also sets the device's progress.
func (r *workerRun) preparingState() (State, string) {
	if r.tally.Progress = r.step.Fraction; r.step.Fraction == 0 {
		return Preparing, r.step.What
	}
	return Preparing, fmt.Sprintf("%s, %.0f%%", r.step.What, 100*r.step.Fraction)
}
