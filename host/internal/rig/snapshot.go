package rig

import (
	"slices"
	"strings"
	"time"

	"adit/host/internal/sensor"
	"adit/host/internal/work"
)

// A Snapshot is the whole rig at one moment. Nothing in it changes afterwards, and it holds no password.
type Snapshot struct {
	Time   time.Time
	Uptime time.Duration
	// Waited is the part of Uptime that even the busiest device did not spend on finished batches.
	Waited time.Duration
	// Algorithm is the algorithm's own name. Unit is what every rate counts: "Sol/s" or "H/s".
	Algorithm, Unit string

	Pool work.Status
	// JobID and Difficulty describe the job at hand. Without one they are empty and 0.
	// Difficulty is in the pool's own measure for a hash, and in solutions a share for Equihash.
	JobID      string
	Difficulty float64
	// Jobs counts the jobs so far. JobDelay is how long after a job's arrival a device last began
	// on one, and LongestJobDelay the worst of those.
	Jobs                      uint64
	JobDelay, LongestJobDelay time.Duration

	Devices []Device
	// OnlyCPU says that the processor stands in for cards that were not found.
	OnlyCPU bool
	// Rate and Shares are the sums over Devices. AverageRate is all their work over the time spent mining.
	Rate, AverageRate float64
	Shares            Shares
	// PoolRate is the rate that the accepted shares imply, over the time spent mining.
	PoolRate float64

	// Events and History are recent ones, oldest first.
	Events  []Event
	History []Sample
}

// A Device is one card of a Snapshot.
type Device struct {
	// Index is the device's number in `adit devices`. PCI is empty if the driver gives no address.
	Index                     int
	Name, Vendor, PCI, Driver string
	Variant                   string

	State State
	// Detail says more of the state: how far compiling has come, or why the device is not mining.
	Detail string
	// RetryIn is how long a device that is set aside has until its next try.
	RetryIn time.Duration

	// Rate covers the last seconds, and AverageRate all the time spent mining.
	Rate, AverageRate float64
	Shares            Shares
	// Invalid counts results that failed the CPU's check. They were never sent.
	Invalid  uint64
	Restarts uint64

	Sensors sensor.Reading
}

// A State is what a device is doing.
type State string

// The states.
const (
	Starting   State = "starting"
	Compiling  State = "compiling"
	Testing    State = "testing"
	Mining     State = "mining"
	Idle       State = "idle"
	Paused     State = "paused"
	Restarting State = "restarting"
	SetAside   State = "set aside"
	Stopped    State = "stopped"
)

// Shares counts what became of shares. Each one found is in exactly one field.
type Shares struct {
	Accepted, Rejected, Stale, Unanswered uint64
	// Pending ones have no verdict yet.
	Pending uint64
	// Probes were sent to find out how the pool judges, and refused.
	Probes uint64
}

// An Event is a line of the log. Its text may come from a pool.
type Event struct {
	Time time.Time
	// Level is "info", "warning" or "error".
	Level string
	Text  string
	// topic, unless it is empty, makes it give way to the next of that topic.
	topic string
}

// A Sample is the rate of each device at one time, in the order of Snapshot.Devices.
type Sample struct {
	Time  time.Time
	Rates []float64
}

// Trouble says why the rig earns nothing. It is empty while a card mines for a pool that accepts shares.
func (s *Snapshot) Trouble() string {
	switch {
	case s.Pool.Rejecting:
		return "the pool accepts no shares: " + s.Pool.Problem
	case !s.Pool.Connected:
		return strings.TrimSuffix("not connected to a pool: "+s.Pool.Problem, ": ")
	case !slices.ContainsFunc(s.Devices, func(d Device) bool { return d.State == Mining }):
		return "no device is mining"
	case s.OnlyCPU:
		return "no GPU was found, and the CPU is too slow to earn; `adit doctor` says why a card is missing, and -d cpu chooses the CPU"
	}
	return ""
}

// Watts sums the devices' power. It is nil unless every device that works has a reading, since a
// part of the sum would flatter the rate per watt.
func (s *Snapshot) Watts() *float64 {
	var sum float64
	for _, d := range s.Devices {
		switch {
		case d.Sensors.Watts != nil:
			sum += *d.Sensors.Watts
		case d.State != SetAside:
			return nil
		}
	}
	if sum == 0 {
		return nil
	}
	return &sum
}
