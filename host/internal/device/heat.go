package device

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"sync"
	"sync/atomic"

	"github.com/sirupsen/logrus"

	"adit/host/internal/sensor"
)

// blindReadings is how many in a row may lack a temperature before the user is told.
const blindReadings = 10

var errTooHot = errors.New("the card is too hot")

// A HeatGuard follows one device's sensors from its first use on, and says when the device must rest.
// All that loads a card goes through one: a rig by Follow, and anything else by WhileCool.
type HeatGuard struct {
	device *Device
	log    *logrus.Logger
	start  func()
	latest atomic.Pointer[Heat]

	mutex      sync.Mutex
	thermostat sensor.Thermostat
	blind      int
	warned     bool
}

// A Heat is a device's state at one reading.
type Heat struct {
	// Reading is nil before the first.
	Reading *sensor.Reading
	// Rest is why the device must rest, or empty.
	Rest string
	// outdated is closed when there is a later one.
	outdated chan struct{}
}

// newHeatGuard takes a function that reports readings until the command ends.
func newHeatGuard(d *Device, log *logrus.Logger, watch func(report func(sensor.Reading))) *HeatGuard {
	g := &HeatGuard{device: d, log: log, blind: blindReadings - 1}
	g.latest.Store(&Heat{outdated: make(chan struct{})})
	g.start = sync.OnceFunc(func() { go watch(g.take) })
	return g
}

// setLimit takes the user's limit, or nil. A card that rests is judged afresh by a new one.
func (g *HeatGuard) setLimit(limit *float64) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	if !reflect.DeepEqual(limit, g.thermostat.Limit) {
		g.thermostat, g.warned = sensor.Thermostat{Limit: limit}, false
	}
}

func (g *HeatGuard) take(reading sensor.Reading) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	now := &Heat{Reading: &reading, outdated: make(chan struct{})}
	hot, changed := g.thermostat.Update(reading)
	if hot {
		now.Rest = fmt.Sprintf("too hot; resumes at %.0f C", g.thermostat.ResumeAt())
	}
	if g.blind++; reading.Celsius != nil {
		g.blind = 0
	}
	switch {
	case changed && hot:
		g.log.Warnf("device %d is paused at %.0f C: %s", g.device.Index, *reading.Celsius, now.Rest)
	case changed:
		g.log.Infof("device %d has rested, and goes on", g.device.Index)
	case g.blind >= blindReadings && !hot && !g.warned:
		g.warnOfBlindness()
	}
	close(g.latest.Swap(now).outdated)
}

func (g *HeatGuard) warnOfBlindness() {
	g.warned = true
	if limit := g.thermostat.Limit; limit == nil && g.device.Kind != CPU || limit != nil && *limit > 0 {
		g.log.Warnf("device %d gives no temperature, so the temperature limit cannot protect it", g.device.Index)
	}
}

// await passes on each state from the present one on, until one is wanted. It gives false if ctx ends first.
func (g *HeatGuard) await(ctx context.Context, wanted func(*Heat) bool) bool {
	g.start()
	for ctx.Err() == nil {
		now := g.latest.Load()
		if now.Reading != nil && wanted(now) {
			return true
		}
		select {
		case <-now.outdated:
		case <-ctx.Done():
		}
	}
	return false
}

// Follow passes on each state until ctx ends.
func (g *HeatGuard) Follow(ctx context.Context, hear func(*Heat)) {
	g.await(ctx, func(now *Heat) bool {
		hear(now)
		return false
	})
}

// WhileCool runs a task once the device is cool. If it gets too hot, the task's context ends, and the
// task is run anew after the rest.
func (g *HeatGuard) WhileCool(ctx context.Context, task func(context.Context) error) error {
	for g.await(ctx, func(now *Heat) bool { return now.Rest == "" }) {
		attempt, end := context.WithCancelCause(ctx)
		go func() {
			if g.await(attempt, func(now *Heat) bool { return now.Rest != "" }) {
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
