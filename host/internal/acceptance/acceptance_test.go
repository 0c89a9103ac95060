//go:build linux

// Package acceptance tries the built miner as its users meet it: in a browser, under Prometheus, and
// from each package. It holds only tests, which may import anything.
package acceptance

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"adit/internal/testenv"
)

const (
	// cheap is an algorithm that compiles and finds shares quickly on a processor.
	cheap = "sha256d"
	// patience allows for a machine that is running all the other tests too.
	patience = 10 * time.Minute
)

// scratch holds what the tests share: the binary, the packages, and compiled kernels.
var scratch string

func TestMain(m *testing.M) {
	var err error
	if scratch, err = os.MkdirTemp("", "adit-acceptance-"); err != nil {
		panic(err)
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	m.Run()
}

// once runs a command of the checkout for the first test that asks, and fails every test if it failed.
func once(name string, arguments func() []string) func(*testing.T) {
	result := sync.OnceValue(func() error {
		command := exec.Command(name, arguments()...)
		command.Dir = testenv.Root()
		if out, err := command.CombinedOutput(); err != nil {
			return fmt.Errorf("%s: %w\n%s", command, err, out)
		}
		return nil
	})
	return func(t *testing.T) {
		t.Helper()
		check(t, result())
	}
}

var build = once("go", func() []string { return []string{"build", "-o", scratch, "./cmd/adit"} })

func builtMiner(t *testing.T) string {
	t.Helper()
	build(t)
	return filepath.Join(scratch, "adit")
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// outside prepares a command that runs in an empty folder, with none of the user's settings and
// PoCL as the only driver. It is interrupted when the test ends.
func outside(t *testing.T, name string, arguments ...string) *exec.Cmd {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience+2**faultTime+time.Duration(*poolFaults)*5*time.Minute)
	t.Cleanup(cancel)
	command := exec.CommandContext(ctx, name, arguments...)
	command.Dir = t.TempDir()
	command.Env = append(os.Environ(), "XDG_CONFIG_HOME="+command.Dir, "XDG_CACHE_HOME="+scratch, "OCL_ICD_VENDORS=pocl.icd")
	command.Cancel = func() error { return command.Process.Signal(os.Interrupt) }
	command.WaitDelay = time.Minute
	return command
}

// run gives all that a command prints. The command must succeed.
func run(t *testing.T, command *exec.Cmd) string {
	t.Helper()
	out, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", command, err, out)
	}
	return string(out)
}

// start leaves a command running until the test ends or calls stop, which gives the exit status.
func start(t *testing.T, command *exec.Cmd) (stop func() int) {
	t.Helper()
	var out bytes.Buffer
	command.Stdout, command.Stderr = &out, &out
	check(t, command.Start())
	stop = sync.OnceValue(func() int {
		_ = command.Cancel()
		_ = command.Wait()
		return command.ProcessState.ExitCode()
	})
	t.Cleanup(func() {
		if stop(); t.Failed() {
			t.Logf("%s:\n%s", command, &out)
		}
	})
	return stop
}

func freePort(t *testing.T) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	check(t, listener.Close())
	return strings.TrimPrefix(listener.Addr().String(), "127.0.0.1:")
}

// eventually tries until there is no error.
func eventually(t *testing.T, try func() error) {
	t.Helper()
	deadline := time.Now().Add(patience / 2)
	for err := try(); err != nil; err = try() {
		if time.Now().After(deadline) {
			t.Fatal(err)
		}
		time.Sleep(250 * time.Millisecond)
	}
}

func get(port, path string) ([]byte, error) {
	answer, err := http.Get("http://127.0.0.1:" + port + path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = answer.Body.Close() }()
	body, err := io.ReadAll(answer.Body)
	if answer.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s: %s: %s", path, answer.Status, body)
	}
	return body, err
}

func getJSON(port, path string, into any) error {
	body, err := get(port, path)
	if err != nil {
		return err
	}
	return json.Unmarshal(body, into)
}

func wantText(t *testing.T, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			t.Errorf("no %q in:\n%.4000s", phrase, text)
		}
	}
}
