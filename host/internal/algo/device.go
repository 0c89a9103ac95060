package algo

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
	// Profile makes the searchers opened from now on time each launch, which slows them a little.
	Profile bool
	// Punctual makes its searchers wait for each batch by itself, never for two at once.
	Punctual bool
	// Built, if set, hears of each program that is ready, from any goroutine.
	Built func(done, total int)
	// Logged, if set, hears what the compiler said of each program that it built, from any goroutine.
	Logged func(program, log string)
	// Nap is how its searchers wait. It starts as time.Sleep.
	Nap func(time.Duration)

	info     *cl.DeviceInfo
	context  *cl.Context
	cacheDir string
}

// OpenDevice opens a device. Compiled programs are kept in cacheDir, unless that is empty.
func OpenDevice(device *cl.Device, cacheDir string) (*Device, error) {
	context, err := cl.NewContext(device)
	if err != nil {
		return nil, err
	}
	return &Device{Nap: time.Sleep, info: &device.DeviceInfo, context: context, cacheDir: cacheDir}, nil
}

// Close lets go of the device. Close its searchers first.
func (d *Device) Close() { d.context.Release() }

// Open compiles a plan's programs and takes its memory.
func (d *Device) Open(p *Plan) (Searcher, error) {
	s := &session{device: d, timed: d.Profile}
	programs, err := d.build(p.Programs)
	for _, program := range programs {
		if program != nil {
			s.hold(program)
		}
	}
	var searcher Searcher
	if err == nil {
		searcher, err = p.open(s, programs)
	}
	if err == nil {
		err = s.err
	}
	if err != nil {
		s.Close()
		if cl.OutOfMemory(err) {
			err = fmt.Errorf("%w; %s needs %d MiB of free device memory, %d of them in one piece",
				err, p.algorithm.Name, divUp(p.MemoryBytes, 1<<20), divUp(s.largestBuffer, 1<<20))
		}
		return nil, err
	}
	return searcher, nil
}

// Compile puts programs in the cache, so that opening their plan is quick.
func (d *Device) Compile(sources []Program) error {
	programs, err := d.build(sources)
	for _, program := range programs {
		if program != nil {
			program.Release()
		}
	}
	return err
}

// maxParallelBuilds bounds the host memory that compilers take on a rig with many cards.
const maxParallelBuilds = 4

// build gives the programs in order; after an error, some are nil.
func (d *Device) build(sources []Program) ([]*cl.Program, error) {
	programs := make([]*cl.Program, len(sources))
	var done atomic.Int32
	var group errgroup.Group
	group.SetLimit(1)
	if d.info.GPU {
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
	return programs, group.Wait()
}
