package kawpow

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"adit/cl"
	"adit/host/internal/hash/progpow"
	"adit/host/internal/search"
)

// sampledRows of a new dataset are compared with the CPU's.
const sampledRows = 256

// A dataset is an epoch's, on the card. It is built a part at a time, so that no launch is long and each is a heartbeat.
type dataset struct {
	*search.Session
	layout
	cache *progpow.Cache
	queue *cl.CommandQueue
	// arguments are the DATASET_BUFFERS of kernels/kawpow/dataset.cl.
	arguments []any

	// scaffold holds what only the building needs. It is nil once all the items are built, and checked.
	scaffold *search.Session
	kernel   *cl.Kernel
	readback *search.Readback
	built    uint64
}

// newDataset takes the memory. It leaves any error in the session, as does build.
func newDataset(device *search.Device, l layout, cache *progpow.Cache, builder *cl.Program) *dataset {
	d := &dataset{Session: device.NewSession(), layout: l, cache: cache, scaffold: device.NewSession()}
	d.queue = d.NewQueue()
	for i := range mostBuffers {
		if i < l.buffers {
			d.arguments = append(d.arguments, d.NewBuffer(l.wordsEach()))
		} else {
			d.arguments = append(d.arguments, d.arguments[0])
		}
	}
	d.Do(func() error {
		s := d.scaffold
		s.Programs, s.Pacer.BatchTime = []*cl.Program{builder}, stepTime
		d.kernel = s.NewKernel(0, "build", append([]any{uint32(0), upload(s, d.queue, nil, cache)}, d.arguments...)...)
		d.readback = s.NewReadback(d.queue, 1)
		return s.Err
	})
	return d
}

func (d *dataset) buffer(number uint64) *cl.Buffer { return d.arguments[number].(*cl.Buffer) }

func (d *dataset) items() uint64 { return d.Rows * progpow.RowWords / progpow.ItemWords }

func (d *dataset) finished() bool { return d.scaffold == nil }

// build makes the next part.
func (d *dataset) build() {
	least := uint64(buildLocalSize * d.Device.Info.ComputeUnits)
	count, began := d.scaffold.Pacer.Fit(least, d.items()-d.built), time.Now()
	d.Do(func() error { return d.kernel.SetArgs(0, uint32(d.built)) })
	d.Do(func() error {
		return d.readback.Launch(d.kernel, search.Launch{Kernel: "build", Groups: search.DivUp(int(count), buildLocalSize), LocalSize: buildLocalSize})
	})
	d.Do(func() error { return d.readback.Start(d.buffer(0), 1) })
	d.Do(func() error { return d.queue.Flush() })
	d.Do(func() error { return d.scaffold.Await(began, count, d.readback) })
	if d.built += count; d.built == d.items() {
		d.Do(d.sample)
		d.Do(func() error {
			d.scaffold.Close()
			d.scaffold = nil
			return nil
		})
	}
}

// sample checks both ends of each buffer, and rows at random.
func (d *dataset) sample() error {
	buffers := uint64(d.buffers)
	for i := range uint64(sampledRows) {
		row := rand.Uint64N(d.Rows)
		if i < 2*buffers {
			row = (d.Rows - buffers + i) % d.Rows
		}
		got, want := make([]uint32, progpow.RowWords), d.cache.Row(row)
		if err := d.queue.Read(d.buffer(row%buffers), int(row/buffers)*progpow.RowWords, got); err != nil {
			return err
		}
		if !slices.Equal(got, want[:]) {
			return fmt.Errorf("row %d of the device's dataset is not the CPU's; %w", row, search.ErrWrong)
		}
	}
	return nil
}

func (d *dataset) Close() {
	if !d.finished() {
		d.scaffold.Close()
	}
	d.Session.Close()
}
