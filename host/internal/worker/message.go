// Package worker runs one device in a child process, since a driver call that hangs or crashes
// cannot be cancelled inside a process. The parent holds a Process, sends it Orders and reads its
// Reports; the child compiles, tests itself and searches. It may import algo, search, work and cl.
//
// A conversation runs:
//
//	child:  Listing
//	parent: Setup
//	child:  Progress ... Ready, or a Failure
//	parent: Tasks, drops and self-tests; the child answers each, until its input closes
package worker

import (
	"errors"
	"time"

	"adit/cl"
	"adit/host/internal/search"
	"adit/host/internal/work"
)

// wireFormat is the version of these messages. Parent and child differ only on Windows, if the program's
// file was moved aside for another while it ran.
const wireFormat = 2

// A Listing is a child's, in which a Ref finds a device.
type Listing cl.Listing

// A Ref finds a device again in another process, even if a card has left the list meanwhile.
type Ref struct {
	Platform, Name, PCI string
	// Twin counts the earlier devices that the other fields fit as well.
	Twin int
}

// Ref names one of the listing's devices.
func (l *Listing) Ref(at int) Ref {
	d := &l.Devices[at]
	ref := Ref{Platform: d.Platform, Name: d.Name, PCI: d.PCI}
	for _, earlier := range l.Devices[:at] {
		if earlier.Platform == d.Platform && earlier.Name == d.Name && earlier.PCI == d.PCI {
			ref.Twin++
		}
	}
	return ref
}

// find gives the place of a device in the listing, or -1.
func (l *Listing) find(ref Ref) int {
	for at := range l.Devices {
		if l.Ref(at) == ref {
			return at
		}
	}
	return -1
}

// A Setup says what a child runs, and on which device.
type Setup struct {
	Device    Ref
	Algorithm string
	Knobs     search.Knobs
	MaxMemory uint64
	// MostMemory, unless it is 0, is what a dataset may take. There is no smaller layout of one, so it may be more than MaxMemory.
	MostMemory uint64
	// Overcommit lets the plan take more than the driver says is free.
	Overcommit bool
	// CacheDir holds compiled programs, unless it is empty.
	CacheDir string
	// Profile times every launch, and measures the device's copy rate.
	Profile bool
	// Punctual waits for each batch by itself. That costs processor time, and lets a short run be timed.
	Punctual bool
	// OnlyCompile makes the child put these programs in the cache, and run nothing. Once it is Ready
	// it takes no order but another Setup.
	OnlyCompile []search.Program
}

// Progress says how far a child has come towards Ready.
type Progress struct {
	// Built of Programs are compiled. Then the child is Testing.
	Built, Programs int
	Testing         bool
}

// Ready describes a child that has passed its self-test.
type Ready struct {
	// Knobs holds every value in force.
	Knobs search.Knobs
	// Fit is the number of positions in a batch, as far as the child can tell yet.
	Fit uint64
	// CopyRate is in bytes a second, read and written together. It is 0 without Setup.Profile.
	CopyRate float64
	// MostMemory is the Setup's, or else the card's.
	MostMemory uint64
}

// An Order is a message to a child. Its parts are carried out in this order.
type Order struct {
	// Setup is for Launcher.Open and Process.Switch to send.
	Setup *Setup
	// Drop withdraws all that the device has not begun. A Report with Dropped answers it.
	Drop bool
	// SelfTest repeats the known answers before any further task. A Report with Tested answers it.
	SelfTest bool
	Tasks    []Task
}

// A Task is a run of a job's positions, of any length but 0. Tasks are searched in the order given.
type Task struct {
	// ID is the parent's name for the task.
	ID           uint64
	Job          *work.Job
	First, Count uint64
}

// A Report is a message from a ready child. Exactly one field is set.
type Report struct {
	Result    *Result
	Dropped   *Dropped
	Preparing *Preparing
	Tested    bool
}

// Preparing is a step towards the first task's first batch, such as a part of its dataset. Like a batch, it is a heartbeat.
type Preparing struct {
	search.Step
	// Finished marks the last step.
	Finished bool
}

// A Result is a finished batch, or a few in a row: the next part of a task. Its finds are as yet unchecked.
type Result struct {
	Task         uint64
	First, Count uint64
	Finds        []search.Find
	Launches     []search.Launch
	// Took is the time since the batch before it finished or, on an idle device, since it was queued.
	Took time.Duration
	// Longest is the most of that time that any one batch took.
	Longest time.Duration
	// Fit is the number of positions in a batch from now on.
	Fit uint64

	// The parent's Run fills these in. Busy is Took as the parent sees it, the way through the pipe included.
	Job  *work.Job
	Busy time.Duration
}

// Dropped lists the ends of tasks that will not be searched. Their jobs do not cross the pipe.
type Dropped struct {
	Tasks []Task
}

// Two kinds of failure that call for something else than other knobs.
var (
	ErrNoDevice = errors.New("the device cannot be reached")
	ErrNoMemory = errors.New("the device has too little free memory")
)

// A Failure is an error that the child met and could report, unlike a crash. It ends the child.
type Failure struct {
	Text string
	// Wrong says that the device ran, and did not give the known answers.
	Wrong bool
	// NoDevice and NoMemory make it an ErrNoDevice or an ErrNoMemory.
	NoDevice, NoMemory bool
	// NoResources without NoMemory may mean a faulty kernel as well as a want of memory.
	NoResources bool
	// FreeBytes is set if the plan was not tried, since the driver says that only so much is free.
	FreeBytes uint64
}

func (f *Failure) Error() string { return f.Text }

// Is serves errors.Is.
func (f *Failure) Is(target error) bool {
	return target == ErrNoDevice && f.NoDevice || target == ErrNoMemory && f.NoMemory
}

// A message is anything that a child sends.
type message struct {
	Format   int
	Listing  *Listing
	Progress *Progress
	Ready    *Ready
	Failure  *Failure
	Report   Report
	// BuildLog is what the compiler said of a Program that it built.
	Program, BuildLog string
	// Warning is for the log.
	Warning string
	// TestBatch feeds the watchdog during a self-test: it is how long a batch takes.
	TestBatch time.Duration
}
