package cl

import "time"

var (
	getEventInfo          = declare("clGetEventInfo")
	getEventProfilingInfo = declare("clGetEventProfilingInfo")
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

// Done says, without waiting, whether the command has finished. One that broke off is an error.
func (e *Event) Done() (bool, error) {
	status, err := queryValue[Code](getEventInfo, e.id, eventExecutionStatus)
	if err != nil {
		return false, err
	}
	if status < 0 {
		return false, &Error{Call: "a queued command", Code: status}
	}
	return status == 0, nil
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
