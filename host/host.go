// Package host is what the program can do, with one short file for each command. A command joins the
// packages under host/internal, and writes the results. Only cmd/adit imports it.
package host

import (
	"context"
	"errors"
	"io"

	"github.com/sirupsen/logrus"

	"adit/host/config"
	"adit/host/internal/console"
	"adit/host/internal/device"
	"adit/host/internal/knobs"
	"adit/host/internal/output"
	"adit/host/internal/power"
	"adit/host/internal/sensor"
	"adit/host/internal/worker"
)

// Version is the program's. scripts/release names the packages after it.
var Version = "0.2.0"

// ServeIfChild returns at once, unless the program was started as one of its own children.
// Then it serves and exits. It must be the first thing that main calls.
func ServeIfChild() {
	worker.ServeIfChild()
	sensor.ServeIfChild()
	power.ServeIfChild(config.StatePath(config.LimitsDir))
}

// A Host runs one command. Results go to `out`, and the log to standard error.
type Host struct {
	config *config.Config
	screen *console.Console
	log    *logrus.Logger
	out    io.Writer
}

// Run sets up the log, runs a command, and logs its error as well as returning it. A *config.Error
// means that the command line or the config is wrong. That ctx has ended is no error.
func Run(ctx context.Context, c *config.Config, out io.Writer, command func(*Host) error) error {
	if err := output.CheckLog(c); err != nil {
		return err
	}
	screen, err := console.Open(console.Options{File: c.LogFile, JSON: c.LogFormat == "json", NoColor: c.NoColor, Debug: c.Debug})
	if err != nil {
		return &config.Error{Err: err}
	}
	err = command(&Host{config: c, screen: screen, log: screen.Log, out: out})
	if ctx.Err() != nil && (errors.Is(err, ctx.Err()) || errors.Is(err, context.Cause(ctx))) {
		err = nil
	}
	if err != nil {
		screen.Log.Error(err)
		err = &LoggedError{err}
	}
	return errors.Join(err, screen.Close())
}

// A LoggedError has been shown to the user already.
type LoggedError struct{ error }

// Unwrap gives the error itself.
func (e *LoggedError) Unwrap() error { return e.error }

// machine is yet to be opened.
func (h *Host) machine(saved *knobs.Saved) *device.Machine {
	return &device.Machine{Config: h.config, Log: h.log, Saved: saved}
}

// savedTuning gives what earlier runs saved or, with a warning, nil.
func (h *Host) savedTuning() *knobs.Saved {
	saved, err := knobs.Load(config.StatePath(config.TuningFile))
	if err != nil {
		h.log.Warnf("no saved tuning is used: %v", err)
	}
	return saved
}
