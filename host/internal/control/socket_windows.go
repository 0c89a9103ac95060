package control

import (
	"context"
	"errors"
	"net"
	"strings"

	"github.com/Microsoft/go-winio"
	"golang.org/x/sys/windows"

	"adit/host/config"
)

func defaultPaths() []string { return []string{config.StatePath(config.SocketFile)} }

// pipeName makes a pipe's name of any path, so that a config serves both systems. No file is made.
func pipeName(path string) string {
	const pipes = `\\.\pipe\`
	if strings.HasPrefix(strings.ToLower(path), pipes) {
		return path
	}
	return pipes + "adit-" + strings.NewReplacer(`\`, "-", "/", "-", ":", "").Replace(path)
}

func listen(path string) (net.Listener, error) {
	if conn, err := dial(context.Background(), path); err == nil {
		return nil, errors.Join(errTaken, conn.Close())
	}
	user, err := windows.GetCurrentProcessToken().GetTokenUser()
	if err != nil {
		return nil, err
	}
	// The list grants all access to this user and to the administrators, and inherits nothing.
	return winio.ListenPipe(pipeName(path), &winio.PipeConfig{SecurityDescriptor: "D:P(A;;GA;;;" + user.User.Sid.String() + ")(A;;GA;;;BA)"})
}

func dial(ctx context.Context, path string) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, sendTime)
	defer cancel()
	return winio.DialPipeContext(ctx, pipeName(path))
}
