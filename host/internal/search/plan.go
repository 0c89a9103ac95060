package search

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"adit/cl"
	"adit/configs"
	"adit/kernels"
)

// A Plan is an algorithm fitted to a device: every knob settled and every program written out.
// Making one needs no driver, so a setting is refused before any device is opened.
type Plan struct {
	// Knobs holds each value in force, defaults too. Planning with them gives the same Plan.
	Knobs       Knobs
	Programs    []Program
	MemoryBytes uint64
	// Height is what MemoryBytes is for, if there is a dataset: the benchmark's, or the highest that keeps within the limit.
	Height uint64
	// ProgramAt, unless it is nil, gives a program that the searcher compiles when a job of some height comes.
	ProgramAt func(height uint64) Program
	// Designs are whole ways of working that the tuner races against this one before anything else. Trials are what
	// it may try from here: each lists alternatives for one choice, and the choices that matter most come first.
	// Both are to be laid over the knobs that were given.
	Designs []Knobs
	Trials  [][]Knobs
	// KnownAnswers are the algorithm's, laid out so that each of the plan's queues must find them.
	KnownAnswers []KnownAnswer
	// Open makes the Searcher. It leaves any error in the session.
	Open func(*Session) Searcher

	// The rest is what a Planner starts from.
	Algorithm *Algorithm
	Card      *cl.DeviceInfo
	Facts     configs.Facts
	// A knob's value is the one that is Given, or else the Preset's, or else the planner's own.
	Given  Knobs
	Preset Sourced
	// MemoryLimit is the most device memory that the plan may take.
	MemoryLimit uint64
	Variant     string
	Lanes       string
	LaneWidth   int
	Optimizes   bool
	// Err is the first refusal. Reading knobs goes on after one, with values that are safe to compute with.
	Err error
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
	return fmt.Sprintf("%s needs %d MiB of device memory and may use %s; raise --max-memory if it is set, or use a larger card",
		e.Algorithm, DivUp(e.Need, 1<<20), humanize.IBytes(e.Have))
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
	p := &Plan{
		Knobs: Knobs{}, KnownAnswers: a.KnownAnswers, Algorithm: a, Card: device, Facts: a.Facts(device), Given: knobs,
		MemoryLimit: min(cmp.Or(maxMemory, MostMemory(device)), device.MemoryBytes),
	}
	p.Variant = p.Text("variant", a.PreferredVariants(device)[0])
	p.Preset = p.Defaults(map[string]any{"variant": p.Variant})
	p.Optimizes = p.Text("optimizer", "on") == "on"
	p.chooseLanes()
	err := a.Planner(p)
	switch {
	case p.Err != nil:
		return nil, p.Err
	case err != nil:
		return nil, err
	case p.MemoryBytes > p.MemoryLimit:
		return nil, &MemoryError{Algorithm: a.Name, Need: p.MemoryBytes, Have: p.MemoryLimit}
	}
	return p, nil
}

// MostMemory is what a plan may take if the user sets no limit. A sixteenth is left to the driver.
func MostMemory(card *cl.DeviceInfo) uint64 { return card.MemoryBytes / 16 * 15 }

// LastResort is the knobs to try when all else has failed: plain OpenCL C, compiled as it stands. Its programs
// are many times slower, and pass through none of the optimizations in which a compiler's faults mostly lie.
func LastResort() Knobs { return Knobs{"lanes": LanesLocal, "optimizer": "off"} }

// Text reads a knob, and records the value in force.
func (p *Plan) Text(key, fallback string) string {
	p.Knobs[key] = cmp.Or(p.Given.Get(key), p.Preset.Get(key), fallback)
	return p.Knobs[key]
}

// Number is Text for a knob that CheckKnob has shown to be a number.
func (p *Plan) Number(key string, fallback int) int { return p.Fitted(key, p.Default(key, fallback)) }

// Default is what Number would give if the knob were not given.
func (p *Plan) Default(key string, fallback int) int {
	if p.Preset.Get(key) == "" {
		return fallback
	}
	return p.Preset.Number(key)
}

// Fitted is Number for a knob whose Default the planner has fitted to the card.
func (p *Plan) Fitted(key string, value int) int {
	p.Knobs[key] = cmp.Or(p.Given.Get(key), strconv.Itoa(value))
	return p.Knobs.Number(key)
}

// Refuse fails the plan over a knob that has been read.
func (p *Plan) Refuse(key, format string, args ...any) {
	if p.Err == nil {
		p.Err = &KnobError{Key: p.Given.keyOf(key), Value: p.Knobs[key], Problem: fmt.Sprintf(format, args...)}
	}
}

// LocalSize reads a kernel's work-group size, which must be a multiple of `step` and whole sub-groups.
// The default is cut down to what the device allows.
func (p *Plan) LocalSize(kernel string, fallback, step int) int {
	return p.LocalSizeUpTo(p.Card.MaxLocalSize, kernel, fallback, step)
}

// LocalSizeUpTo is LocalSize for a kernel that may allow less than the device does.
func (p *Plan) LocalSizeUpTo(most int, kernel string, fallback, step int) int {
	key, limit := kernel+".local_size", min(most, p.Card.MaxLocalSize)
	step = max(step, p.LaneWidth)
	if p.Lanes == LanesSubgroup && p.LaneWidth == 0 {
		// The widest that the driver may choose.
		step = max(step, 32, map[uint32]int{cl.VendorAMD: 64}[p.Card.VendorID])
	}
	fallback = max(min(p.Default(key, fallback), limit)/step, 1) * step
	size := p.Fitted(key, fallback)
	switch {
	case size > limit:
		p.Refuse(key, "this device allows at most %d; try %d", limit, fallback)
	case size%step != 0:
		p.Refuse(key, "kernel %s needs a multiple of %d; try %d", kernel, step, fallback)
	default:
		return size
	}
	return fallback
}

// Try adds a choice for the tuner: one knob's alternatives.
func Try[T any](p *Plan, key string, values ...T) {
	var alternatives []Knobs
	for _, value := range values {
		alternatives = append(alternatives, Knobs{key: fmt.Sprint(value)})
	}
	p.Trials = append(p.Trials, alternatives)
}

// Defines are a program's compile-time parameters: whole numbers, or booleans that become 0 and 1.
type Defines map[string]any

// AddProgram adds a file of package kernels to the plan. Options are further ones for the compiler.
func (p *Plan) AddProgram(name, file string, parameters Defines, options ...string) {
	p.Programs = append(p.Programs, p.Program(name, file, parameters, options...))
}

// Program is what AddProgram adds.
func (p *Plan) Program(name, file string, parameters Defines, options ...string) Program {
	source, err := kernels.Source(file)
	if err != nil && p.Err == nil {
		p.Err = err
	}
	all := p.vendorDefines()
	maps.Copy(all, parameters)
	if p.Card.Platform == "Oclgrind" || p.Card.Platform == "rusticl" && p.Card.GPU {
		all["NO_INLINE"] = true
	}
	options = append([]string{p.languageOption()}, options...)
	if !p.Optimizes {
		options = append(options, "-cl-opt-disable")
	}
	for _, key := range slices.Sorted(maps.Keys(all)) {
		value := all[key]
		if on, isBool := value.(bool); isBool {
			value = map[bool]int{true: 1}[on]
		}
		options = append(options, fmt.Sprintf("-D%s=%v", key, value))
	}
	return Program{Name: name, Source: source, Options: strings.Join(options, " ")}
}

// DivUp divides, and rounds up.
func DivUp[T int | uint64](x, y T) T { return (x + y - 1) / y }
