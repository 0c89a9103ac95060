package api

import (
	"fmt"
	"net"
	"slices"
	"sync"
)

// Listen opens "HOST:PORT" for one of the servers.
func Listen(address string) (net.Listener, error) {
	inner, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%w; the address must be this machine's, and if another miner has the port, stop it or choose another port", err)
	}
	return &listener{Listener: inner}, nil
}

// A listener keeps maxConnections open at most. It closes the oldest for a new one: an answer takes
// a moment, so that one is idle, and a health check must not wait for it.
type listener struct {
	net.Listener
	mutex sync.Mutex
	// open is in order of age.
	open []*connection
}

func (l *listener) Accept() (net.Conn, error) {
	inner, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if len(l.open) == maxConnections {
		_ = l.open[0].Conn.Close()
		l.open = l.open[1:]
	}
	c := &connection{Conn: inner, listener: l}
	l.open = append(l.open, c)
	return c, nil
}

type connection struct {
	net.Conn
	listener *listener
}

func (c *connection) Close() error {
	l := c.listener
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.open = slices.DeleteFunc(l.open, func(other *connection) bool { return other == c })
	return c.Conn.Close()
}
