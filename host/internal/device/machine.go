package device

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sirupsen/logrus"

	"adit/host/config"
	"adit/host/internal/doctor"
	"adit/host/internal/knobs"
	"adit/host/internal/sensor"
	"adit/host/internal/worker"
)

// A Machine is the devices that OpenCL offers, those of them that a config chooses, and the means to start workers on them.
type Machine struct {
	Config *config.Config
	Log    *logrus.Logger
	// Saved is nil if no saved tuning can be used.
	Saved *knobs.Saved
	// Unattended is for a rig that nobody watches: a card that has dropped out of the list does not stop the others.
	Unattended bool

	// Open fills in the rest. Chosen are the devices that the user asked for, or the miner picked.
	All, Chosen []*Device
	launcher    *worker.Launcher
	stopSensors context.CancelFunc
}

// ErrNoDevice says that OpenCL offers none, or none of those that were asked for.
var ErrNoDevice = errors.New("OpenCL offers no device")

// Open lists the devices, and fails if there are none, or if one that the user asked for is missing.
func (m *Machine) Open(ctx context.Context) (err error) {
	var drivers []worker.Driver
	for _, library := range doctor.Libraries() {
		drivers = append(drivers, worker.Driver{Name: library, Alone: doctor.Only(library)})
	}
	if m.launcher, err = worker.NewLauncher(ctx, m.Log, drivers...); err != nil {
		return fmt.Errorf("%w; `adit doctor` may say why", err)
	}
	if err := m.choose(&m.launcher.Listing, doctor.HasCard); err != nil {
		m.launcher.Close()
		m.Chosen = nil
		return err
	}
	ctx, m.stopSensors = context.WithCancel(ctx)
	for _, d := range m.Chosen {
		d.Heat = newHeatGuard(d, m.Log, m.Config.TempLimit, func(report func(sensor.Reading)) { d.sensors().Watch(ctx, report) })
	}
	return nil
}

// choose takes a pattern that matches nothing for the user's mistake only if the drivers seem to have
// listed every card. At boot one may be late, and then a restart must be worth trying.
func (m *Machine) choose(listing *worker.Listing, hasCard func() bool) error {
	var unmatched []string
	m.All = arrange(listing)
	// While a card's driver is late, the processor has the card's index, and perhaps its vendor's name.
	late := m.Unattended && !m.Config.Demo && !slices.ContainsFunc(m.All, isGPU) && hasCard()
	m.Chosen, unmatched = choose(m.All, m.Config.Devices, late)
	switch {
	case len(m.All) == 0 && len(listing.Problems) > 0:
		return fmt.Errorf("%w (%s); `adit doctor` says what to install", ErrNoDevice, listing.Problems[0])
	case len(m.All) == 0:
		return fmt.Errorf("%w; `adit doctor` says why, and what to install", ErrNoDevice)
	}
	for _, problem := range listing.Problems {
		m.Log.Warnf("a driver failed to list its devices: %s; `adit doctor` may say why", problem)
	}
	switch {
	case unmatched == nil:
	case m.Unattended && !m.OnlyCPU():
		m.Log.Errorf("no device matches %q, so the others mine without it; `adit doctor` says why a card is missing", strings.Join(unmatched, ","))
	case m.All[0].Kind != discrete || len(listing.Problems) > 0:
		return fmt.Errorf("%w that matches %q; a card's driver may be missing or not ready, and `adit doctor` says which", ErrNoDevice, unmatched[0])
	default:
		return config.Errorf("no device matches %q; `adit devices` lists the %d that OpenCL offers, and `adit doctor` says why a card is missing",
			unmatched[0], len(m.All))
	}
	return nil
}

// OnlyCPU says that no GPU is among the chosen devices.
func (m *Machine) OnlyCPU() bool { return !slices.ContainsFunc(m.Chosen, isGPU) }

// Close ends what Open began. The workers are their users' to close.
func (m *Machine) Close() {
	m.stopSensors()
	m.launcher.Close()
}

// Announce gives the notices about the choice of devices. A command calls it once its settings have
// proved sound, so that a mistake gets its one line and no other.
func (m *Machine) Announce() {
	if m.All[0].Kind == CPU {
		m.Log.Warn("no GPU was found, so the CPU is used, which is very slow; `adit doctor` says why a card is missing")
	} else if at := slices.IndexFunc(m.Chosen, func(d *Device) bool { return d.Kind == CPU }); at >= 0 {
		m.Log.Warnf("%v is the CPU, which is very slow; if -d was to choose a card, see `adit devices`", m.Chosen[at])
	}
	for _, idle := range m.IdleEntries() {
		m.Log.Warn(idle)
	}
}

// IdleEntries names the file's device entries that apply to nothing, and says why.
func (m *Machine) IdleEntries() (idle []string) {
	for _, entry := range m.Config.Entries {
		matches := func(d *Device) bool { return d.matches(entry.Match) }
		var why string
		switch running := m.Config.Algorithm; {
		case !slices.ContainsFunc(m.All, matches):
			why = fmt.Sprintf("no device here matches %q", entry.Match)
		case !slices.ContainsFunc(m.Chosen, matches):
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
