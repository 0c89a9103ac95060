package worker

import (
	"os"
	"time"
)

// threads is how many may run Go code at once: one drives the device, and one listens.
const threads = 2

// An input is the pipe that brings a child its orders.
type input struct{ *os.File }

func openInput(handle uintptr) (input, error) { return input{os.NewFile(handle, "orders")}, nil }

func (input) nap(d time.Duration) { time.Sleep(d) }
