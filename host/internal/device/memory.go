package device

import (
	"cmp"
	"context"
	"sync/atomic"
	"time"

	"adit/host/internal/search"
	"adit/host/internal/sensor"
	"adit/host/internal/work"
)

const (
	// desktopRoom is left on a card that may drive a display, unless that is over a quarter of it.
	desktopRoom = 1 << 30
	// contextRoom is what a worker takes besides its plan.
	contextRoom = 256 << 20
	// leastStep keeps the tries few where a plan fills whatever it is given.
	leastStep = 128 << 20
	// releaseTime is how long a driver is given to free the memory of a worker that has ended.
	releaseTime = 2 * time.Second
)

// AwaitMemory waits a little for a card to have as much memory free as it has had before. A driver may take its
// time to release what a worker held, and a plan for less would be slower for as long as it runs.
func (d *Device) AwaitMemory(ctx context.Context) {
	awaitMemory(ctx, &d.mostFree, func() uint64 { return d.sensors().Memory().FreeBytes })
}

func awaitMemory(ctx context.Context, most *atomic.Uint64, free func() uint64) {
	now, due := free(), time.Now().Add(releaseTime)
	for now > 0 && now+leastStep < most.Load() && time.Now().Before(due) && work.Sleep(ctx, releaseTime/40) {
		now = free()
	}
	most.Store(max(most.Load(), now))
}

// mostMemory is what a plan may take if no smaller one fits.
func (m *Machine) mostMemory(d *Device) uint64 {
	return min(cmp.Or(m.Config.MaxMemory, search.MostMemory(d.Info)), d.Info.MemoryBytes)
}

// memoryLimit is what a plan should keep within, given what the card says of itself.
func (m *Machine) memoryLimit(d *Device, now sensor.Memory) uint64 {
	limit, total := m.mostMemory(d), d.Info.MemoryBytes
	// The others use the host's memory, whatever their sensors count.
	if d.Kind != discrete {
		return limit
	}
	if m.Config.MaxMemory == 0 && !now.Headless {
		limit = min(limit, total-min(desktopRoom, total/4))
	}
	if now.FreeBytes > 0 {
		limit = min(limit, less(now.FreeBytes, contextRoom))
	}
	return limit
}

// limitBelow is the limit for the next plan, when one of so many bytes could not be allocated. free is
// 0 unless the driver has told.
func limitBelow(failed, free uint64) uint64 {
	if free > 0 {
		return less(free, contextRoom)
	}
	return less(failed, max(failed/8, leastStep))
}

// less subtracts, and leaves at least 1: a limit of 0 would be none.
func less(bytes, by uint64) uint64 { return max(bytes, by+1) - by }
