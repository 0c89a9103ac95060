package main

import (
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// fullPipe gives the writing end of a pipe that has no room, and that nobody reads.
func fullPipe(t *testing.T) *os.File {
	t.Helper()
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = reader.Close(), writer.Close() })
	must(writer.Write(make([]byte, must(unix.FcntlInt(writer.Fd(), unix.F_GETPIPE_SZ, 0)))))
	return writer
}

// awaitText waits until a file holds a text.
func awaitText(t *testing.T, path, text string) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); ; time.Sleep(20 * time.Millisecond) {
		if data, _ := os.ReadFile(path); strings.Contains(string(data), text) {
			return
		} else if time.Now().After(deadline) {
			t.Fatalf("no %q in:\n%s", text, data)
		}
	}
}

func TestMinerOutlivesTheReaderOfItsLog(t *testing.T) {
	log := filepath.Join(t.TempDir(), "log")
	command := adit(t, "--demo", "-a", "sha256d", "--shares-limit", "3", "--log-file", log)
	reader := must(command.StderrPipe())
	command.Stdout = command.Stderr
	if command.Start() != nil || reader.Close() != nil {
		t.Fatal("adit does not start")
	}
	if err := command.Wait(); err != nil {
		t.Fatal(err)
	}
	awaitText(t, log, "Shares: 3 accepted")
}

func TestAnswersStopWhenTheirReaderHasGone(t *testing.T) {
	command := adit(t, "verify", "-a", "sha256d")
	input, reader := must(command.StdinPipe()), must(command.StdoutPipe())
	if command.Start() != nil || reader.Close() != nil {
		t.Fatal("adit does not start")
	}
	must(input.Write([]byte(`{"header": "` + strings.Repeat("00", 80) + "\"}\n")))
	if err := command.Wait(); err != nil {
		t.Error(err)
	}
}

func TestHangUpStopsTheMinerWithASummary(t *testing.T) {
	// If the tests run under nohup, the miner would inherit that. A signal that is caught here is not inherited as ignored.
	caught := make(chan os.Signal, 1)
	signal.Notify(caught, syscall.SIGHUP)
	defer signal.Stop(caught)
	m := startMiner(t, 1, "-a", "sha256d")
	m.awaitShares(1, 1)
	m.signal(m.Process.Pid, syscall.SIGHUP)
	m.await("worker process .* ended")
	// The terminal hangs up once more when the shell has gone.
	m.stop(syscall.SIGHUP)
}

func TestHangUpIsIgnoredUnderNohup(t *testing.T) {
	m := newMiner(t, 1, "-a", "sha256d")
	m.Path, m.Args = must(exec.LookPath("nohup")), append([]string{"nohup"}, m.Args...)
	m.start()
	m.awaitShares(1, 1)
	m.signal(m.Process.Pid, syscall.SIGHUP)
	m.awaitShares(1, 5)
	m.stop(syscall.SIGINT)
}

func TestSIGTERMEndsAMinerWhoseOutputIsBlocked(t *testing.T) {
	log := filepath.Join(t.TempDir(), "log")
	command, blocked := adit(t, "--demo", "-a", "sha256d", "--log-file", log), fullPipe(t)
	command.Stdout, command.Stderr = blocked, blocked
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	awaitText(t, log, "share accepted")
	defer time.AfterFunc(time.Minute, func() { _ = command.Process.Kill() }).Stop()
	if command.Process.Signal(syscall.SIGTERM) != nil || command.Wait() != nil {
		t.Fatalf("it ended with %v", command.ProcessState)
	}
	awaitText(t, log, "Mined sha256d")
}

func TestWorkerIsReplacedAfterAnUpgradeHasDeletedTheProgram(t *testing.T) {
	m := newMiner(t, 1, "-a", "sha256d")
	program := must(os.ReadFile(m.Path))
	m.Path = filepath.Join(t.TempDir(), "adit")
	if err := os.WriteFile(m.Path, program, 0o700); err != nil {
		t.Fatal(err)
	}
	m.start()
	m.awaitShares(1, 1)
	if err := os.Remove(m.Path); err != nil {
		t.Fatal(err)
	}
	m.signal(m.workers()[0], syscall.SIGKILL)
	m.await("restarting")
	m.awaitShares(1, 5)
	if name := string(must(os.ReadFile("/proc/" + strconv.Itoa(m.workers()[0]) + "/comm"))); name != "adit\n" {
		t.Errorf("the worker is named %q", name)
	}
	m.stop(syscall.SIGINT)
}
