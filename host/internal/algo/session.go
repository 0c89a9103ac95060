package algo

import (
	"fmt"
	"slices"

	"adit/cl"
)

// A session owns the OpenCL objects of one Searcher. While they are being made it remembers the
// first failure and makes nothing more, so that opening reads as a plain list; Open reports it.
type session struct {
	device *Device
	timed  bool
	queues []*cl.CommandQueue
	held   []interface{ Release() }
	// largestBuffer is in bytes, and counts those that could not be made.
	largestBuffer int
	err           error
}

func (s *session) hold(object interface{ Release() }) { s.held = append(s.held, object) }

// acquire makes an object unless something has failed; then it gives nil.
func acquire[T interface{ Release() }](s *session, create func() (T, error)) (object T) {
	if s.err == nil {
		if object, s.err = create(); s.err == nil {
			s.hold(object)
		}
	}
	return object
}

// do runs a further step of opening, unless something has failed.
func (s *session) do(step func() error) {
	if s.err == nil {
		s.err = step()
	}
}

func (s *session) newQueue() *cl.CommandQueue {
	queue := acquire(s, func() (*cl.CommandQueue, error) { return s.device.context.NewCommandQueue(s.timed) })
	if queue != nil {
		s.queues = append(s.queues, queue)
	}
	return queue
}

func (s *session) newBuffer(words int) *cl.Buffer {
	s.largestBuffer = max(s.largestBuffer, 4*words)
	return acquire(s, func() (*cl.Buffer, error) { return s.device.context.NewBuffer(4 * words) })
}

func (s *session) newHostBuffer(queue *cl.CommandQueue, words int) *cl.HostBuffer {
	return acquire(s, func() (*cl.HostBuffer, error) { return queue.NewHostBuffer(words) })
}

// newKernel makes a kernel and sets its first arguments.
func (s *session) newKernel(program *cl.Program, name string, args ...any) *cl.Kernel {
	kernel := acquire(s, func() (*cl.Kernel, error) { return program.NewKernel(name) })
	s.do(func() error { return kernel.SetArgs(0, args...) })
	return kernel
}

// Close waits for the queues, since a driver may still be writing to a host buffer, and frees everything.
func (s *session) Close() {
	for _, queue := range s.queues {
		// A device that has failed has stopped too.
		_ = queue.Finish()
	}
	for _, object := range slices.Backward(s.held) {
		object.Release()
	}
	s.queues, s.held = nil, nil
}

// A launchLog holds the launches of one batch until their times can be read.
type launchLog struct {
	launches []Launch
	events   []*cl.Event
}

// launch queues a kernel as `shape` describes it and, in a timed session, adds it to the log.
func (s *session) launch(queue *cl.CommandQueue, kernel *cl.Kernel, shape Launch, log *launchLog) error {
	var err error
	if s.timed {
		var event *cl.Event
		if event, err = queue.LaunchWithEvent(kernel, shape.Groups, shape.LocalSize); err == nil {
			log.launches, log.events = append(log.launches, shape), append(log.events, event)
		}
	} else {
		err = queue.Launch(kernel, shape.Groups, shape.LocalSize)
	}
	if err != nil {
		return fmt.Errorf("launching %s in work-groups of %d: %w", shape.Kernel, shape.LocalSize, err)
	}
	return nil
}

// take empties the log of launches that have finished, and gives them with their times.
func (l *launchLog) take() ([]Launch, error) {
	defer l.discard()
	for i, event := range l.events {
		var err error
		if l.launches[i].Time, err = event.Duration(); err != nil {
			return nil, err
		}
	}
	return l.launches, nil
}

func (l *launchLog) discard() {
	for _, event := range l.events {
		event.Release()
	}
	*l = launchLog{}
}
