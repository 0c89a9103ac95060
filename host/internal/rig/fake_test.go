package rig

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	logtest "github.com/sirupsen/logrus/hooks/test"

	"adit/cl"
	"adit/host/internal/device"
	"adit/host/internal/search"
	"adit/host/internal/work"
	"adit/host/internal/worker"
)

// The tests run on synctest's clock, so minutes of mining take no time and no load can upset them.
const batchTime = 10 * time.Millisecond

// puzzle has one solution for each header.
var puzzle = &search.Algorithm{
	Name:     "puzzle",
	Protocol: work.Protocol{Dialect: work.Zcash},
	Hash:     func(header, solution []byte) work.Hash { return work.SHA256(slices.Concat(header, solution)) },
	Unit:     search.Unit{CountsFinds: true},
	FindsDue: func(*work.Job) float64 { return 0.25 },
	Check: func(find work.Share, thorough bool) error {
		if thorough && !bytes.Equal(find.Solution, solve(find.Header)) {
			return errors.New("no solution")
		}
		return nil
	},
}

func solve(header []byte) []byte {
	hash := work.SHA256(header)
	return hash[:8]
}

func newJob(id string, content byte, freeBytes int) *work.Job {
	header := make([]byte, work.ZcashHeaderSize)
	header[0] = content
	return &work.Job{ID: id, Serial: work.NextSerial(), Header: header, FreeBytes: freeBytes, Target: work.EasiestTarget()}
}

// A fakeCard opens workers that search one position in each batchTime.
type fakeCard struct {
	index int
	mutex sync.Mutex
	// spoil, if set, changes each batch's finds.
	spoil func([]search.Find) []search.Find
	// openErr fails every start, and testErr every repeated self-test.
	openErr, testErr error
	stalled          bool
	// gathers makes a worker report only when it leaves a task, as a real one does within half a second.
	gathers   bool
	opened    []time.Time
	selfTests int
	current   *fakeWorker
}

func (c *fakeCard) with(change func()) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	change()
}

// able gives the card as one that can mine some algorithms.
func (c *fakeCard) able(algorithms ...*search.Algorithm) Card {
	card := Card{
		Device: &device.Device{Index: c.index, Name: "fake", Info: &cl.DeviceInfo{}}, Settings: map[*search.Algorithm]string{},
		Plan: func(context.Context, *search.Algorithm, func(string, float64)) (Start, error) { return c.open, nil },
	}
	for _, a := range algorithms {
		card.Settings[a] = "usual"
	}
	return card
}

func (c *fakeCard) crash() { c.with(func() { c.current.end(worker.ErrDied) }) }

func (c *fakeCard) open(context.Context, func(worker.Progress)) (worker.Worker, error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.opened = append(c.opened, time.Now()); c.openErr != nil {
		return nil, c.openErr
	}
	w := &fakeWorker{card: c, orders: make(chan worker.Order, 16), reports: make(chan worker.Report)}
	w.Context, w.end = context.WithCancelCause(context.Background())
	c.current = w
	go w.run()
	return w, nil
}

type fakeWorker struct {
	context.Context
	end     context.CancelCauseFunc
	card    *fakeCard
	orders  chan worker.Order
	reports chan worker.Report
	// finished is what it has yet to report.
	finished *worker.Result
}

func (w *fakeWorker) Ready() worker.Ready           { return worker.Ready{Fit: 1, MostMemory: fakeMemory} }
func (w *fakeWorker) Reports() <-chan worker.Report { return w.reports }
func (w *fakeWorker) Err() error                    { return context.Cause(w.Context) }
func (w *fakeWorker) Close()                        { w.end(context.Canceled) }

func (w *fakeWorker) Send(order worker.Order) {
	select {
	case w.orders <- order:
	default:
		panic("orders have piled up")
	}
}

func (w *fakeWorker) report(r worker.Report) {
	select {
	case w.reports <- r:
	case <-w.Done():
	}
}

func (w *fakeWorker) run() {
	var tasks []worker.Task
	var batch worker.Task
	var finished <-chan time.Time
	for {
		if finished == nil && len(tasks) > 0 {
			batch, finished = tasks[0], time.After(batchTime)
			if tasks[0].First, tasks[0].Count = batch.First+1, batch.Count-1; batch.Count == 1 {
				tasks = tasks[1:]
			}
		}
		select {
		case <-w.Done():
			return
		case order := <-w.orders:
			if order.Drop {
				w.report(worker.Report{Dropped: &worker.Dropped{Tasks: tasks}})
				tasks = nil
			}
			if tasks = append(tasks, order.Tasks...); order.SelfTest {
				w.selfTest()
			}
		case <-finished:
			finished = nil
			w.finish(batch, len(tasks) == 0 || tasks[0].ID != batch.ID)
		}
	}
}

