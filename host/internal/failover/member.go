package failover

import (
	"context"
	"slices"
	"sync"
	"time"

	"adit/host/internal/work"
)

// maxJobs is how many of a member's latest jobs its shares can be traced to: as many as a
// source itself takes shares of.
const maxJobs = 1024

// A member is one source of a list, and the work.Sink of that source. The list's lock guards it.
type member struct {
	list   *List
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
	// unminable says that no card can mine the job.
	unminable bool
	// since is when the source was started, or last got or lost its work.
	since time.Time
	// relapses counts the times in a row that it lost its work soon after getting it.
	relapses int
	// given are the serials of the jobs that the list's sink has had from it, in rising order.
	// Those up to startSerial are from before the source's latest start.
	given       []uint64
	startSerial uint64

	record record
	tally  tally
	// queue holds the shares that wait for a trial's outcome. Pending ones wait for the source's verdict.
	queue   []submission
	pending int
}

// A submission is a share, and who hears its verdict.
type submission struct {
	share work.Share
	done  func(work.Verdict)
}

func (m *member) start(ctx context.Context, running *sync.WaitGroup) {
	ctx, stop := context.WithCancel(ctx)
	m.stop, m.stopped, m.since, m.startSerial = stop, ctx, time.Now(), work.NextSerial()
	m.record.beginTrial()
	running.Go(func() {
		defer stop()
		err := m.source.Run(ctx, m)
		m.list.update(func() { m.ended(err) })
	})
}

func (m *member) ended(err error) {
	if err != nil {
		// A lone source's error is the program's last word; it need not be said twice.
		if m.failure == nil && len(m.list.members) > 1 {
			m.list.log.Error(err)
		}
		m.failure, m.reviveAt = err, time.Now().Add(revive)
	}
	m.stop, m.job = nil, nil
}

func (m *member) running() bool { return m.stop != nil }

// working says that the member has a job, takes shares of it, and is not on its way out.
func (m *member) working() bool { return m.job != nil && m.stopped.Err() == nil && m.record.open() }

// earning says that the member works, and is believed to pay. A node is believed on a good template,
// since the next block may take months.
func (m *member) earning() bool {
	return m.working() && !m.unminable && !m.tally.lossy() && (!m.record.suspect || m.status.Solo)
}

// wanting says that the member needs a stand-in.
func (m *member) wanting() bool {
	if m.record.failures > 0 || m.tally.lossy() || m.unminable {
		return !m.earning()
	}
	return !m.working() && (m.failure != nil || m.running() && time.Since(m.since) > grace)
}

// settled says that the member has had work for long enough to displace a working one.
func (m *member) settled(working *member) bool {
	switch {
	case m.relapses <= 1:
		return time.Since(m.since) >= settle
	case m.job.Epoch == working.job.Epoch:
		return time.Since(m.since) >= probation
	}
	return time.Since(m.since) >= flapping
}

func (m *member) remember(job *work.Job) {
	if job != nil && !m.gave(job) {
		m.given = append(m.given[max(len(m.given)+1-maxJobs, 0):], job.Serial)
	}
}

func (m *member) gave(job *work.Job) bool {
	_, found := slices.BinarySearch(m.given, job.Serial)
	return found
}

// SetJob hears the source's job, and passes it on if the member is or becomes the active one.
func (m *member) SetJob(job *work.Job) {
	m.list.update(func() {
		switch {
		case m.stopped.Err() != nil:
			job = nil
		case m.job == nil && job != nil:
			m.since, m.failure = time.Now(), nil
		case m.job != nil && job == nil:
			if time.Since(m.since) > flapping {
				m.relapses = 0
			}
			m.since = time.Now()
			m.relapses++
		}
		m.job = job
	})
}

// SetStatus hears the source's status, and passes it on if the member is the active one.
func (m *member) SetStatus(status work.Status) { m.list.update(func() { m.status = status }) }

// submit queues some shares, or none, and passes on those whose turn has come. A source may give its
// verdict at once, so it is called without the lock.
func (m *member) submit(shares ...submission) {
	var calls []func()
	m.list.update(func() {
		for m.queue = append(m.queue, shares...); len(m.queue) > 0; m.queue = m.queue[1:] {
			call := m.route(m.queue[0])
			if call == nil {
				break
			}
			calls = append(calls, call)
		}
	})
	for _, call := range calls {
		call()
	}
}

// route gives the call that deals with a share, or nil if the share must wait for a trial's outcome.
func (m *member) route(s submission) (call func()) {
	// A share from before the source's latest start says nothing of it.
	counted := m.record.open() && s.share.Job.Serial > m.startSerial
	switch {
	case counted:
		m.record.send(time.Since(m.since))
	case m.record.open(), m.status.Solo:
		// A block is never held back.
	case m.record.resting():
		return func() { s.done(work.Unsent("the pool accepts no shares")) }
	default:
		return nil
	}
	m.pending++
	sent := time.Now()
	return func() {
		m.source.Submit(s.share, func(verdict work.Verdict) {
			m.list.update(func() {
				if m.pending--; counted || verdict.Outcome == work.Accepted {
					m.judge(verdict, sent)
				}
			})
			s.done(verdict)
			m.submit()
		})
	}
}

// judge takes a verdict into the record, and says what that changes.
func (m *member) judge(verdict work.Verdict, sent time.Time) {
	verdict.Blameless = verdict.Blameless || m.stopped.Err() != nil
	before, wasLossy := m.record, m.tally.lossy()
	m.record.add(verdict, sent)
	if m.tally.add(verdict); m.record.failures > 0 || m.status.Solo {
		// The record deals with a source that accepts nothing, and a node's blocks are too few to tally.
		m.tally = tally{}
	}
	switch log, url := m.list.log, m.status.URL; {
	case m.tally.lossy() && !wasLossy:
		log.Warnf("%s: %s", url, m.tally.diagnosis)
	case before.suspect && !m.record.suspect:
		log.Infof("%s accepts shares again", url)
	case m.record.failures > before.failures:
		log.Warnf("%s: %s; it is tried again after a pause", url, m.record.diagnosis())
	case m.record.suspect && !before.suspect:
		m.since = time.Now()
		log.Warnf("%s: %s; connecting again", url, m.record.diagnosis())
	}
}
