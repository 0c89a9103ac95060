package main

import (
	"bufio"
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"adit/internal/testenv"
)

// A miner is a running `adit --demo`.
type miner struct {
	*exec.Cmd
	t       *testing.T
	log     *bufio.Scanner
	summary bytes.Buffer
}

func newMiner(t *testing.T, devices int, args ...string) *miner {
	t.Helper()
	m := &miner{t: t, Cmd: adit(t, append([]string{"--demo", "--debug", "--time-limit", "480"}, args...)...)}
	m.Env, m.Stdout = append(m.Env, "POCL_DEVICES="+strings.TrimSpace(strings.Repeat("pthread ", devices))), &m.summary
	return m
}

func (m *miner) start() *miner {
	m.t.Helper()
	m.log = bufio.NewScanner(must(m.StderrPipe()))
	if err := m.Start(); err != nil {
		m.t.Fatal(err)
	}
	return m
}

func startMiner(t *testing.T, devices int, args ...string) *miner {
	t.Helper()
	return newMiner(t, devices, args...).start()
}

// await reads the log up to a line that matches, and gives the pattern's groups.
func (m *miner) await(pattern string) []string {
	m.t.Helper()
	wanted := regexp.MustCompile(pattern)
	for m.log.Scan() {
		if groups := wanted.FindStringSubmatch(m.log.Text()); groups != nil {
			return groups
		}
		if strings.Contains(m.log.Text(), "warning") || strings.Contains(m.log.Text(), "error") {
			m.t.Log(m.log.Text())
		}
	}
	m.t.Fatalf("the log ended without %#q", pattern)
	return nil
}

// awaitShares waits until so many devices have each had so many more shares accepted.
func (m *miner) awaitShares(devices, shares int) {
	m.t.Helper()
	for counts := map[string]int{}; devices > 0; {
		device := m.await(`device (\d+): share accepted`)[1]
		if counts[device]++; counts[device] == shares {
			devices--
		}
	}
}

func (m *miner) workers() []int { return testenv.Children(m.Process) }

func (m *miner) signal(pid int, signal syscall.Signal) {
	m.t.Helper()
	if err := syscall.Kill(pid, signal); err != nil {
		m.t.Fatal(err)
	}
}

// end signals the miner, and waits until it and all its workers are gone.
func (m *miner) end(signal syscall.Signal) error {
	m.t.Helper()
	workers := m.workers()
	m.signal(m.Process.Pid, signal)
	for m.log.Scan() {
	}
	err := m.Wait()
	alive := func(pid int) bool {
		status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
		return err == nil && !bytes.Contains(status, []byte("zombie"))
	}
	for deadline := time.Now().Add(time.Minute); slices.ContainsFunc(workers, alive); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			m.t.Fatalf("one of the workers %v has outlived the miner", workers)
		}
	}
	return err
}

// stop signals the miner. It must stop cleanly, with the same count as the pool and nothing wrong in it.
func (m *miner) stop(signal syscall.Signal) {
	m.t.Helper()
	err := m.end(signal)
	counts := regexp.MustCompile(`Shares: (\d+) accepted, 0 rejected.*\n.*count: (\d+) accepted, \d+ stale, 0 duplicate, 0 invalid`).FindStringSubmatch(m.summary.String())
	if err != nil || counts == nil || counts[1] != counts[2] {
		m.t.Errorf("%v, and the summary is:\n%s", err, m.summary.String())
	}
}

func TestTwelveDevicesMineOnWithOneStalled(t *testing.T) {
	// One device compiles for all.
	if output, err := adit(t, "selftest", "-a", "96,5").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	m := startMiner(t, 12, "-a", "96,5", "--stall-limit", "480", "--demo-job-interval", "2")
	m.awaitShares(12, 1)
	workers := m.workers()
	if len(workers) != 12 {
		t.Fatalf("the workers are %v", workers)
	}
	m.signal(workers[5], syscall.SIGSTOP)
	m.await("new job")
	m.awaitShares(11, 5)
	m.stop(syscall.SIGINT)
}

func TestKilledAndFrozenWorkersAreReplaced(t *testing.T) {
	m := startMiner(t, 1, "-a", "96,5", "--stall-limit", "2", "--demo-job-interval", "480", "--selftest-interval", "1")
	for signal, word := range map[syscall.Signal]string{syscall.SIGKILL: "died", syscall.SIGSTOP: "froze"} {
		m.awaitShares(1, 20)
		m.signal(m.workers()[0], signal)
		m.await("worker process " + word + ".*restarting")
	}
	m.await("passed its self-test again")
	m.awaitShares(1, 20)
	m.stop(syscall.SIGINT)
}

func TestEvenAStoppedWorkerDiesWithItsParent(t *testing.T) {
	m := startMiner(t, 2, "-a", "sha256d")
	m.await("passed the self-test")
	m.await("passed the self-test")
	m.signal(m.workers()[0], syscall.SIGSTOP)
	if m.end(syscall.SIGKILL) == nil {
		t.Error("the miner was not killed")
	}
}
