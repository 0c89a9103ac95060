package rig

import (
	"cmp"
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
	// Groups are at least one.
	Groups []Group
	// Shares are all of the run's, with those of groups and devices that a reload has taken away. Totals tell them apart.
	Shares Shares
	Totals []Total
	// Outage is the time in which any group had one.
	Outage time.Duration
	// Events are recent ones, oldest first.
	Events []Event
}

// A Group is some devices, and the pool that they mine for now.
type Group struct {
	Name string
	// Algorithm is the algorithm's own name. Unit is what every rate of the group counts: "Sol/s" or "H/s".
	Algorithm, Unit string

	Pool work.Status
	// Pools counts those that it may use, backups included.
	Pools int
	// JobID, Difficulty and Personal describe the job at hand. Without one they are empty and 0.
	// Difficulty is in the pool's own measure for a hash, and in solutions a share for Equihash.
	JobID, Personal string
	Difficulty      float64
	// Jobs counts the jobs so far. JobDelay is how long after a job's arrival a device last began
	// on one, and LongestJobDelay the worst of those.
	Jobs                      uint64
	JobDelay, LongestJobDelay time.Duration

	Devices []Device
	// OnlyCPU says that the processor stands in for cards that were not found.
	OnlyCPU bool
	// Rate is the sum over Devices. AverageRate is all the work on this algorithm over the time spent mining it,
	// and PoolRate the rate that the accepted shares imply over that time.
	Rate, AverageRate, PoolRate float64
	// Shares are those of every algorithm that the group has mined, and Blocks the accepted ones that went to a node.
	Shares Shares
	Blocks uint64
	// Waited is the part of the rig's uptime in which none of its devices worked on a batch that was finished.
	Waited time.Duration
	// Outage is the time in which a card was ready, and no pool gave work or accepted shares.
	Outage time.Duration
}

// A Total is what one group has done with one algorithm in the whole run.
type Total struct {
	Group, Algorithm, Unit string
	AverageRate, PoolRate  float64
	Shares                 Shares
}

// A Device is one card of a Snapshot.
type Device struct {
	// Index is the device's number in `adit devices`. PCI is empty if the driver gives no address.
	Index                     int
	Name, Vendor, PCI, Driver string
	Variant                   string
	// Group names its group, and Algorithm and Unit are that group's.
	Group, Algorithm, Unit string

	State State
	// PausedByOwner tells that pause from one for heat.
	PausedByOwner bool
	// Detail says more of the state: how far compiling has come, or why the device is not mining.
	Detail string
	// Progress is how far a device that is tuning or preparing has come, from 0 to 1.
	Progress float64
	// RetryIn is how long a device that is set aside has until its next try.
	RetryIn time.Duration

	// Rate covers the last seconds, and AverageRate all the time spent mining.
	Rate, AverageRate float64
	Shares            Shares
	// Invalid counts results that failed the CPU's check. They were never sent.
	Invalid  uint64
	Restarts uint64
	// Down is the time that its restarts took, and that it was set aside.
	Down time.Duration

	Sensors sensor.Reading
}

// A State is what a device is doing.
type State string

// The states.
const (
	Starting   State = "starting"
	Compiling  State = "compiling"
	Testing    State = "testing"
	Preparing  State = "preparing"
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
	// Group is empty for a line about the whole rig, a device or the default group.
	Group string
	// topic, unless it is empty, makes it give way to the next of that topic.
	topic string
}

// Divided says that the rig has other groups than the default one.
func (s *Snapshot) Divided() bool { return len(s.Groups) > 1 || s.Groups[0].Name != DefaultGroup }

// Devices lists those of all groups, by their indices.
func (s *Snapshot) Devices() (devices []Device) {
	for _, g := range s.Groups {
		devices = append(devices, g.Devices...)
	}
	slices.SortFunc(devices, func(a, b Device) int { return cmp.Compare(a.Index, b.Index) })
	return devices
}

// ByAlgorithm joins the groups that mine the same: each is the first of them, with the devices and rates of all. The
// first stands for the rig before those who know of only one algorithm.
func (s *Snapshot) ByAlgorithm() (joined []Group) {
	for _, g := range s.Groups {
		at := slices.IndexFunc(joined, func(other Group) bool { return other.Algorithm == g.Algorithm })
		if at < 0 {
			joined = append(joined, g)
			continue
		}
		sum := &joined[at]
		sum.Devices = slices.Concat(sum.Devices, g.Devices)
		sum.Rate, sum.AverageRate, sum.PoolRate = sum.Rate+g.Rate, sum.AverageRate+g.AverageRate, sum.PoolRate+g.PoolRate
	}
	return joined
}

// Trouble says which groups earn nothing, and why. It is empty while none has any.
func (s *Snapshot) Trouble() string {
	var troubles []string
	for _, g := range s.Groups {
		if trouble := g.Trouble(); trouble != "" && s.Divided() {
			troubles = append(troubles, "group "+g.Name+": "+trouble)
		} else if trouble != "" {
			return trouble
		}
	}
	return strings.Join(troubles, "; ")
}

// Trouble says why the group earns nothing. It is empty while a card mines for a pool that accepts shares, or builds
// that pool's dataset, which a restart would only begin again, and while the owner has paused them all.
func (g *Group) Trouble() string {
	switch {
	case PausedByOwner(g.Devices):
		return ""
	case g.Pool.Rejecting:
		return "the pool accepts no shares: " + g.Pool.Problem
	case g.Pool.Lossy:
		return "the pool loses most shares: " + g.Pool.Problem
	case !g.Pool.Connected:
		return strings.TrimSuffix("not connected to a pool: "+g.Pool.Problem, ": ")
	case !slices.ContainsFunc(g.Devices, func(d Device) bool { return d.State == Mining || d.State == Preparing }):
		return "no device is mining"
	case g.OnlyCPU:
		return "no GPU was found, and the CPU is too slow to earn; `adit doctor` says why a card is missing, and -d cpu chooses the CPU"
	}
	return ""
}

// PausedByOwner says that the owner has paused every one of some devices.
func PausedByOwner(devices []Device) bool {
	return !slices.ContainsFunc(devices, func(d Device) bool { return !d.PausedByOwner })
}

// Watts sums some devices' power. It is nil unless every device that works has a reading, since a
// part of the sum would flatter the rate per watt.
func Watts(devices []Device) *float64 {
	var sum float64
	for _, d := range devices {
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
