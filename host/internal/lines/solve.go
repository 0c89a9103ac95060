package lines

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"slices"

	"adit/host/config"
	"adit/host/internal/device"
	"adit/host/internal/work"
	"adit/host/internal/worker"
)

// A solver keeps a worker supplied with lines, and writes their answers in order.
type solver struct {
	*device.Factory
	coin     config.Coin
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
	s := &solver{Factory: f, coin: coin, starting: starting, input: readLines(ctx, in), out: bufio.NewWriter(out)}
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
		if err == nil {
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
		if task := taskOf(s.coin, l); l.err != nil {
			s.input, s.malformed = nil, l.err
		} else {
			s.pending, s.unsent = append(s.pending, task), append(s.unsent, task)
		}
	}
}

func taskOf(coin config.Coin, l *line) worker.Task {
	a := coin.Algorithm
	job := &work.Job{Header: l.bytes("header", a.Protocol.HeaderSize()), Target: work.EasiestTarget()}
	task := worker.Task{ID: uint64(l.number), Job: job, Count: 1}
	if a.Verify != nil {
		job.Personal = l.personal(coin.PersonalFor(a))
		return task
	}
	job.Target = work.Target(l.bytes("target", len(job.Target)))
	task.First, task.Count = l.whole("first_nonce"), l.whole("count")
	if task.First >= job.Space() || task.Count > job.Space()-task.First {
		l.refuse(`"first_nonce" and "count" reach past the last nonce, %d`, job.Space()-1)
	}
	return task
}

// take writes what a batch of the first pending line found.
func (s *solver) take(result *worker.Result) error {
	task := &s.pending[0]
	findings := worker.Check(s.Algorithm, result, 1)
	if len(findings.Faults) > 0 {
		return fmt.Errorf("line %d got a wrong result, at %w", task.ID, findings.Faults[0])
	}
	task.First, task.Count = task.First+result.Count, task.Count-result.Count
	slices.SortStableFunc(findings.Shares, func(a, b work.Share) int { return bytes.Compare(a.Solution, b.Solution) })
	for _, share := range findings.Shares {
		separator := ","
		if s.written++; s.written == 1 {
			separator = s.opening()
		}
		if s.Algorithm.Verify != nil {
			fmt.Fprintf(s.out, `%s"%x"`, separator, share.Solution)
		} else {
			fmt.Fprintf(s.out, "%s%d", separator, share.Position)
		}
	}
	return nil
}

func (s *solver) opening() string {
	if s.Algorithm.Verify != nil {
		return `{"solutions":[`
	}
	return `{"nonces":[`
}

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
