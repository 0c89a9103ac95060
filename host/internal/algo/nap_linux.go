package algo

import (
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// sleep stops the thread without telling Go's scheduler. Each time.Sleep puts the runtime's monitor
// back on its fastest beat, and sixty times a second that costs a quarter of a worker's processor time.
func sleep(d time.Duration) {
	left := unix.NsecToTimespec(d.Nanoseconds())
	for {
		_, _, errno := unix.RawSyscall(unix.SYS_NANOSLEEP, uintptr(unsafe.Pointer(&left)), uintptr(unsafe.Pointer(&left)), 0)
		if errno != unix.EINTR {
			return
		}
	}
}
