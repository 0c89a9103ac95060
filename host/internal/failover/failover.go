// Package failover makes one work.Source of one or more, in order of preference. The first always
// runs. Each of the others is started only when all before it are without work or accept no shares,
// and stopped once one of those serves again. Of the project it imports only work.
//
// A group chooses whose job is mined (failover.go). Each member runs one source and passes shares to
// it (member.go), and keeps a record of its verdicts (record.go).
package failover

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/sirupsen/logrus"

	"adit/host/internal/work"
)

const (
	// grace is how long a source may be without work before the next is started.
	grace = 3 * time.Second
	// settle is how long a source must have had work to displace a working one. If it has twice
	// lost its work within flapping of getting it, the wait is probation.
	settle    = 2 * time.Second
	probation = 20 * time.Second
	flapping  = 3 * time.Minute
	// linger keeps a displaced source running for the shares of its last batches.
	linger = 3 * time.Second
	// revive is the wait before a source that gave up is run again.
	revive = 30 * time.Second
	tick   = 250 * time.Millisecond
)

// A group is a Source made of Sources.
type group struct {
	log     logrus.FieldLogger
	members []*member
	// wake says that a member may have to be started or stopped.
	wake chan struct{}

	// mu guards the members and all below. It is held while the sink is called, to keep jobs in order.
	mu   sync.Mutex
	sink work.Sink
	// active is the member whose job the sink has, or had last.
	active *member
	job    *work.Job
	status work.Status
}

// New gives a Source that takes its work from the first of the sources that has any and accepts
// shares. It gives up only when all of them have.
func New(log logrus.FieldLogger, sources ...work.Source) work.Source {
	g := &group{log: log, wake: make(chan struct{}, 1)}
	for _, source := range sources {
		g.members = append(g.members, &member{group: g, source: source})
	}
	g.active = g.members[0]
	return g
}

// Run starts and stops the members until ctx ends.
func (g *group) Run(ctx context.Context, sink work.Sink) error {
	g.mu.Lock()
	g.sink = sink
	g.mu.Unlock()

	var running sync.WaitGroup
	defer running.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	for ctx.Err() == nil {
		again, err := g.supervise(ctx, &running)
		if err != nil {
			return err
		}
		select {
		case <-ctx.Done():
		case <-g.wake:
		case <-again:
		}
	}
	return nil
}

// Submit passes a share to the source of its job, active or not.
func (g *group) Submit(share work.Share, done func(work.Verdict)) {
	g.mu.Lock()
	i := slices.IndexFunc(g.members, func(m *member) bool { return m.gave(share.Job) })
	g.mu.Unlock()
	if i < 0 {
		done(work.Unsent("its job had ended"))
		return
	}
	g.members[i].submit(submission{share, done})
}

// update changes a member under the lock, and sees to what follows from that.
func (g *group) update(change func()) {
	g.mu.Lock()
	defer g.mu.Unlock()
	change()
	if g.choose(); !g.calm() {
		select {
		case g.wake <- struct{}{}:
		default:
		}
	}
}

// calm says that only the first member runs, and serves. Then no clock needs watching.
func (g *group) calm() bool {
	return g.members[0].earning() && !slices.ContainsFunc(g.members[1:], (*member).running)
}

// earning says that some member has work and is believed to pay for it.
func (g *group) earning() bool { return slices.ContainsFunc(g.members, (*member).earning) }

// supervise runs the members that are needed and stops the others, and says when to look again. It
// fails once all have given up.
func (g *group) supervise(ctx context.Context, running *sync.WaitGroup) (again <-chan time.Time, err error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if err := g.failure(); err != nil {
		return nil, err
	}
	g.choose()
	needed := true
	for _, m := range g.members {
		if needed || m == g.active && m.working() {
			m.lastNeeded = time.Now()
		}
		switch {
		case !m.running():
			if needed && time.Now().After(m.reviveAt) && m.record.rested(g.earning()) {
				m.start(ctx, running)
			}
		case m.pending > 0:
			// It owes a verdict, perhaps on a block.
		case m.record.resting(), time.Since(m.lastNeeded) > linger:
			m.stop()
		}
		needed = needed && m.wanting()
	}
	if g.calm() {
		return nil, nil
	}
	return time.After(tick), nil
}

// failure is nil until every member has given up.
func (g *group) failure() error {
	var failures []string
	for _, m := range g.members {
		if m.failure == nil {
			return nil
		}
		failures = append(failures, m.failure.Error())
	}
	if len(failures) == 1 {
		return g.members[0].failure
	}
	return errors.New("every pool failed; " + strings.Join(failures, "; "))
}

// choose makes the best member active, and brings the sink up to date with its status and job.
func (g *group) choose() {
	for _, m := range g.members {
		if m.working() && (m == g.active || !g.active.working() || m.settled()) {
			g.activate(m)
			break
		}
	}
	m := g.active
	status, job := m.status, m.job
	if status.Problem == "" && m.record.suspect && !m.earning() {
		status.Problem, status.Rejecting = m.record.diagnosis(), !g.earning()
	}
	if status != g.status {
		g.status = status
		g.sink.SetStatus(status)
	}
	if !m.working() {
		job = nil
	}
	if job != g.job {
		g.job = job
		m.remember(job)
		g.sink.SetJob(job)
	}
}

func (g *group) activate(m *member) {
	from := g.active
	switch back := slices.Index(g.members, m) < slices.Index(g.members, from); {
	case m == from:
	case back && m.record.suspect:
		g.log.Infof("trying %s again", m.status.URL)
	case back:
		g.log.Infof("going back to %s", m.status.URL)
	case from.record.suspect:
		g.log.Warnf("%s has accepted no share; switching to %s", from.status.URL, m.status.URL)
	default:
		g.log.Warnf("%s has no work; switching to %s", from.status.URL, m.status.URL)
	}
	g.active = m
}
