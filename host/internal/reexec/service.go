package reexec

import (
	"errors"
	"fmt"
	"io"
	"net/rpc"
	"net/rpc/jsonrpc"
	"os"
	"time"
)

// A Service is a role in which a child serves calls of an object's methods, as package rpc defines them.
type Service struct {
	Role string
	// offered says that this program has asked Accept. One that has not, such as a package's test, would run as itself again.
	offered bool
}

// Accept gives the link to its caller to a process that was started for the service, and nil to any other.
func (s *Service) Accept() *Link {
	s.offered = true
	if answers := Answers(s.Role); answers != nil {
		return newLink(os.Stdin, answers)
	}
	return nil
}

// Serve returns when the calls end, which they do when the caller dies, or cannot be read. It does not wait for a call that hangs.
func (l *Link) Serve(object any) {
	server := rpc.NewServer()
	if err := server.RegisterName("Service", object); err != nil {
		panic(err)
	}
	go func() {
		server.ServeCodec(jsonrpc.NewServerCodec(l))
		l.end()
	}()
	<-l.ended
}

// Start runs a child. It ends when the client is closed.
func (s *Service) Start() (*Client, error) {
	if !s.offered {
		return nil, fmt.Errorf("this program cannot run as %s", s.Role)
	}
	answers, childEnd, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer func() { _ = childEnd.Close() }()
	command, err := Command(s.Role, childEnd)
	var calls io.WriteCloser
	if err == nil {
		calls, err = command.StdinPipe()
	}
	if err == nil {
		err = command.Start()
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("starting %s: %w", s.Role, err), answers.Close())
	}
	client := NewClient(answers, calls)
	go func() {
		<-client.Ended
		_, _ = command.Wait(), answers.Close()
	}()
	return client, nil
}

// A Client calls a service. It may be used by several goroutines.
type Client struct {
	calls *rpc.Client
	// Ended is closed once the service has gone.
	Ended <-chan struct{}
}

// NewClient takes the ends of a connection to a service that runs already.
func NewClient(answers io.Reader, calls io.WriteCloser) *Client {
	link := newLink(answers, calls)
	return &Client{jsonrpc.NewClient(link), link.ended}
}

// HasEnded says whether the service has gone.
func (c *Client) HasEnded() bool {
	select {
	case <-c.Ended:
		return true
	default:
		return false
	}
}

// Close ends the service's input.
func (c *Client) Close() { _ = c.calls.Close() }

// Call gives a method's answer, unless that takes too long.
func Call[Answer any](c *Client, method string, question any, patience time.Duration) (answer Answer, err error) {
	// A late answer must not land in what the caller has by then.
	late := new(Answer)
	select {
	case call := <-c.calls.Go("Service."+method, question, late, nil).Done:
		return *late, call.Error
	case <-time.After(patience):
		return answer, fmt.Errorf("the driver gave no answer for %v", patience)
	}
}
