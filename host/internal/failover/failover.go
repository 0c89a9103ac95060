// Package failover makes one work.Source of several, in order of preference. The first always
// runs. Each of the others is started only when all before it are without work, and stopped once
// one of those has work again. Of the project it imports only work.
package failover

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"
	"weak"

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

	// mu guards the members and all below. It is held while the sink is called, to keep jobs in order.
	mu   sync.Mutex
	sink work.Sink
	// active is the member whose job the sink has, or had last.
	active *member
	job    *work.Job
}

// New gives a Source that takes its work from the first of the sources that has any. It gives up
// only when all of them have.
func New(log logrus.FieldLogger, sources ...work.Source) work.Source {
	if len(sources) == 1 {
		return sources[0]
	}
	g := &group{log: log}
	for _, source := range sources {
		g.members = append(g.members, &member{group: g, source: source})
	}
	return g
}

// Run starts and stops the members until ctx ends.
func (g *group) Run(ctx context.Context, sink work.Sink) error {
	g.mu.Lock()
	g.sink, g.active = sink, g.members[0]
	g.mu.Unlock()

	var running sync.WaitGroup
	defer running.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	for {
		if err := g.supervise(ctx, &running); err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return nil
		case <-ticker.C:
		}
	}
}

// Submit passes a share to the source of its job, active or not.
func (g *group) Submit(share work.Share, done func(work.Verdict)) {
	g.mu.Lock()
	i := slices.IndexFunc(g.members, func(m *member) bool { return slices.Contains(m.given, weak.Make(share.Job)) })
	g.mu.Unlock()
	if i < 0 {
		done(work.Verdict{Outcome: work.Stale, Reason: "its job had ended"})
		return
	}
	g.members[i].source.Submit(share, done)
}

// supervise runs the members that are needed and stops the others. It fails once all have given up.
func (g *group) supervise(ctx context.Context, running *sync.WaitGroup) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	now := time.Now()
	g.choose(now)

	var failures []error
	for _, m := range g.members {
		if m.failure != nil {
			failures = append(failures, m.failure)
		}
	}
	if len(failures) == len(g.members) {
		return allFailed(failures)
	}

	needed := true
	for _, m := range g.members {
		switch {
		case needed || m == g.active && m.working():
			m.lastNeeded = now
			if m.stop == nil && !now.Before(m.reviveAt) {
				m.start(ctx, running, now)
			}
		case m.stop != nil && now.Sub(m.lastNeeded) > linger:
			m.stop()
		}
		needed = needed && m.wanting(now)
	}
	return nil
}

// choose makes the best member active, and brings the sink up to date with its job.
func (g *group) choose(now time.Time) {
	for _, m := range g.members {
		if m.working() && (m == g.active || !g.active.working() || m.settled(now)) {
			g.activate(m)
			break
		}
	}
	if m := g.active; g.job != m.job {
		g.job = m.job
		m.remember(m.job)
		g.sink.SetJob(m.job)
	}
}

func (g *group) activate(m *member) {
	if m == g.active {
		return
	}
	if slices.Index(g.members, m) < slices.Index(g.members, g.active) {
		g.log.Infof("going back to %s", m.status.URL)
	} else {
		g.log.Warnf("%s has no work; switching to %s", g.active.status.URL, m.status.URL)
	}
	g.active = m
	g.sink.SetStatus(m.status)
}

// allFailed joins the failures in one line.
func allFailed(failures []error) error {
	text := "every pool failed"
	for _, failure := range failures {
		text += "; " + failure.Error()
	}
	return errors.New(text)
}
