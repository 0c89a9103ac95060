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
func (d *slot) check(o *offer, batch Batch) error {
	r, a := d.rig, o.account.algorithm
	batch.Findings = worker.Check(a, batch.Result, sampleEvery)
	shares := batch.Shares
	var checked func(Batch)
	r.locked(func() {
		if limit, total := r.config.SharesLimit, r.totalShares(); limit > 0 {
			shares = shares[:min(uint64(len(shares)), limit-min(total.Accepted+total.Pending, limit))]
		}
		done := a.Unit.Count(float64(batch.Count), float64(batch.Sound))
		d.meter(a).Add(done, batch.Busy)
		o.account.add(d, done, batch.Busy)
		d.tally.Invalid += uint64(len(batch.Faults))
		d.tally.Shares.Pending += uint64(len(shares))
		o.account.shares.Pending += uint64(len(shares))
		checked = r.config.Checked
	})
	for _, share := range shares {
		sent := time.Now()
		o.source.Submit(share, func(verdict work.Verdict) { d.settle(o, verdict, time.Since(sent)) })
	}
	if checked != nil {
		checked(batch)
	}
	if len(batch.Faults) == 0 {
		return nil
	}
	r.log.Warnf("%v gave %d wrong results, which were not sent; the first at %v", d, len(batch.Faults), batch.Faults[0])
	return batch.Faults[0]
}

// settle counts a share's verdict.
func (d *slot) settle(o *offer, verdict work.Verdict, waited time.Duration) {
	r, g := d.rig, o.group
	r.mutex.Lock()
	d.tally.Shares.settle(verdict.Outcome)
	o.account.shares.settle(verdict.Outcome)
	switch verdict.Outcome {
	case work.Accepted:
		if o.account.credited += o.job.Target.Work(); o.solo {
			o.account.blocks++
		}
	case work.Void:
		r.mutex.Unlock()
		return
	}
	total, enough := r.totalShares(), r.hasEnoughShares()
	// Reasons that differ only in their numbers are the same.
	topic := digits.ReplaceAllString(verdict.Reason, "")
	level := g.shareLog[verdict.Outcome].level(!r.config.Quiet || verdict.Outcome != work.Accepted, topic)
	advice := g.rejects.add(verdict)
	r.mutex.Unlock()

	if enough {
		r.stop(nil)
	}
	if r.log.IsLevelEnabled(level) {
		text := fmt.Sprintf("%v: share %v in %d ms; in all %v", d, verdict.Outcome, waited.Milliseconds(), total)
		if verdict.Reason != "" {
			text += " (" + verdict.Reason + ")"
		}
		entry := about(g.log, routineTopic)
		if verdict.Outcome == work.Rejected && level == logrus.InfoLevel {
			entry, level = about(g.log, "a reject: "+topic), logrus.WarnLevel
		}
		entry.Log(level, text)
	}
	if advice != "" {
		about(g.log, "advice").Warn(advice)
	}
}

// totalShares has those of devices that have left their groups too.
func (r *Rig) totalShares() (total Shares) {
	for _, d := range r.devices {
		total = total.plus(d.tally.Shares)
	}
	return total
}

func (r *Rig) hasEnoughShares() bool {
	return r.config.SharesLimit > 0 && r.totalShares().Accepted >= r.config.SharesLimit
}

// settle moves a share from the pending ones to those of its outcome.
func (s *Shares) settle(outcome work.Outcome) {
	s.Pending--
	switch outcome {
	case work.Accepted:
		s.Accepted++
	case work.Rejected:
		s.Rejected++
	case work.Stale:
		s.Stale++
	case work.Unanswered:
		s.Unanswered++
	case work.Probe:
		s.Probes++
	}
}

func (s Shares) plus(more Shares) Shares {
	return Shares{
		Accepted: s.Accepted + more.Accepted, Rejected: s.Rejected + more.Rejected, Stale: s.Stale + more.Stale,
		Unanswered: s.Unanswered + more.Unanswered, Pending: s.Pending + more.Pending, Probes: s.Probes + more.Probes,
	}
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
