package search

import (
	"fmt"
	"runtime"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"adit/cl"
)

// A Device is an open OpenCL device, on which plans become searchers.
type Device struct {
	Info *cl.DeviceInfo
	// Profile makes the searchers opened from now on time each launch, which slows them a little.
	Profile bool
	// Punctual makes its searchers wait for each batch by itself, never for two at once, and compile nothing ahead.
	Punctual bool
	// Built, if set, hears of each program that is ready, from any goroutine.
	Built func(done, total int)
	// Logged, if set, hears what the compiler said of each program that it built, from any goroutine.
	Logged func(program, log string)
	// Warn hears of a fault that a searcher has got round, from any goroutine. It starts as a function that does nothing.
	Warn func(text string)
	// MostMemory is what a dataset may grow to, whatever its plan's limit was. It starts as the card's MostMemory.
	MostMemory uint64
	// Nap is how its searchers wait. It starts as time.Sleep.
	Nap func(time.Duration)
	// CompileApart, if set, has another process make the binary of a fleeting program. It is called from any goroutine.
	CompileApart func(Program) ([]byte, error)

	context  *cl.Context
	cacheDir string
	kept     Closer
	// failedApart counts the fleeting programs in a row that only this process could build.
	failedApart atomic.Int32
}

// A Closer holds something on a device.
type Closer interface{ Close() }

// OpenDevice opens a device. Compiled programs are kept in cacheDir, unless that is empty.
func OpenDevice(device *cl.Device, cacheDir string) (*Device, error) {
	context, err := cl.NewContext(device)
	if err != nil {
		return nil, err
	}
	info := &device.DeviceInfo
	return &Device{Info: info, Warn: func(string) {}, MostMemory: MostMemory(info), Nap: time.Sleep, context: context, cacheDir: cacheDir}, nil
}

// Close lets go of the device. Close its searchers first.
func (d *Device) Close() {
	d.Keep(nil)
	d.context.Release()
}

// Keep holds a dataset that a searcher leaves for the next, in place of any other, until it is taken or in the way.
func (d *Device) Keep(dataset Closer) {
	if d.kept != nil {
		d.kept.Close()
	}
	d.kept = dataset
}

// TakeKept gives what Keep was given, or nil.
func (d *Device) TakeKept() (dataset Closer) {
	dataset, d.kept = d.kept, nil
	return dataset
}

// Open compiles a plan's programs and takes its memory.
func (d *Device) Open(p *Plan) (Searcher, error) {
	if p.Algorithm == nil || p.Algorithm.Dataset == nil {
		d.Keep(nil)
	}
	s := d.newSession(p.Programs, d.Profile)
	searcher := p.Open(s)
	if s.Err == nil {
		return searcher, nil
	}
	s.Close()
	return nil, s.Explain(p.Algorithm.Name, p.MemoryBytes)
}

// NewSession begins a session with no program, for what a searcher lets go of before it is closed itself.
func (d *Device) NewSession() *Session { return &Session{Device: d} }

// Compile puts programs in the cache, so that opening their plan is quick.
func (d *Device) Compile(sources []Program) error {
	s := d.newSession(sources, false)
	s.Close()
	return s.Err
}

// maxParallelBuilds bounds the host memory that compilers take on a rig with many cards.
const maxParallelBuilds = 4

// newSession begins a session by building its programs.
func (d *Device) newSession(sources []Program, timed bool) *Session {
	programs := make([]*cl.Program, len(sources))
	var done atomic.Int32
	var group errgroup.Group
	group.SetLimit(1)
	if d.Info.GPU {
		// CPU runtimes hold one lock over their compiler, or are not safe without one.
		group.SetLimit(min(runtime.NumCPU(), maxParallelBuilds))
	}
	for i, source := range sources {
		group.Go(func() (err error) {
			if d.cacheDir == "" {
				programs[i], err = d.context.Build(source.Source, source.Options)
			} else {
				programs[i], err = d.context.BuildCached(d.cacheDir, source.Source, source.Options)
			}
			if err != nil {
				return fmt.Errorf("compiling %s: %w", source.Name, err)
			}
			if d.Logged != nil {
				if log := programs[i].Log(); log != "" {
					d.Logged(source.Name, log)
				}
			}
			if d.Built != nil {
				d.Built(int(done.Add(1)), len(sources))
			}
			return nil
		})
	}
	s := &Session{Device: d, Programs: programs, Err: group.Wait(), timed: timed}
	for _, program := range programs {
		if program != nil {
			s.held = append(s.held, program)
		}
	}
	return s
}
