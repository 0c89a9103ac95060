package kawpow

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"adit/host/internal/hash/progpow"
	"adit/host/internal/search"
)

const (
	variantStored = "stored"
	variantLight  = "light"

	// hashLanes work-items serve one hash, each with laneRegisters.
	hashLanes     = 16
	laneRegisters = 32
	mostBuffers   = 8
	// buildLocalSize is small enough for any device.
	buildLocalSize = 128
)

// The programs of a plan for the variant stored. Both are for the known answers' height.
const (
	searchProgram = iota
	buildProgram
)

var knobs = []search.Knob{
	{Name: "buffers", Help: "the least number of pieces that the dataset lies in; more are used if the driver needs that", Choices: []string{"1", "2", "4", "8"}},
	{Name: "nonces_at_once", Help: "nonces that sixteen threads work on side by side", Choices: []string{"1", "2"}},
	{Name: "unrolled_rounds", Help: "rounds in one pass of their loop", Choices: []string{"1", "2", "3"}},
	{Name: "l1_copies", Help: "copies of the 16 KiB table in local memory; with more, fewer lookups collide", Choices: []string{"1", "2", "4", "8"}},
	{Name: "drawn_ahead", Help: "nonces whose first random numbers are drawn ahead into local memory; with 0, each of a nonce's threads draws them again", Choices: []string{"0", "2", "4", "8"}},
	{Name: "resident", Help: "groups that stay on each compute unit and keep taking nonces; 0 starts a group for each part of a batch", Max: 16},
	{Name: "registers", Help: "on NVIDIA, the most registers that a thread may have; 0 leaves it to the compiler", Max: 255},
	search.LocalMemory,
}

func (c *chain) plan(p *search.Plan) error {
	p.Number("batch_size", 0)
	for p.Height = benchHeight; p.Height > 0 && c.needs(p.Variant, p.Height) > p.MemoryLimit; {
		p.Height -= min(c.EpochBlocks, p.Height)
	}
	p.MemoryBytes = c.needs(p.Variant, p.Height)
	if p.Variant == variantLight {
		p.AddProgram("search", "kawpow/light.cl", search.Defines{"WINNER_SLOTS": winnerSlots, "STEP_COUNT": progpow.StepCount})
		p.Open = func(s *search.Session) search.Searcher { return c.openLight(s, p) }
		return nil
	}

	f := c.formOf(p)
	// The self-test's dataset is split as a real one will be.
	known := f.layoutAt(p.Height)
	known.Epoch = c.epochOf(c.knownHeight())
	p.Programs = []search.Program{searchProgram: f.searchSource(known, c.PeriodAt(c.knownHeight())), buildProgram: f.buildSource(known)}
	p.ProgramAt = func(height uint64) search.Program { return f.searchSource(f.layoutAt(height), c.PeriodAt(height)) }
	p.KnownAnswers = c.knownAnswers(manyKnown)
	p.Open = func(s *search.Session) search.Searcher { return openStored(s, f, known) }
	f.offerTrials()
	return nil
}

// A form is one way to compile and launch kernels/kawpow.cl.
type form struct {
	*search.Plan
	chain                   *chain
	buffers                 int
	localSize, residentEach int
	defines                 search.Defines
	options                 []string
}

// formOf reads the knobs.
func (c *chain) formOf(p *search.Plan) *form {
	if p.Lanes == search.LanesSubgroup && p.Card.Has("cl_intel_required_subgroup_size") && slices.Contains(p.Card.SubGroupSizes, hashLanes) {
		p.LaneWidth = p.Number("sub_group_size", hashLanes)
	}
	f := &form{Plan: p, chain: c, buffers: p.Number("buffers", 1), residentEach: p.Number("resident", 0)}
	if f.residentEach > 0 && !f.subGroupsRunApart() {
		p.Refuse("resident", "that needs lanes = ptx, or sub-groups of 16 or more")
	}
	copies, drawnAhead, registers := p.Number("l1_copies", 1), p.Number("drawn_ahead", 0), 0
	f.fitLocalSize(copies, drawnAhead)
	if p.Lanes == search.LanesPTX {
		registers = p.Number("registers", 0)
	}
	if registers > 0 {
		f.options = []string{fmt.Sprint("-cl-nv-maxrregcount=", registers)}
	}
	f.defines = search.Defines{
		"WINNER_SLOTS": winnerSlots, "LOCAL_SIZE": f.localSize, "HASHES": p.Number("nonces_at_once", 1), "UNROLLED_ROUNDS": p.Number("unrolled_rounds", 1),
		"L1_COPIES": copies, "DRAWN_AHEAD": drawnAhead, "RESIDENT": f.residentEach > 0, "MAX_REGISTERS": registers, "ORIGINS": p.Lanes == search.LanesPTX,
	}
	return f
}

// subGroupsRunApart says that the kernel's loop has no barrier for the whole work-group.
func (f *form) subGroupsRunApart() bool {
	return f.Lanes == search.LanesPTX || f.Lanes == search.LanesSubgroup && f.LaneWidth >= hashLanes
}

