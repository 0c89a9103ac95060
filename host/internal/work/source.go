package work

import "context"

// A Share is a position of a job whose hash meets the job's target. The CPU has checked it.
type Share struct {
	// Job is the very pointer that the Source gave out.
	Job      *Job
	Position uint64
	Header   []byte
	// Solution is Equihash's, in the minimal encoding and without its length.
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
)

// A Verdict is an outcome and, where the pool gave one, its reason as printable text.
type Verdict struct {
	Outcome Outcome
	Reason  string
}

// A Status says where work comes from now. It holds no password.
type Status struct {
	URL, User string
	Connected bool
	// Problem is why there is no connection or no work, if that is known.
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

// A Source yields jobs and takes shares: a pool, a node, a list of them, or the benchmark.
type Source interface {
	// Run feeds the sink until ctx ends, and then returns nil. An error is one that trying again
	// cannot mend. By the time Run returns, every share submitted so far has had its verdict.
	Run(ctx context.Context, sink Sink) error
	// Submit does not block. It calls done exactly once, from any goroutine, perhaps before it returns.
	Submit(share Share, done func(Verdict))
}
