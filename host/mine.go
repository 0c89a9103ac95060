package host

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/sirupsen/logrus"

	"adit/host/config"
	"adit/host/internal/algo"
	"adit/host/internal/demopool"
	"adit/host/internal/rig"
	"adit/host/internal/sensor"
	"adit/host/internal/work"
)

// Mine mines until ctx ends or a limit is reached, and then writes a summary.
func (h *Host) Mine(ctx context.Context) error {
	a, source, err := h.whatToMine()
	if err != nil {
		return err
	}
	m, err := h.openMachine(ctx)
	if err != nil {
		return err
	}
	defer m.close()
	starters, err := h.starters(m, a)
	if err != nil {
		return err
	}
	if !h.config.Demo {
		return h.mine(ctx, m, a, starters, source)
	}

	var demo *demopool.Pool
	if demo, source, err = h.startDemo(m, a); err != nil {
		return err
	}
	defer demo.Close()
	if err := h.mine(ctx, m, a, starters, source); err != nil {
		return err
	}
	counts := demo.Counts()
	_, err = fmt.Fprintf(h.out, "The demo pool's own count: %d accepted, %d stale, %d duplicate, %d invalid.\n",
		counts.Accepted, counts.Stale, counts.Duplicate, counts.Invalid)
	return err
}

// whatToMine checks all that needs no device. For the demo there is no source yet.
func (h *Host) whatToMine() (*algo.Algorithm, work.Source, error) {
	if h.config.Demo {
		a, err := h.algorithm(defaultAlgorithm)
		return a, nil, err
	}
	if len(h.config.Pools) == 0 {
		return nil, nil, config.Errorf("no pool is given; use -a ALGO -o URL -u USER, or -c FILE, or try --demo; `adit --help` has examples")
	}
	a, err := h.algorithm("")
	if err != nil {
		return nil, nil, err
	}
	source, err := h.source(a, h.config.Pools)
	return a, source, err
}

func (h *Host) mine(ctx context.Context, m *machine, a *algo.Algorithm, starters []*starter, source work.Source) error {
	plan := rig.Config{Algorithm: a, SharesLimit: h.config.SharesLimit, SelfTestEvery: h.config.SelfTestInterval, Quiet: h.config.Quiet}
	for _, s := range starters {
		plan.Cards = append(plan.Cards, s.card())
	}
	r := rig.New(plan, source)
	logrus.AddHook(r.Events())

	// Those who only watch the rig stay until it has stopped.
	watching, stopWatching := context.WithCancel(context.WithoutCancel(ctx))
	var watchers sync.WaitGroup
	defer watchers.Wait()
	defer stopWatching()
	watchers.Go(func() { h.console.Watch(watching, r.Snapshot) })
	for _, s := range starters {
		watchers.Go(func() { h.watchSensors(watching, r, s.device) })
	}

	logrus.Infof("Adit %s mines %s", Version, a.Name)
	h.announce(m)
	if h.config.Demo && len(h.config.Pools) > 0 {
		logrus.Warn("the demo earns nothing, and the pools that are set are not used")
	}
	if h.config.TimeLimit > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, h.config.TimeLimit)
		defer cancel()
	}
	err := r.Run(ctx)
	stopWatching()
	watchers.Wait()
	if last := r.Snapshot(); err == nil || last.AverageRate > 0 {
		err = errors.Join(err, h.console.Summary(h.out, last))
	}
	return err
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
