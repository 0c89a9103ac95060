package tune

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"adit/cl"
	"adit/host/internal/meter"
	"adit/host/internal/search"
	"adit/host/internal/work"
	"adit/host/internal/worker"
)

const (
	// quickTime is the length of a quick run, and a thorough one has thoroughFactor times its nonces.
	quickTime      = 250 * time.Millisecond
	thoroughFactor = 3
	// fewestNonces are enough for a slope, on a device that takes seconds for each.
	fewestNonces = meter.LeastMarks
	// quickWinners is how many winning hashes a quick run should meet.
	quickWinners = 64
	// hopeless is how many times slower than its rival a run may be before it is cut short.
	hopeless = 1.5

	// compilePatience is how long one program may take to compile.
	compilePatience = 90 * time.Second
	// gpuPatience is how long a self-test or a batch may take on a GPU whose first ones were quick.
	gpuPatience = 5 * time.Second
)

// A card runs trials on one device, in a worker that lives until one of them fails.
type card struct {
	algorithm *search.Algorithm
	setup     worker.Setup
	launch    worker.Launch
	compilers *compilers

	process *worker.Process
	// loaded is the setting that the process has.
	loaded *setting
	// patience is how long a self-test or a batch may take. It is 0 until a setting has worked.
	patience, leastPatience time.Duration

	// The first setting that works fixes the job, the nonces of a quick run, and what is to be found.
	job    *work.Job
	nonces uint64
	found  []uint64
}

// newCard starts nothing yet. The setup's knobs are not used. There is room for so many processes that compile ahead.
func newCard(a *search.Algorithm, device *cl.DeviceInfo, setup worker.Setup, launch worker.Launch, room int) *card {
	c := &card{algorithm: a, setup: setup, launch: launch, leastPatience: gpuPatience}
	helpers := min(room, maxCompilers)
	if !device.GPU {
		// Its cores are what is measured, and its runtime compiles at a kernel's first launch.
		helpers, c.leastPatience = 0, compilePatience
	}
	// The trial's own process compiles several programs at once, and so beats a single helper.
	if setup.CacheDir == "" || helpers < 2 {
		helpers = 0
	}
	c.compilers = newCompilers(setup, launch, helpers)
	return c
}

func (c *card) close() {
	c.compilers.close()
	c.unload()
}

func (c *card) unload() {
	if c.process != nil {
		c.process.Close()
	}
	c.process, c.loaded = nil, nil
}

func (c *card) prepare(programs []search.Program) { c.compilers.want(programs) }

func (c *card) measure(ctx context.Context, s *setting, thorough bool, toBeat float64) (rate float64, err error) {
	defer func() {
		// Kernels that went wrong may have left the driver in any state.
		if err != nil {
			c.unload()
		}
	}()
	if err := c.load(ctx, s); err != nil {
		return 0, err
	}
	if c.found == nil {
		if err := c.calibrate(ctx); err != nil {
			return 0, err
		}
	}
	count := c.nonces
	if thorough && count > fewestNonces {
		count *= thoroughFactor
	}
	results, m, err := c.run(ctx, count, toBeat)
	if err != nil {
		return 0, err
	}
	return m.Steady(), c.check(results)
}

// load has the worker compile a setting and pass the self-test.
func (c *card) load(life context.Context, s *setting) (err error) {
	if c.loaded == s {
		return nil
	}
	c.compilers.await(life, s.plan.Programs)

	// A self-test that hangs need not be given as long as a compiler.
	ctx, cancel := context.WithCancelCause(life)
	defer cancel(nil)
	var testing time.Time
	watch := worker.Watch{Starting: compilePatience, Patience: c.patience, Progress: func(p worker.Progress) {
		if testing = time.Now(); p.Testing && c.patience > 0 {
			time.AfterFunc(c.patience, func() { cancel(fmt.Errorf("%w in the self-test", worker.ErrFroze)) })
		}
	}}
	setup := c.setup
	setup.Knobs, setup.Punctual = s.knobs, true
	if c.process == nil {
		c.process, err = c.launch(ctx, setup, watch)
	} else {
		err = c.process.Switch(ctx, setup, watch)
	}
	if err != nil {
		return err
	}
	if c.loaded = s; c.patience == 0 {
		c.patience = max(c.leastPatience, 10*time.Since(testing))
	}
	if c.algorithm.Dataset != nil {
		// What the first batch waits for must not count as the setting's slowness.
		c.job = cmp.Or(c.job, c.testJob(s, work.Target{}))
		_, _, err = c.run(life, 1, 0)
	}
	return err
}

func (c *card) testJob(s *setting, target work.Target) *work.Job {
	job := c.algorithm.TestJob(c.algorithm.Protocol.Personal, target)
	job.Height = s.plan.Height
	return job
}

// calibrate fits the trials' job to the device's speed.
func (c *card) calibrate(ctx context.Context) error {
	c.job = c.testJob(c.loaded, work.Target{})
	for count := max(c.process.Ready().Fit, 1); ; count *= 4 {
		_, m, err := c.run(ctx, count, 0)
		if err != nil {
			return err
		}
		if m.Total.Busy >= quickTime/4 {
			c.nonces = max(uint64(m.Steady()*quickTime.Seconds()), fewestNonces)
			break
		}
	}
	c.job = c.testJob(c.loaded, work.TargetFromWork(max(float64(c.nonces)/quickWinners, 1)))
	return nil
}

// run searches the job's first nonces, and meters them by the worker's own clock.
func (c *card) run(ctx context.Context, count uint64, toBeat float64) (results []*worker.Result, m meter.Meter, err error) {
	run, giveUp := worker.NewRun(c.process), make(chan struct{}, 1)
	if toBeat > 0 {
		time.AfterFunc(time.Duration(hopeless*float64(count)/toBeat*float64(time.Second)), func() { giveUp <- struct{}{} })
	}
	run.Send(worker.Order{Tasks: []worker.Task{{Job: c.job, Count: count}}})
	for len(run.Tasks) > 0 || run.Dropping {
		switch report, err := run.Next(ctx, giveUp); {
		case err != nil:
			return nil, m, err
		case report.Result != nil:
			results = append(results, report.Result)
			m.Add(float64(report.Result.Count), report.Result.Took)
		case report == worker.Report{}:
			run.Send(worker.Order{Drop: true})
		}
	}
	return results, m, nil
}

// check has the CPU verify all that a run found, and holds it against what the first run did.
func (c *card) check(run []*worker.Result) error {
	found := []uint64{}
	var searched uint64
	for _, r := range run {
		findings := worker.Check(c.algorithm, r, 1)
		if len(findings.Faults) > 0 {
			return fmt.Errorf("a wrong result at %w", findings.Faults[0])
		}
		for _, share := range findings.Shares {
			found = append(found, share.Position)
		}
		searched += r.Count
	}
	if c.found == nil {
		c.found = found
	}
	due := 0
	for _, position := range c.found {
		if position < searched {
			due++
		}
	}
	if len(found) < due-c.algorithm.MayMiss(due) {
		return fmt.Errorf("it loses solutions: %d found of %d", len(found), due)
	}
	return nil
}
