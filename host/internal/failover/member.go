package failover

import (
	"context"
	"slices"
	"sync"
	"time"
	"weak"

	"adit/host/internal/work"
)

// maxJobs is how many of a member's latest jobs its shares can be traced to: as many as a
// source itself takes shares of.
const maxJobs = 1024

// A member is one source of a group, and the work.Sink of that source. The group's lock guards it.
type member struct {
	group  *group
	source work.Source

	// stop is nil unless the source is running, and stopped is the context that it ends.
	stop       context.CancelFunc
	stopped    context.Context
	lastNeeded time.Time
	// failure is why the source gave up. It stands until the source gives work.
	failure  error
	reviveAt time.Time

	status work.Status
	job    *work.Job
	// since is when the source was started, or last got or lost its work.
	since time.Time
	// relapses counts the times in a row that it lost its work soon after getting it.
	relapses int
	// given are the jobs that the group's sink has had from it, oldest first. They may be large, and
	// one that nobody else holds can have no share.
	given []weak.Pointer[work.Job]
}

func (m *member) start(ctx context.Context, running *sync.WaitGroup, now time.Time) {
	ctx, stop := context.WithCancel(ctx)
	m.stop, m.stopped, m.since = stop, ctx, now
	running.Go(func() {
		defer stop()
		m.ended(m.source.Run(ctx, m))
	})
}

func (m *member) ended(err error) {
	g := m.group
	g.mu.Lock()
	defer g.mu.Unlock()
	now := time.Now()
	if err != nil {
		if m.failure == nil {
			g.log.Error(err)
		}
		m.failure, m.reviveAt = err, now.Add(revive)
	}
	m.stop, m.job = nil, nil
	g.choose(now)
}

// working says that the member has a job, and is not on its way out.
func (m *member) working() bool { return m.job != nil && m.stopped.Err() == nil }

// wanting says that the member has been without work for long enough to need a stand-in.
func (m *member) wanting(now time.Time) bool {
	return m.job == nil && (m.failure != nil || m.stop != nil && now.Sub(m.since) > grace)
}

// settled says that the member has had work for long enough to displace a working one.
func (m *member) settled(now time.Time) bool {
	if m.relapses > 1 {
		return now.Sub(m.since) >= probation
	}
	return now.Sub(m.since) >= settle
}

func (m *member) remember(job *work.Job) {
	if job == nil {
		return
	}
	if len(m.given) == maxJobs {
		m.given = slices.Delete(m.given, 0, 1)
	}
	m.given = append(m.given, weak.Make(job))
}

// SetJob hears the source's job, and passes it on if the member is or becomes the active one.
func (m *member) SetJob(job *work.Job) {
	g := m.group
	g.mu.Lock()
	defer g.mu.Unlock()
	now := time.Now()
	switch {
	case m.stopped.Err() != nil:
		job = nil
	case m.job == nil && job != nil:
		m.since, m.failure = now, nil
	case m.job != nil && job == nil:
		if now.Sub(m.since) > flapping {
			m.relapses = 0
		}
		m.since = now
		m.relapses++
	}
	m.job = job
	g.choose(now)
}

// SetStatus passes on the status of the active member.
func (m *member) SetStatus(status work.Status) {
	g := m.group
	g.mu.Lock()
	defer g.mu.Unlock()
	m.status = status
	if m == g.active {
		g.sink.SetStatus(status)
	}
}
