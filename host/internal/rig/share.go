package rig

import (
	"fmt"
	"time"

	"github.com/sirupsen/logrus"

	"adit/host/internal/work"
	"adit/host/internal/worker"
)

// sampleEvery is how often a nonce's solutions are verified although they are no shares.
const sampleEvery = 16

// check has the CPU look at a batch, counts it, and submits its shares. It gives the first fault.
func (d *device) check(batch Batch) error {
	r := d.rig
	batch.Findings = worker.Check(r.config.Algorithm, batch.Job, batch.Result, sampleEvery)
	done := batch.Count
	if r.config.Algorithm.Verify != nil {
		done = uint64(batch.Sound)
	}
	shares := batch.Shares
	r.locked(func() {
		if limit := r.config.SharesLimit; limit > 0 {
			shares = shares[:min(uint64(len(shares)), limit-r.accepted-r.totalShares().Pending)]
		}
		d.meter.add(float64(done), batch.Busy)
		d.tally.Invalid += uint64(len(batch.Faults))
		d.tally.Shares.Pending += uint64(len(shares))
	})
	for _, share := range shares {
		sent := time.Now()
		r.source.Submit(share, func(verdict work.Verdict) { d.settle(share.Job, verdict, time.Since(sent)) })
	}
	if r.config.Checked != nil {
		r.config.Checked(batch)
	}
	if len(batch.Faults) == 0 {
		return nil
	}
	logrus.Warnf("%v gave %d wrong results, which were not sent; the first at %v", d, len(batch.Faults), batch.Faults[0])
	return batch.Faults[0]
}

// settle counts a share's verdict.
func (d *device) settle(job *work.Job, verdict work.Verdict, waited time.Duration) {
	r := d.rig
	r.mutex.Lock()
	shares := &d.tally.Shares
	shares.Pending--
	var word string
	switch verdict.Outcome {
	case work.Accepted:
		word, shares.Accepted = "accepted", shares.Accepted+1
		r.accepted, r.credited = r.accepted+1, r.credited+job.Target.Work()
	case work.Rejected:
		word, shares.Rejected = "rejected", shares.Rejected+1
	case work.Stale:
		word, shares.Stale = "stale", shares.Stale+1
	case work.Unanswered:
		word, shares.Unanswered = "unanswered", shares.Unanswered+1
	}
	total, enough := r.totalShares(), r.accepted == r.config.SharesLimit && r.accepted > 0
	level := r.shareLog[verdict.Outcome].level(!r.config.Quiet || verdict.Outcome != work.Accepted)
	advice := r.rejects.add(r.config.Algorithm, job, verdict)
	r.mutex.Unlock()

	if enough {
		r.stop()
	}
	if logrus.IsLevelEnabled(level) {
		text := fmt.Sprintf("%v: share %s in %d ms; in all %v", d, word, waited.Milliseconds(), total)
		if verdict.Reason != "" {
			text += " (" + verdict.Reason + ")"
		}
		entry := routine()
		if verdict.Outcome == work.Rejected && level == logrus.InfoLevel {
			entry, level = logrus.NewEntry(logrus.StandardLogger()), logrus.WarnLevel
		}
		entry.Log(level, text)
	}
	if advice != "" {
		logrus.Warn(advice)
	}
}

func (r *Rig) totalShares() (total Shares) {
	for _, d := range r.devices {
		s := &d.tally.Shares
		total = Shares{
			total.Accepted + s.Accepted, total.Rejected + s.Rejected, total.Stale + s.Stale,
			total.Unanswered + s.Unanswered, total.Pending + s.Pending,
		}
	}
	return total
}

// String lists the verdicts. Unanswered shares are rare, and left out while there are none.
func (s Shares) String() string {
	text := fmt.Sprintf("%d accepted, %d rejected, %d stale", s.Accepted, s.Rejected, s.Stale)
	if s.Unanswered > 0 {
		text += fmt.Sprintf(", %d unanswered", s.Unanswered)
	}
	return text
}
