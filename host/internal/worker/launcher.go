package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"
)

const (
	// listPatience allows for a rig of many cards whose driver is not loaded yet.
	listPatience = 60 * time.Second
	// coldPatience allows for one program's compiling, or a first batch, on a slow and busy machine.
	coldPatience = 10 * time.Minute
)

// A Launcher knows the devices and starts their workers. Loading a driver can take a second, so
// the child that listed the devices is kept, and becomes the first worker.
type Launcher struct {
	Listing Listing
	spare   atomic.Pointer[Process]
}

// NewLauncher lists the devices in a child. An error means that a driver crashed or hung.
func NewLauncher(ctx context.Context) (*Launcher, error) {
	p, listing, err := startAndList(ctx, listPatience)
	if err != nil {
		return nil, fmt.Errorf("listing the OpenCL devices: %w", err)
	}
	l := &Launcher{Listing: *listing}
	l.spare.Store(p)
	return l, nil
}

// List is NewLauncher for those who start no worker. The child has env added to its environment.
func List(ctx context.Context, env ...string) (Listing, error) {
	p, listing, err := startAndList(ctx, listPatience, env...)
	if err != nil {
		return Listing{}, fmt.Errorf("listing the OpenCL devices: %w", err)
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
}

// Open starts a worker, and waits until it has passed its self-test. Ending ctx stops the wait,
// but not a worker that has been returned.
func (l *Launcher) Open(ctx context.Context, setup Setup, watch Watch) (*Process, error) {
	p := l.spare.Swap(nil)
	if p == nil {
		var err error
		if p, _, err = startAndList(ctx, cmp.Or(watch.Starting, listPatience)); err != nil {
			return nil, err
		}
	}
	if err := p.Switch(ctx, setup, watch); err != nil {
		return nil, err
	}
	return p, nil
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
		}
	}
}

func startAndList(ctx context.Context, patience time.Duration, env ...string) (*Process, *Listing, error) {
	p, err := start(patience, env...)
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
