package miner

import (
	"context"
	"fmt"
	"net"
	"slices"
	"sync"

	"adit/host/internal/api"
	"adit/host/internal/device"
	"adit/host/internal/rig"
	"adit/host/internal/solo"
)

// A server is one of the APIs, and the flag that asks for it.
type server struct {
	flag, address, notice string
	serve                 func(context.Context, net.Listener) error
}

// servers are those that were asked for.
func (m *Miner) servers(miner api.Miner) []server {
	return slices.DeleteFunc([]server{
		{"api", m.Config.API, "the web page is at http://%v/", miner.ServeWeb},
		{"ccminer-api", m.Config.CcminerAPI, "ccminer's API is at %v", miner.ServeCcminer},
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
func (m *Miner) tryPorts() error {
	for _, server := range m.servers(api.Miner{}) {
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
// stop ends them, and waits; it is due after an error too.
func (m *Miner) monitor(r *rig.Rig, journal *rig.Journal, factories device.Factories) (stop func(), err error) {
	ctx, cancel := context.WithCancel(context.Background())
	var watchers sync.WaitGroup
	stop = func() {
		cancel()
		watchers.Wait()
	}
	miner := api.Miner{Version: m.Version, Pools: 1, Snapshot: r.Snapshot}
	if pools := m.Config.Pools; !m.Config.Demo {
		miner.Pools, miner.Solo = len(pools), solo.IsURL(pools[0].URL)
	}
	for _, server := range m.servers(miner) {
		listener, err := server.listen()
		if err != nil {
			return stop, err
		}
		journal.Infof(server.notice, listener.Addr())
		watchers.Go(func() {
			if err := server.serve(ctx, listener); err != nil {
				journal.Errorf("--%s has stopped, and the mining goes on: %v", server.flag, err)
			}
		})
	}
	watchers.Go(func() { m.Screen.Watch(ctx, r.Snapshot) })
	for _, f := range factories {
		watchers.Go(func() {
			f.Heat.Follow(ctx, func(now *device.Heat) {
				r.SetSensors(f.Index, *now.Reading)
				r.SetPause(f.Index, rig.Heat, now.Rest)
			})
		})
	}
	return stop, nil
}
