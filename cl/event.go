package cl

import (
	"time"
	"unsafe"
)

var (
	getEventInfo          = declare("clGetEventInfo")
	getEventProfilingInfo = declare("clGetEventProfilingInfo")
	waitForEvents         = declare("clWaitForEvents")
	releaseEvent          = declare("clReleaseEvent")
)

const (
	eventExecutionStatus  = 0x11d3
	profilingCommandStart = 0x1282
	profilingCommandEnd   = 0x1283
)

// An Event follows one queued command.
type Event struct {
	id uintptr
}

// Done says, without waiting, whether the command has finished, and so whether the host may read
// what it wrote. One that broke off is an error.
func (e *Event) Done() (bool, error) {
	status, err := queryValue[Code](getEventInfo, e.id, eventExecutionStatus)
	if err != nil {
		return false, err
	}
	if status < 0 {
		return false, &Error{Call: "a queued command", Code: status}
	}
	if status > 0 {
		return false, nil
	}
	// Asking is no synchronization point. Waiting is one, and returns at once now.
	err = waitForEvents.call(1, uintptr(unsafe.Pointer(&e.id)))
	return err == nil, err
}

// Duration is how long the device took over a finished command of a timed queue.
func (e *Event) Duration() (time.Duration, error) {
	start, err := queryValue[uint64](getEventProfilingInfo, e.id, profilingCommandStart)
	if err != nil {
		return 0, err
	}
	end, err := queryValue[uint64](getEventProfilingInfo, e.id, profilingCommandEnd)
	return time.Duration(end - start), err
}

// Release lets go of the event; the command runs on.
func (e *Event) Release() { releaseEvent.release(&e.id) }
