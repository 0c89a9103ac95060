package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"adit/internal/testenv"
	"adit/internal/wholefile"
)

// A card is the folder that steers the stand-in of testdata/card.c.
type card struct {
	t      *testing.T
	folder string
}

// compile makes a shared library of C.
func compile(t *testing.T, library, source string) {
	t.Helper()
	command := exec.Command(testenv.Tool(t, "cc"), "-shared", "-fPIC", "-xc", "-o", library, "-")
	command.Stdin = strings.NewReader(source)
	if out, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
}

// write is never seen half done.
func write(t *testing.T, path string, content any) {
	t.Helper()
	if err := wholefile.Write(path, fmt.Append(nil, content), 0o600); err != nil {
		t.Fatal(err)
	}
}

func newCard(t *testing.T) card {
	t.Helper()
	c := card{t, t.TempDir()}
	compile(t, c.path("libnvidia-ml.so.1"), string(must(os.ReadFile("testdata/card.c"))))
	c.set("launches", "")
	return c
}

func (c card) path(name string) string      { return filepath.Join(c.folder, name) }
func (c card) set(name string, content any) { write(c.t, c.path(name), content) }
func (c card) launches() int64              { return must(os.Stat(c.path("launches"))).Size() }

// run prepares a command on the card.
func (c card) run(args ...string) *miner {
	m := &miner{t: c.t, Cmd: adit(c.t, append(args, "--debug")...)}
	m.Env = append(m.Env, "CARD="+c.folder, "OPENCL_LAYERS="+c.path("libnvidia-ml.so.1"), "LD_LIBRARY_PATH="+c.folder)
	m.Stdout = &m.summary
	return m
}

// awaitLaunches waits until so many more kernels have been launched.
func (c card) awaitLaunches(more int64) {
	c.t.Helper()
	for due, deadline := c.launches()+more, time.Now().Add(2*time.Minute); c.launches() < due; time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			c.t.Fatal("no kernel is launched")
		}
	}
}

// overheat takes the card past its default limit, sees that it rests, and cools it again.
func (c card) overheat(m *miner) {
	c.t.Helper()
	c.set("celsius", 88)
	m.await("device 0 is paused at 88 C: too hot; resumes at 78 C")
	// A launch may be on its way, and a reading of 0 must not pass for a cool card.
	time.Sleep(time.Second)
	before := c.launches()
	c.set("celsius", 0)
	time.Sleep(1500 * time.Millisecond)
	if after := c.launches(); after != before {
		c.t.Errorf("%d kernels were launched on a hot card", after-before)
	}
	c.set("celsius", 78)
	m.await("device 0 has rested")
}

// finish waits for the command's own end.
func (m *miner) finish() string {
	m.t.Helper()
	if err := m.end(0); err != nil {
		m.t.Error(err)
	}
	return m.summary.String()
}

func TestEveryCommandRestsAHotCard(t *testing.T) {
	for name, args := range map[string]string{
		"mining":             "--demo --no-tune --time-limit 60",
		"first-start tuning": "--demo --time-limit 61",
		"tune":               "tune --time-limit 60",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := newCard(t)
			m := c.run(strings.Fields(args + " -a sha256d")...).start()
			c.awaitLaunches(10)
			c.overheat(m)
			c.awaitLaunches(10)
			if err := m.end(syscall.SIGINT); err != nil {
				t.Error(err)
			}
		})
	}
}

func TestFirstTuningShowsHowFarItHasCome(t *testing.T) {
	t.Parallel()
	c := newCard(t)
	m := c.run("--demo", "-a", "sha256d", "--time-limit", "61", "--socket", c.path("socket")).start()
	m.await("is tuned first")
	bar := regexp.MustCompile(`starting \[[#-]+\] \(tuning\)`)
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(300 * time.Millisecond) {
		table, _ := adit(t, "control", "status", "--socket", c.path("socket")).CombinedOutput()
		if bar.Match(table) {
			break
		} else if time.Now().After(deadline) {
			t.Fatalf("%s", table)
		}
	}
	if err := m.end(syscall.SIGINT); err != nil {
		t.Error(err)
	}
}

func TestAHotCardIsNotTestedUntilItHasCooled(t *testing.T) {
	t.Parallel()
	c := newCard(t)
	c.set("celsius", 88)
	m := c.run("selftest", "-a", "sha256d").start()
	c.overheat(m)
	if table := m.finish(); !strings.HasSuffix(table, " ok\n") {
		t.Error(table)
	}

	c.set("celsius", 99)
	if out := c.run("selftest", "-a", "sha256d", "--temp-limit", "0").start().finish(); !strings.HasSuffix(out, " ok\n") {
		t.Error("with the limit off:", out)
	}
}

