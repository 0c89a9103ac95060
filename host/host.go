// Package host is what the program can do: mine, measure, solve, verify, test and list. It joins the
// packages beneath it, and holds the choices that need several of them: which devices, with which
// knobs, on which pools. Only cmd/adit imports it.
package host

import (
	"context"
	"errors"
	"io"
	"os"
	"sync"

	"github.com/sirupsen/logrus"

	"adit/host/config"
	"adit/host/internal/algo"
	"adit/host/internal/console"
	"adit/host/internal/tune"
	"adit/host/internal/worker"
)

// Version is the program's. scripts/release names the packages after it.
var Version = "0.1.0"

// defaultAlgorithm is what the demo and a benchmark run when none is named.
const defaultAlgorithm = "equihash144_5"

// ServeIfWorker returns at once, unless the program was started as one of its own device workers.
// Then it serves and exits. It must be the first thing that main calls.
func ServeIfWorker() { worker.ServeIfChild() }

// A Host runs one command. Results go to `out`, and the log to standard error.
type Host struct {
	config  *config.Config
	console *console.Console
	in      io.Reader
	out     io.Writer

	loadTunings sync.Once
	tunings     *tune.Saved
}

// Run sets up the log, runs a command, and logs its error as well as returning it. A *config.Error
// means that the command line or the config is wrong. That ctx has ended is no error.
func Run(ctx context.Context, c *config.Config, out io.Writer, command func(*Host) error) error {
	if err := checkLogFile(c); err != nil {
		return err
	}
	options := console.Options{File: c.LogFile, JSON: c.LogFormat == "json", NoColor: c.NoColor, Debug: c.Debug}
	screen, err := console.Open(options)
	if err != nil {
		return &config.Error{Err: err}
	}
	err = command(&Host{config: c, console: screen, in: os.Stdin, out: out})
	if ctx.Err() != nil && (errors.Is(err, ctx.Err()) || errors.Is(err, context.Cause(ctx))) {
		err = nil
	}
	if err != nil {
		logrus.Error(err)
		err = &LoggedError{err}
	}
	return errors.Join(err, screen.Close())
}

// A LoggedError has been shown to the user already.
type LoggedError struct{ error }

// Unwrap gives the error itself.
func (e *LoggedError) Unwrap() error { return e.error }

// isMistake says whether an error is the user's to mend, and not a fault or a limit of the machine.
func isMistake(err error) bool {
	_, is := errors.AsType[*config.Error](err)
	return is
}

// algorithm gives the one algorithm that a command runs. If none is named, that is `fallback`, unless that is empty.
func (h *Host) algorithm(fallback string) (*algo.Algorithm, error) {
	switch {
	case h.config.All:
		return nil, config.Errorf("this command runs one algorithm, not all; `adit algos` lists them")
	case h.config.Algorithm != nil:
		return h.config.Algorithm, nil
	case fallback == "":
		return nil, config.Errorf("no algorithm is named; give one with -a, or a coin with --coin; `adit algos` lists them")
	}
	return algo.Lookup(fallback)
}
