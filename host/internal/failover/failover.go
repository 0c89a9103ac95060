// Package failover makes one work.Source of one or more, in order of preference. The first always
// runs. Each of the others is started only when all before it are without work that the cards can
// mine or accept no shares, and stopped once one of those serves again. Of the project it imports only work.
//
// A List chooses whose job is mined (failover.go). Each member runs one source and passes shares to
// it (member.go), and keeps a record of its verdicts (record.go) and a tally of its losses (tally.go).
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
	// lost its work within flapping of getting it, the wait is probation, or flapping itself where the
	// way there and the way back would each cost a dataset.
	settle    = 2 * time.Second
	probation = 20 * time.Second
	flapping  = 3 * time.Minute
	// linger keeps a displaced source running for the shares of its last batches.
	linger = 3 * time.Second
	// revive is the wait before a source that gave up is run again.
	revive = 30 * time.Second
	tick   = 250 * time.Millisecond
	// calmTick is how often a Chooser is asked whether it can still mine the first source's job.
	calmTick = time.Second
)

// A List is a Source made of Sources.
type List struct {
	log logrus.FieldLogger
	// wake says that a member may have to be started or stopped.
	wake chan struct{}

	// mu guards the members and all below. It is held while the sink is called, to keep jobs in order.
	mu      sync.Mutex
	members []*member
	// retired members have left the list, and linger.
	retired []*member
	sink    work.Sink
	// chooser is the sink, or nil if that is none.
	chooser work.Chooser
	// active is the member whose job the sink has, or had last.
	active *member
	job    *work.Job
	status work.Status
}

// New gives a Source that takes its work from the first of the sources that has any and accepts
// shares. It gives up only when all of them have.
func New(log logrus.FieldLogger, sources ...work.Source) *List {
	l := &List{log: log, wake: make(chan struct{}, 1)}
	l.Replace(sources...)
	return l
}

// Replace gives the list other sources, also while it runs. One that it had already keeps its connection and its record.
func (l *List) Replace(sources ...work.Source) {
	l.update(func() {
		old := l.members
		l.members = make([]*member, len(sources))
		for i, source := range sources {
			l.members[i] = &member{list: l, source: source}
			if at := slices.IndexFunc(old, func(m *member) bool { return m.source == source }); at >= 0 {
				l.members[i] = old[at]
				old = slices.Delete(old, at, at+1)
			}
		}
		for _, m := range old {
			m.lastNeeded, l.retired = time.Now(), append(l.retired, m)
		}
		if !slices.Contains(l.members, l.active) {
			l.active = l.members[0]
		}
	})
}

// Run starts and stops the members until ctx ends. After it has failed it may be called again, and then waits to revive them.
func (l *List) Run(ctx context.Context, sink work.Sink) error {
	l.mu.Lock()
	l.sink = sink
	l.chooser, _ = sink.(work.Chooser)
	for _, m := range l.members {
		m.failure = nil
	}
	l.mu.Unlock()

	var running sync.WaitGroup
	defer running.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	for ctx.Err() == nil {
		again, err := l.supervise(ctx, &running)
		if err != nil {
			return err
		}
		select {
		case <-ctx.Done():
		case <-l.wake:
		case <-again:
		}
	}
	return nil
}

// Submit passes a share to the source of its job, active or not.
func (l *List) Submit(share work.Share, done func(work.Verdict)) {
	l.mu.Lock()
	members := slices.Concat(l.members, l.retired)
	i := slices.IndexFunc(members, func(m *member) bool { return m.gave(share.Job) })
	l.mu.Unlock()
	if i < 0 {
		done(work.Unsent("its job had ended"))
		return
	}
	members[i].submit(submission{share, done})
}

// update changes a member under the lock, and sees to what follows from that.
func (l *List) update(change func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if change(); l.sink == nil {
		return
	}
	if l.choose(); !l.calm() {
		select {
		case l.wake <- struct{}{}:
		default:
		}
	}
}

