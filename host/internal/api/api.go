// Package api shows a running rig to people and programs: a web page, JSON, Prometheus' metrics, a
// health check, and ccminer's text protocol. Everything is read-only, and made from one snapshot.
// It may import rig and work.
package api

import (
	"fmt"
	"net"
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

// Listen opens "HOST:PORT" for one of the servers.
func Listen(address string) (net.Listener, error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%w; the address must be this machine's, and if another miner has the port, stop it or choose another port", err)
	}
	return netutil.LimitListener(listener, maxConnections), nil
}
