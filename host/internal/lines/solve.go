package lines

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"slices"

	"adit/host/config"
	"adit/host/internal/device"
	"adit/host/internal/worker"
)

// A solver keeps a worker supplied with lines, and writes their answers in order.
type solver struct {
	*device.Factory
	starting func()
	out      *bufio.Writer

	// input is nil once it has ended, or has brought a line that is malformed.
	input     <-chan *line
	malformed error

	// pending are the lines not yet answered in full; a task's ID is its line's number. Of the first,
	// `written` items are out already, since an easy target's answer may be too long to hold.
	pending []worker.Task
	written int
	// unsent are those that the worker has yet to be given.
	unsent []worker.Task
}

// Solve searches each line of the input, and answers it as soon as it is done. It stops at a line that is
// malformed, once those before it are answered. It calls `starting` before it starts a worker.
func Solve(ctx context.Context, coin config.Coin, f *device.Factory, starting func(), in io.Reader, out io.Writer) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	s := &solver{Factory: f, starting: starting, input: readLines(ctx, in, coin), out: bufio.NewWriter(out)}
	return f.Heat.WhileCool(ctx, s.run)
}

// run goes on where it was stopped, with a worker of its own. That is started by the first line that
// needs it, so a malformed input is refused at once.
func (s *solver) run(ctx context.Context) error {
	var run *worker.Run
	for s.unsent = slices.Clone(s.pending); ; {
		if err := s.finishAnswers(); err != nil {
			return err
		}
		if s.read(ctx); len(s.pending) == 0 {
			return s.malformed
		} else if s.pending[0].Count == 0 {
			continue
		}
		if run == nil {
			s.starting()
			w, err := s.Start(ctx, nil)
			if err != nil {
				return fmt.Errorf("%v: %w", s.Device, err)
			}
			defer w.Close()
			run = worker.NewRun(w)
			s.read(ctx)
		}
		run.Send(worker.Order{Tasks: s.unsent})
		s.unsent = nil
		report, err := run.Next(ctx, nil)
		if err == nil && report.Result != nil {
			err = s.take(report.Result)
		}
		if err != nil {
			return fmt.Errorf("%v: %w", s.Device, err)
		}
	}
}

// read takes the lines that have come, and waits for one if none is pending.
func (s *solver) read(ctx context.Context) {
	for s.input != nil && len(s.pending) < linesAhead && (len(s.pending) == 0 || len(s.input) > 0) {
		l := next(ctx, s.input)
		if l == nil {
			if ctx.Err() == nil {
				s.input = nil
			}
			return
		}
		if batch := s.Algorithm.Lines.Task(l); l.err != nil {
			s.input, s.malformed = nil, l.err
		} else {
			task := worker.Task{ID: uint64(l.number), Job: batch.Job, First: batch.First, Count: batch.Count}
			s.pending, s.unsent = append(s.pending, task), append(s.unsent, task)
		}
	}
}

// take writes what a batch of the first pending line found.
func (s *solver) take(result *worker.Result) error {
	task := &s.pending[0]
	findings := worker.Check(s.Algorithm, result, 1)
	if len(findings.Faults) > 0 {
		return fmt.Errorf("line %d got a wrong result, at %w", task.ID, findings.Faults[0])
	}
	task.First, task.Count = task.First+result.Count, task.Count-result.Count
	for _, share := range findings.Shares {
		separator := ","
		if s.written++; s.written == 1 {
			separator = s.opening()
		}
		fmt.Fprint(s.out, separator, s.Algorithm.Lines.Item(share))
	}
	return nil
}

func (s *solver) opening() string { return fmt.Sprintf(`{%q:[`, s.Algorithm.Lines.Key) }

// finishAnswers ends the answers of the lines that have been searched to their end.
func (s *solver) finishAnswers() (err error) {
	for err == nil && len(s.pending) > 0 && s.pending[0].Count == 0 {
		if s.written == 0 {
			fmt.Fprint(s.out, s.opening())
		}
		fmt.Fprintln(s.out, "]}")
		s.pending, s.written, err = s.pending[1:], 0, s.out.Flush()
	}
	return err
}
