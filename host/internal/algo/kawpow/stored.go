package kawpow

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"adit/cl"
	"adit/host/internal/search"
	"adit/host/internal/work"
)

// A storedSearcher runs kernels/kawpow.cl on a dataset that is stored on the card.
//
// It keeps the programs of a job's period and of the two beside it. The next is compiled and checked while batches
// run, so only a new epoch or a jump in height needs preparing.
type storedSearcher struct {
	*search.Scanner
	form  *form
	chain *chain
	// known and its dataset serve the self-test, which is their check.
	known        *program
	knownDataset *dataset

	// An epoch begins with the compilation of its builder, and has a dataset once that and its light cache are there.
	epoch    uint64
	builder  *compilation
	dataset  *dataset
	programs []*program
	// probe is the one on the card, or nil. Until it is judged, no program is begun or closed.
	probe *probe
}

func openStored(session *search.Session, f *form, known layout) search.Searcher {
	c := f.chain
	s := &storedSearcher{form: f, chain: c}
	s.Scanner = newScanner(session, f.Plan, f.least(), s.launch)
	s.Do(func() error {
		d := newDataset(s.Device, known, c.cacheAt(c.knownHeight()).await(), s.Programs[buildProgram])
		for d.Err == nil && !d.finished() {
			d.build()
		}
		s.Err, s.knownDataset = d.Err, d
		if s.known = (&program{form: f, height: c.knownHeight(), kernel: s.bind(session, d), passed: true}); s.Err != nil {
			d.Close()
		}
		return s.Err
	})
	return s
}

// bind makes the kernel of a session's program, for a dataset.
func (s *storedSearcher) bind(session *search.Session, d *dataset) *cl.Kernel {
	return session.NewKernel(searchProgram, "search", append([]any{s.Winners, jobArgument{}}, d.arguments...)...)
}

// programFor gives nil if none has been begun.
func (s *storedSearcher) programFor(height uint64) *program {
	if height == s.known.height {
		return s.known
	}
	if at := slices.IndexFunc(s.programs, func(p *program) bool { return s.periodsApart(p.height, height) == 0 }); at >= 0 {
		return s.programs[at]
	}
	return nil
}

func (s *storedSearcher) periodsApart(a, b uint64) uint64 {
	return s.chain.PeriodAt(max(a, b)) - s.chain.PeriodAt(min(a, b))
}

func (s *storedSearcher) Prepared(job *work.Job) bool {
	p := s.programFor(job.Height)
	return p != nil && p.passed
}

func (s *storedSearcher) Prepare(job *work.Job) (search.Step, error) {
	height := job.Height
	step := search.Step{What: fmt.Sprintf("the program for height %d", height)}
	if s.probe != nil {
		return step, s.endCheck()
	}
	if s.release(height); !s.hasDataset(height) {
		step, err := s.prepareDataset(height)
		if err != nil || s.dataset == nil {
			return step, err
		}
		return step, s.advance(height)
	}
	if err := s.advance(height); err != nil {
		return step, err
	}
	return step, s.awaitCompiler()
}

func (s *storedSearcher) hasDataset(height uint64) bool {
	return s.dataset != nil && s.dataset.finished() && s.epoch == s.chain.EpochAt(height)
}

func (s *storedSearcher) prepareDataset(height uint64) (search.Step, error) {
	epoch := s.chain.EpochAt(height)
	step := search.Step{What: fmt.Sprintf("the dataset of epoch %d", epoch)}
	switch {
	case s.builder.running():
		return step, s.awaitCompiler()
	case s.epoch != epoch || s.builder == nil && s.dataset == nil:
		return step, s.beginEpoch(height)
	case s.dataset != nil:
		s.dataset.build()
	case s.builder.session.Err != nil:
		return step, fmt.Errorf("compiling the builder of %s: %w", step.What, s.builder.session.Err)
	default:
		if waiting, ready := s.chain.awaitCache(height); !ready {
			return waiting, s.advance(height)
		}
		s.dataset = newDataset(s.Device, s.form.layoutAt(height), s.chain.cacheAt(height).await(), s.builder.session.Programs[0])
	}
	step.Fraction = float64(s.dataset.built) / float64(s.dataset.items())
	return step, s.dataset.Explain(step.What, s.chain.needs(variantStored, height))
}

// beginEpoch lets go of the last dataset, since few cards have room for two.
func (s *storedSearcher) beginEpoch(height uint64) error {
	if err := s.form.Algorithm.Admit(variantStored, height, s.Device.MostMemory); err != nil {
		return err
	}
	s.chain.cacheAt(height)
	s.closePrograms(func(p *program) bool { return p.kernel != nil })
	s.closeEpoch()
	s.epoch = s.chain.EpochAt(height)
	l, kept := s.form.layoutAt(height), s.Device.TakeKept()
	if d, is := kept.(*dataset); is && d.layout == l {
		s.dataset = d
		return nil
	} else if kept != nil {
		kept.Close()
	}
	s.builder = s.compile(s.form.buildSource(l), height)
	return nil
}

