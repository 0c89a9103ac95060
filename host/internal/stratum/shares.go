package stratum

import (
	"fmt"
	"slices"
	"time"

	"adit/host/internal/work"
)

const reasonDisconnected = "the connection to the pool was lost"

// A submission is a share, and who hears its verdict.
type submission struct {
	share work.Share
	done  func(work.Verdict)
}

// A pendingShare has been sent.
type pendingShare struct {
	id, size int
	sent     time.Time
	job      *issued
	sample   sample
	done     func(work.Verdict)
}

// A shareBook follows each share from the outbox to its one verdict.
type shareBook struct {
	outbox chan submission
	// pending is in order of id, and so of time.
	pending     []pendingShare
	lastID      int
	lastVerdict time.Time
	// accepted says that the pool has accepted a share on this connection.
	accepted bool
}

// sendable gives the outbox, or nil while the pool has enough to chew on. If time alone will open
// the outbox, reopens tells when. Until one is accepted shares go singly, so that a wrong guess
// brings few rejects.
func (s *session) sendable() (outbox <-chan submission, reopens <-chan time.Time) {
	switch len(s.pending) {
	case 0:
		return s.outbox, nil
	case maxPendingShares:
		return nil, nil
	}
	// The next share will be as long as the last.
	inFlight := s.pending[len(s.pending)-1].size
	for _, p := range slices.Backward(s.pending) {
		left := s.client.patience.window - time.Since(p.sent)
		if left <= 0 {
			break
		}
		if inFlight += p.size; inFlight > windowBytes || !s.accepted {
			return nil, time.After(left)
		}
	}
	return s.outbox, nil
}

// submit sends a share if the pool should accept it, or if it is the probe that is wanted.
func (s *session) submit(sub submission) {
	c, share, job := s.client, sub.share, s.find(sub.share.Job)
	switch {
	case c.calibration.personal.dropped(share.Job.Personal):
		sub.done(work.Verdict{Outcome: work.Void})
		return
	case job == nil:
		sub.done(work.Verdict{Outcome: work.Stale, Reason: "its job had ended"})
		return
	}
	stated := s.statedFor(job)
	sample, wanted := c.calibration.take(share, stated, s.probe(stated))
	if !wanted {
		sub.done(work.Verdict{Outcome: work.Void})
		return
	}
	s.lastID++
	params := append([]any{c.config.User, job.id}, c.dialect.submitParams(share)...)
	size := s.request(s.lastID, "mining.submit", params...)
	s.pending = append(s.pending, pendingShare{id: s.lastID, size: size, sent: time.Now(), job: job, sample: sample, done: sub.done})
}

// takePending removes and gives the share that a reply is to, or nil.
func (b *shareBook) takePending(id int) *pendingShare {
	i, found := slices.BinarySearchFunc(b.pending, id, func(p pendingShare, id int) int { return p.id - id })
	if !found {
		return nil
	}
	share := b.pending[i]
	b.pending = slices.Delete(b.pending, i, i+1)
	return &share
}

func (s *session) handleVerdict(share *pendingShare, m *message) error {
	s.lastVerdict, s.askedExtranonce = time.Now(), false
	answer, reason := answerOf(m)
	if s.settle(share, answer, reason); answer == loginForgotten {
		return fmt.Errorf("the pool has forgotten the login (%s)", reason)
	}
	if answer == accepted {
		s.healthy, s.accepted = true, true
	}
	return nil
}

// settle lets the calibration learn from a share that was sent, and gives the share its verdict.
func (s *session) settle(share *pendingShare, answer answer, reason string) {
	c := s.client
	// The pool may have judged it by a newer target; and yiimp accepts anything for a job that has ended.
	share.sample.outdated = s.statedFor(share.job) != share.sample.stated || s.find(share.job.job) == nil
	verdict := work.Verdict{Outcome: answer.outcome(), Reason: c.clean(reason)}
	switch probed := c.calibration.learn(share.sample, answer); {
	case verdict.Outcome != work.Rejected:
	case probed:
		verdict.Outcome = work.Probe
	default:
		verdict.Advice = c.calibration.advice(answer)
	}
	share.done(verdict)
}

// expireShares gives up on shares that have waited too long, and on the pool if it has answered
// no other since.
func (s *session) expireShares(now time.Time) error {
	wait := s.client.patience.verdict
	for len(s.pending) > 0 && now.Sub(s.pending[0].sent) > wait {
		oldest := s.pending[0]
		if !s.lastVerdict.After(oldest.sent) {
			s.healthy = false
			return fmt.Errorf("the pool has answered no share for %v", wait)
		}
		s.pending = s.pending[1:]
		s.settle(&oldest, unanswered, fmt.Sprintf("no reply within %v", wait))
	}
	return nil
}

// abandonShares gives every share of an ended session its verdict. Nothing more may enter the outbox.
func (s *session) abandonShares(end error) {
	for _, p := range s.pending {
		s.settle(&p, unanswered, end.Error())
	}
	close(s.outbox)
	for sub := range s.outbox {
		sub.done(work.Unsent(reasonDisconnected))
	}
}
