// Package api shows a running rig to people and programs: a web page, JSON, Prometheus' metrics, a
// health check, and ccminer's text protocol. Everything is read-only, and made from one snapshot.
// It may import rig, sensor and work.
package api

import (
	"time"

	"adit/host/internal/rig"
)

// Limits of both servers.
const (
	maxConnections = 64
	timeout        = 10 * time.Second
)

// A Miner is what the servers show.
type Miner struct {
	Version string
	// Name gives the rig's.
	Name     func() string
	Snapshot func() *rig.Snapshot
	History  func(wholeDay bool) []rig.History
}
