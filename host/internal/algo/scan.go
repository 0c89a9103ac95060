package algo

import (
	"encoding"
	"encoding/binary"
	"hash"
	"maps"
	"slices"
	"strings"

	"adit/cl"
	"adit/host/internal/work"
)

const (
	// A winners_t fills 8 KiB: the count, the flag out_of_room, and the slots.
	winnerWords     = 2048
	winnerHeadWords = 2
	winnerSlots     = winnerWords - winnerHeadWords
	// mostNonces keeps the offsets in a batch from wrapping, the idle ones past its end too.
	mostNonces = 1 << 31
)

// A scan describes the kernels of an algorithm that tries nonce after nonce. Its plan function
// hands one to Plan.scan; kernels/lib/scan.cl is the kernels' side of the bargain.
type scan struct {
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
	// program is what addScanProgram returned.
	program   int
	localSize int
	// noncesPerGroup says how many work-groups a batch needs.
	noncesPerGroup int
	// args follow the three that every kernel takes. Each is a *scanBuffer or a uint32.
	args []any
}

// with gives the stage one more argument.
func (s stage) with(arg any) stage {
	s.args = append(slices.Clip(s.args), arg)
	return s
}

// A scanBuffer is device memory that stages share. Batches run one after another, so they share it too.
type scanBuffer struct {
	words int
	// cleared makes it zero at the start of each batch.
	cleared bool
}

// addScanProgram is addProgram for a file that includes lib/scan.cl. It gives the program's number.
func (p *Plan) addScanProgram(name, file string, parameters defines) int {
	all := defines{"WINNER_SLOTS": winnerSlots}
	maps.Copy(all, parameters)
	p.addProgram(name, file, all)
	return len(p.Programs) - 1
}

// scan completes the plan of a nonce scan.
func (p *Plan) scan(s scan) {
	batchSize := uint64(p.number("batch_size", 0))
	if s.capacity == 0 {
		s.capacity = mostNonces
	} else if batchSize > s.capacity {
		p.refuse("batch_size", "%s has memory for at most %d nonces here; 0 lets the miner choose", p.algorithm.Name, s.capacity)
	}
	p.MemoryBytes = 4 * winnerWords
	for _, buffer := range s.buffers() {
		p.MemoryBytes += 4 * uint64(buffer.words)
	}
	p.open = func(session *session, programs []*cl.Program) (Searcher, error) {
		return openScanner(session, programs, s, &p.algorithm.Protocol, batchSize), nil
	}
}

// buffers lists the stages' buffers, each once.
func (s *scan) buffers() []*scanBuffer {
	var buffers []*scanBuffer
	seen := map[*scanBuffer]bool{}
	for _, stage := range s.stages {
		for _, arg := range stage.args {
			if buffer, ok := arg.(*scanBuffer); ok && !seen[buffer] {
				buffers, seen[buffer] = append(buffers, buffer), true
			}
		}
	}
	return buffers
}

// noncesPerItem is the knob of kernels in which each work-item tries several nonces.
var noncesPerItem = Knob{Name: "nonces_per_item", Help: "nonces that a work-item tries in one launch", Min: 1, Max: 1024}

// searchStage plans the usual kernel: `search` in a file of its own, with LOCAL_SIZE work-items that
// each try NONCES_PER_ITEM nonces. The two numbers are the defaults of the knobs.
func (p *Plan) searchStage(file string, localSize, nonces int, parameters defines) stage {
	if !p.optimizes {
		// A launch must still end well within the two seconds that Windows allows.
		nonces = 1
	}
	localSize, nonces = p.localSize("search", localSize, 1), p.number(noncesPerItem.Name, nonces)
	try(p, "local_size", 64, 128, 256, 512, 1024)
	try(p, noncesPerItem.Name, 1, 4, 16, 64)
	all := defines{"LOCAL_SIZE": localSize, "NONCES_PER_ITEM": nonces}
	maps.Copy(all, parameters)
	return stage{kernel: "search", program: p.addScanProgram("search", file, all), localSize: localSize, noncesPerGroup: localSize * nonces}
}

