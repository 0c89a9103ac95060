package miner

import (
	"context"
	"fmt"
	"net"
	"slices"

	"adit/host/config"
	"adit/host/internal/api"
	"adit/host/internal/device"
	"adit/host/internal/rig"
)

// A server is one of the APIs, by the flag that asks for it.
type server struct{ flag, address string }

// serversOf lists those that a config asks for.
func serversOf(c *config.Config) []server {
	return slices.DeleteFunc([]server{{"api", c.API}, {"ccminer-api", c.CcminerAPI}}, func(s server) bool { return s.address == "" })
}

func (s server) listen() (net.Listener, error) {
	listener, err := api.Listen(s.address)
	if err != nil {
		return nil, fmt.Errorf("--%s: %w", s.flag, err)
	}
	return listener, nil
}

// tryPorts finds a port that is taken before the devices are listed, which may take a minute.
func tryPorts(c *config.Config) error {
	for _, server := range serversOf(c) {
		listener, err := server.listen()
		if err != nil {
			return err
		}
		// The first stays open while the second is tried: they may be the same.
		defer func() { _ = listener.Close() }()
	}
	return nil
}

func (s *session) view() api.Miner {
	return api.Miner{Version: s.Version, Name: s.name, Snapshot: s.rig.Snapshot, History: s.rig.History}
}

// serve runs the servers that a config asks for, and no others. Those go first, since a new one may want their port.
func (s *session) serve(c *config.Config) error {
	wanted := serversOf(c)
	for server, stop := range s.servers {
		if !slices.Contains(wanted, server) {
			stop()
			delete(s.servers, server)
		}
	}
	for _, server := range wanted {
		if s.servers[server] != nil {
			continue
		}
		listener, err := server.listen()
		if err != nil {
			return err
		}
		s.servers[server] = s.start(server, listener)
	}
	return nil
}

func (s *session) start(server server, listener net.Listener) (stop func()) {
	serve, notice := s.view().ServeWeb, "the web page is at http://%v/"
	if server.flag != "api" {
		serve, notice = s.view().ServeCcminer, "ccminer's API is at %v"
	}
	s.journal.Infof(notice, listener.Addr())
	ctx, cancel := context.WithCancel(s.watching)
	ended := make(chan struct{})
	s.watchers.Go(func() {
		defer close(ended)
		if err := serve(ctx, listener); err != nil {
			s.journal.Errorf("--%s has stopped, and the mining goes on: %v", server.flag, err)
		}
	})
	return func() {
		cancel()
		<-ended
	}
}

// followSensors passes some devices' readings, and their pauses for heat, to the rig from now on.
func (s *session) followSensors(devices []*device.Device) {
	for _, d := range devices {
		if s.followed[d] {
			continue
		}
		s.followed[d] = true
		s.watchers.Go(func() {
			d.Heat.Follow(s.watching, func(now *device.Heat) {
				s.rig.SetSensors(d.Index, *now.Reading)
				s.rig.SetPause(d.Index, rig.Heat, now.Rest)
			})
		})
	}
}
