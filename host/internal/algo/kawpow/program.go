package kawpow

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"adit/cl"
	"adit/host/internal/search"
	"adit/host/internal/work"
)

// compilePatience is how long a compiler may take before it counts as hung.
const compilePatience = 5 * time.Minute

// A compilation runs beside the searcher. Its session may be used once `done` is closed.
type compilation struct {
	began   time.Time
	done    chan struct{}
	session *search.Session
}

func compile(device *search.Device, source search.Program) *compilation {
	c := &compilation{began: time.Now(), done: make(chan struct{})}
	go func() {
		defer close(c.done)
		c.session = device.BuildFleeting(source)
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
	// kernel is nil until the program is compiled and its dataset is built, and then it is checked at once.
	kernel *cl.Kernel
}

// probeCount nonces are searched by a new program. The CPU works out those that are probed, which between them are
// each of the nonces that go side by side, in both halves of a warp.
const probeCount = 128

var probed = []uint64{0, 21, 58, probeCount - 1}

// probe gives a batch for a height, and finds that must be among its own. The target lets in about four hashes of five.
func (c *chain) probe(height uint64) (batch search.Batch, want []search.Find) {
	job := &work.Job{Header: work.KawPowHeader(make([]byte, len(work.Hash{})), 0), Height: height}
	for _, position := range probed {
		header := probeHeader(job, position)
		want = append(want, search.Find{Position: position, Solution: c.mix(height, header)})
		if hash := c.hash(header, want[len(want)-1].Solution); !job.Target.MetBy(hash) {
			job.Target = work.Target(hash)
		}
	}
	return search.Batch{Job: job, Count: probeCount}, want
}

func probeHeader(job *work.Job, position uint64) []byte {
	return job.HeaderAt(&work.Protocol{Dialect: work.KawPow}, position)
}

// judge says what is wrong with the finds of a probe.
func (c *chain) judge(job *work.Job, finds, want []search.Find) error {
	for _, find := range finds {
		if !job.Target.NearlyMetBy(c.hash(probeHeader(job, find.Position), find.Solution)) {
			return errors.New("it reports a hash that misses the target")
		}
	}
	for _, find := range want {
		if !slices.ContainsFunc(finds, find.Matches) {
			return errors.New("its hashes are not the CPU's")
		}
	}
	return nil
}
