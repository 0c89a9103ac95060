package kawpow

import (
	"fmt"
	"time"

	"adit/cl"
	"adit/host/internal/search"
)

// compilePatience is how long a compiler may take before it counts as hung.
const compilePatience = 5 * time.Minute

// A compilation runs beside the searcher. Its session may be used once `done` is closed.
type compilation struct {
	began   time.Time
	done    chan struct{}
	session *search.Session
}

// compile begins a program that belongs to a height's epoch.
func (s *storedSearcher) compile(source search.Program, height uint64) *compilation {
	c := &compilation{began: time.Now(), done: make(chan struct{})}
	go func() {
		defer close(c.done)
		c.session = s.Device.BuildFleeting(source, s.chain.needs(variantStored, height))
	}()
	return c
}

// running may be asked of nil.
func (c *compilation) running() bool { return c != nil && !closed(c.done) }

// await is a step of preparing.
func (c *compilation) await() error {
	if !closedWithin(stepTime, c.done) && time.Since(c.began) > compilePatience {
		return fmt.Errorf("the driver's compiler has not finished in %v", compilePatience)
	}
	return nil
}

func (c *compilation) close() {
	<-c.done
	c.session.Close()
}

// A program is one period's kernel.
type program struct {
	*compilation
	form *form
	// height is one of the period's, and failures counts the forms that were wrong before this one.
	height   uint64
	failures int
	// kernel is nil until the program is compiled and its dataset is built. It mines only once its probe has passed.
	kernel *cl.Kernel
	passed bool
}
