// Package control carries an owner's orders to a running miner, and the answers back: over a Unix socket on Linux and a
// named pipe on Windows, which only the miner's user and the administrator can open. A connection carries one Request
// and one answer, as JSON. Of the project the package may import config.
package control

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"strings"
	"sync"
	"time"

	"adit/host/config"
)

const (
	maxMessageBytes = 4 << 20
	// sendTime is for either side to say its part, and answerTime for the miner to obey.
	sendTime   = 10 * time.Second
	answerTime = time.Minute
)

// A Command is what a Request asks for.
type Command string

// The commands.
const (
	Status Command = "status"
	Pause  Command = "pause"
	Resume Command = "resume"
	Reload Command = "reload"
)

// A Request is one order.
type Request struct {
	Command Command
	// Devices is the list to pause or resume, or empty for all.
	Devices string
	// JSON asks for the status as the web server gives it.
	JSON bool
	// File and Text are the config to load. Without them the miner reads its own again. The miner never names a file for the
	// sender to read, since the sender may have more rights.
	File string
	Text []byte
}

type answer struct {
	Text, Error string
	// Mistake says that the error is a *config.Error.
	Mistake bool
}

var errTaken = errors.New("another miner has it")

// Listen opens a socket, or the default one if path is empty.
func Listen(path string) (net.Listener, error) {
	if path == "" {
		path = defaultPaths()[0]
	}
	listener, err := listen(path)
	if err != nil {
		return nil, fmt.Errorf("the control socket %s: %w", path, err)
	}
	return listener, nil
}

// Serve has each request obeyed until ctx ends, and closes the listener.
func Serve(ctx context.Context, listener net.Listener, obey func(Request) (string, error)) {
	var conversations sync.WaitGroup
	defer conversations.Wait()
	// Closing removes the socket's file, so it must be over before the program is.
	conversations.Go(func() {
		<-ctx.Done()
		_ = listener.Close()
	})
	for ctx.Err() == nil {
		conn, err := listener.Accept()
		if err != nil {
			// The process may be out of files, which passes.
			time.Sleep(10 * time.Millisecond)
			continue
		}
		conversations.Go(func() {
			defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
			converse(conn, obey)
			_ = conn.Close()
		})
	}
}

func converse(conn net.Conn, obey func(Request) (string, error)) {
	var request Request
	if receive(conn, &request, sendTime) != nil {
		return
	}
	text, err := obey(request)
	reply := answer{Text: text, Mistake: config.IsMistake(err)}
	if err != nil {
		reply.Error = err.Error()
	}
	// The order stands even if its sender has gone.
	_ = send(conn, reply)
}

// Ask gives a request to the miner at a socket, or at a default one if path is empty.
func Ask(ctx context.Context, path string, request Request) (string, error) {
	conn, err := connect(ctx, path)
	if err != nil {
		return "", err
	}
	defer func() { _ = conn.Close() }()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	var reply answer
	if err = send(conn, request); err == nil {
		err = receive(conn, &reply, answerTime)
	}
	switch {
	case err != nil:
		return "", fmt.Errorf("the miner did not answer: %w", err)
	case reply.Mistake:
		return "", config.Errorf("%s", reply.Error)
	case reply.Error != "":
		return "", errors.New(reply.Error)
	}
	return reply.Text, nil
}

func connect(ctx context.Context, path string) (net.Conn, error) {
	paths := []string{path}
	if path == "" {
		paths = defaultPaths()
	}
	for _, path := range paths {
		switch conn, err := dial(ctx, path); {
		case err == nil:
			return conn, nil
		case errors.Is(err, fs.ErrPermission):
			return nil, fmt.Errorf("the miner at %s is another user's; run this as that user, or with sudo or as the administrator", path)
		}
	}
	return nil, fmt.Errorf("no miner answers at %s; if one is running, run this as the same user and with the same --socket", strings.Join(paths, " or "))
}

func send(conn net.Conn, message any) error {
	return errors.Join(conn.SetDeadline(time.Now().Add(sendTime)), json.NewEncoder(conn).Encode(message))
}

func receive(conn net.Conn, message any, within time.Duration) error {
	return errors.Join(conn.SetDeadline(time.Now().Add(within)), json.NewDecoder(io.LimitReader(conn, maxMessageBytes)).Decode(message))
}
