package sensor

import (
	"os"
	"runtime"
	"sync"
	"time"

	"adit/host/internal/reexec"
)

// restartPause is the least time between two starts of a library's process.
const restartPause = 10 * time.Second

var service = reexec.Service{Role: "sensor-process"}

// ServeIfChild returns at once, unless this process was started to read sensors. Then it serves its parent and exits.
// A program that does not call it first gets no readings from the vendors' libraries.
func ServeIfChild() {
	if link := service.Accept(); link != nil {
		link.Serve(libraries{})
		os.Exit(0)
	}
}

// The vendors' libraries are nil where they are missing or their driver is not running. Only a child loads them.
var (
	systemNVML   = sync.OnceValue(func() *nvml { return loadNVML("libnvidia-ml.so.1") })
	systemSysman = sync.OnceValue(func() *sysman { return loadSysman("") })
	systemADL    = sync.OnceValue(func() *adl { return loadADL("") })
)

// libraries is what a child offers.
type libraries struct{}

func (libraries) Read(c Card, reading *Reading) error {
	switch c.VendorID {
	case vendorNVIDIA:
		*reading = systemNVML().read(c.PCI)
	case vendorIntel:
		*reading = systemSysman().read(c.PCI)
	case vendorAMD:
		*reading = systemADL().read(c.PCI)
	}
	*reading = possible(*reading)
	return nil
}

func (libraries) Memory(c Card, memory *Memory) error {
	if c.VendorID == vendorNVIDIA {
		*memory = systemNVML().memory(c.PCI)
	}
	return nil
}

// A process is the child that holds one vendor's library for all its cards. It is started when it is first asked.
type process struct {
	mutex   sync.Mutex
	client  *reexec.Client
	started time.Time
}

var processes = map[uint32]*process{vendorNVIDIA: {}, vendorIntel: {}, vendorAMD: {}}

// process gives nil for a card that is read from Linux's files.
func (c Card) process() *process {
	if c.VendorID != vendorNVIDIA && runtime.GOOS == "linux" {
		return nil
	}
	return processes[c.VendorID]
}

// ask gives the zero answer, which says nothing, while the library fails.
func ask[Answer any](p *process, method string, c Card) (answer Answer) {
	if client := p.connect(); client != nil {
		answer, _ = reexec.Call[Answer](client, method, c, patience)
	}
	return answer
}

func (p *process) connect() *reexec.Client {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.client != nil && p.client.HasEnded() {
		p.client = nil
	}
	if p.client == nil && time.Since(p.started) >= restartPause {
		p.client, _ = service.Start()
		p.started = time.Now()
	}
	return p.client
}

func (p *process) stop() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.client != nil {
		p.client.Close()
		p.client = nil
	}
}

// reader loads the library anew when a card has ceased to give its temperature: a library's handles do not
// outlive a restart of the driver.
func (p *process) reader(c Card) func() Reading {
	var lastSeen time.Time
	return func() Reading {
		reading := ask[Reading](p, "Read", c)
		if reading.Celsius != nil {
			lastSeen = time.Now()
		} else if !lastSeen.IsZero() && time.Since(lastSeen) >= patience {
			lastSeen = time.Time{}
			p.stop()
		}
		return reading
	}
}