func TestABenchmarkThatWasPausedIsRepeated(t *testing.T) {
	t.Parallel()
	c := newCard(t)
	m := c.run("bench", "-a", "sha256d", "--time-limit", "4").start()
	m.await("passed the self-test")
	c.overheat(m)
	resumed := time.Now()
	m.await("the CPU verified")
	if took := time.Since(resumed); took < 4*time.Second || !strings.Contains(m.finish(), "H/s") {
		t.Errorf("it went on for %v, and gave %q", took, m.summary.String())
	}
}

func TestSolveGoesOnWhereHeatStoppedIt(t *testing.T) {
	t.Parallel()
	c := newCard(t)
	line := func(first, count int) string {
		return fmt.Sprintf(`{"header": "%0160d", "target": "%s0f00", "first_nonce": %d, "count": %d}`+"\n", 0, strings.Repeat("ff", 30), first, count)
	}
	// Small batches keep the card busy for long. The second line is the first one's end.
	const count = 1 << 19
	m := c.run("solve", "-a", "sha256d", "-i", "8")
	m.Stdin = strings.NewReader(line(0, count) + line(count/2, count/2))
	m.start()
	c.awaitLaunches(300)
	c.overheat(m)
	var whole, end vector
	answers := json.NewDecoder(strings.NewReader(m.finish()))
	if answers.Decode(&whole) != nil || answers.Decode(&end) != nil || len(end.Nonces) == 0 || len(whole.Nonces) <= len(end.Nonces) ||
		!slices.Equal(whole.Nonces[len(whole.Nonces)-len(end.Nonces):], end.Nonces) || !slices.IsSorted(whole.Nonces) ||
		len(slices.Compact(whole.Nonces)) != len(whole.Nonces) {
		t.Errorf("the answers are %v and %v", whole.Nonces, end.Nonces)
	}
}

func TestAFailedAllocationLeadsToASmallerLayout(t *testing.T) {
	t.Parallel()
	c := newCard(t)
	c.set("refuses_mib", 2)
	m := c.run("selftest", "-a", "jha").start()
	m.await("falling back to settings that use .*CL_MEM_OBJECT_ALLOCATION_FAILURE")
	if table := m.finish(); !strings.HasSuffix(table, " ok\n") {
		t.Error(table)
	}
}

func TestAFaultyKernelLeadsToAnotherVariant(t *testing.T) {
	t.Parallel()
	c := newCard(t)
	c.set("faults_once", 1)
	m := c.run("selftest", "-a", "jha").start()
	m.await("falling back to variant .*CL_OUT_OF_RESOURCES")
	if table := m.finish(); !strings.HasSuffix(table, " ok\n") {
		t.Error(table)
	}
}

// brokenDriver gives a folder of drivers: PoCL, and one that crashes as it is loaded once a file exists.
func brokenDriver(t *testing.T) (vendors, trigger string) {
	t.Helper()
	vendors = t.TempDir()
	library, trigger := filepath.Join(vendors, "libbroken.so"), filepath.Join(vendors, "crash")
	compile(t, library, fmt.Sprintf(`int access(const char *, int);
		__attribute__((constructor)) static void load(void) { if (access(%q, 0) == 0) *(volatile int *)0 = 0; }`, trigger))
	write(t, filepath.Join(vendors, "broken.icd"), library)
	write(t, filepath.Join(vendors, "pocl.icd"), string(must(os.ReadFile("/etc/OpenCL/vendors/pocl.icd"))))
	return vendors, trigger
}

func TestADriverThatCrashesStopsNoOthersCards(t *testing.T) {
	for _, fromTheStart := range []bool{true, false} {
		vendors, trigger := brokenDriver(t)
		m := newMiner(t, 1, "-a", "sha256d")
		m.Env = append(m.Env, "OCL_ICD_VENDORS="+vendors)
		if fromTheStart {
			write(t, trigger, "")
			m.start().await("a driver failed to list its devices: .*libbroken.so")
		} else {
			m.start()
		}
		m.awaitShares(1, 1)
		write(t, trigger, "")
		m.signal(m.workers()[0], syscall.SIGKILL)
		m.await("restarting")
		m.awaitShares(1, 5)
		m.stop(syscall.SIGINT)
	}
}
