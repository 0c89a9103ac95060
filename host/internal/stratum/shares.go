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

// Pools agree on few error codes, so a verdict is also told by its text.
var (
	staleText     = regexp.MustCompile(`(?i)stale|job.*(not found|expired)|(invalid|unknown) job`)
	forgottenText = regexp.MustCompile(`(?i)unauthori[sz]ed|not subscribed`)
)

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

// sendable gives the outbox, or nil while the pool has enough to chew on. If time alone will open
// the outbox, reopens tells when.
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
		if inFlight += p.size; inFlight > windowBytes {
			return nil, time.After(left)
		}
	}
	return s.outbox, nil
}

func (s *session) submit(sub submission) {
	c, job := s.client, s.find(sub.share.Job)
	if job == nil {
		sub.done(work.Verdict{Outcome: work.Stale, Reason: "its job had ended"})
		return
	}
	s.lastID++
	params := append([]any{c.config.User, job.id}, c.dialect.submitParams(sub.share)...)
	size := s.request(s.lastID, "mining.submit", params...)
	s.pending = append(s.pending, pendingShare{s.lastID, size, time.Now(), sub.done})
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
	verdict := verdictOf(m)
	verdict.Reason = s.client.clean(verdict.Reason)
	share.done(verdict)

	s.lastVerdict, s.askedExtranonce = time.Now(), false
	s.healthy = s.healthy || verdict.Outcome == work.Accepted
	if forgottenText.MatchString(verdict.Reason) {
		return fmt.Errorf("the pool has forgotten the login (%s)", verdict.Reason)
	}
	return nil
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
