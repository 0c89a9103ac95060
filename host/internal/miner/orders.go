package miner

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize/english"

	"adit/host/config"
	"adit/host/internal/console"
	"adit/host/internal/control"
	"adit/host/internal/device"
	"adit/host/internal/rig"
)

// takeOrders obeys the control socket and the terminal's keys until ctx ends.
func (s *session) takeOrders(ctx context.Context, quit func()) {
	if listener, err := control.Listen(s.Config.Socket); err != nil {
		s.journal.Warnf("%v, so this miner mines on without `adit control`; give it another with --socket", err)
	} else {
		s.watchers.Go(func() { control.Serve(ctx, listener, s.obey) })
	}
	key := func(command control.Command) func() {
		// With no list of devices, neither can fail.
		return func() { _, _ = s.obey(control.Request{Command: command}) }
	}
	s.watchers.Go(func() {
		s.Screen.Listen(ctx, console.Keys{Snapshot: s.rig.Snapshot, Pause: key(control.Pause), Resume: key(control.Resume), Quit: quit})
	})
}

func (s *session) obey(request control.Request) (string, error) {
	if request.Command == control.Status {
		return s.status(request.JSON)
	}
	// A card is free by the time that the owner has the answer.
	defer s.rig.Settle()
	s.orders.Lock()
	defer s.orders.Unlock()
	switch request.Command {
	case control.Pause:
		return s.setPause(request.Devices, "by its owner", "paused")
	case control.Resume:
		return s.setPause(request.Devices, "", "resumed")
	case control.Reload:
		text, err := s.reload(request.File, request.Text)
		if err != nil {
			s.journal.Errorf("the reload changed nothing: %v", err)
		}
		return text, err
	}
	return "", fmt.Errorf("the miner that is running, version %s, has no command %q", s.Version, request.Command)
}

func (s *session) status(asJSON bool) (string, error) {
	if !asJSON {
		return console.Status(s.rig.Snapshot()), nil
	}
	text, err := json.MarshalIndent(s.view().Summary(), "", "  ")
	return string(text) + "\n", err
}

func (s *session) setPause(list, words, done string) (string, error) {
	m := s.layout.machine
	selected, err := m.Select(list)
	if err != nil {
		return "", err
	}
	if len(selected) == 0 {
		return "", config.Errorf("%q leaves no device", list)
	}
	text := done + " " + numbered(selected)
	if list == "" {
		// An order for the whole rig also holds for a card that a reload brings in.
		selected = m.All
	}
	for _, d := range selected {
		s.rig.SetPause(d.Index, rig.Owner, words)
	}
	s.journal.Info(text)
	return text + "\n", nil
}

func numbered(devices []*device.Device) string {
	var indices []string
	for _, d := range devices {
		indices = append(indices, strconv.Itoa(d.Index))
	}
	return english.PluralWord(len(devices), "device", "") + " " + strings.Join(indices, ", ")
}

// reload takes a file's text or, with no path, reads the present file again.
func (s *session) reload(path string, text []byte) (string, error) {
	old := s.layout.machine
	c, err := reread(old.Config, path, text)
	if err != nil {
		return "", err
	}
	if err := s.check(c); err != nil {
		return "", err
	}
	m, err := old.With(c)
	if at := slices.IndexFunc(m.Missing, func(pattern string) bool { return !slices.Contains(old.Missing, pattern) }); at >= 0 {
		return "", config.Errorf("%s: no device matches %q; `adit devices` lists them, and a card that came after the miner's start needs a restart", c.File, m.Missing[at])
	} else if err != nil {
		return "", err
	}
	next, err := s.arrange(m)
	if err != nil {
		return "", err
	}
	next.warnings = slices.Concat(next.warnings, m.Unused(), s.awaitingRestart(c))
	if err := s.adopt(next); err != nil {
		return "", err
	}
	s.journal.SetLevel(console.Level(c.Debug))
	s.journal.Infof("reloaded %s", c.File)
	lines := next.startLines(s.Version)
	for _, warning := range next.warnings {
		lines = append(lines, "warning: "+warning)
	}
	return strings.Join(append(lines, "reloaded "+c.File+"\n"), "\n"), nil
}

func reread(c *config.Config, path string, text []byte) (_ *config.Config, err error) {
	if path != "" {
		return c.Reload(path, text)
	}
	if c.File == "" {
		return nil, config.Errorf("the miner was started without a config file; name one, as in `adit control reload -c rig.toml`")
	}
	if text, err = config.ReadFile(c.File); errors.Is(err, fs.ErrPermission) {
		return nil, config.Errorf("the miner may not read %s; use `systemctl reload adit`, or hand it the file with `adit control reload -c %[1]s`", c.File)
	} else if err != nil {
		return nil, err
	}
	return c.Reload(c.File, text)
}

// awaitingRestart names the settings that have changed since the start, and that a reload leaves as they are.
func (s *session) awaitingRestart(c *config.Config) (warnings []string) {
	first := s.Config
	for key, changed := range map[string]bool{
		"log_file": c.LogFile != first.LogFile, "log_format": c.LogFormat != first.LogFormat, "no_color": c.NoColor != first.NoColor,
		"socket": c.Socket != first.Socket, "time_limit": c.TimeLimit != first.TimeLimit,
	} {
		if changed {
			warnings = append(warnings, "the new "+key+" holds from the next start")
		}
	}
	slices.Sort(warnings)
	return warnings
}
