package stratum

import (
	"fmt"
	"regexp"
	"slices"
	"time"

	"adit/host/internal/work"
)

const (
	reasonDisconnected = "the connection to the pool was lost"
	codeStale          = 21
)

// staleText covers the pools that give no code, or their own.
var staleText = regexp.MustCompile(`(?i)stale|job.*(not found|expired)|(invalid|unknown) job`)

// A submission is a share, and who hears its verdict.
type submission struct {
	share work.Share
	done  func(work.Verdict)
}

// A pendingShare has been sent.
type pendingShare struct {
	id, size int
	sent     time.Time
	done     func(work.Verdict)
}

// A shareBook follows each share from the outbox to its one verdict.
type shareBook struct {
	outbox chan submission
	// pending is in order of id, and so of time.
	pending     []pendingShare
	lastID      int
	lastVerdict time.Time
}

// sendable gives the outbox, or nil while the pool has enough to chew on.
func (s *session) sendable() <-chan submission {
	inFlight, since := 0, time.Now().Add(-s.client.patience.window)
	for i, p := range slices.Backward(s.pending) {
		if p.sent.Before(since) {
			break
		}
		if inFlight += p.size; i == len(s.pending)-1 {
			inFlight += p.size // The next share will be as long as the last.
		}
	}
	if inFlight > windowBytes || len(s.pending) == maxPendingShares {
		return nil
	}
	return s.outbox
}

func (s *session) submit(sub submission) {
	c, job := s.client, s.find(sub.share.Job)
	switch {
	case job == nil:
		sub.done(work.Verdict{Outcome: work.Stale, Reason: "its job had ended"})
	case c.sent.get(sub.share.Hash):
		// Work with no room for a salt has come twice, and pools ban for duplicates.
		sub.done(work.Verdict{Outcome: work.Stale, Reason: "the pool repeated its job, and has had this share"})
	default:
		c.sent.put(sub.share.Hash, true)
		s.lastID++
		params := append([]any{c.config.User, job.id}, c.dialect.submitParams(sub.share, job.salt)...)
		size := s.request(s.lastID, "mining.submit", params...)
		s.pending = append(s.pending, pendingShare{s.lastID, size, time.Now(), sub.done})
	}
}

// handleVerdict says whether a reply was to a pending share.
func (s *session) handleVerdict(id int, m *message) bool {
	i, found := slices.BinarySearchFunc(s.pending, id, func(p pendingShare, id int) int { return p.id - id })
	if !found {
		return false
	}
	done := s.pending[i].done
	s.pending = slices.Delete(s.pending, i, i+1)
	s.lastVerdict, s.askedExtranonce = time.Now(), false

	verdict := verdictOf(m)
	verdict.Reason = s.client.clean(verdict.Reason)
	s.healthy = s.healthy || verdict.Outcome == work.Accepted
	done(verdict)
	return true
}

func verdictOf(m *message) work.Verdict {
	if m.Result.isTrue() && m.Error.null() {
		return work.Verdict{Outcome: work.Accepted}
	}
	code, text := m.failure()
	if code == codeStale || staleText.MatchString(text) {
		return work.Verdict{Outcome: work.Stale, Reason: text}
	}
	return work.Verdict{Outcome: work.Rejected, Reason: text}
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
		oldest.done(work.Verdict{Outcome: work.Unanswered, Reason: fmt.Sprintf("no reply within %v", wait)})
	}
	return nil
}

// abandonShares gives every share of an ended session its verdict. Nothing more may enter the outbox.
func (s *session) abandonShares() {
	for _, p := range s.pending {
		p.done(work.Verdict{Outcome: work.Unanswered, Reason: reasonDisconnected})
	}
	close(s.outbox)
	for sub := range s.outbox {
		sub.done(work.Verdict{Outcome: work.Stale, Reason: reasonDisconnected})
	}
}
