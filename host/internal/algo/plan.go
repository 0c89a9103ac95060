package algo

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"adit/cl"
	"adit/kernels"
)

// A Plan is an algorithm fitted to a device: every knob settled and every program written out.
// Making one needs no driver, so a setting is refused before any device is opened.
type Plan struct {
	// Knobs holds each value in force, defaults too. Planning with them gives the same Plan.
	Knobs       Knobs
	Programs    []Program
	MemoryBytes uint64
	// Trials are what the tuner may try from here. Each lists alternatives for one choice, to be
	// laid over the knobs that were given; the choices that matter most come first.
	Trials [][]Knobs
	// KnownAnswers are the algorithm's, laid out so that each of the plan's queues must find them.
	KnownAnswers []KnownAnswer

	algorithm *Algorithm
	device    *cl.DeviceInfo
	given     Knobs
	// memoryLimit is the most device memory that the plan may take.
	memoryLimit uint64
	variant     string
	lanes       string
	laneWidth   int
	optimizes   bool
	// err is the first refusal. Reading knobs goes on after one, with values that are safe to compute with.
	err error
	// open makes the Searcher from the built Programs, which are in the same order.
	open func(*session, []*cl.Program) (Searcher, error)
}

// A Program is what a driver is given to compile.
type Program struct {
	Name, Source, Options string
}

// A MemoryError says that the algorithm does not fit.
type MemoryError struct {
	Algorithm  string
	Need, Have uint64
}

func (e *MemoryError) Error() string {
	const mib = 1 << 20
	return fmt.Sprintf("%s needs %d MiB of device memory and may use %s; raise --max-memory if it is set, or use a larger card",
		e.Algorithm, (e.Need+mib-1)/mib, humanize.IBytes(e.Have))
}

// Plan fits the algorithm to a device. maxMemory is the user's limit in bytes, or 0. A setting that
// cannot work gives a *KnobError, and too little memory a *MemoryError.
func (a *Algorithm) Plan(device *cl.DeviceInfo, knobs Knobs, maxMemory uint64) (*Plan, error) {
	for _, key := range slices.Sorted(maps.Keys(knobs)) {
		if err := a.CheckKnob(key, knobs[key]); err != nil {
			return nil, err
		}
	}
	if strings.HasPrefix(device.Version, "OpenCL 1.1") {
		return nil, fmt.Errorf("its driver, %s, offers only OpenCL 1.1, and Adit needs 1.2; `adit doctor` says what to install", device.Platform)
	}
	// A sixteenth is left to the driver and the desktop.
	p := &Plan{Knobs: Knobs{}, KnownAnswers: a.KnownAnswers, algorithm: a, device: device, given: knobs, memoryLimit: device.MemoryBytes / 16 * 15}
	if maxMemory > 0 {
		p.memoryLimit = min(maxMemory, device.MemoryBytes)
	}
	p.optimizes = p.text("optimizer", "on") == "on"
	p.chooseLanes()
	p.variant = p.text("variant", a.PreferredVariants(device)[0])
	err := a.plan(p)
	switch {
	case p.err != nil:
		return nil, p.err
	case err != nil:
		return nil, err
	case p.MemoryBytes > p.memoryLimit:
		return nil, &MemoryError{Algorithm: a.Name, Need: p.MemoryBytes, Have: p.memoryLimit}
	}
	return p, nil
}

// PreferredVariants ranks the variants that the miner may choose for a device, best first.
func (a *Algorithm) PreferredVariants(device *cl.DeviceInfo) []string {
	if a.prefer == nil {
		return a.Variants
	}
	return a.prefer(device)
}

// LastResort is the knobs to try when all else has failed: plain OpenCL C, compiled as it stands. Its programs
// are many times slower, and pass through none of the optimizations in which a compiler's faults mostly lie.
func LastResort() Knobs { return Knobs{"lanes": lanesLocal, "optimizer": "off"} }

// givenKey is the key that sets "NAME" or "KERNEL.NAME": the kernel's own if it is given, else the general one.
func (p *Plan) givenKey(key string) string {
	if _, name, forKernel := strings.Cut(key, "."); forKernel && p.given[key] == "" && p.given[name] != "" {
		return name
	}
	return key
}

// text reads a knob, and records the value in force.
func (p *Plan) text(key, fallback string) string {
	value, given := p.given[p.givenKey(key)]
	if !given {
		value = fallback
	}
	p.Knobs[key] = value
	return value
}

// number reads a knob that CheckKnob has shown to be one.
func (p *Plan) number(key string, fallback int) int {
	n, _ := strconv.Atoi(p.text(key, strconv.Itoa(fallback)))
	return n
}

// refuse fails the plan over a knob that has been read.
func (p *Plan) refuse(key, format string, args ...any) {
	if p.err == nil {
		p.err = &KnobError{Key: p.givenKey(key), Value: p.Knobs[key], Problem: fmt.Sprintf(format, args...)}
	}
}

// localSize reads a kernel's work-group size, which must be a multiple of `step` and whole sub-groups.
// The fallback is cut down to what the device allows.
func (p *Plan) localSize(kernel string, fallback, step int) int {
	key, limit := kernel+".local_size", p.device.MaxLocalSize
	step = max(step, p.laneWidth)
	if p.lanes == lanesSubgroup && p.laneWidth == 0 {
		// The widest that the driver may choose.
		step = max(step, 32, onlyIf(p.device.VendorID == cl.VendorAMD, 64))
	}
	fallback = max(min(fallback, limit)/step, 1) * step
	size := p.number(key, fallback)
	switch {
	case size > limit:
		p.refuse(key, "this device allows at most %d; try %d", limit, fallback)
	case size%step != 0:
		p.refuse(key, "kernel %s needs a multiple of %d; try %d", kernel, step, fallback)
	default:
		return size
	}
	return fallback
}

// try adds a choice for the tuner: one knob's alternatives.
func try[T any](p *Plan, key string, values ...T) {
	var alternatives []Knobs
	for _, value := range values {
		alternatives = append(alternatives, Knobs{key: fmt.Sprint(value)})
	}
	p.Trials = append(p.Trials, alternatives)
}

// defines are a program's compile-time parameters: whole numbers, or booleans that become 0 and 1.
type defines map[string]any

// addProgram adds a file of package kernels to the plan. Options are further ones for the compiler.
func (p *Plan) addProgram(name, file string, parameters defines, options ...string) {
	source, err := kernels.Source(file)
	if err != nil && p.err == nil {
		p.err = err
	}
	all := p.vendorDefines()
	maps.Copy(all, parameters)
	if p.device.Platform == "Oclgrind" || p.device.Platform == "rusticl" && p.device.GPU {
		all["NO_INLINE"] = true
	}
	options = append([]string{p.languageOption()}, options...)
	if !p.optimizes {
		options = append(options, "-cl-opt-disable")
	}
	for _, key := range slices.Sorted(maps.Keys(all)) {
		value := all[key]
		if on, isBool := value.(bool); isBool {
			value = map[bool]int{true: 1}[on]
		}
		options = append(options, fmt.Sprintf("-D%s=%v", key, value))
	}
	p.Programs = append(p.Programs, Program{Name: name, Source: source, Options: strings.Join(options, " ")})
}
