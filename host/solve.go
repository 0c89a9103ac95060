package host

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"slices"
	"sync"

	"adit/host/internal/algo"
	"adit/host/internal/work"
	"adit/host/internal/worker"
)

// linesAhead is how many lines may be with the device and not yet answered.
const linesAhead = 64

// Solve searches each line of the input on the first chosen device, and answers it as soon as it is
// done. It stops at a line that is malformed, once those before it are answered.
func (h *Host) Solve(ctx context.Context) error {
	a, err := h.algorithm("")
	if err != nil {
		return err
	}
	m, err := h.openMachine(ctx)
	if err != nil {
		return err
	}
	defer m.close()
	starter, err := h.starter(m, m.chosen[0], a)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	s := &solver{
		host: h, algorithm: a, starter: starter, announce: sync.OnceFunc(func() { h.announce(m) }),
		input: readLines(ctx, h.in), out: bufio.NewWriter(h.out),
	}
	return starter.device.heat.whileCool(ctx, s.run)
}

// A solver keeps a worker supplied with lines, and writes their answers in order.
type solver struct {
	host      *Host
	algorithm *algo.Algorithm
	starter   *starter
	announce  func()
	out       *bufio.Writer

	// input is nil once it has ended, or has brought a line that is malformed.
	input     <-chan *line
	malformed error

	// worker is started by the first line that needs it, so a malformed input is refused at once.
	worker *worker.Process
	// pending are the lines not yet answered in full; a task's ID is its line's number. Of the first,
	// `written` items are out already, since an easy target's answer may be too long to hold.
	pending []worker.Task
	written int
}

// run goes on where it was stopped, with a worker of its own.
func (s *solver) run(ctx context.Context) error {
	defer func() {
		if s.worker != nil {
			s.worker.Close()
		}
		s.worker = nil
	}()
	for _, task := range s.pending {
		if err := s.send(ctx, task); err != nil {
			return fmt.Errorf("%v: %w", s.starter.device, err)
		}
	}
	for s.input != nil || len(s.pending) > 0 {
		lines := s.input
		if len(s.pending) == linesAhead {
			lines = nil
		}
		var reports <-chan worker.Report
		var died <-chan struct{}
		if s.worker != nil {
			reports, died = s.worker.Reports(), s.worker.Done()
		}
		var err error
		select {
		case <-ctx.Done():
			return nil
		case <-died:
			err = s.worker.Err()
		case report := <-reports:
			err = s.take(report.Result)
		case l := <-lines:
			if l == nil {
				s.input = nil
			} else if task := s.taskOf(l); l.err != nil {
				s.input, s.malformed = nil, l.err
			} else {
				s.pending = append(s.pending, task)
				err = s.send(ctx, task)
			}
		}
		if err != nil {
			return fmt.Errorf("%v: %w", s.starter.device, err)
		}
		if err := s.finishAnswers(); err != nil {
			return err
		}
	}
	return s.malformed
}

func (s *solver) taskOf(l *line) worker.Task {
	job := &work.Job{Header: l.bytes("header", s.algorithm.Protocol.HeaderSize()), Target: work.EasiestTarget()}
	task := worker.Task{ID: uint64(l.number), Job: job, Count: 1}
	if s.algorithm.Verify != nil {
		job.Personal = l.personal(s.host.config.PersonalFor(s.algorithm))
		return task
	}
	job.Target = work.Target(l.bytes("target", len(job.Target)))
	task.First, task.Count = l.whole("first_nonce"), l.whole("count")
	if task.First >= job.Space() || task.Count > job.Space()-task.First {
		l.refuse(`"first_nonce" and "count" reach past the last nonce, %d`, job.Space()-1)
	}
	return task
}

func (s *solver) send(ctx context.Context, task worker.Task) (err error) {
	if task.Count == 0 {
		return nil
	}
	if s.worker == nil {
		s.announce()
		if s.worker, err = s.starter.start(ctx, nil); err != nil {
			return err
		}
	}
	s.worker.Send(worker.Order{Tasks: []worker.Task{task}})
	return nil
}

// take writes what a batch of the first pending line found.
func (s *solver) take(result *worker.Result) error {
	task := &s.pending[0]
	findings := worker.Check(s.algorithm, task.Job, result, 1)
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
		if s.algorithm.Verify != nil {
			fmt.Fprintf(s.out, `%s"%x"`, separator, share.Solution)
		} else {
			fmt.Fprintf(s.out, "%s%d", separator, share.Position)
		}
	}
	return nil
}

func (s *solver) opening() string {
	if s.algorithm.Verify != nil {
		return `{"solutions":[`
	}
	return `{"nonces":[`
}

// finishAnswers ends the answers of the lines that have been searched to their end.
func (s *solver) finishAnswers() error {
	for len(s.pending) > 0 && s.pending[0].Count == 0 {
		if s.written == 0 {
			fmt.Fprint(s.out, s.opening())
		}
		fmt.Fprintln(s.out, "]}")
		s.pending, s.written = s.pending[1:], 0
		if err := s.out.Flush(); err != nil {
			return err
		}
	}
	return nil
}
