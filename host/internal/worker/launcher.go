package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sirupsen/logrus"
)

const (
	// listPatience allows for a rig of many cards whose driver is not loaded yet. A driver that is then
	// asked again by itself gets a third of that.
	listPatience = 60 * time.Second
	// coldPatience allows for one program's compiling, or a first batch, on a slow and busy machine.
	coldPatience = 10 * time.Minute
)

// A Launcher knows the devices and starts their workers. Loading a driver can take a second, so
// the child that listed the devices is kept, and becomes the first worker.
type Launcher struct {
	Listing Listing
	spare   atomic.Pointer[Process]

	log      *logrus.Logger
	drivers  []Driver
	patience time.Duration
	// alone has the environment for each Ref whose workers load no driver but their own.
	alone sync.Map
}

// A Driver is one of the system's OpenCL drivers.
type Driver struct {
	Name string
	// Alone is the environment in which a process loads no other.
	Alone []string
}

// NewLauncher lists the devices in a child. What drivers print goes to the log. An error means that
// a driver crashed or hung, and that no other could be kept apart from it.
func NewLauncher(ctx context.Context, log *logrus.Logger, drivers ...Driver) (*Launcher, error) {
	l := &Launcher{log: log, drivers: drivers, patience: listPatience}
	if err := l.list(ctx); err != nil {
		return nil, fmt.Errorf("listing the OpenCL devices: %w", err)
	}
	return l, nil
}

func (l *Launcher) list(ctx context.Context) error {
	p, listing, err := l.startAndList(ctx, l.patience)
	switch {
	case err == nil:
		l.Listing = *listing
		l.spare.Store(p)
	case l.maySeparate(err):
		l.Listing, err = l.separate(ctx), context.Cause(ctx)
	}
	return err
}

func (l *Launcher) maySeparate(err error) bool {
	return len(l.drivers) > 1 && (errors.Is(err, ErrDied) || errors.Is(err, ErrFroze))
}

// separate asks each driver in a child of its own, since one that crashes or hangs takes along all
// that were loaded beside it. From then on, the workers of those that answer load no other.
func (l *Launcher) separate(ctx context.Context) (all Listing) {
	listings := make([]Listing, len(l.drivers))
	var asking sync.WaitGroup
	for i, driver := range l.drivers {
		asking.Go(func() {
			var err error
			if listings[i], err = l.listOnce(ctx, l.patience/3, driver.Alone); err != nil {
				listings[i].Problems = []string{fmt.Sprintf("%s: %v", driver.Name, err)}
			}
		})
	}
	asking.Wait()
	for i, listing := range listings {
		all.Problems = append(all.Problems, listing.Problems...)
		for at, device := range listing.Devices {
			// Two entries may lead to one driver.
			if ref := listing.Ref(at); all.find(ref) < 0 {
				all.Devices = append(all.Devices, device)
				l.alone.Store(ref, l.drivers[i].Alone)
			}
		}
	}
	return all
}

// List is NewLauncher for those who start no worker. The child has env added to its environment.
func List(ctx context.Context, log *logrus.Logger, env ...string) (Listing, error) {
	return (&Launcher{log: log}).listOnce(ctx, listPatience, env)
}

func (l *Launcher) listOnce(ctx context.Context, patience time.Duration, env []string) (Listing, error) {
	p, listing, err := l.startAndList(ctx, patience, env...)
	if err != nil {
		return Listing{}, err
	}
	p.Close()
	return *listing, nil
}

// Close ends the child that listed the devices, unless it has become a worker.
func (l *Launcher) Close() {
	if p := l.spare.Swap(nil); p != nil {
		p.Close()
	}
}

// Watch says how a worker is watched. Its zero value gives the defaults.
type Watch struct {
	// Starting is how long each step of starting may take.
	Starting time.Duration
	// Patience is how long a ready child may owe work and finish none, unless its batches are slow.
	Patience time.Duration
	// Progress, if set, hears how starting goes.
	Progress func(Progress)
	// Logged, if set, hears what the compiler said of each program that it built.
	Logged func(program, log string)
}

// A Launch starts a worker, as Launcher.Open does.
type Launch func(context.Context, Setup, Watch) (*Process, error)

// Open starts a worker, and waits until it has passed its self-test. Ending ctx stops the wait,
// but not a worker that has been returned.
func (l *Launcher) Open(ctx context.Context, setup Setup, watch Watch) (*Process, error) {
	p := l.spare.Swap(nil)
	if p == nil {
		var err error
		if p, err = l.startFor(ctx, setup.Device, cmp.Or(watch.Starting, l.patience)); err != nil {
			return nil, fmt.Errorf("%w: %w", ErrNoDevice, err)
		}
	}
	if err := p.Switch(ctx, setup, watch); err != nil {
		return nil, err
	}
	return p, nil
}

// startFor starts a child that can reach a device, even if another driver has gone bad since the listing.
func (l *Launcher) startFor(ctx context.Context, device Ref, patience time.Duration) (*Process, error) {
	env, apart := l.alone.Load(device)
	if !apart {
		p, _, err := l.startAndList(ctx, patience)
		if !l.maySeparate(err) {
			return p, err
		}
		l.separate(ctx)
		if env, apart = l.alone.Load(device); !apart {
			return nil, err
		}
	}
	p, _, err := l.startAndList(ctx, patience, env.([]string)...)
	return p, err
}

// Switch is Open for a child that has answered all its orders: it stays on its device, and runs
// another algorithm or other knobs. After an error the child is closed.
func (p *Process) Switch(ctx context.Context, setup Setup, watch Watch) error {
	p.dog.setPatience(cmp.Or(watch.Starting, coldPatience))
	p.dog.expect(1)
	p.Send(Order{Setup: &setup})
	for {
		m, err := p.await(ctx)
		switch {
		case err != nil:
			p.Close()
			return err
		case m.Ready != nil:
			p.ready = *m.Ready
			p.dog.setPatience(cmp.Or(watch.Patience, DefaultPatience))
			return nil
		case m.Progress != nil && watch.Progress != nil:
			watch.Progress(*m.Progress)
		case m.BuildLog != "" && watch.Logged != nil:
			watch.Logged(m.Program, m.BuildLog)
		}
	}
}

func (l *Launcher) startAndList(ctx context.Context, patience time.Duration, env ...string) (*Process, *Listing, error) {
	p, err := start(l.log, patience, env...)
	if err != nil {
		return nil, nil, err
	}
	m, err := p.await(ctx)
	if err == nil && m.Format != wireFormat {
		err = errors.New("the program's file was replaced by another version; start it again")
	}
	if err != nil {
		p.Close()
		return nil, nil, err
	}
	return p, m.Listing, nil
}
