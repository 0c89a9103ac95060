package worker

import (
	"os"
	"runtime"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// threads is how many may run Go code at once. A second would be woken sixty times a second, only
// to look for work. The listener gets its turn in a nap.
const threads = 1

// An input is the pipe that brings a child its orders.
type input struct {
	*os.File
	descriptor int32
}

// openInput leaves the waiting to Go's poller: a blocking read would keep the one thread from the device.
func openInput(descriptor uintptr) (input, error) {
	err := unix.SetNonblock(int(descriptor), true)
	return input{os.NewFile(descriptor, "orders"), int32(descriptor)}, err
}

// nap stops the thread without telling Go's scheduler, unless an order comes. Each time.Sleep puts the
// runtime's monitor back on its fastest beat, which costs a quarter of a worker's processor time.
func (in input) nap(d time.Duration) {
	end, timeout := time.Now().Add(d), unix.NsecToTimespec(d.Nanoseconds())
	watched := unix.PollFd{Fd: in.descriptor, Events: unix.POLLIN}
	_, _, _ = unix.RawSyscall6(unix.SYS_PPOLL, uintptr(unsafe.Pointer(&watched)), 1, uintptr(unsafe.Pointer(&timeout)), 0, 0, 0)
	// Whatever ended that early, an order or a signal, the scheduler sees to it.
	time.Sleep(time.Until(end))
	// Else the monitor takes this for a goroutine that never yields, and moves it to another thread.
	runtime.Gosched()
}
