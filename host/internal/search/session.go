package search

import (
	"fmt"
	"slices"
	"time"

	"adit/cl"
)

// A Session owns the OpenCL objects of one Searcher. While they are being made it remembers the
// first failure and makes nothing more, so that opening reads as a plain list; Open reports it.
type Session struct {
	Device *Device
	// Programs are the plan's, built and in the same order.
	Programs []*cl.Program
	Pacer    Pacer
	Err      error
	// LargestBuffer is in bytes, and counts those that could not be made.
	LargestBuffer int

	timed  bool
	queues []*cl.CommandQueue
	held   []interface{ Release() }
}

// acquire makes an object unless something has failed; then it gives nil.
func acquire[T interface{ Release() }](s *Session, create func() (T, error)) (object T) {
	if s.Err == nil {
		if object, s.Err = create(); s.Err == nil {
			s.held = append(s.held, object)
		}
	}
	return object
}

// Do runs a further step of opening, unless something has failed.
func (s *Session) Do(step func() error) {
	if s.Err == nil {
		s.Err = step()
	}
}

// Explain gives the session's error and, if that is a want of memory, says how much something needs.
func (s *Session) Explain(what string, bytes uint64) error {
	if !cl.OutOfMemory(s.Err) {
		return s.Err
	}
	return fmt.Errorf("%w; %s needs %d MiB of free device memory, %d of them in one piece", s.Err, what, DivUp(bytes, 1<<20), DivUp(s.LargestBuffer, 1<<20))
}

// NewQueue makes a queue. A session's first comes before its buffers.
func (s *Session) NewQueue() *cl.CommandQueue {
	queue := acquire(s, func() (*cl.CommandQueue, error) { return s.Device.context.NewCommandQueue(s.timed) })
	if queue != nil {
		s.queues = append(s.queues, queue)
	}
	return queue
}

// NewBuffer makes device memory.
func (s *Session) NewBuffer(words int) *cl.Buffer {
	s.LargestBuffer = max(s.LargestBuffer, 4*words)
	return acquire(s, func() (*cl.Buffer, error) { return s.Device.context.NewBuffer(4 * words) })
}

// NewKernel makes a kernel of one of the Programs, and sets its first arguments.
func (s *Session) NewKernel(program int, name string, args ...any) *cl.Kernel {
	kernel := acquire(s, func() (*cl.Kernel, error) { return s.Programs[program].NewKernel(name) })
	s.Do(func() error { return kernel.SetArgs(0, args...) })
	return kernel
}

// Close waits for the queues, since a driver may still be writing to a host buffer, and frees everything.
func (s *Session) Close() {
	for _, queue := range s.queues {
		// A device that has failed has stopped too.
		_ = queue.Finish()
	}
	for _, object := range slices.Backward(s.held) {
		object.Release()
	}
	s.queues, s.held = nil, nil
}

// A Readback follows one queue's part in a batch: its launches, and then the read of its results. After
// Await and Launches it serves another batch.
type Readback struct {
	*cl.HostBuffer
	queue *cl.CommandQueue
	timed bool

	launches []Launch
	// events are those of the launches, if they are timed. done is the read's, once that is queued.
	events []*cl.Event
	done   *cl.Event
}

// NewReadback makes one with room for so many words.
func (s *Session) NewReadback(queue *cl.CommandQueue, words int) *Readback {
	return acquire(s, func() (*Readback, error) {
		host, err := queue.NewHostBuffer(words)
		return &Readback{HostBuffer: host, queue: queue, timed: s.timed}, err
	})
}

// Launch queues a kernel as `shape` describes it.
func (r *Readback) Launch(kernel *cl.Kernel, shape Launch) (err error) {
	var event *cl.Event
	if !r.timed {
		err = r.queue.Launch(kernel, shape.Groups, shape.LocalSize)
	} else if event, err = r.queue.LaunchWithEvent(kernel, shape.Groups, shape.LocalSize); err == nil {
		r.launches, r.events = append(r.launches, shape), append(r.events, event)
	}
	if err != nil {
		return fmt.Errorf("launching %s in work-groups of %d: %w", shape.Kernel, shape.LocalSize, err)
	}
	return nil
}

// Start queues the read of a buffer's first words.
func (r *Readback) Start(results *cl.Buffer, words int) (err error) {
	r.done, err = r.queue.StartRead(results, r.HostBuffer, words)
	return err
}

// Started says whether a read is queued, and has not been waited for.
func (r *Readback) Started() bool { return r.done != nil }

// Await sleeps until the reads of so many positions are done. Their queues must have been flushed.
func (s *Session) Await(queued time.Time, positions uint64, reads ...*Readback) error {
	return s.await(&s.Pacer, queued, positions, reads...)
}

func (s *Session) await(pacer *Pacer, queued time.Time, positions uint64, reads ...*Readback) error {
	return pacer.pace(queued, positions, s.Device.Nap, func() (bool, error) {
		for ; len(reads) > 0; reads = reads[1:] {
			if done, err := reads[0].done.Done(); !done {
				return false, err
			}
			reads[0].done.Release()
			reads[0].done = nil
		}
		return true, nil
	})
}

// Launches takes those that have finished, with their times. There are none unless the Device profiles.
func (r *Readback) Launches() (launches []Launch, err error) {
	for i, event := range r.events {
		if err == nil {
			r.launches[i].Time, err = event.Duration()
		}
		event.Release()
	}
	launches, r.launches, r.events = r.launches, nil, nil
	return launches, err
}

// Release is for the session to call.
func (r *Readback) Release() {
	for _, event := range append(r.events, r.done) {
		if event != nil {
			event.Release()
		}
	}
	r.HostBuffer.Release()
}
