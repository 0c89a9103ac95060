package host

import "adit/host/internal/sensor"

const (
	// desktopRoom is left on a card that may drive a display, unless that is over a quarter of it.
	desktopRoom = 1 << 30
	// contextRoom is what a worker takes besides its plan.
	contextRoom = 256 << 20
	// leastStep keeps the tries few where a plan fills whatever it is given.
	leastStep = 128 << 20
)

// mostMemory is what a plan may take if no smaller one fits: the user's limit, or else all but a
// sixteenth, which is left to the driver.
func (h *Host) mostMemory(d *device) uint64 {
	if h.config.MaxMemory > 0 {
		return min(h.config.MaxMemory, d.info.MemoryBytes)
	}
	return d.info.MemoryBytes / 16 * 15
}

// memoryLimit is what a plan should keep within, given what the card says of itself.
func (h *Host) memoryLimit(d *device, now sensor.Memory) uint64 {
	limit, total := h.mostMemory(d), d.info.MemoryBytes
	// The others use the host's memory, whatever their sensors count.
	if d.kind != discrete {
		return limit
	}
	if h.config.MaxMemory == 0 && !now.Headless {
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
