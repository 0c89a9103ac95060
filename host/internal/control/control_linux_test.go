package control

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"strings"
	"syscall"
	"testing"

	"go.uber.org/goleak"

	"adit/host/config"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// serve answers at a path until stop is called or the test ends.
func serve(t *testing.T, path string, obey func(Request) (string, error)) (stop func()) {
	t.Helper()
	listener, err := Listen(path)
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan struct{})
	go func() {
		Serve(ctx, listener, obey)
		close(ended)
	}()
	stop = func() {
		cancel()
		<-ended
	}
	t.Cleanup(stop)
	return stop
}

func echo(r Request) (string, error) { return fmt.Sprintf("%s %q", r.Command, r.Text), nil }

func TestOrdersAndAnswersPass(t *testing.T) {
	t.Chdir(t.TempDir())
	serve(t, "socket", func(r Request) (string, error) {
		return map[Command]string{Reload: string(r.Text)}[r.Command], map[Command]error{Pause: config.Errorf("100%% wrong"), Resume: errors.New("failed")}[r.Command]
	})
	for _, text := range []string{"", "nonsense\n", strings.Repeat("[", 20000)} {
		// A sender that says nothing, or no request, holds up nobody.
		conn, err := dial(t.Context(), "socket")
		if err != nil {
			t.Fatal(err)
		}
		fmt.Fprint(conn, text)
		t.Cleanup(func() { _ = conn.Close() })
	}
	if got, err := Ask(t.Context(), "socket", Request{Command: Reload, Text: []byte("a = 1\r\n")}); got != "a = 1\r\n" || err != nil {
		t.Errorf("%q, %v", got, err)
	}
	if _, err := Ask(t.Context(), "socket", Request{Command: Pause}); !config.IsMistake(err) || err.Error() != "100% wrong" {
		t.Errorf("a mistake comes as %#v", err)
	}
	if _, err := Ask(t.Context(), "socket", Request{Command: Resume}); err == nil || config.IsMistake(err) {
		t.Errorf("a failure comes as %#v", err)
	}
}

func TestOnlyTheOwnerMayOpenTheSocket(t *testing.T) {
	t.Chdir(t.TempDir())
	defer syscall.Umask(syscall.Umask(0))
	for _, path := range []string{"socket", "new/socket", "@abstract"} {
		serve(t, path, echo)
		if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 {
			t.Errorf("%s: %+v, %v", path, info, err)
		}
	}
}

func TestOnlyADeadMinersSocketIsTakenOver(t *testing.T) {
	t.Chdir(t.TempDir())
	dead, err := net.ListenUnix("unix", &net.UnixAddr{Name: "socket"})
	if err != nil {
		t.Fatal(err)
	}
	dead.SetUnlinkOnClose(false)
	if err := errors.Join(dead.Close(), os.WriteFile("notes", []byte("mine"), 0o600)); err != nil {
		t.Fatal(err)
	}
	stop := serve(t, "socket", echo)
	for path, want := range map[string]string{"socket": "another miner has it", "notes": "no socket", strings.Repeat("x", 108): "107 bytes at most"} {
		if _, err := Listen(path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", path, err)
		}
	}
	if _, err := Ask(t.Context(), "socket", Request{Command: Status}); err != nil {
		t.Errorf("the first miner has lost its socket: %v", err)
	}
	stop()
	if left, _ := os.ReadDir("."); len(left) != 1 || left[0].Name() != "notes" {
		t.Errorf("the folder is left with %v", left)
	}
	if _, err := Ask(t.Context(), "socket", Request{Command: Status}); err == nil || !strings.Contains(err.Error(), "no miner answers at socket") {
		t.Error(err)
	}
}
