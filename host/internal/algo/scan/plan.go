package scan

import (
	"maps"
	"slices"
	"strings"

	"adit/host/internal/search"
)

const (
	// A winners_t fills 8 KiB: the count, the flag out_of_room, and the slots.
	winnerWords     = 2048
	winnerHeadWords = 2
	winnerSlots     = winnerWords - winnerHeadWords
)

// A planner adds to a plan what scans have in common.
type planner struct{ *search.Plan }

// A pipeline is an algorithm's kernels, planned for a card. kernels/lib/scan.cl is their side of the bargain.
type pipeline struct {
	// prepare gives the words that every kernel takes as its third argument: what the host can work
	// out once for a header, whose nonce is 0. They may be 200 at most.
	prepare func(header []byte) []uint32
	// stages are launched in order, for each batch.
	stages []stage
	// capacity is the most nonces that the stages' buffers have room for; 0 if they set no limit.
	capacity uint64
}

// A stage is one launch.
type stage struct {
	kernel string
	// program is what addProgram returned.
	program   int
	localSize int
	// noncesPerGroup says how many work-groups a batch needs.
	noncesPerGroup int
	// args follow the three that every kernel takes. Each is a *sharedBuffer or a uint32.
	args []any
}

// with gives the stage one more argument.
func (s stage) with(arg any) stage {
	s.args = append(slices.Clip(s.args), arg)
	return s
}

// A sharedBuffer is device memory that stages share. Batches run one after another, so they share it too.
type sharedBuffer struct {
	words int
	// cleared makes it zero at the start of each batch.
	cleared bool
}

// addProgram is AddProgram for a file that includes lib/scan.cl. It gives the program's number.
func (p planner) addProgram(name, file string, parameters search.Defines) int {
	all := search.Defines{"WINNER_SLOTS": winnerSlots}
	maps.Copy(all, parameters)
	p.AddProgram(name, file, all)
	return len(p.Programs) - 1
}

// complete gives the plan its memory and its searcher.
func (p planner) complete(s pipeline) {
	batchSize := uint64(p.Number("batch_size", 0))
	if s.capacity == 0 {
		s.capacity = search.MostNonces
	} else if batchSize > s.capacity {
		p.Refuse("batch_size", "%s has memory for at most %d nonces here; 0 lets the miner choose", p.Algorithm.Name, s.capacity)
	}
	p.MemoryBytes = 4 * winnerWords
	for _, buffer := range s.buffers() {
		p.MemoryBytes += 4 * uint64(buffer.words)
	}
	p.Open = func(session *search.Session) search.Searcher {
		return open(session, s, &p.Algorithm.Protocol, batchSize)
	}
}

// buffers lists the stages' buffers, each once.
func (s *pipeline) buffers() (buffers []*sharedBuffer) {
	for _, stage := range s.stages {
		for _, arg := range stage.args {
			if shared, ok := arg.(*sharedBuffer); ok && !slices.Contains(buffers, shared) {
				buffers = append(buffers, shared)
			}
		}
	}
	return buffers
}

// noncesPerItem is the knob of kernels in which each work-item tries several nonces.
var noncesPerItem = search.Knob{Name: "nonces_per_item", Help: "nonces that a thread tries in one launch", Min: 1, Max: 1024}

// searchStage plans the usual kernel: `search` in a file of its own, with LOCAL_SIZE work-items that
// each try NONCES_PER_ITEM nonces. The two numbers are the defaults of the knobs.
func (p planner) searchStage(file string, localSize, nonces int, parameters search.Defines) stage {
	if nonces = p.Default(noncesPerItem.Name, nonces); !p.Optimizes {
		// A launch must still end well within the two seconds that Windows allows.
		nonces = 1
	}
	localSize, nonces = p.LocalSize("search", localSize, 1), p.Fitted(noncesPerItem.Name, nonces)
	search.Try(p.Plan, "local_size", 64, 128, 256, 512, 1024)
	search.Try(p.Plan, noncesPerItem.Name, 1, 4, 16, 64)
	all := search.Defines{"LOCAL_SIZE": localSize, "NONCES_PER_ITEM": nonces}
	maps.Copy(all, parameters)
	return stage{kernel: "search", program: p.addProgram("search", file, all), localSize: localSize, noncesPerGroup: localSize * nonces}
}

// namedStage plans one of a file's several kernels. Each is a program of its own, with LOCAL_SIZE and
// STAGE_KERNEL defined, so that they compile side by side and a knob rebuilds only what it changes.
// A batch gets a work-item for every `nonces` nonces.
func (p planner) namedStage(file, kernel string, localSize, nonces int, parameters search.Defines, args ...any) stage {
	localSize = p.LocalSize(kernel, localSize, 1)
	all := search.Defines{"LOCAL_SIZE": localSize, "STAGE_" + strings.ToUpper(kernel): true}
	maps.Copy(all, parameters)
	return stage{kernel: kernel, program: p.addProgram(kernel, file, all), localSize: localSize, noncesPerGroup: localSize * nonces, args: args}
}

// useArcGates lets the programs that follow use Arc's three-input instruction, which needs a fixed
// sub-group width. The narrowest leaves the most registers to each work-item.
func (p planner) useArcGates() {
	if search.IsArc(p.Card) && p.Lanes == search.LanesSubgroup && len(p.Card.SubGroupSizes) > 0 {
		p.LaneWidth = p.Number("sub_group_size", slices.Min(p.Card.SubGroupSizes))
		search.Try(p.Plan, "sub_group_size", 8, 16)
	}
}

// roomFor says for how many entries there is memory, up to about `wanted`. An entry takes `bytes`, of
// which `inOneBuffer` lie in the largest buffer. If there is too little, the plan fails for want of the least.
func (p planner) roomFor(wanted int, bytes, inOneBuffer uint64) int {
	// Entries come in steps of more than winnerSlots, and the small buffers get as much as one step.
	const step = 4096
	steps := min(uint64(wanted)+step-1, p.MemoryLimit/bytes, p.Card.MaxBufferBytes/inOneBuffer) / step
	if (steps+1)*step*bytes > p.MemoryLimit && steps > 0 {
		steps--
	}
	return int(max(steps, 1) * step)
}

// takeLargeRegisters gives a stage twice the registers on Arc, for half the threads. Two whole
// states of Grøstl spill without that.
func (p planner) takeLargeRegisters(s stage) {
	if !search.IsArc(p.Card) || p.Lanes == search.LanesLocal {
		return
	}
	p.Programs[s.program].Options += " -cl-intel-256-GRF-per-thread"
	// The driver then halves the largest work-group, unless a sub-group is 32 wide. Left to itself, it takes 16.
	if limit := p.Card.MaxLocalSize / 2; s.localSize > limit && p.LaneWidth < 32 {
		p.Refuse(s.kernel+".local_size", "kernel %s takes the large registers, with which this device allows at most %d unless sub_group_size is 32", s.kernel, limit)
	}
}
