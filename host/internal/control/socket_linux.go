package control

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"adit/host/config"
)

const (
	// servicePath is where adit.service has its miner listen.
	servicePath = "/run/adit/control.sock"
	maxPath     = len(syscall.RawSockaddrUnix{}.Path) - 1
)

// defaultPaths are a miner's own, and then those that a sender tries too. The first is not under XDG_RUNTIME_DIR, which
// goes away when its user logs out.
func defaultPaths() []string {
	if own := config.StatePath(config.SocketFile); own != "" {
		return []string{own, servicePath}
	}
	return []string{servicePath}
}

// fileName keeps a path from being taken for an abstract socket, which has no owner.
func fileName(path string) string {
	if strings.HasPrefix(path, "@") {
		return "./" + path
	}
	return path
}

func listen(path string) (net.Listener, error) {
	if path = fileName(path); len(path) > maxPath {
		return nil, fmt.Errorf("a socket's path has %d bytes at most", maxPath)
	}
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), removeStale(path)); err != nil {
		return nil, err
	}
	// The file takes its mode from the socket, so there is no moment in which another user could connect.
	private := net.ListenConfig{Control: func(_, _ string, socket syscall.RawConn) error {
		var modeErr error
		err := socket.Control(func(fd uintptr) { modeErr = syscall.Fchmod(int(fd), 0o600) })
		return errors.Join(err, modeErr)
	}}
	return private.Listen(context.Background(), "unix", path)
}

// removeStale removes what a miner that was killed has left, and nothing else.
func removeStale(path string) error {
	info, err := os.Lstat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case info.Mode().Type() != fs.ModeSocket:
		return errors.New("a file that is no socket has that name")
	}
	conn, err := dial(context.Background(), path)
	if errors.Is(err, syscall.ECONNREFUSED) {
		return os.Remove(path)
	} else if err == nil {
		_ = conn.Close()
	}
	return errTaken
}

func dial(ctx context.Context, path string) (net.Conn, error) {
	return new(net.Dialer).DialContext(ctx, "unix", fileName(path))
}
