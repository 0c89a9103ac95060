package stratum

import "adit/host/internal/work"

// A dialect reads and writes the parameters in which the two kinds of Stratum differ.
type dialect interface {
	subscribeParams(pool address) []any
	// parseExtranonce reads mining.set_extranonce, or the reply to mining.subscribe from its second item on.
	parseExtranonce(params values, old *extranonce) (*extranonce, error)
	// targetMethod is the notice that parseTarget reads.
	targetMethod() string
	parseTarget(params values) (work.Target, error)
	// defaultTarget holds until the pool names one. If nil, jobs wait for that.
	defaultTarget() *work.Target
	// parseJob reads mining.notify, and fills in all of a job but its ID, Serial, Target and Personal.
	parseJob(params values, extranonce extranonce) (*work.Job, error)
	// submitParams follow the user and the job's id.
	submitParams(share work.Share) []any
}

// An extranonce is the bytes that the pool fixes for this miner, and how many the miner adds.
type extranonce struct {
	prefix []byte
	free   int
}
