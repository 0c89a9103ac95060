package failover

import (
	"context"
	"errors"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sirupsen/logrus/hooks/test"

	"adit/host/internal/work"
)

// A pool is a source of blocks that has work while it is up, and looks every second.
type pool struct {
	name string

	mu          sync.Mutex
	up, running bool
	failure     error
	epoch       uint64
	// While busy, it owes its verdicts. Otherwise each is `outcome`.
	busy    bool
	outcome work.Outcome
	owed    []func(work.Outcome)
}

func (p *pool) set(up bool, failure error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.up, p.failure = up, failure
}

func (p *pool) poll(running bool) (up bool, epoch uint64, failure error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.running = running
	return p.up, p.epoch, p.failure
}

func (p *pool) Run(ctx context.Context, sink work.Sink) error {
	defer func() { _, _, _ = p.poll(false) }()
	defer sink.SetJob(nil)
	defer p.answer(work.Unanswered)
	for ctx.Err() == nil {
		up, epoch, failure := p.poll(true)
		if failure != nil {
			return failure
		}
		sink.SetStatus(work.Status{URL: p.name, Connected: up, Solo: true})
		if up {
			sink.SetJob(&work.Job{ID: p.name, Epoch: epoch, Serial: work.NextSerial()})
		} else {
			sink.SetJob(nil)
		}
		select {
		case <-ctx.Done():
		case <-time.After(time.Second):
		}
	}
	return nil
}

func (p *pool) Submit(_ work.Share, done func(work.Verdict)) {
	p.mu.Lock()
	p.owed = append(p.owed, func(outcome work.Outcome) { done(work.Verdict{Outcome: outcome, Reason: p.name}) })
	busy, outcome := p.busy, p.outcome
	p.mu.Unlock()
	if !busy {
		p.answer(outcome)
	}
}

// answer gives the verdicts that are owed.
func (p *pool) answer(outcome work.Outcome) {
	p.mu.Lock()
	owed := p.owed
	p.owed = nil
	p.mu.Unlock()
	for _, give := range owed {
		give(outcome)
	}
}

// A scene is the pools a, b and c under a running group, on synctest's clock.
type scene struct {
	*testing.T
	a, b, c *pool
	source  *List
	// first is the best pool's name.
	first string
	logs  *test.Hook
	stop  context.CancelFunc
	ended chan error

	mu     sync.Mutex
	job    *work.Job
	status work.Status
}

func play(t *testing.T, script func(*scene)) {
	synctest.Test(t, func(t *testing.T) {
		s := &scene{T: t, first: "a", a: &pool{name: "a", up: true}, b: &pool{name: "b", up: true}, c: &pool{name: "c", up: true}, ended: make(chan error, 1)}
		log, logs := test.NewNullLogger()
		s.source, s.logs = New(log, s.a, s.b, s.c), logs
		ctx, stop := context.WithCancel(t.Context())
		s.stop = stop
		defer stop()
		go func() { s.ended <- s.source.Run(ctx, s) }()
		script(s)
	})
}

func (s *scene) SetJob(job *work.Job) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.job = job
}

func (s *scene) SetStatus(status work.Status) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.status = status
}

// after lets time pass, checks whose job is being mined and which pools run, and gives the job.
func (s *scene) after(wait time.Duration, mining, running string) *work.Job {
	s.Helper()
	time.Sleep(wait)
	synctest.Wait()
	s.mu.Lock()
	defer s.mu.Unlock()
	var gotMining, gotRunning string
	if s.job != nil {
		gotMining = s.job.ID
	}
	for _, p := range []*pool{s.a, s.b, s.c} {
		p.mu.Lock()
		if p.running {
			gotRunning += p.name
		}
		p.mu.Unlock()
	}
	if gotMining != mining || gotRunning != running || mining != "" && s.status != (work.Status{URL: mining, Connected: true, Solo: true, Backup: mining != s.first}) {
		s.Fatalf("mining on %q with %q running and the status %+v, want %q and %q", gotMining, gotRunning, s.status, mining, running)
	}
	return s.job
}

func (s *scene) submit(job *work.Job) (verdict work.Verdict) {
	s.source.Submit(work.Share{Job: job}, func(v work.Verdict) { verdict = v })
	return verdict
}

func TestInOrderAndBack(t *testing.T) {
	play(t, func(s *scene) {
		s.after(time.Hour, "a", "a")
		s.a.set(false, nil)
		s.after(5*time.Second, "b", "ab")
		s.b.set(false, nil)
		s.after(5*time.Second, "c", "abc")
		s.c.set(false, nil)
		s.after(time.Second, "", "abc")
		s.b.set(true, nil)
		s.after(time.Second, "b", "abc")
		s.after(time.Hour, "b", "ab")
		s.a.set(true, nil)
		s.after(4*time.Second, "a", "ab")
		s.after(4*time.Second, "a", "a")
		if last := s.logs.LastEntry().Message; last != "going back to a" {
			t.Errorf("the log ends with %q", last)
		}
	})
}

func TestReplacedListKeepsWhatStays(t *testing.T) {
	play(t, func(s *scene) {
		ofA := s.after(time.Second, "a", "a")
		s.source.Replace(s.a, s.c)
		if s.after(0, "a", "a") != ofA {
			t.Error("a change of the backups disturbed the first pool")
		}
		s.first = "b"
		s.source.Replace(s.b, s.c)
		s.after(time.Second, "b", "ab")
		if verdict := s.submit(ofA); verdict.Reason != "a" {
			t.Errorf("a late share of the pool that was taken out has the verdict %+v", verdict)
		}
		s.after(linger, "b", "b")
		s.first = "c"
		s.source.Replace(s.c, s.b)
		s.after(time.Second, "b", "bc")
		s.after(time.Minute, "c", "c")
	})
}

