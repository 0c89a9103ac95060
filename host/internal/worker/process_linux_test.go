package worker

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/sirupsen/logrus"
	"go.uber.org/goleak"

	"adit/cl"
	"adit/host/internal/algo"
	"adit/host/internal/search"
	"adit/host/internal/work"
	"adit/internal/testenv"
)

func TestMain(m *testing.M) {
	ServeIfChild()
	goleak.VerifyTestMain(m)
}

// launch gives a launcher, and a setup for the device that tests run on.
func launch(t *testing.T) (*Launcher, Setup) {
	t.Helper()
	l, err := NewLauncher(t.Context(), logrus.New())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(l.Close)
	d := testenv.Device(t)
	return l, Setup{Device: Ref{Platform: d.Platform, Name: d.Name, PCI: d.PCI}, Algorithm: "sha256d", CacheDir: testenv.CacheDir()}
}

func open(t *testing.T, l *Launcher, setup Setup, watch Watch) *Process {
	t.Helper()
	p, err := l.Open(t.Context(), setup, watch)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(p.Close)
	return p
}

func orderOf(count uint64) Order {
	return Order{Tasks: []Task{{Job: &work.Job{Header: make([]byte, work.BitcoinHeaderSize)}, Count: count}}}
}

func TestKnobsReachTheLaunchesOfOneChild(t *testing.T) {
	l, setup := launch(t)
	lister := l.spare.Load()
	var steps []Progress
	setup.Profile, setup.Knobs = true, search.Knobs{"local_size": "32"}
	p := open(t, l, setup, Watch{Progress: func(step Progress) { steps = append(steps, step) }})
	if p != lister || len(steps) < 3 || !steps[len(steps)-1].Testing {
		t.Errorf("the lister was not used again, or the steps were %v", steps)
	}
	localSize := func() int {
		p.Send(orderOf(1))
		select {
		case report := <-p.Reports():
			return report.Result.Launches[0].LocalSize
		case <-p.Done():
			t.Fatal(p.Err())
			return 0
		}
	}
	first := localSize()
	setup.Knobs["local_size"] = "64"
	if err := p.Switch(t.Context(), setup, Watch{}); err != nil {
		t.Fatal(err)
	}
	if second := localSize(); first != 32 || second != 64 || p.Ready().CopyRate <= 0 {
		t.Errorf("work-groups of %d and then %d, and a copy rate of %v", first, second, p.Ready().CopyRate)
	}
}

func TestChildThatFailsIsNoticedAndReaped(t *testing.T) {
	l, setup := launch(t)
	for signal, want := range map[syscall.Signal]error{syscall.SIGKILL: ErrDied, syscall.SIGSTOP: ErrFroze} {
		p := open(t, l, setup, Watch{Patience: time.Second})
		// A first batch that had to be compiled would stretch the patience.
		p.dog.mutex.Lock()
		clear(p.dog.recent[:])
		p.dog.mutex.Unlock()
		if err := p.command.Process.Signal(signal); err != nil {
			t.Fatal(err)
		}
		p.Send(orderOf(1 << 32))
		for waiting := true; waiting; {
			select {
			case <-p.Reports():
			case <-p.Done():
				waiting = false
			}
		}
		<-p.reaped
		if !errors.Is(p.Err(), want) || !errors.Is(p.command.Process.Signal(signal), os.ErrProcessDone) {
			t.Errorf("after %v: %v, or the child lives", signal, p.Err())
		}
	}
}

func TestChildSaysWhyItCannotStart(t *testing.T) {
	l, setup := launch(t)
	setup.Device.Twin = 99
	var failure *Failure
	if _, err := l.Open(t.Context(), setup, Watch{}); !errors.As(err, &failure) || !errors.Is(err, ErrNoDevice) || !strings.Contains(failure.Text, "no longer lists") {
		t.Error(err)
	}
}

func TestRefOutlastsACardThatLeaves(t *testing.T) {
	before := Listing{Devices: []cl.DeviceInfo{{Name: "A380", PCI: "0000:03:00.0"}, {Name: "A380", PCI: "0000:04:00.0"}, {Name: "cpu"}, {Name: "cpu"}}}
	after := Listing{Devices: before.Devices[1:]}
	for at := range before.Devices {
		if got := after.find(before.Ref(at)); got != at-1 {
			t.Errorf("device %d is found at %d", at, got)
		}
	}
}

func TestADriverThatHangsIsKeptApart(t *testing.T) {
	vendors := t.TempDir()
	hanging := filepath.Join(vendors, "libhang.so")
	compile := exec.Command(testenv.Tool(t, "cc"), "-shared", "-fPIC", "-xc", "-o", hanging, "-")
	compile.Stdin = strings.NewReader("int pause(void); __attribute__((constructor)) static void load(void) { for (;;) pause(); }")
	if out, err := compile.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	t.Setenv("OCL_ICD_VENDORS", hanging)
	sound := Driver{"PoCL", []string{"OCL_ICD_VENDORS=pocl.icd"}}
	l := &Launcher{log: logrus.New(), drivers: []Driver{{Name: "hanging"}, sound, sound}, patience: 9 * time.Second}
	if err := l.list(t.Context()); err != nil || len(l.Listing.Devices) != 1 || len(l.Listing.Problems) != 1 || !strings.Contains(l.Listing.Problems[0], "hanging") {
		t.Fatalf("%v, and the listing is %+v", err, l.Listing)
	}
	open(t, l, Setup{Device: l.Listing.Ref(0), Algorithm: "sha256d"}, Watch{})
}

// hasCompiler says whether a worker has a compiler's process at this moment.
func hasCompiler(p *Process) bool {
	return slices.ContainsFunc(testenv.Children(p.command.Process), func(pid int) bool {
		words, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid))
		return strings.Contains(string(words), compiler.Role)
	})
}

func TestPeriodsAreCompiledInAnotherProcess(t *testing.T) {
	l, setup := launch(t)
	setup.Algorithm, setup.Knobs, setup.Punctual = "kawpow", search.Knobs{"variant": "stored", "local_size": "32"}, true
	a, err := algo.Lookup(setup.Algorithm)
	if err != nil {
		t.Fatal(err)
	}
	job := *a.KnownAnswers[0].Batch.Job
	job.Height, job.Target = job.Height+a.Protocol.PeriodBlocks, work.EasiestTarget()
	p := open(t, l, setup, Watch{})
	p.Send(Order{Tasks: []Task{{Job: &job, Count: 3}}})
	var result *Result
	seen := false
	for result == nil {
		select {
		case report := <-p.Reports():
			result = report.Result
		case <-p.Done():
			t.Fatal(p.Err())
		case <-time.After(time.Millisecond):
			seen = seen || hasCompiler(p)
		}
	}
	if result.Job = &job; !seen || len(Check(a, result, 1).Shares) != 3 {
		t.Errorf("a compiler was seen: %v; the finds are %v", seen, result.Finds)
	}
}

func TestCompilerGivesABinaryOrTheReason(t *testing.T) {
	_, setup := launch(t)
	binary, err := compileApart(setup.Device, search.Program{Source: "kernel void idle(void) {}"})
	if err != nil {
		t.Fatal(err)
	}
	context, err := cl.NewContext(testenv.Device(t))
	if err != nil {
		t.Fatal(err)
	}
	defer context.Release()
	program, err := context.BuildBinary(binary, "")
	if err != nil {
		t.Fatal(err)
	}
	program.Release()
	if _, err := compileApart(setup.Device, search.Program{Source: "no_type x;"}); !strings.Contains(fmt.Sprint(err), "no_type") {
		t.Errorf("a faulty source gives %v", err)
	}
}
