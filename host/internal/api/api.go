// Package api shows a running rig to people and programs: a web page, JSON, Prometheus' metrics, a
// health check, and ccminer's text protocol. Everything is read-only, and made from one snapshot.
// It may import rig and work.
package api

import (
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"
	"time"

	"golang.org/x/net/netutil"

	"adit/host/internal/rig"
)

// Limits of both servers. Further clients wait their turn.
const (
	maxConnections = 64
	timeout        = 10 * time.Second
)

// A Miner is what the servers show.
type Miner struct {
	Version string
	// Pools counts the pools that the miner may use, fallbacks included.
	Pools int
	// Solo says that work comes from a node, so that an accepted share is a block.
	Solo     bool
	Snapshot func() *rig.Snapshot
}

// ErrAddress marks an address that is miswritten, as against one that is taken.
var ErrAddress = errors.New("write a port, as in 4067, or an address and a port, as in 0.0.0.0:4067")

// Listen opens "PORT" or ":PORT" on loopback, and "HOST:PORT" as it stands.
func Listen(address string) (net.Listener, error) {
	address = strings.TrimSpace(address)
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		port = address
	}
	if _, err := strconv.ParseUint(port, 10, 16); err != nil {
		return nil, fmt.Errorf("%q is no address: %w", address, ErrAddress)
	}
	if host == "" {
		host = "127.0.0.1"
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(host, port))
	if err != nil {
		return nil, fmt.Errorf("%w; if another miner is running, stop it or choose another port", err)
	}
	return netutil.LimitListener(listener, maxConnections), nil
}
