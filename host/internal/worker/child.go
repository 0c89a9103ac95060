package worker

import (
	"cmp"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"
	"sync"
	"time"

	"adit/cl"
	"adit/host/internal/algo"
	"adit/host/internal/reexec"
	"adit/host/internal/search"
	"adit/host/internal/work"
)

const role = "worker-process"

// ServeIfChild returns at once, unless this process was started as a worker or as its compiler. Then it serves its
// parent and exits. Every program that starts workers calls it first, test binaries too.
func ServeIfChild() {
	serveIfCompiler()
	messages := reexec.Answers(role)
	if messages == nil {
		return
	}
	runtime.GOMAXPROCS(threads)
	c := newChild(messages)
	orders, err := openInput(os.Stdin.Fd())
	if err == nil {
		go func() {
			// The device's goroutine may hang in a driver; the end of the input must end the process anyway.
			c.listen(orders)
			os.Exit(0)
		}()
		err = c.serve(orders.nap)
	}
	failure := &Failure{Text: err.Error(), Wrong: errors.Is(err, search.ErrWrong), NoMemory: cl.OutOfMemory(err), NoResources: errors.Is(err, cl.OutOfResources)}
	errors.As(err, &failure)
	c.send(message{Failure: failure})
	os.Exit(1)
}

// A child is the worker's side of the pipes.
type child struct {
	setup chan Setup
	inbox inbox

	sending sync.Mutex
	encoder *gob.Encoder
}

func newChild(out io.Writer) *child {
	return &child{setup: make(chan Setup, 1), inbox: inbox{changed: make(chan struct{}, 1)}, encoder: gob.NewEncoder(out)}
}

func (c *child) send(m message) {
	c.sending.Lock()
	defer c.sending.Unlock()
	// If the parent is gone, listen is about to find out.
	_ = c.encoder.Encode(m)
}

// listen takes in the parent's messages until there are no more. It answers a drop itself, so that
// however long a batch lasts, the next one is of the newest job.
func (c *child) listen(in io.Reader) {
	decoder := gob.NewDecoder(in)
	for {
		var order Order
		if decoder.Decode(&order) != nil {
			return
		}
		if order.Setup != nil {
			c.setup <- *order.Setup
		}
		if dropped := c.inbox.put(order); dropped != nil {
			c.send(message{Report: Report{Dropped: dropped}})
		}
	}
}

// serve returns only with an error. Then it releases nothing: the process ends, and a driver that
// has failed may well hang in a release.
func (c *child) serve(nap func(time.Duration)) error {
	listed, cards := cl.List()
	listing := Listing(listed)
	c.send(message{Format: wireFormat, Listing: &listing})
	setup := <-c.setup
	at := listing.find(setup.Device)
	if at < 0 {
		return &Failure{NoDevice: true, Text: fmt.Sprintf("the driver no longer lists %s; `adit doctor` may say why", setup.Device.Name)}
	}
	cards[at].AskFreeMemory()
	device, err := search.OpenDevice(cards[at], setup.CacheDir)
	if err != nil {
		return &Failure{NoDevice: true, Text: err.Error()}
	}
	ref := setup.Device
	device.Nap = nap
	device.CompileApart = func(source search.Program) ([]byte, error) { return compileApart(ref, source) }
	device.Built = func(done, total int) { c.send(message{Progress: &Progress{Built: done, Programs: total}}) }
	device.Logged = func(program, log string) { c.send(message{Program: program, BuildLog: log}) }
	name := strings.TrimSuffix(work.Printable(cards[at].Name)+" at "+cards[at].PCI, " at ")
	device.Warn = func(text string) { c.send(message{Warning: name + ": " + text}) }
	for ; ; setup = <-c.setup {
		if err := c.run(device, &cards[at].DeviceInfo, setup); err != nil {
			return err
		}
	}
}

// run works with one Setup until the next comes.
func (c *child) run(device *search.Device, info *cl.DeviceInfo, setup Setup) error {
	if len(setup.OnlyCompile) > 0 {
		err := device.Compile(setup.OnlyCompile)
		if err == nil {
			c.send(message{Ready: &Ready{}})
		}
		return err
	}
	a, err := algo.Lookup(setup.Algorithm)
	if err != nil {
		return err
	}
	plan, err := a.Plan(info, setup.Knobs, setup.MaxMemory)
	if err != nil {
		return err
	}
	// Windows would grant the rest from the host's memory, at a crawl.
	if free := info.FreeBytes; free > 0 && plan.MemoryBytes > free && !setup.Overcommit {
		return &Failure{NoMemory: true, FreeBytes: free, Text: fmt.Sprintf("%s needs %d MiB, and %d are free", a.Name, plan.MemoryBytes>>20, free>>20)}
	}
	device.MostMemory = cmp.Or(setup.MostMemory, search.MostMemory(info))
	ready := Ready{Knobs: plan.Knobs, MostMemory: device.MostMemory}
	if device.Profile, device.Punctual = setup.Profile, setup.Punctual; setup.Profile {
		// Before the searcher takes its memory, which may be all there is.
		if ready.CopyRate, err = device.CopyRate(); err != nil {
			return err
		}
	}
	device.Built(0, len(plan.Programs))
	searcher, err := device.Open(plan)
	if err != nil {
		return err
	}
	if err := c.work(a, plan.KnownAnswers, searcher, ready); err != nil {
		return err
	}
	searcher.Close()
	return nil
}
