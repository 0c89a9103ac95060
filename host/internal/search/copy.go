package search

import (
	"cmp"
	"slices"
)

// CopyRate measures the bytes that a device reads plus those that it writes in a second, in a plain
// copy too large for its caches. A kernel that mostly moves memory cannot beat it.
func (d *Device) CopyRate() (float64, error) {
	const repeats, itemBytes = 7, 16
	localSize := min(256, d.Info.MaxLocalSize)
	groups := int(min(256<<20, d.Info.MaxBufferBytes, d.Info.MemoryBytes/16)) / (itemBytes * localSize)
	bytes := groups * localSize * itemBytes

	p := &Plan{Card: d.Info, Lanes: LanesLocal, Optimizes: true}
	p.AddProgram("copy", "copy.cl", Defines{"LOCAL_SIZE": localSize})
	s := d.newSession(p.Programs, true)
	defer s.Close()
	queue := s.NewQueue()
	from, timer := s.NewBuffer(bytes/4), s.NewReadback(queue, 1)
	kernel := s.NewKernel(0, "copy", from, s.NewBuffer(bytes/4))
	s.Do(func() error { return queue.Zero(from, 0, bytes/4) })
	for range repeats {
		s.Do(func() error {
			return timer.Launch(kernel, Launch{Kernel: "copy", Groups: groups, LocalSize: localSize})
		})
	}
	if s.Do(queue.Finish); s.Err != nil {
		return 0, s.Err
	}
	launches, err := timer.Launches()
	slices.SortFunc(launches, func(a, b Launch) int { return cmp.Compare(a.Time, b.Time) })
	return 2 * float64(bytes) / launches[repeats/2].Time.Seconds(), err
}
