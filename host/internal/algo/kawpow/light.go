package kawpow

import (
	"fmt"

	"adit/cl"
	"adit/host/internal/hash/progpow"
	"adit/host/internal/search"
	"adit/host/internal/work"
)

// A lightSearcher runs kernels/kawpow/light.cl, which needs only the light cache and is compiled only once.
type lightSearcher struct {
	*search.Scanner
	chain  *chain
	kernel *cl.Kernel
	// known is the self-test's, and current is nil until a job has come.
	known, current *lightEpoch
}

// A lightEpoch is L1 and the light cache, on the device.
type lightEpoch struct {
	*search.Session
	progpow.Epoch
	number uint64
	words  *cl.Buffer
}

// periodArgument and stepArgument are the period_t and step_t of the kernel.
type periodArgument struct {
	cacheItems, rows uint32
	steps            [progpow.StepCount]stepArgument
}

type stepArgument struct {
	source, operation, a, b uint8
	destination, selector   uint32
}

func (c *chain) openLight(session *search.Session, p *search.Plan) search.Searcher {
	s := &lightSearcher{chain: c}
	s.Scanner = newScanner(session, p, p.Card.ComputeUnits, s.launch)
	s.kernel = s.NewKernel(0, "search", s.Winners)
	s.known = s.load(session, c.knownHeight())
	return s
}

func (s *lightSearcher) load(session *search.Session, height uint64) *lightEpoch {
	cache := s.chain.cacheAt(height).await()
	return &lightEpoch{session, cache.Epoch, s.chain.EpochAt(height), upload(session, s.Commands, cache.L1[:], cache)}
}

func (s *lightSearcher) epochFor(job *work.Job) *lightEpoch {
	for _, e := range []*lightEpoch{s.known, s.current} {
		if e != nil && e.number == s.chain.EpochAt(job.Height) {
			return e
		}
	}
	return nil
}

func (s *lightSearcher) Prepared(job *work.Job) bool { return s.epochFor(job) != nil }

func (s *lightSearcher) Prepare(job *work.Job) (search.Step, error) {
	step, ready := s.chain.awaitCache(job.Height)
	if !ready {
		return step, nil
	}
	s.dropCurrent()
	s.current = s.load(s.Device.NewSession(), job.Height)
	return step, s.current.Err
}

// awaitCache is the first step towards any epoch.
func (c *chain) awaitCache(height uint64) (step search.Step, ready bool) {
	return search.Step{What: fmt.Sprintf("the light cache of epoch %d", c.EpochAt(height))}, closedWithin(stepTime, c.cacheAt(height).ready)
}

func (s *lightSearcher) launch(readback *search.Readback, batch search.Batch) error {
	epoch := s.epochFor(batch.Job)
	period := periodArgument{cacheItems: uint32(epoch.CacheItems), rows: uint32(epoch.Rows)}
	for i, step := range progpow.NewProgram(s.chain.PeriodAt(batch.Job.Height)) {
		period.steps[i] = stepArgument{uint8(step.Source), uint8(step.Operation), uint8(step.A), uint8(step.B), step.Destination, step.Selector}
	}
	if err := s.kernel.SetArgs(1, s.chain.argumentFor(batch), period, epoch.words); err != nil {
		return err
	}
	return readback.Launch(s.kernel, search.Launch{Kernel: "search", Groups: int(batch.Count), LocalSize: 1})
}

func (s *lightSearcher) dropCurrent() {
	if s.current != nil {
		s.current.Close()
	}
}

func (s *lightSearcher) Close() {
	s.Scanner.Close()
	s.dropCurrent()
}
