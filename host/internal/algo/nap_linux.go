package algo

import (
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// sleep stops the thread without telling Go's scheduler. Each time.Sleep puts the runtime's monitor
// back on its fastest beat, and sixty times a second that costs a quarter of a worker's processor time.
func sleep(d time.Duration) {
	// A signal ends the call early, and may mean that the collector is waiting for this thread.
	for end := time.Now().Add(d); d > 0; d = time.Until(end) {
		left := unix.NsecToTimespec(d.Nanoseconds())
		_, _, _ = unix.RawSyscall(unix.SYS_NANOSLEEP, uintptr(unsafe.Pointer(&left)), 0, 0)
	}
}
