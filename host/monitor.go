package host

import (
	"context"
	"fmt"
	"net"
	"sync"

	"github.com/sirupsen/logrus"

	"adit/host/internal/api"
	"adit/host/internal/rig"
	"adit/host/internal/solo"
)

// tryPorts finds a port that is taken before the devices start, since tuning them may take a minute.
func (h *Host) tryPorts() error {
	for _, server := range [][2]string{{"api", h.config.API}, {"ccminer-api", h.config.CcminerAPI}} {
		flag, address := server[0], server[1]
		if address == "" {
			continue
		}
		listener, err := api.Listen(address)
		if err != nil {
			return fmt.Errorf("--%s: %w", flag, err)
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
	for _, server := range []struct {
		flag, address, notice string
		serve                 func(context.Context, net.Listener) error
	}{
		{"api", h.config.API, "the web page is at http://%v/", miner.ServeWeb},
		{"ccminer-api", h.config.CcminerAPI, "ccminer's API is at %v", miner.ServeCcminer},
	} {
		if server.address == "" {
			continue
		}
		listener, err := api.Listen(server.address)
		if err != nil {
			stop()
			return nil, fmt.Errorf("--%s: %w", server.flag, err)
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
		watchers.Go(func() { s.device.sensors().Watch(ctx, heatGuard(r, s.device.index, h.config.TempLimit)) })
	}
	return stop, nil
}
