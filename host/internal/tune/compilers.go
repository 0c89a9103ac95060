package tune

import (
	"context"
	"slices"
	"sync"

	"adit/host/internal/search"
	"adit/host/internal/worker"
)

const (
	maxCompilers = 12
	// memoryPerCompiler covers a context of some hundred MiB, and leaves room for trials that need more.
	memoryPerCompiler = 1 << 30
)

// compilers fill the cache of programs ahead of the trials. Each is a process, since a driver may
// compile one program at a time, or crash on one. They only save time: a program that fails here is
// left to its trial, which then reports why.
type compilers struct {
	setup  worker.Setup
	launch worker.Launch
	limit  int

	ctx     context.Context
	stop    context.CancelFunc
	running sync.WaitGroup

	mu sync.Mutex
	// changed is signalled when a program is done.
	changed *sync.Cond
	waiting []search.Program
	// done has each program that was begun, and says whether it has ended.
	done map[search.Program]bool
	busy int
	idle []*worker.Process
}

func newCompilers(setup worker.Setup, launch worker.Launch, limit int) *compilers {
	c := &compilers{setup: setup, launch: launch, limit: limit, done: map[search.Program]bool{}}
	c.changed = sync.NewCond(&c.mu)
	c.ctx, c.stop = context.WithCancel(context.Background())
	return c
}

// want replaces the programs that wait.
func (c *compilers) want(programs []search.Program) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.waiting = programs
	c.dispatch()
}

// dispatch begins the first programs that wait. The lock is held.
func (c *compilers) dispatch() {
	for ; len(c.waiting) > 0 && c.busy < c.limit; c.waiting = c.waiting[1:] {
		program := c.waiting[0]
		if _, begun := c.done[program]; begun {
			continue
		}
		var process *worker.Process
		if last := len(c.idle) - 1; last >= 0 {
			process, c.idle = c.idle[last], c.idle[:last]
		}
		c.done[program] = false
		c.busy++
		c.running.Go(func() { c.compile(process, program) })
	}
}

func (c *compilers) compile(process *worker.Process, program search.Program) {
	setup, watch := c.setup, worker.Watch{Starting: compilePatience}
	setup.OnlyCompile = []search.Program{program}
	var err error
	if process == nil {
		process, err = c.launch(c.ctx, setup, watch)
	} else {
		err = process.Switch(c.ctx, setup, watch)
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	if err == nil {
		c.idle = append(c.idle, process)
	}
	c.done[program] = true
	c.busy--
	c.dispatch()
	c.changed.Broadcast()
}

// await waits for those of the programs that are begun or about to be.
func (c *compilers) await(ctx context.Context, programs []search.Program) {
	defer context.AfterFunc(ctx, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.changed.Broadcast()
	})()
	c.mu.Lock()
	defer c.mu.Unlock()
	coming := func(program search.Program) bool {
		done, begun := c.done[program]
		return !done && (begun || slices.Contains(c.waiting, program))
	}
	for c.limit > 0 && ctx.Err() == nil && slices.ContainsFunc(programs, coming) {
		c.changed.Wait()
	}
}

func (c *compilers) close() {
	c.want(nil)
	c.stop()
	c.running.Wait()
	for _, process := range c.idle {
		c.running.Go(process.Close)
	}
	c.running.Wait()
	c.idle = nil
}
