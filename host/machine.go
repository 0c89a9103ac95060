package host

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/sirupsen/logrus"

	"adit/host/internal/worker"
)

// A machine is the devices that OpenCL offers, and the means to start workers on them.
type machine struct {
	launcher *worker.Launcher
	all      []*device
	// chosen are those that the user asked for, or the miner picked.
	chosen []*device
}

var errNoDevice = errors.New("OpenCL offers no device")

// openMachine lists the devices, and fails if there are none.
func (h *Host) openMachine(ctx context.Context) (*machine, error) {
	launcher, err := worker.NewLauncher(ctx)
	if err != nil {
		return nil, fmt.Errorf("%w; `adit doctor` may say why", err)
	}
	m := &machine{launcher: launcher, all: arrange(&launcher.Listing)}
	problems := launcher.Listing.Problems
	switch {
	case len(m.all) > 0 || len(h.config.Devices) > 0:
		m.chosen, err = choose(m.all, h.config.Devices)
	case len(problems) > 0:
		err = fmt.Errorf("%w (%s); `adit doctor` says what to install", errNoDevice, problems[0])
	default:
		err = fmt.Errorf("%w; `adit doctor` says why, and what to install", errNoDevice)
	}
	if err != nil {
		m.close()
		return nil, err
	}
	for _, problem := range problems {
		logrus.Warnf("a driver failed to list its devices: %s; `adit doctor` may say why", problem)
	}
	return m, nil
}

func (m *machine) close() { m.launcher.Close() }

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
