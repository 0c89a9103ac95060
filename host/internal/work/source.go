package work

import (
	"context"
	"time"
)

// A Share is a position of a job whose hash meets the job's target. The CPU has checked it.
type Share struct {
	// Job is the very pointer that the Source gave out.
	Job      *Job
	Position uint64
	Header   []byte
	// Solution is Equihash's, in the minimal encoding and without its length, or KawPow's mix hash.
	Solution []byte
	Hash     Hash
}

// An Outcome is what became of a share.
type Outcome int

// Every share ends in exactly one of these.
const (
	Accepted Outcome = iota
	Rejected
	// Stale shares came too late: the pool said so, or their job was gone before they were sent.
	Stale
	// Unanswered shares were sent, and may or may not have been counted.
	Unanswered
	// Probe shares were sent to find out how the pool judges, and refused.
	Probe
	// Void ones turned out to be no shares, and were not sent: by then the pool wanted another
	// target or personalization than their job's. They count nowhere.
	Void
)

func (o Outcome) String() string {
	return [...]string{"accepted", "rejected", "stale", "unanswered", "refused as a probe", "void"}[o]
}

// A Verdict is an outcome and, where the pool gave one, its reason as printable text.
type Verdict struct {
	Outcome Outcome
	Reason  string
	// Advice is the likely cause, should many shares be rejected for this reason, and what mends it.
	Advice string
	// Blameless marks a share whose end says nothing of whether the source would have accepted it.
	Blameless bool
}

// Unsent is the verdict on a share that the source never saw, through no fault in its judging.
func Unsent(reason string) Verdict { return Verdict{Outcome: Stale, Reason: reason, Blameless: true} }

// A Status says where work comes from now. It holds no password.
type Status struct {
	URL, User string
	// Algorithm names that of the jobs that follow, and Coin their coin if the user named it. Backup says that
	// this is not the first choice of a list. A single pool's client leaves all three to the list that it is in.
	Algorithm, Coin string
	Backup          bool
	// Solo says that shares are whole blocks.
	Solo      bool
	Connected bool
	// Rejecting says that the source accepts no shares, and that no other stands in for it.
	Rejecting bool
	// Lossy says that it loses most shares, and that no other stands in for it.
	Lossy bool
	// Problem is why there is no connection, no work or no accepted share, if that is known.
	Problem string
	// Message is the pool's last message to its miners.
	Message string
}

// A Sink hears from a Source. Its methods do not block.
type Sink interface {
	// SetJob replaces the work at hand. With nil there is none, and the devices idle.
	SetJob(*Job)
	SetStatus(Status)
}

// A Chooser is a Sink whose cards may be unable to mine what one source of a list offers, and able to mine another's.
type Chooser interface {
	// CanMine does not block. Its answer may change at any time.
	CanMine(algorithm string, job *Job) bool
}

// A Source yields jobs and takes shares: a pool, a node, a list of them, or the benchmark.
type Source interface {
	// Run feeds the sink until ctx ends, and then returns nil. An error is one that trying again
	// cannot mend. By the time Run returns, every share submitted so far has had its verdict.
	Run(ctx context.Context, sink Sink) error
	// Submit does not block. It calls done exactly once, from any goroutine, perhaps before it returns.
	Submit(share Share, done func(Verdict))
}

// Sleep is a wait that ends with ctx. It says whether the whole time passed.
func Sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
