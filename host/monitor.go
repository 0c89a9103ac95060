package host

import (
	"context"
	"errors"
	"fmt"
	"net"
	"sync"

	"github.com/sirupsen/logrus"

	"adit/host/config"
	"adit/host/internal/api"
	"adit/host/internal/rig"
	"adit/host/internal/sensor"
	"adit/host/internal/solo"
)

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
			if err = fmt.Errorf("--%s: %w", server.flag, err); errors.Is(err, api.ErrAddress) {
				err = &config.Error{Err: err}
			}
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
		watchers.Go(func() { h.watchSensors(ctx, r, s.device) })
	}
	return stop, nil
}

func (d *device) sensors() sensor.Card {
	return sensor.Card{PCI: d.info.PCI, VendorID: d.info.VendorID}
}

// watchSensors passes a device's readings to the rig, and rests the device while it is too hot.
func (h *Host) watchSensors(ctx context.Context, r *rig.Rig, d *device) {
	thermostat := sensor.Thermostat{Limit: h.config.TempLimit}
	d.sensors().Watch(ctx, func(reading sensor.Reading) {
		r.SetSensors(d.index, rig.Sensors(reading))
		if thermostat.Limit == 0 {
			return
		}
		switch hot, changed := thermostat.Update(reading); {
		case changed && hot:
			logrus.Warnf("device %d has reached %.0f C, and rests until %.0f C", d.index, thermostat.Limit, thermostat.ResumeAt())
			r.Pause(d.index, "too hot")
		case changed:
			logrus.Infof("device %d has cooled, and mines again", d.index)
			r.Resume(d.index)
		}
	})
}
