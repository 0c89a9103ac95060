package cl

import "unsafe"

var (
	createBuffer          = declare("clCreateBuffer")
	releaseMemObject      = declare("clReleaseMemObject")
	enqueueMapBuffer      = declare("clEnqueueMapBuffer")
	enqueueUnmapMemObject = declare("clEnqueueUnmapMemObject")
)

const (
	memReadWrite    = 1 << 0
	memAllocHostPtr = 1 << 4
	mapRead         = 1 << 0
	mapWrite        = 1 << 1
)

// A Buffer is device memory. Drivers may put off finding room for it until its first use.
type Buffer struct {
	id uintptr
}

// NewBuffer makes a buffer whose contents are undefined.
func (c *Context) NewBuffer(bytes int) (*Buffer, error) {
	id, err := createBuffer.create(c.id, memReadWrite, uintptr(bytes), 0)
	if err != nil {
		return nil, err
	}
	return &Buffer{id: id}, nil
}

// Release frees the buffer once the commands that use it have finished.
func (b *Buffer) Release() { releaseMemObject.release(&b.id) }

// A HostBuffer is host memory that the driver owns, so that a transfer to it need not block.
type HostBuffer struct {
	// Words is the memory itself. It is gone after Release.
	Words []uint32
	id    uintptr
	queue *CommandQueue
}

// NewHostBuffer makes a host buffer. Release it before the queue.
func (q *CommandQueue) NewHostBuffer(words int) (*HostBuffer, error) {
	bytes := uintptr(4 * words)
	id, err := createBuffer.create(q.context.id, memReadWrite|memAllocHostPtr, bytes, 0)
	if err != nil {
		return nil, err
	}
	address, err := enqueueMapBuffer.create(q.id, id, blocking, mapRead|mapWrite, 0, bytes, 0, 0, 0)
	if err != nil {
		releaseMemObject.release(&id)
		return nil, err
	}
	first := *(**uint32)(unsafe.Pointer(&address))
	return &HostBuffer{Words: unsafe.Slice(first, words), id: id, queue: q}, nil
}

// Release frees the memory once the transfers queued so far have finished.
func (h *HostBuffer) Release() {
	if h.id != 0 {
		// Should unmapping fail, releasing is still all that can be done.
		_ = enqueueUnmapMemObject.call(h.queue.id, h.id, uintptr(unsafe.Pointer(&h.Words[0])), 0, 0, 0)
	}
	h.Words = nil
	releaseMemObject.release(&h.id)
}