func TestBriefOutageStartsNoOtherPool(t *testing.T) {
	play(t, func(s *scene) {
		s.after(time.Minute, "a", "a")
		s.a.set(false, nil)
		s.after(2*time.Second, "", "a")
		s.a.set(true, nil)
		s.after(time.Second, "a", "a")
	})
}

func TestFlappingPoolMustProveItself(t *testing.T) {
	play(t, func(s *scene) {
		for range 2 {
			s.a.set(true, nil)
			s.after(10*time.Second, "a", "a")
			s.a.set(false, nil)
			s.after(5*time.Second, "b", "ab")
		}
		s.a.set(true, nil)
		s.after(15*time.Second, "b", "ab")
		s.after(15*time.Second, "a", "a")
	})
}

func TestFlappingPoolCannotKeepCardsBuildingDatasets(t *testing.T) {
	play(t, func(s *scene) {
		s.b.mu.Lock()
		s.b.epoch = 321
		s.b.mu.Unlock()
		flap := func(mining, running string) {
			s.a.set(true, nil)
			s.after(30*time.Second, mining, running)
			s.a.set(false, nil)
			s.after(5*time.Second, "b", "ab")
		}
		flap("a", "a")
		flap("a", "a")
		for range 10 {
			flap("b", "ab")
		}
		s.a.set(true, nil)
		s.after(flapping+10*time.Second, "a", "a")
	})
}

func TestSharesGoToThePoolOfTheirJob(t *testing.T) {
	play(t, func(s *scene) {
		s.after(time.Second, "a", "a")
		s.a.set(false, nil)
		ofB := s.after(5*time.Second, "b", "ab")
		s.a.set(true, nil)
		ofA := s.after(4*time.Second, "a", "ab")
		if a, b := s.submit(ofA), s.submit(ofB); a.Reason != "a" || b.Reason != "b" {
			t.Errorf("the shares of a and b went to %q and %q", a.Reason, b.Reason)
		}
		s.after(1000*time.Second, "a", "a")
		if verdict := s.submit(ofA); verdict.Reason != "a" {
			t.Errorf("a share of a job that a pool would still know has the verdict %+v", verdict)
		}
		s.after(maxJobs*time.Second, "a", "a")
		if verdict := s.submit(ofA); verdict.Outcome != work.Stale {
			t.Errorf("a share of a forgotten job has the verdict %+v", verdict)
		}
	})
}

func TestPoolThatGaveUpIsTriedAgain(t *testing.T) {
	play(t, func(s *scene) {
		s.after(time.Second, "a", "a")
		s.a.set(false, errors.New("login refused"))
		s.after(2*time.Second, "b", "b")
		s.after(time.Hour, "b", "b")
		s.a.set(true, nil)
		s.after(40*time.Second, "a", "a")
		if n := len(s.logs.AllEntries()); n != 3 {
			t.Errorf("the log has %d lines, want the refusal and two switches", n)
		}
	})
}

func TestGivesUpOnlyWhenAllHave(t *testing.T) {
	play(t, func(s *scene) {
		s.a.set(false, errors.New("a refused"))
		s.b.set(false, errors.New("b refused"))
		s.c.set(false, nil)
		s.after(time.Minute+5*time.Second, "", "c")

		// Now a is run again, and neither works nor gives up.
		s.a.set(false, nil)
		s.after(time.Minute, "", "ac")
		s.c.set(false, errors.New("c refused"))
		if err := <-s.ended; err == nil || !strings.HasSuffix(err.Error(), "a refused; b refused; c refused") {
			t.Errorf("Run ended with %v", err)
		}
		s.after(0, "", "")
	})
}

func TestStoppingIsNoSwitch(t *testing.T) {
	play(t, func(s *scene) {
		s.a.set(false, nil)
		s.after(5*time.Second, "b", "ab")
		s.a.set(true, nil)
		s.after(4*time.Second, "a", "ab")
		s.logs.Reset()
		s.stop()
		if err := <-s.ended; err != nil || len(s.logs.AllEntries()) > 0 {
			t.Errorf("Run ended with %v and the log %v", err, s.logs.AllEntries())
		}
		s.after(0, "", "")
	})
}

func TestNodeIsKeptUntilItHasJudgedItsBlock(t *testing.T) {
	play(t, func(s *scene) {
		s.b.busy = true
		s.a.set(false, nil)
		job, verdicts := s.after(5*time.Second, "b", "ab"), make(chan work.Verdict, 1)
		s.source.Submit(work.Share{Job: job}, func(v work.Verdict) { verdicts <- v })
		s.a.set(true, nil)
		s.after(10*time.Minute, "a", "ab")
		s.b.answer(work.Accepted)
		if s.after(time.Second, "a", "a"); (<-verdicts).Outcome != work.Accepted {
			t.Error("the block was abandoned")
		}
	})
}

func TestNodeThatRejectsEveryBlockIsLeftAndTriedAgainOnAGoodTemplate(t *testing.T) {
	play(t, func(s *scene) {
		s.a.outcome = work.Rejected
		for range shortRun + trialShares {
			s.submit(s.after(time.Hour, "a", "a"))
		}
		s.after(time.Minute, "b", "b")
		// No block may come for months, so the node is believed meanwhile, and needs no stand-in.
		s.after(slowRigPause, "a", "a")
	})
}
