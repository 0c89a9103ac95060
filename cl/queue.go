package cl

import (
	"encoding/binary"
	"unsafe"
)

var (
	createCommandQueue   = declare("clCreateCommandQueue")
	releaseCommandQueue  = declare("clReleaseCommandQueue")
	enqueueNDRangeKernel = declare("clEnqueueNDRangeKernel")
	enqueueFillBuffer    = declare("clEnqueueFillBuffer")
	enqueueReadBuffer    = declare("clEnqueueReadBuffer")
	enqueueWriteBuffer   = declare("clEnqueueWriteBuffer")
	flush                = declare("clFlush")
	finish               = declare("clFinish")
)

const (
	queueProfilingEnable = 1 << 1
	nonBlocking          = 0
	blocking             = 1
)

// A CommandQueue runs commands in order. Its offsets and lengths count 32-bit words.
type CommandQueue struct {
	id      uintptr
	context *Context
	// fence and reads are for Intel's GPUs: see startReadOnIntel.
	fence *Buffer
	reads int
}

// NewCommandQueue makes a queue. Only a timed one gives its events a Duration.
func (c *Context) NewCommandQueue(timed bool) (*CommandQueue, error) {
	var properties uintptr
	if timed {
		properties = queueProfilingEnable
	}
	id, err := createCommandQueue.create(c.id, c.device.id, properties)
	if err != nil {
		return nil, err
	}
	q := &CommandQueue{id: id, context: c}
	if c.device.GPU && c.device.VendorID == VendorIntel {
		if q.fence, err = c.NewBuffer(4); err != nil {
			q.Release()
			return nil, err
		}
	}
	return q, nil
}

// Release lets go of the queue once its commands have finished.
func (q *CommandQueue) Release() {
	if q.fence != nil {
		q.fence.Release()
	}
	releaseCommandQueue.release(&q.id)
}

// Launch queues a kernel, with the arguments that it has now, in work-groups of localSize.
func (q *CommandQueue) Launch(k *Kernel, groups, localSize int) error {
	return q.launch(k, groups, localSize, nil)
}

// LaunchWithEvent is Launch, and gives the launch's event.
func (q *CommandQueue) LaunchWithEvent(k *Kernel, groups, localSize int) (*Event, error) {
	event := new(Event)
	if err := q.launch(k, groups, localSize, &event.id); err != nil {
		return nil, err
	}
	return event, nil
}

func (q *CommandQueue) launch(k *Kernel, groups, localSize int, event *uintptr) error {
	sizes := [2]uintptr{uintptr(groups * localSize), uintptr(localSize)}
	return enqueueNDRangeKernel.call(q.id, k.id, 1, 0,
		uintptr(unsafe.Pointer(&sizes[0])), uintptr(unsafe.Pointer(&sizes[1])), 0, 0, uintptr(unsafe.Pointer(event)))
}

// Zero queues the clearing of some words of a buffer.
func (q *CommandQueue) Zero(b *Buffer, offset, words int) error { return q.zero(b, offset, words, nil) }

func (q *CommandQueue) zero(b *Buffer, offset, words int, event *uintptr) error {
	var pattern uint32
	return enqueueFillBuffer.call(q.id, b.id, uintptr(unsafe.Pointer(&pattern)), 4,
		uintptr(4*offset), uintptr(4*words), 0, 0, uintptr(unsafe.Pointer(event)))
}

// Write copies values, as SetArgs takes them, to a buffer, and waits for the queue to get there.
func (q *CommandQueue) Write(b *Buffer, offset int, values ...any) (err error) {
	var data []byte
	for _, value := range values {
		if data, err = binary.Append(data, binary.NativeEndian, value); err != nil {
			return err
		}
	}
	return enqueueWriteBuffer.call(q.id, b.id, blocking, uintptr(4*offset), uintptr(len(data)), uintptr(unsafe.Pointer(unsafe.SliceData(data))), 0, 0, 0)
}

// Read copies words of a buffer, and waits for the queue to get there.
func (q *CommandQueue) Read(b *Buffer, offset int, to []uint32) error {
	return q.read(blocking, b, offset, to, nil)
}

// StartRead queues a copy of a buffer's first words to a host buffer, which is ready when the event is done.
func (q *CommandQueue) StartRead(b *Buffer, to *HostBuffer, words int) (*Event, error) {
	event := new(Event)
	var err error
	if q.fence != nil {
		err = q.startReadOnIntel(b, to.Words[:words], &event.id)
	} else {
		err = q.read(nonBlocking, b, 0, to.Words[:words], &event.id)
	}
	if err != nil {
		return nil, err
	}
	return event, nil
}

// readsBetweenDrains is about a minute's batches.
const readsBetweenDrains = 4096

// startReadOnIntel steers round two habits of Intel's compute runtime.
//
// Under the xe driver and on Windows, the copy engine reports its progress only when asked, and the question goes to
// the end of the queue. So on Alchemist even the status of a read's event spins until all queued work has ended
// (Event::isCompleted, baseWaitFunction). A fill always reports at once, so the event is that of one behind the read.
//
// The runtime also keeps a record of every command until it finds the queue empty (handlePostCompletionOperations),
// which it never would while a card mines.
func (q *CommandQueue) startReadOnIntel(b *Buffer, to []uint32, event *uintptr) error {
	if q.reads++; q.reads%readsBetweenDrains == 0 {
		if err := q.Finish(); err != nil {
			return err
		}
	}
	if err := q.read(nonBlocking, b, 0, to, nil); err != nil {
		return err
	}
	return q.zero(q.fence, 0, 1, event)
}

func (q *CommandQueue) read(mode uintptr, b *Buffer, offset int, to []uint32, event *uintptr) error {
	return enqueueReadBuffer.call(q.id, b.id, mode, uintptr(4*offset), uintptr(4*len(to)), uintptr(unsafe.Pointer(unsafe.SliceData(to))), 0, 0, uintptr(unsafe.Pointer(event)))
}

// Flush sends the queued commands to the device. Until then an event may never be done.
func (q *CommandQueue) Flush() error { return flush.call(q.id) }

// Finish waits for every queued command. Some drivers spin meanwhile.
func (q *CommandQueue) Finish() error { return finish.call(q.id) }