// namedStage plans one of a file's several kernels. Each is a program of its own, with LOCAL_SIZE and
// STAGE_KERNEL defined, so that they compile side by side and a knob rebuilds only what it changes.
// A batch gets a work-item for every `nonces` nonces.
func (p *Plan) namedStage(file, kernel string, localSize, nonces int, parameters defines, args ...any) stage {
	localSize = p.localSize(kernel, localSize, 1)
	all := defines{"LOCAL_SIZE": localSize, "STAGE_" + strings.ToUpper(kernel): true}
	maps.Copy(all, parameters)
	return stage{kernel: kernel, program: p.addScanProgram(kernel, file, all), localSize: localSize, noncesPerGroup: localSize * nonces, args: args}
}

// useArcGates lets the programs that follow use Arc's three-input instruction, which needs a fixed
// sub-group width. The narrowest leaves the most registers to each work-item.
func (p *Plan) useArcGates() {
	if isArc(p.device) && p.lanes == lanesSubgroup && len(p.device.SubGroupSizes) > 0 {
		p.laneWidth = p.number("sub_group_size", slices.Min(p.device.SubGroupSizes))
		try(p, "sub_group_size", 8, 16)
	}
}

// onGPU chooses a default. On a processor, unrolling buys nothing for its compile time.
func (p *Plan) onGPU(gpu, processor int) int {
	if p.device.GPU {
		return gpu
	}
	return processor
}

// roomFor says for how many entries there is memory, up to about `wanted`. An entry takes `bytes`, of
// which `inOneBuffer` lie in the largest buffer. If there is too little, the plan fails for want of the least.
func (p *Plan) roomFor(wanted int, bytes, inOneBuffer uint64) int {
	// Entries come in steps of more than winnerSlots, and the small buffers get as much as one step.
	const step = 4096
	steps := min(uint64(wanted)+step-1, p.memoryLimit/bytes, p.device.MaxBufferBytes/inOneBuffer) / step
	if (steps+1)*step*bytes > p.memoryLimit && steps > 0 {
		steps--
	}
	return int(max(steps, 1) * step)
}

func absorb(h hash.Hash, message []byte) hash.Hash {
	h.Write(message)
	return h
}

// savedState is how a library's hash shows its midstate. Neither SHA-256 nor Keccak can fail to
// save theirs, and the known answers would show a change of form.
func savedState(h hash.Hash) []byte {
	marshaler, _ := h.(encoding.BinaryMarshaler)
	saved, _ := marshaler.MarshalBinary()
	return saved
}

// wordsOf reads bytes as 32-bit words.
func wordsOf(order binary.ByteOrder, data []byte) []uint32 {
	words := make([]uint32, len(data)/4)
	for i := range words {
		words[i] = order.Uint32(data[4*i:])
	}
	return words
}

// The known answer of every scan searches the last nonces of one made-up header, for a target that
// one hash in 512 meets. The count fills no whole number of work-groups.
const (
	knownScanHeader = "Adit tries this header before it mines, and again while it does, on a card: ????vote"
	knownScanCount  = 4099
	knownScanWork   = 512
)

// knownScan gives an algorithm's known answer: the nonces that win on its header of that size.
func knownScan(headerSize int, nonces ...uint32) []KnownAnswer {
	job := &work.Job{Header: []byte(knownScanHeader[:headerSize]), Target: work.TargetFromWork(knownScanWork)}
	known := KnownAnswer{Batch: Batch{Job: job, First: 1<<32 - knownScanCount, Count: knownScanCount}}
	for _, nonce := range nonces {
		known.Want = append(known.Want, Find{Position: uint64(nonce)})
	}
	return []KnownAnswer{known}
}

// headerHash fits a plain hash function to Algorithm.Hash.
func headerHash(sum func([]byte) work.Hash) func(header, solution []byte) work.Hash {
	return func(header, _ []byte) work.Hash { return sum(header) }
}
