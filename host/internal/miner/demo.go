package miner

import (
	"context"
	"fmt"
	"io"
	"sync"
	"sync/atomic"

	"adit/host/internal/demopool"
	"adit/host/internal/work"
)

// A demo is a source that has a built-in pool of its own for as long as it runs.
type demo struct {
	config    demopool.Config
	newClient func(url string) (work.Source, error)
	counts    *demoCounts
	client    atomic.Pointer[work.Source]
}

func (d *demo) Run(ctx context.Context, sink work.Sink) error {
	pool, err := demopool.Start(d.config)
	if err != nil {
		return fmt.Errorf("starting the demo pool: %w", err)
	}
	defer func() {
		pool.Close()
		d.counts.add(pool.Counts())
	}()
	client, err := d.newClient(pool.URL())
	if err != nil {
		return err
	}
	d.client.Store(&client)
	return client.Run(ctx, sink)
}

// Submit is only called with a job that Run has given out.
func (d *demo) Submit(share work.Share, done func(work.Verdict)) {
	(*d.client.Load()).Submit(share, done)
}

// demoCounts sums the verdicts of the built-in pools that have ended.
type demoCounts struct {
	mutex sync.Mutex
	each  []demopool.Counts
}

func (c *demoCounts) add(more demopool.Counts) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.each = append(c.each, more)
}

// write is for when all have ended. It is silent if there was none.
func (c *demoCounts) write(out io.Writer) error {
	if c.each == nil {
		return nil
	}
	var accepted, stale, duplicate, invalid int
	for _, one := range c.each {
		accepted, stale, duplicate, invalid = accepted+one.Accepted, stale+one.Stale, duplicate+one.Duplicate, invalid+one.Invalid
	}
	_, err := fmt.Fprintf(out, "The demo pool's own count: %d accepted, %d stale, %d duplicate, %d invalid.\n", accepted, stale, duplicate, invalid)
	return err
}