// compiling gives a compilation that is running, or nil. No period's is begun beside another.
func (s *storedSearcher) compiling() *compilation {
	for _, p := range s.programs {
		if p.running() {
			return p.compilation
		}
	}
	if s.builder.running() {
		return s.builder
	}
	return nil
}

func (s *storedSearcher) awaitCompiler() error {
	if c := s.compiling(); c != nil {
		return c.await()
	}
	return nil
}

// advance takes a height's program a step further, if it can do so without waiting for the compiler.
func (s *storedSearcher) advance(height uint64) error {
	switch p := s.programFor(height); {
	case p == nil && s.compiling() == nil:
		s.programs = append(s.programs, &program{form: s.form, height: height, compilation: s.compileIn(s.form, height)})
	case p != nil && p.kernel == nil && !p.running() && s.hasDataset(height):
		return s.beginCheck(p)
	}
	return nil
}

func (s *storedSearcher) compileIn(f *form, height uint64) *compilation {
	return s.compile(f.searchSource(s.form.layoutAt(height), s.chain.PeriodAt(height)), height)
}

// beginCheck queues a compiled program's probe, and does not wait for it: the card would run out of batches.
func (s *storedSearcher) beginCheck(p *program) error {
	if p.kernel = s.bind(p.session, s.dataset); p.session.Err != nil {
		return s.fallBack(p, p.session.Err)
	}
	s.probe = newProbe(p)
	return s.QueueProbe(s.probe.Batch)
}

// endCheck waits for the probe, and holds it against the CPU.
func (s *storedSearcher) endCheck() error {
	probe := s.probe
	s.probe = nil
	finds, err := s.CollectProbe()
	if err != nil && !errors.Is(err, search.ErrWrong) {
		return err
	}
	if fault := cmp.Or(err, probe.judge(finds)); fault != nil {
		return s.fallBack(probe.program, fault)
	}
	probe.program.passed = true
	return nil
}

// fallBack compiles the next form in place of one that is wrong.
func (s *storedSearcher) fallBack(p *program, fault error) error {
	p.close()
	if p.kernel = nil; p.failures == len(fallbacks) {
		return fmt.Errorf("no form of the program for height %d passes its check (%w); %w", p.height, fault, search.ErrWrong)
	}
	f, err := s.form.fallback(p.failures)
	if err != nil {
		return err
	}
	s.Device.Warn(fmt.Sprintf("the program for height %d fails its check (%v); a plainer one mines that period", p.height, fault))
	p.form, p.failures, p.compilation = f, p.failures+1, s.compileIn(f, p.height)
	return nil
}

// Fit gives the card more to get on with while the driver compiles. It keeps the batches of the last resort short,
// whatever the pacer has learnt from other programs.
func (s *storedSearcher) Fit(job *work.Job, first uint64) uint64 {
	if s.Pacer.BatchTime = batchTime; s.compiling() != nil {
		s.Pacer.BatchTime = compilingBatchTime
	}
	fit := s.Scanner.Fit(job, first)
	if p := s.programFor(job.Height); p != nil && p.form != s.form && !p.form.Optimizes {
		return min(fit, uint64(p.form.least()))
	}
	return fit
}

// Queue then sees to the next period, while the card has the most to get on with. A timed trial does without.
func (s *storedSearcher) Queue(batch search.Batch) error {
	height := batch.Job.Height
	if err := s.Scanner.Queue(batch); err != nil || height == s.known.height || s.Device.Punctual {
		return err
	}
	if s.probe != nil {
		if done, err := s.ProbeIsDone(); !done {
			return err
		}
		return s.endCheck()
	}
	s.release(height)
	return s.advance(height + s.chain.PeriodBlocks)
}

func (s *storedSearcher) launch(readback *search.Readback, batch search.Batch) error {
	p := s.programFor(batch.Job.Height)
	if err := p.kernel.SetArgs(1, s.chain.argumentFor(batch)); err != nil {
		return err
	}
	return readback.Launch(p.kernel, p.form.launchOf(batch.Count))
}

// release closes the programs that are of no more use at a height.
func (s *storedSearcher) release(height uint64) {
	s.closePrograms(func(p *program) bool {
		return s.periodsApart(p.height, height) > 1 && !p.running() && !s.InFlight(func(job *work.Job) bool { return s.periodsApart(p.height, job.Height) == 0 })
	})
}

func (s *storedSearcher) closePrograms(such func(*program) bool) {
	var kept []*program
	for _, p := range s.programs {
		if such(p) {
			p.close()
		} else {
			kept = append(kept, p)
		}
	}
	s.programs = kept
}

func (s *storedSearcher) closeEpoch() {
	if s.dataset != nil {
		s.dataset.Close()
	}
	if s.builder != nil {
		s.builder.close()
	}
	s.dataset, s.builder = nil, nil
}

// Close leaves a finished dataset to the device, for the tuner's next trial.
func (s *storedSearcher) Close() {
	s.Scanner.Close()
	s.closePrograms(func(*program) bool { return true })
	if s.dataset != nil && s.dataset.finished() {
		s.Device.Keep(s.dataset)
		s.dataset = nil
	}
	s.closeEpoch()
	s.knownDataset.Close()
}
