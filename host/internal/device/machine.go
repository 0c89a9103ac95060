package device

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/sirupsen/logrus"

	"adit/host/config"
	"adit/host/internal/doctor"
	"adit/host/internal/knobs"
	"adit/host/internal/power"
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

	// Open fills in the rest. Groups are those of the config that have devices, and Chosen all their devices.
	All, Chosen []*Device
	Groups      []Group
	// Missing has the patterns that match nothing, and that an unattended rig does without.
	Missing []string

	launcher    *worker.Launcher
	limiter     *power.Limiter
	stopSensors context.CancelFunc
	// gates has a *compileGate for each model and its programs.
	gates sync.Map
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
	err = m.choose(&m.launcher.Listing, doctor.HasCard)
	if len(m.All) > 0 {
		for _, problem := range m.launcher.Listing.Problems {
			m.Log.Warnf("a driver failed to list its devices: %s; `adit doctor` may say why", problem)
		}
	}
	if err != nil {
		m.launcher.Close()
		m.Chosen, m.Groups = nil, nil
		return err
	}
	m.limiter = &power.Limiter{Log: m.Log, Records: config.StatePath(config.LimitsDir)}
	ctx, m.stopSensors = context.WithCancel(ctx)
	for _, d := range m.All {
		d.Heat = newHeatGuard(d, m.Log, func(report func(sensor.Reading)) { d.sensors().Watch(ctx, report) })
	}
	return nil
}

// With gives the same devices under another config, and changes nothing. Only the first machine is to be closed.
func (m *Machine) With(c *config.Config) (*Machine, error) {
	next := &Machine{Config: c, Log: m.Log, Saved: m.Saved, Unattended: m.Unattended, All: m.All, launcher: m.launcher, limiter: m.limiter}
	return next, next.deal(m.launcher.Listing.Problems, doctor.HasCard)
}

func (m *Machine) choose(listing *worker.Listing, hasCard func() bool) error {
	switch m.All = arrange(listing); {
	case len(m.All) == 0 && len(listing.Problems) > 0:
		return fmt.Errorf("%w (%s); `adit doctor` says what to install", ErrNoDevice, listing.Problems[0])
	case len(m.All) == 0:
		return fmt.Errorf("%w; `adit doctor` says why, and what to install", ErrNoDevice)
	}
	return m.deal(listing.Problems, hasCard)
}

// OnlyCPU says that no GPU is among the chosen devices.
func (m *Machine) OnlyCPU() bool { return !slices.ContainsFunc(m.Chosen, isGPU) }

// Close ends what Open began. The workers are their users' to close.
func (m *Machine) Close() {
	m.stopSensors()
	m.launcher.Close()
	m.limiter.Close()
}

// Announce gives the notices about the choice of devices. A command calls it once its settings have
// proved sound, so that a mistake gets its one line and no other.
func (m *Machine) Announce() {
	if m.All[0].Kind == CPU {
		m.Log.Warn("no GPU was found, so the CPU is used, which is very slow; `adit doctor` says why a card is missing")
	} else if at := slices.IndexFunc(m.Chosen, func(d *Device) bool { return d.Kind == CPU }); at >= 0 {
		m.Log.Warnf("%v is the CPU, which is very slow; if -d was to choose a card, see `adit devices`", m.Chosen[at])
	}
	if m.Missing != nil {
		m.Log.Errorf("no device matches %q, so the others mine without it; `adit doctor` says why a card is missing", strings.Join(m.Missing, ","))
	}
	for _, idle := range m.Unused() {
		m.Log.Warn(idle)
	}
}
