package worker

import (
	"bufio"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"time"

	"github.com/sirupsen/logrus"

	"adit/host/internal/reexec"
)

const (
	// maxOrders is how many orders may wait for a child that is not reading.
	maxOrders = 256
	// reapTime is how long Close waits. A process stuck in the kernel outlives even a kill.
	reapTime = 3 * time.Second
	// loudLines is how many lines of a driver's output reach the log at info level.
	loudLines = 40
)

// The ways in which a child ends without saying why.
var (
	ErrDied  = errors.New("the worker process died: its driver crashed, or it was killed")
	ErrFroze = errors.New("the worker process froze")
)

// A Process is the parent's hold on a child. A watchdog kills one that stops finishing its work.
type Process struct {
	command *exec.Cmd
	log     *logrus.Logger
	dog     watchdog
	ready   Ready

	orders chan Order
	// starting carries the messages up to Ready, and reports those after it.
	starting chan message
	reports  chan Report

	// life ends with the reason why the child did.
	life   context.Context
	end    context.CancelCauseFunc
	reaped chan struct{}
}

// start runs a child, which lists the devices at once.
func start(log *logrus.Logger, patience time.Duration, env ...string) (*Process, error) {
	messages, childEnd, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	command, err := reexec.Command(role, childEnd)
	if err != nil {
		return nil, err
	}
	reexec.DieWithParent(command)
	// The child has no long loop that needs preempting, and the signal for it would cut every nap short.
	// Under Wine a driver's LLVM claims that signal, and the child then hangs.
	command.Env = slices.Concat(command.Env, env, []string{"GODEBUG=asyncpreemptoff=1"})
	p := &Process{
		log: log, command: command, dog: watchdog{patience: patience, owed: 1},
		orders: make(chan Order, maxOrders), starting: make(chan message), reports: make(chan Report), reaped: make(chan struct{}),
	}
	p.life, p.end = context.WithCancelCause(context.Background())
	started := make(chan error)
	go p.keep(messages, started)
	if err := errors.Join(<-started, childEnd.Close()); err != nil {
		return nil, fmt.Errorf("starting a worker process: %w", err)
	}
	return p, nil
}

// keep starts the child, and stays with it to the end.
func (p *Process) keep(messages *os.File, started chan<- error) {
	// Linux kills the child when the thread that started it ends.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	defer close(p.reaped)
	defer func() { _ = messages.Close() }()

	input, inputErr := p.command.StdinPipe()
	output, outputErr := p.command.StdoutPipe()
	p.command.Stderr = p.command.Stdout
	err := errors.Join(inputErr, outputErr)
	if err == nil {
		err = p.command.Start()
	}
	if started <- err; err != nil {
		return
	}
	go p.write(input)
	go p.read(messages)
	go p.relay(output)
	p.watch()
	// It may have ended already.
	_ = p.command.Process.Kill()
	p.log.Debugf("worker process %d ended: %v", p.command.Process.Pid, p.command.Wait())
}

func (p *Process) watch() {
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	for {
		select {
		case <-p.life.Done():
			return
		case <-ticker.C:
			if waited := p.dog.overdue(); waited > 0 {
				p.end(fmt.Errorf("%w: it finished nothing for %v", ErrFroze, waited.Truncate(time.Second)))
			}
		}
	}
}

func (p *Process) write(input io.Writer) {
	encoder := gob.NewEncoder(input)
	for {
		select {
		case <-p.life.Done():
			return
		case order := <-p.orders:
			// If the child is gone, read finds out, and may first learn why.
			_ = encoder.Encode(order)
		}
	}
}

func (p *Process) read(messages io.Reader) {
	decoder := gob.NewDecoder(messages)
	for p.life.Err() == nil {
		var m message
		if err := decoder.Decode(&m); err != nil {
			p.end(ErrDied)
			return
		}
		p.dog.hear(&m)
		switch {
		case m.Failure != nil:
			p.end(m.Failure)
		case m.Warning != "":
			p.log.Warn(m.Warning)
		case m.Report != Report{}:
			pass(p.life, p.reports, m.Report)
		case m.TestBatch == 0:
			pass(p.life, p.starting, m)
		}
		p.dog.release()
	}
}

func pass[T any](ctx context.Context, to chan<- T, value T) {
	select {
	case to <- value:
	case <-ctx.Done():
	}
}

// relay logs what the child's driver prints.
func (p *Process) relay(output io.Reader) {
	lines := bufio.NewReader(output)
	for count := 0; ; count++ {
		line, _, err := lines.ReadLine()
		if err != nil {
			return
		}
		level := logrus.InfoLevel
		if count >= loudLines {
			level = logrus.DebugLevel
		}
		if len(line) > 0 {
			p.log.Logf(level, "driver: %s", line)
		}
	}
}

// await gives the next message of a child that is starting.
func (p *Process) await(ctx context.Context) (message, error) {
	select {
	case m := <-p.starting:
		return m, nil
	case <-p.life.Done():
		return message{}, p.Err()
	case <-ctx.Done():
		return message{}, context.Cause(ctx)
	}
}

// Ready describes the child as it was after its first self-test.
func (p *Process) Ready() Ready { return p.ready }

// Send passes on an order, and never blocks.
func (p *Process) Send(order Order) {
	for _, task := range order.Tasks {
		p.dog.expect(task.Count)
	}
	if order.SelfTest {
		p.dog.expect(1)
	}
	select {
	case p.orders <- order:
	default:
		p.end(fmt.Errorf("%w: it takes no orders", ErrFroze))
	}
}

// Reports gives the child's answers. The child waits while they are not taken.
func (p *Process) Reports() <-chan Report { return p.reports }

// Done is closed when the child has failed, died or frozen.
func (p *Process) Done() <-chan struct{} { return p.life.Done() }

// Err says why Done is closed. It is a *Failure if the child itself gave a reason.
func (p *Process) Err() error { return context.Cause(p.life) }

// Close kills the child, and waits a little for the system to free its device.
func (p *Process) Close() {
	p.end(errors.New("the worker process was stopped"))
	select {
	case <-p.reaped:
	case <-time.After(reapTime):
		p.log.Warnf("worker process %d is slow to end; if it stays, its driver is stuck, and the machine may need a restart", p.command.Process.Pid)
	}
}
