package host

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/sirupsen/logrus"

	"adit/host/internal/rig"
	"adit/host/internal/sensor"
)

// blindReadings is how many in a row may lack a temperature before the user is told.
const blindReadings = 10

var errTooHot = errors.New("the card is too hot")

func (d *device) sensors() sensor.Card {
	return sensor.Card{PCI: d.info.PCI, VendorID: d.info.VendorID}
}

// A heatGuard follows one device's sensors from its first use on, and says when the device must rest.
// All that loads a card goes through one: a rig by steer, and anything else by whileCool.
type heatGuard struct {
	device *device
	start  func()
	latest atomic.Pointer[heat]

	// Only take touches these.
	thermostat sensor.Thermostat
	blind      int
	warned     bool
}

// A heat is a device's state at one reading.
type heat struct {
	// reading is nil before the first.
	reading *sensor.Reading
	// rest is why the device must rest, or empty.
	rest string
	// outdated is closed when there is a later one.
	outdated chan struct{}
}

// newHeatGuard takes the user's limit, if there is one, and a function that reports readings until the command ends.
func newHeatGuard(d *device, limit *float64, watch func(report func(sensor.Reading))) *heatGuard {
	g := &heatGuard{device: d, thermostat: sensor.Thermostat{Limit: limit}, blind: blindReadings - 1}
	g.latest.Store(&heat{outdated: make(chan struct{})})
	g.start = sync.OnceFunc(func() { go watch(g.take) })
	return g
}

func (g *heatGuard) take(reading sensor.Reading) {
	now := &heat{reading: &reading, outdated: make(chan struct{})}
	hot, changed := g.thermostat.Update(reading)
	if hot {
		now.rest = fmt.Sprintf("too hot; resumes at %.0f C", g.thermostat.ResumeAt())
	}
	if g.blind++; reading.Celsius != nil {
		g.blind = 0
	}
	switch {
	case changed && hot:
		logrus.Warnf("device %d is paused at %.0f C: %s", g.device.index, *reading.Celsius, now.rest)
	case changed:
		logrus.Infof("device %d has rested, and goes on", g.device.index)
	case g.blind >= blindReadings && !hot && !g.warned:
		g.warnOfBlindness()
	}
	close(g.latest.Swap(now).outdated)
}

func (g *heatGuard) warnOfBlindness() {
	g.warned = true
	if limit := g.thermostat.Limit; limit == nil && g.device.kind != processor || limit != nil && *limit > 0 {
		logrus.Warnf("device %d gives no temperature, so the temperature limit cannot protect it", g.device.index)
	}
}

// await passes on each state from the present one on, until one is wanted. It gives false if ctx ends first.
func (g *heatGuard) await(ctx context.Context, wanted func(*heat) bool) bool {
	g.start()
	for ctx.Err() == nil {
		now := g.latest.Load()
		if now.reading != nil && wanted(now) {
			return true
		}
		select {
		case <-now.outdated:
		case <-ctx.Done():
		}
	}
	return false
}

// follow passes on each state until ctx ends.
func (g *heatGuard) follow(ctx context.Context, hear func(*heat)) {
	g.await(ctx, func(now *heat) bool {
		hear(now)
		return false
	})
}

// whileCool runs a task once the device is cool. If it gets too hot, the task's context ends, and the
// task is run anew after the rest.
func (g *heatGuard) whileCool(ctx context.Context, task func(context.Context) error) error {
	for g.await(ctx, func(now *heat) bool { return now.rest == "" }) {
		attempt, end := context.WithCancelCause(ctx)
		go func() {
			if g.await(attempt, func(now *heat) bool { return now.rest != "" }) {
				end(errTooHot)
			}
		}()
		err := task(attempt)
		if end(nil); !errors.Is(context.Cause(attempt), errTooHot) {
			return err
		}
	}
	return context.Cause(ctx)
}

// A sensedRig is the part of a *rig.Rig that readings act on.
type sensedRig interface {
	SetSensors(index int, sensors rig.Sensors)
	Pause(index int, reason string)
	Resume(index int)
}

// steer passes the device's readings to a rig, and pauses it there while it is too hot, until ctx ends.
func (g *heatGuard) steer(ctx context.Context, r sensedRig) {
	index, rest := g.device.index, ""
	g.follow(ctx, func(now *heat) {
		s := now.reading
		r.SetSensors(index, rig.Sensors{
			Celsius: s.Celsius, Watts: s.Watts, FanPercent: s.FanPercent, FanRPM: s.FanRPM, CoreMHz: s.CoreMHz, MemoryMHz: s.MemoryMHz,
		})
		switch now.rest {
		case rest:
		case "":
			r.Resume(index)
		default:
			r.Pause(index, now.rest)
		}
		rest = now.rest
	})
}
