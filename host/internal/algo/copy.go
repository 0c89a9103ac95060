package algo

import (
	"slices"
	"time"
)

// CopyRate measures the bytes that a device reads plus those that it writes in a second, in a plain
// copy too large for its caches. A kernel that mostly moves memory cannot beat it.
func (d *Device) CopyRate() (float64, error) {
	const repeats, itemBytes = 7, 16
	localSize := min(256, d.info.MaxLocalSize)
	groups := int(min(256<<20, d.info.MaxBufferBytes, d.info.MemoryBytes/16)) / (itemBytes * localSize)
	bytes := groups * localSize * itemBytes

	p := &Plan{device: d.info, lanes: lanesLocal, optimizes: true}
	p.addProgram("copy", "copy.cl", defines{"LOCAL_SIZE": localSize})
	programs, err := d.build(p.Programs)
	if err != nil {
		return 0, err
	}
	s := &session{device: d, timed: true}
	defer s.Close()
	s.hold(programs[0])
	queue, from := s.newQueue(), s.newBuffer(bytes/4)
	kernel := s.newKernel(programs[0], "copy", from, s.newBuffer(bytes/4))
	s.do(func() error { return queue.Zero(from, 0, bytes/4) })
	var log launchLog
	defer log.discard()
	for range repeats {
		s.do(func() error {
			return s.launch(queue, kernel, Launch{Kernel: "copy", Groups: groups, LocalSize: localSize}, &log)
		})
	}
	if s.do(queue.Finish); s.err != nil {
		return 0, s.err
	}
	launches, err := log.take()
	if err != nil {
		return 0, err
	}
	times := make([]time.Duration, repeats)
	for i, launch := range launches {
		times[i] = launch.Time
	}
	slices.Sort(times)
	return 2 * float64(bytes) / times[repeats/2].Seconds(), nil
}
