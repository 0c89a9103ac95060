package host

import (
	"context"
	"fmt"
	"net"
	"slices"
	"sync"

	"github.com/sirupsen/logrus"

	"adit/host/internal/api"
	"adit/host/internal/rig"
	"adit/host/internal/solo"
)

// A server is one of the APIs, and the flag that asks for it.
type server struct {
	flag, address, notice string
	serve                 func(context.Context, net.Listener) error
}

// servers are those that were asked for.
func (h *Host) servers(miner api.Miner) []server {
	return slices.DeleteFunc([]server{
		{"api", h.config.API, "the web page is at http://%v/", miner.ServeWeb},
		{"ccminer-api", h.config.CcminerAPI, "ccminer's API is at %v", miner.ServeCcminer},
	}, func(s server) bool { return s.address == "" })
}

func (s server) listen() (net.Listener, error) {
	listener, err := api.Listen(s.address)
	if err != nil {
		return nil, fmt.Errorf("--%s: %w", s.flag, err)
	}
	return listener, nil
}

// tryPorts finds a port that is taken before the devices start, since tuning them may take a minute.
func (h *Host) tryPorts() error {
	for _, server := range h.servers(api.Miner{}) {
		listener, err := server.listen()
		if err != nil {
			return err
		}
		// The first stays open while the second is tried: they may be the same.
		defer func() { _ = listener.Close() }()
	}
	return nil
}

// monitor starts all that watches a rig: the APIs that were asked for, the console, and the sensors.
// stop ends them, and waits.
func (h *Host) monitor(r *rig.Rig, starters []*starter) (stop func(), err error) {
	ctx, cancel := context.WithCancel(context.Background())
	var watchers sync.WaitGroup
	stop = func() {
		cancel()
		watchers.Wait()
	}
	miner := api.Miner{Version: Version, Pools: 1, Snapshot: r.Snapshot}
	if pools := h.config.Pools; !h.config.Demo {
		miner.Pools, miner.Solo = len(pools), solo.IsURL(pools[0].URL)
	}
	for _, server := range h.servers(miner) {
		listener, err := server.listen()
		if err != nil {
			stop()
			return nil, err
		}
		logrus.Infof(server.notice, listener.Addr())
		watchers.Go(func() {
			if err := server.serve(ctx, listener); err != nil {
				logrus.Errorf("--%s has stopped, and the mining goes on: %v", server.flag, err)
			}
		})
	}
	watchers.Go(func() { h.console.Watch(ctx, r.Snapshot) })
	for _, s := range starters {
		watchers.Go(func() { s.device.heat.steer(ctx, r) })
	}
	return stop, nil
}
