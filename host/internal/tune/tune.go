// Package tune finds a device's fastest knobs by trying them on it, and saves them.
//
// Of identical cards it tunes one (tune.go). It measures each start (the stored knobs, the whole designs, and each
// variant's defaults), and climbs from the best one choice at a time, as its Plan offers them (climb.go). Every trial
// runs in a worker process, passes the self-test, and searches the same nonces as the first; one that finds less is
// refused (card.go). At the end the winner has to beat the first start once more.
//
// Of the project it may import report, console, device and what lies beneath them.
package tune

import (
	"context"
	"maps"
	"slices"
	"time"

	"adit/host/internal/console"
	"adit/host/internal/device"
	"adit/host/internal/knobs"
)

// FirstTime is the length of the tuning at a card's first start. It leaves room to end the workers within a minute.
const FirstTime = 57 * time.Second

// A Tuner tunes devices, and saves what it finds.
type Tuner struct {
	Screen *console.Console
	Saved  *knobs.Saved
	// Version is the program's, for the saved entries.
	Version string
	// Limit is the time for each device.
	Limit time.Duration
	// FromDefaults leaves out the saved and shipped knobs.
	FromDefaults bool
	// unasked marks the tuning at a card's first start.
	unasked bool
	// progress hears how far such a tuning has come, since the screen then belongs to the rig's table.
	progress func(fraction float64)
	// beside counts the kinds of card that other Tuners may be tuning meanwhile.
	beside int
}

// Tune tunes one device of each kind. If ctx ends, each Tuning has the best so far.
func (t Tuner) Tune(ctx context.Context, factories device.Factories) []*Tuning {
	if ctx.Err() != nil {
		return nil
	}
	factories = oneOfEachKind(factories)
	tunings := make([]*Tuning, len(factories))
	for i, f := range factories {
		tunings[i] = &Tuning{Factory: f, tuner: t}
	}
	if t.unasked {
		defer tunings[0].follow(t.progress)()
	} else {
		defer console.FollowEach(t.Screen, tunings, (*Tuning).progressLine)()
	}
	factories.Each(func(i int, _ *device.Factory) { tunings[i].run(ctx, len(factories)+t.beside) })
	return tunings
}

// oneOfEachKind takes, of identical cards with the same knobs, the first that has the most memory to spare.
func oneOfEachKind(factories device.Factories) (kinds device.Factories) {
	for _, f := range factories {
		key := f.Settings[0].Key()
		twin := slices.IndexFunc(kinds, func(other *device.Factory) bool {
			return other.Model() == f.Model() && maps.Equal(other.Settings[0].Key().UserKnobs, key.UserKnobs)
		})
		if twin < 0 {
			kinds = append(kinds, f)
		} else if key.MemoryLimit > kinds[twin].Settings[0].Key().MemoryLimit {
			kinds[twin] = f
		}
	}
	return kinds
}