// fitLocalSize holds the work-group to the local memory: the copies of L1, and for each work-item its state, its part
// of the draws and any mailboxes.
func (f *form) fitLocalSize(copies, drawnAhead int) {
	const step, others = 2 * hashLanes, 128
	room, each := max(int(f.Card.LocalBytes), f.Number(search.LocalMemory.Name, 0)<<10), 4*(2*mixWords+drawnAhead*laneRegisters/hashLanes)
	if f.LaneWidth < hashLanes {
		each += 8
	}
	most := (room - 4*progpow.L1Words*copies - others) / each
	if most < 2*step {
		f.Refuse("l1_copies", "this device has only %d KiB of local memory", room>>10)
		most = 2 * step
	}
	// The default is the largest that takes no more than 32 KiB.
	f.localSize = f.LocalSizeUpTo(most, "search", 224, step)
}

func (f *form) least() int { return f.localSize * f.Card.ComputeUnits }

func (f *form) offerTrials() {
	search.Try(f.Plan, "nonces_at_once", 1, 2)
	search.Try(f.Plan, "local_size", 128, 192, 224, 256, 448, 512, 704)
	search.Try(f.Plan, "unrolled_rounds", 1, 3)
	if f.subGroupsRunApart() {
		search.Try(f.Plan, "l1_copies", 1, 2)
	}
}

// fallbacks are the knobs of the forms to try, for one period, if the compiler gets the chosen one wrong. They
// differ from it in all that a compiler might stumble over.
var fallbacks = []search.Knobs{
	{"lanes": search.LanesLocal, "local_size": "128", "nonces_at_once": "1", "unrolled_rounds": "2"},
	search.LastResort().With(search.Knobs{"local_size": "128", "nonces_at_once": "1"}),
}

// fallback plans one of those for the same card.
func (f *form) fallback(number int) (*form, error) {
	p, err := f.Algorithm.Plan(f.Card, fallbacks[number].With(search.Knobs{"variant": variantStored}), f.MemoryLimit)
	if err != nil {
		return nil, err
	}
	return f.chain.formOf(p), nil
}

// A layout is an epoch's dataset as it lies on a card.
type layout struct {
	progpow.Epoch
	buffers int
}

func (l layout) wordsEach() int { return search.DivUp(int(l.Rows), l.buffers) * progpow.RowWords }

func (l layout) defines() search.Defines {
	return search.Defines{"ROWS": fmt.Sprint(l.Rows, "u"), "BUFFERS": l.buffers}
}

// layoutAt takes the fewest buffers that the knob and the driver allow.
func (f *form) layoutAt(height uint64) layout {
	l := layout{f.chain.epochOf(height), f.buffers}
	for l.buffers < mostBuffers && 4*uint64(l.wordsEach()) > f.Card.MaxBufferBytes {
		l.buffers *= 2
	}
	return l
}

func (f *form) buildSource(l layout) search.Program {
	defines := l.defines()
	defines["LOCAL_SIZE"], defines["CACHE_ITEMS"] = buildLocalSize, fmt.Sprint(l.CacheItems, "u")
	// Its work-items exchange nothing, and Keccak's whole state may not fit the registers at the width that a hash needs.
	plan := *f.Plan
	if plan.Lanes == search.LanesSubgroup {
		plan.LaneWidth = 0
	}
	return plan.Program("build", "kawpow/build.cl", defines)
}

// searchSource writes a period's steps as kernels/kawpow/program.cl wants them.
func (f *form) searchSource(l layout, period uint64) search.Program {
	var steps, rowSteps strings.Builder
	for _, step := range progpow.NewProgram(period) {
		switch step.Source {
		case progpow.FromL1:
			fmt.Fprintf(&steps, " FROM_L1(%d, %du, %d)", step.Destination, step.Selector, step.A)
		case progpow.FromOperation:
			fmt.Fprintf(&steps, " FROM_OPERATION(%d, %du, %d, %d, %d)", step.Destination, step.Selector, step.Operation, step.A, step.B)
		case progpow.FromRow:
			fmt.Fprintf(&rowSteps, " FROM_ROW(%d, %du, %d)", step.Destination, step.Selector, step.A)
		}
	}
	defines := l.defines()
	maps.Copy(defines, f.defines)
	program := f.Program("search", "kawpow.cl", defines, f.options...)
	program.Source = fmt.Sprintf("#define STEPS%s\n#define ROW_STEPS%s\n%s", &steps, &rowSteps, program.Source)
	return program
}

// launchOf gives resident work-groups two turns at least, so that even a self-test has them come back for more.
func (f *form) launchOf(count uint64) search.Launch {
	groups := search.DivUp(int(count), f.localSize)
	if f.residentEach > 0 {
		groups = min(max(groups/2, 1), f.residentEach*f.Card.ComputeUnits)
	}
	return search.Launch{Kernel: "search", Groups: groups, LocalSize: f.localSize, Bytes: count * progpow.HashBytes}
}