// calm says that only the first member runs, and serves.
func (l *List) calm() bool {
	return l.members[0].earning() && !slices.ContainsFunc(l.members[1:], (*member).running) && len(l.retired) == 0
}

// earning says that some member has work and is believed to pay for it.
func (l *List) earning() bool { return slices.ContainsFunc(l.members, (*member).earning) }

// supervise runs the members that are needed and stops the others, and says when to look again. It
// fails once all have given up.
func (l *List) supervise(ctx context.Context, running *sync.WaitGroup) (again <-chan time.Time, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if err := l.failure(); err != nil {
		return nil, err
	}
	l.choose()
	needed := true
	for _, m := range l.members {
		if needed || m == l.active && m.working() {
			m.lastNeeded = time.Now()
		}
		switch {
		case !m.running():
			if needed && time.Now().After(m.reviveAt) && m.record.rested(l.earning()) {
				m.start(ctx, running)
			}
		case m.pending > 0:
			// It owes a verdict, perhaps on a block.
		case m.record.resting(), time.Since(m.lastNeeded) > linger:
			m.stop()
		}
		needed = needed && m.wanting()
	}
	l.retired = slices.DeleteFunc(l.retired, func(m *member) bool {
		if m.running() && m.pending == 0 && time.Since(m.lastNeeded) > linger {
			m.stop()
		}
		return !m.running()
	})
	switch {
	case !l.calm():
		return time.After(tick), nil
	case l.chooser != nil:
		return time.After(calmTick), nil
	}
	return nil, nil
}

// failure is nil until every member has given up.
func (l *List) failure() error {
	var failures []string
	for _, m := range l.members {
		if m.failure == nil {
			return nil
		}
		failures = append(failures, m.failure.Error())
	}
	if len(failures) == 1 {
		return l.members[0].failure
	}
	return errors.New("every pool failed; " + strings.Join(failures, "; "))
}

// choose makes the best member active, and brings the sink up to date with its status and job.
func (l *List) choose() {
	for _, m := range l.members {
		m.unminable = l.chooser != nil && m.job != nil && !l.chooser.CanMine(m.status.Algorithm, m.job)
	}
	for _, m := range l.members {
		if m.unminable || m.tally.lossy() && l.earning() {
			continue
		}
		if m.working() && (m == l.active || !l.active.working() || l.active.unminable || m.settled(l.active)) {
			l.activate(m)
			break
		}
	}
	m := l.active
	status, job := m.status, m.job
	status.Backup = m != l.members[0]
	if status.Problem == "" && m.record.suspect && !m.earning() {
		status.Problem, status.Rejecting = m.record.diagnosis(), !l.earning()
	}
	if status.Problem == "" && m.tally.lossy() {
		status.Problem, status.Lossy = m.tally.diagnosis, !l.earning()
	}
	if status != l.status {
		l.status = status
		l.sink.SetStatus(status)
	}
	if !m.working() {
		job = nil
	}
	if job != l.job {
		l.job = job
		m.remember(job)
		l.sink.SetJob(job)
	}
}

func (l *List) activate(m *member) {
	from := l.active
	switch back := slices.Index(l.members, m) < slices.Index(l.members, from); {
	case m == from:
	case back && m.record.suspect:
		l.log.Infof("trying %s again", m.status.URL)
	case back:
		l.log.Infof("going back to %s", m.status.URL)
	case from.unminable:
		l.log.Warnf("no card can mine for %s; switching to %s", from.status.URL, m.status.URL)
	case from.tally.lossy():
		l.log.Warnf("%s loses most shares; switching to %s", from.status.URL, m.status.URL)
	case from.record.suspect:
		l.log.Warnf("%s has accepted no share; switching to %s", from.status.URL, m.status.URL)
	default:
		l.log.Warnf("%s has no work; switching to %s", from.status.URL, m.status.URL)
	}
	l.active = m
}
