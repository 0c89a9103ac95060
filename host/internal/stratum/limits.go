package stratum

import "time"

// What a pool may send. Each limit is far above what real pools do; docs/developers/pool-client.md states them.
const (
	maxLineBytes        = 256 << 10
	maxNesting          = 16
	maxBranches         = 32
	maxExtranonceBytes  = 64
	maxJobIDBytes       = 256
	maxNoticesPerSecond = 300
	maxBadLinesInARow   = 20
	maxRemarksPerMinute = 10
	maxRedirectWait     = 30 * time.Second
	epochChangesInARow  = 3
	epochChangeTime     = 2 * time.Minute
)

// What the client keeps.
const (
	// maxJobs is how many of the latest jobs still take shares: fewer, if they would fill maxJobsBytes.
	maxJobs      = 1024
	maxJobsBytes = 8 << 20
	// maxPendingShares bounds the shares that wait to be sent, and also those that await a verdict.
	maxPendingShares = 4096
	// windowBytes bounds the shares in flight: NOMP pools hang up on 10,240 bytes not yet handled.
	windowBytes = 8 << 10
)

const defaultTimeout = 2 * time.Minute

// patience is how long a client waits for each thing.
type patience struct {
	dial, firstJob, silence, verdict time.Duration
	// quiet is the silence after which the pool is asked for a sign of life.
	quiet time.Duration
	// login is how long a pool that has never given work may refuse the login.
	login time.Duration
	// betterJob is the wait for a job that can be mined, after one that cannot.
	betterJob time.Duration
	// window is how long an unanswered share holds back those behind it.
	window time.Duration
	// farewell is the wait for verdicts once the miner is stopping.
	farewell              time.Duration
	firstRetry, lastRetry time.Duration
	// healthy is how long a connection must give work to reset the delay between retries.
	healthy time.Duration
	// tick is how often a connection's deadlines are looked at.
	tick time.Duration
}

// patienceWithin keeps firstJob and lastRetry short enough that a pool which comes back is
// giving work within 35 s: failover needs the rest of its minute.
func patienceWithin(timeout time.Duration) patience {
	return patience{
		dial:       min(timeout, 10*time.Second),
		firstJob:   min(timeout, 20*time.Second),
		verdict:    min(timeout, 15*time.Second),
		silence:    timeout,
		quiet:      timeout - min(timeout/2, 15*time.Second),
		login:      10 * time.Minute,
		betterJob:  2 * time.Second,
		window:     time.Second,
		farewell:   2 * time.Second,
		firstRetry: 500 * time.Millisecond,
		lastRetry:  12 * time.Second,
		healthy:    10 * time.Second,
		tick:       max(time.Millisecond, min(timeout/4, time.Second)),
	}
}

// A quota allows so many events in each period.
type quota struct {
	most   int
	period time.Duration
	began  time.Time
	used   int
}

func (q *quota) allow() bool {
	if now := time.Now(); now.Sub(q.began) >= q.period {
		q.began, q.used = now, 0
	}
	q.used++
	return q.used <= q.most
}
