package rig

import (
	"fmt"
	"regexp"
	"time"

	"github.com/sirupsen/logrus"

	"adit/host/internal/work"
	"adit/host/internal/worker"
)

// sampleEvery is how often a nonce's finds are checked thoroughly although they are no shares.
const sampleEvery = 16

var digits = regexp.MustCompile(`[\d.]+`)

// check has the CPU look at a batch, counts it, and submits its shares. It gives the first fault.
func (d *slot) check(batch Batch) error {
	r := d.rig
	batch.Findings = worker.Check(r.config.Algorithm, batch.Result, sampleEvery)
	shares := batch.Shares
	r.locked(func() {
		if limit := r.config.SharesLimit; limit > 0 {
			shares = shares[:min(uint64(len(shares)), limit-r.accepted-r.totalShares().Pending)]
		}
		d.meter.Add(r.config.Algorithm.Unit.Count(float64(batch.Count), float64(batch.Sound)), batch.Busy)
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
	r.log.Warnf("%v gave %d wrong results, which were not sent; the first at %v", d, len(batch.Faults), batch.Faults[0])
	return batch.Faults[0]
}

// settle counts a share's verdict.
func (d *slot) settle(job *work.Job, verdict work.Verdict, waited time.Duration) {
	r := d.rig
	r.mutex.Lock()
	shares := &d.tally.Shares
	shares.Pending--
	switch verdict.Outcome {
	case work.Accepted:
		shares.Accepted++
		r.accepted, r.credited = r.accepted+1, r.credited+job.Target.Work()
	case work.Rejected:
		shares.Rejected++
	case work.Stale:
		shares.Stale++
	case work.Unanswered:
		shares.Unanswered++
	case work.Probe:
		shares.Probes++
	case work.Void:
		r.mutex.Unlock()
		return
	}
	total, enough := r.totalShares(), r.accepted == r.config.SharesLimit && r.accepted > 0
	// Reasons that differ only in their numbers are the same.
	topic := digits.ReplaceAllString(verdict.Reason, "")
	level := r.shareLog[verdict.Outcome].level(!r.config.Quiet || verdict.Outcome != work.Accepted, topic)
	advice := r.rejects.add(verdict)
	r.mutex.Unlock()

	if enough {
		r.stop(nil)
	}
	if r.log.IsLevelEnabled(level) {
		text := fmt.Sprintf("%v: share %v in %d ms; in all %v", d, verdict.Outcome, waited.Milliseconds(), total)
		if verdict.Reason != "" {
			text += " (" + verdict.Reason + ")"
		}
		entry := r.log.about(routineTopic)
		if verdict.Outcome == work.Rejected && level == logrus.InfoLevel {
			entry, level = r.log.about("a reject: "+topic), logrus.WarnLevel
		}
		entry.Log(level, text)
	}
	if advice != "" {
		r.log.about("advice").Warn(advice)
	}
}

func (r *Rig) totalShares() (total Shares) {
	for _, d := range r.devices {
		s := &d.tally.Shares
		total = Shares{
			Accepted: total.Accepted + s.Accepted, Rejected: total.Rejected + s.Rejected, Stale: total.Stale + s.Stale,
			Unanswered: total.Unanswered + s.Unanswered, Pending: total.Pending + s.Pending, Probes: total.Probes + s.Probes,
		}
	}
	return total
}

// String lists the verdicts. Unanswered shares and probes are rare, and left out while there are none.
func (s Shares) String() string {
	text := fmt.Sprintf("%d accepted, %d rejected, %d stale", s.Accepted, s.Rejected, s.Stale)
	if s.Unanswered > 0 {
		text += fmt.Sprintf(", %d unanswered", s.Unanswered)
	}
	if s.Probes > 0 {
		text += fmt.Sprintf(", %d spent on probing", s.Probes)
	}
	return text
}
