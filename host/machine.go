package host

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sirupsen/logrus"

	"adit/host/config"
	"adit/host/internal/doctor"
	"adit/host/internal/sensor"
	"adit/host/internal/worker"
)

// A machine is the devices that OpenCL offers, and the means to start workers on them.
type machine struct {
	launcher *worker.Launcher
	all      []*device
	// chosen are those that the user asked for, or the miner picked.
	chosen []*device
	// stopSensors ends the chosen devices' heat guards.
	stopSensors context.CancelFunc
}

var errNoDevice = errors.New("OpenCL offers no device")

// openMachine lists the devices, and fails if there are none, or if one that the user asked for is missing.
func (h *Host) openMachine(ctx context.Context) (*machine, error) { return h.open(ctx, false) }

// openForMining is openMachine for a rig that nobody watches: a card that has dropped out of the list does
// not stop the others.
func (h *Host) openForMining(ctx context.Context) (*machine, error) { return h.open(ctx, true) }

func (h *Host) open(ctx context.Context, unattended bool) (*machine, error) {
	var drivers []worker.Driver
	for _, library := range doctor.Libraries() {
		drivers = append(drivers, worker.Driver{Name: library, Alone: doctor.Only(library)})
	}
	launcher, err := worker.NewLauncher(ctx, drivers...)
	if err != nil {
		return nil, fmt.Errorf("%w; `adit doctor` may say why", err)
	}
	m := &machine{launcher: launcher}
	if err := m.choose(&launcher.Listing, h.config.Devices, unattended); err != nil {
		launcher.Close()
		return nil, err
	}
	ctx, m.stopSensors = context.WithCancel(ctx)
	for _, d := range m.chosen {
		d.heat = newHeatGuard(d, h.config.TempLimit, func(report func(sensor.Reading)) { d.sensors().Watch(ctx, report) })
	}
	return m, nil
}

// choose takes a pattern that matches nothing for the user's mistake only if the drivers seem to have
// listed every card. At boot one may be late, and then a restart must be worth trying.
func (m *machine) choose(listing *worker.Listing, patterns []string, unattended bool) error {
	var unmatched []string
	m.all = arrange(listing)
	m.chosen, unmatched = choose(m.all, patterns)
	switch {
	case len(m.all) == 0 && len(listing.Problems) > 0:
		return fmt.Errorf("%w (%s); `adit doctor` says what to install", errNoDevice, listing.Problems[0])
	case len(m.all) == 0:
		return fmt.Errorf("%w; `adit doctor` says why, and what to install", errNoDevice)
	}
	for _, problem := range listing.Problems {
		logrus.Warnf("a driver failed to list its devices: %s; `adit doctor` may say why", problem)
	}
	switch {
	case unmatched == nil:
	case unattended && slices.ContainsFunc(m.chosen, func(d *device) bool { return d.kind != processor }):
		logrus.Errorf("no device matches %q, so the others mine without it; `adit doctor` says why a card is missing", strings.Join(unmatched, ","))
	case m.all[0].kind != discrete || len(listing.Problems) > 0:
		return fmt.Errorf("%w that matches %q; a card's driver may be missing or not ready, and `adit doctor` says which", errNoDevice, unmatched[0])
	default:
		return config.Errorf("no device matches %q; `adit devices` lists the %d that OpenCL offers, and `adit doctor` says why a card is missing",
			unmatched[0], len(m.all))
	}
	return nil
}

func (m *machine) close() {
	m.stopSensors()
	m.launcher.Close()
}

// announce gives the notices about the choice of devices. A command calls it once its settings have
// proved sound, so that a mistake gets its one line and no other.
func (h *Host) announce(m *machine) {
	if m.all[0].kind == processor {
		logrus.Warn("no GPU was found, so the CPU is used, which is very slow; `adit doctor` says why a card is missing")
	} else if at := slices.IndexFunc(m.chosen, func(d *device) bool { return d.kind == processor }); at >= 0 {
		logrus.Warnf("%v is the CPU, which is very slow; if -d was to choose a card, see `adit devices`", m.chosen[at])
	}
	for _, idle := range h.idleEntries(m) {
		logrus.Warn(idle)
	}
}

// idleEntries names the file's device entries that apply to nothing, and says why.
func (h *Host) idleEntries(m *machine) (idle []string) {
	for _, entry := range h.config.Entries {
		matches := func(d *device) bool { return d.matches(entry.Match) }
		var why string
		switch running := h.config.Algorithm; {
		case !slices.ContainsFunc(m.all, matches):
			why = fmt.Sprintf("no device here matches %q", entry.Match)
		case !slices.ContainsFunc(m.chosen, matches):
			why = fmt.Sprintf("no device that is chosen matches %q", entry.Match)
		case running != nil && entry.Algorithm != nil && entry.Algorithm != running:
			why = fmt.Sprintf("it is for %s, and every device runs %s", entry.Algorithm.Name, running.Name)
		default:
			continue
		}
		idle = append(idle, fmt.Sprintf("%s: %s, so it has no effect", entry.Place, why))
	}
	return idle
}