func (w *fakeWorker) selfTest() {
	var err error
	if w.card.with(func() { w.card.selfTests++; err = w.card.testErr }); err != nil {
		w.end(err)
		return
	}
	w.report(worker.Report{Tested: true})
}

func (w *fakeWorker) finish(batch worker.Task, leavesTask bool) {
	finds := []search.Find{{Position: batch.First, Solution: solve(batch.Job.HeaderAt(&puzzle.Protocol, batch.First))}}
	var stalled bool
	w.card.with(func() {
		if stalled = w.card.stalled; w.card.spoil != nil {
			finds = w.card.spoil(finds)
		}
	})
	if stalled {
		<-w.Done()
	}
	r := cmp.Or(w.finished, &worker.Result{Task: batch.ID, First: batch.First, Fit: 1})
	if w.finished, r.Count, r.Finds = r, r.Count+1, append(r.Finds, finds...); leavesTask || !w.card.gathers {
		w.finished = nil
		w.report(worker.Report{Result: r})
	}
}

// A fakePool keeps every share, and fails the test at a duplicate, a wrong one, or one that comes after its end.
type fakePool struct {
	t     *testing.T
	mutex sync.Mutex
	seen  map[string]bool
	// judge, if set, gives the verdict on the nth share. Unanswered ones get theirs when the pool stops.
	judge   func(n int) work.Verdict
	waiting []func(work.Verdict)
	fail    chan error
	ended   bool
}

func (p *fakePool) Run(ctx context.Context, _ work.Sink) (err error) {
	select {
	case <-ctx.Done():
	case err = <-p.fail:
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.ended = true
	for _, done := range p.waiting {
		done(work.Verdict{Outcome: work.Unanswered})
	}
	return err
}

func (p *fakePool) Submit(share work.Share, done func(work.Verdict)) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.seen[string(share.Header)] || !bytes.Equal(share.Solution, solve(share.Header)) || !share.Job.Target.MetBy(share.Hash) {
		p.t.Errorf("job %s, position %d: a duplicate or wrong share", share.Job.ID, share.Position)
	}
	if p.ended {
		p.t.Errorf("job %s, position %d: the share came after the source had stopped", share.Job.ID, share.Position)
	}
	p.seen[string(share.Header)] = true
	var verdict work.Verdict
	if p.judge != nil {
		verdict = p.judge(len(p.seen))
	}
	if verdict.Outcome == work.Unanswered {
		p.waiting = append(p.waiting, done)
		return
	}
	done(verdict)
}

func (p *fakePool) count() int {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return len(p.seen)
}

// A bench is a rig of fakes.
type bench struct {
	*Rig
	// group is the first.
	*group
	pool  *fakePool
	cards []*fakeCard
	// halt ends the run, and ended waits for its end and gives its error.
	halt  context.CancelFunc
	ended func() error
}

// onBench runs a test beside a running rig. prepare, if set, comes before the rig starts.
func onBench(t *testing.T, devices int, prepare func(*bench, *Config), test func(*testing.T, *bench)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		b := &bench{pool: &fakePool{t: t, seen: map[string]bool{}, fail: make(chan error)}}
		log, _ := logtest.NewNullLogger()
		config := Config{Groups: []GroupConfig{{Name: DefaultGroup, Source: b.pool, Algorithm: puzzle}}}
		for i := range devices {
			b.cards = append(b.cards, &fakeCard{index: i})
		}
		if prepare != nil {
			prepare(b, &config)
		}
		for _, card := range b.cards {
			g := &config.Groups[0]
			g.Cards = append(g.Cards, card.able(g.Algorithm))
		}
		b.Rig = New(NewJournal(log), config)
		b.group = b.groups[0]

		ctx, cancel := context.WithCancel(t.Context())
		result := make(chan error, 1)
		b.halt, b.ended = cancel, sync.OnceValue(func() error { return <-result })
		go func() { result <- b.Run(ctx) }()
		synctest.Wait()
		defer func() {
			b.halt()
			_ = b.ended()
		}()
		test(t, b)
	})
}

// seen gives the first group as it is now.
func (b *bench) seen() Group { return b.Snapshot().Groups[0] }

// pass lets time go by, and the rig come to rest.
func pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}
