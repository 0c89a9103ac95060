package main

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// flushTime is how long a program that was told to stop waits for its output to be read.
const flushTime = 2 * time.Second

// untilSignal gives a context that ends when the program is told to stop.
func untilSignal() (context.Context, context.CancelFunc) {
	// A closing terminal hangs up more than once, and a log may lose its reader. Neither may kill the program.
	// Under nohup, a hang-up stays ignored.
	harmless, stopping := []os.Signal{syscall.SIGPIPE}, []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) {
		harmless, stopping = append(harmless, syscall.SIGHUP), append(stopping, syscall.SIGHUP)
	}
	signal.Notify(make(chan os.Signal, 1), harmless...)
	ctx, stop := signal.NotifyContext(context.Background(), stopping...)
	// A second Ctrl-C or SIGTERM ends the program at once.
	context.AfterFunc(ctx, stop)
	return ctx, stop
}

// An output is standard output or error, which must not keep the program from stopping. When its
// reader has gone, as `head` does, the program stops as if told to.
type output struct {
	to        io.Writer
	ctx       context.Context
	stop      context.CancelFunc
	abandoned bool
}

func (o *output) Write(data []byte) (int, error) {
	if o.abandoned {
		return len(data), nil
	}
	written, own := make(chan error, 1), bytes.Clone(data)
	go func() {
		_, err := o.to.Write(own)
		written <- err
	}()
	var err error
	select {
	case err = <-written:
	case <-o.ctx.Done():
		select {
		case err = <-written:
		case <-time.After(flushTime):
			o.abandoned = true
		}
	}
	if errors.Is(err, syscall.EPIPE) {
		o.stop()
	} else if err != nil {
		return 0, err
	}
	return len(data), nil
}
