package algo

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"adit/cl"
)

const (
	variantBare  = "bare"
	variantFused = "fused"
	variantPlain = "plain"
	variantLarge = "large"
	variantRelay = "relay"

	// maxTurns bounds the records that a work-item holds in registers.
	maxTurns = 40
	// maxBinBits bounds the bins of one work-group's runs.
	maxBinBits = 11
	// maxBareDroppedBits bounds the candidates of bare records, since each costs a bucket's work for every node of its tree.
	maxBareDroppedBits = 6
	// tellingBits is how much longer than a search a record's string must be, or it may match the wrong slot.
	tellingBits = 14
)

// A solver is Equihash fitted to a device: what each of its queues runs for a nonce.
type solver struct {
	puzzle
	layers []*layer
	steps  []*step
	memory *solverMemory
	// fused says that the steps hash for the next nonce.
	fused                 bool
	queueCount, batchSize int
}

// A solverPlan reads a solver's knobs. A knob that is not given has its value from the preset.
type solverPlan struct {
	*Plan
	preset Knobs
	solver
}

// planEquihash takes the fastest of the device's presets that fits its memory.
func planEquihash(p *Plan, n, k int) error {
	if p.variant == variantRelay {
		p.needRelay("variant")
	}
	if n == 144 && p.lanes == lanesSubgroup && isArc(p.device) && p.device.Architecture().Family == cl.Alchemist {
		// BLAKE2b's shortest form has to name its width, and longer records spill at this one on older drivers.
		p.laneWidth = p.number("sub_group_size", 16)
	}
	if p.err != nil {
		return p.err
	}
	settled, need := p.Knobs, uint64(math.MaxUint64)
	var refusal error
	everPacked := false
	for _, preset := range presets(p, n, k) {
		p.Knobs, p.err = maps.Clone(settled), nil
		s := &solverPlan{Plan: p, preset: preset, solver: solver{puzzle: puzzle{n: n, k: k}}}
		// Knobs that one design refuses may be meant for the next.
		if s.read(); p.err != nil {
			refusal = cmp.Or(refusal, p.err)
			continue
		}
		bytes, packed := s.pack()
		if packed && bytes <= p.memoryLimit {
			p.MemoryBytes, p.KnownAnswers = bytes, onEachQueue(p.algorithm.KnownAnswers[0], s.queueCount)
			s.addPrograms()
			s.addTrials()
			p.open = func(session *session, programs []*cl.Program) (Searcher, error) {
				return openSolver(session, programs, &s.solver, &p.algorithm.Protocol), nil
			}
			return nil
		}
		need, everPacked = min(need, bytes), everPacked || packed
	}
	if p.err = nil; need == math.MaxUint64 {
		return refusal
	}
	short := &MemoryError{Algorithm: p.algorithm.Name, Need: need, Have: p.memoryLimit}
	if !everPacked {
		return fmt.Errorf("no layout fits buffers of %d MiB, which are this device's largest: %w", p.device.MaxBufferBytes>>20, short)
	}
	return short
}

func (s *solverPlan) word(key string) string { return s.text(key, s.preset.get(key)) }
func (s *solverPlan) count(key string) int   { return s.number(key, s.preset.number(key)) }

func (s *solverPlan) read() {
	s.bucketBits, s.droppedBits = s.count("bucket_bits"), s.count("dropped_bits")
	s.bare = s.word("variant") == variantBare || s.variant == variantRelay && referenceKnob(s.given) == ""
	s.queueCount, s.batchSize = s.count("queues"), s.count("batch_size")
	if s.batchSize > maxSolverBatch {
		s.refuse("batch_size", "Equihash takes at most %d nonces in a batch", maxSolverBatch)
	}
	if least, most := max(s.digitBits()-12, 1), s.digitBits()-3; s.bucketBits < least || s.bucketBits > most {
		s.refuse("bucket_bits", "%s takes %d to %d", s.algorithm.Name, least, most)
	} else if last := 2*s.digitBits() - s.bucketBits; last-s.droppedBits > 32 || last-s.droppedBits < 8 {
		s.refuse("dropped_bits", "with %d bucket bits %s takes %d to %d", s.bucketBits, s.algorithm.Name, max(last-32, 0), last-8)
	}
	if key := referenceKnob(s.given); s.bare && key != "" {
		s.Knobs[key] = s.given[key]
		s.refuse(key, "the records of the variant bare have no references, and drop at most %d bits", maxBareDroppedBits)
	}
	if s.err != nil {
		return
	}
	for number := range s.k {
		s.readLayer(number)
	}
	if s.err == nil {
		s.readSteps()
	}
}

// referenceKnob gives the first of the knobs whose value only records with references have a use for.
func referenceKnob(knobs Knobs) string {
	for _, key := range slices.Sorted(maps.Keys(knobs)) {
		if key == "dropped_bits" && knobs.number(key) > maxBareDroppedBits ||
			strings.HasSuffix(key, "references") && knobs[key] == "copy" || strings.HasSuffix(key, "search_bits") && knobs.number(key) > 0 {
			return key
		}
	}
	return ""
}

// writerName is the kernel that writes a layer.
func writerName(layer int) string {
	if layer == 0 {
		return "hash"
	}
	return fmt.Sprint("round", layer)
}

func (s *solverPlan) readLayer(number int) {
	writer, reader := writerName(number), writerName(number+1)
	l := &layer{puzzle: s.puzzle, number: number, write: s.word(writer + ".write"), writers: s.buckets()}
	if l.isCoarse() {
		key := l.splitName() + ".split_bits"
		if l.splitBits = s.count(key); l.splitBits >= s.bucketBits {
			s.refuse(key, "it must be less than bucket_bits, which is %d", s.bucketBits)
			return
		}
	}
	if !s.bare {
		l.copied = s.word(reader+".references") == "copy"
		l.searchBits = min(s.count(writer+".search_bits"), max(l.stringBits()-tellingBits, 0))
	}
	l.size(float64(s.count("capacity")) / 100)
	switch f := l.written(); {
	case f.method == methodRuns && f.binBits > maxBinBits:
		s.refuse(writer+".write", "runs reach at most 2^%d buckets, not 2^%d; try two-pass, or more split_bits", maxBinBits, f.binBits)
	case l.write == writeScan && !s.bare:
		s.refuse(writer+".write", "a scan needs variant = bare")
	case l.write == writeScan && l.splitBits > 7:
		s.refuse(l.splitName()+".split_bits", "a scan takes at most 7")
	case f.logRows > 0 && f.capacity >= 1<<20:
		s.refuse(l.splitName()+".split_bits", "the log cannot number a coarse bucket of %d slots; lower it", f.capacity)
	case l.referenceBits() > 32 || l.pairs >= 1<<16:
		s.refuse("capacity", "a bucket's pairs no longer fit a reference; lower it")
	}
	// The last layer's windows leave the references where they are, and free as much as a copy would.
	l.copied = l.copied && l.window() == 0
	if number > 0 && !s.bare {
		l.spareTable(s.layers[number-1])
	}
	s.layers = append(s.layers, l)
}

func (s *solverPlan) readSteps() {
	s.steps = []*step{{kind: stepHash}}
	for i, l := range s.layers {
		round := &step{kind: stepLast, reads: l}
		if i+1 < s.k {
			round.kind, round.writes = stepRound, s.layers[i+1]
		}
		if l.isSplit() {
			if round.lead = s.readLead(l); round.lead == 0 {
				s.steps = append(s.steps, &step{kind: stepSplit, reads: l})
			}
		}
		s.steps = append(s.steps, round)
	}
	for _, st := range s.steps {
		s.readStep(st)
	}
	s.shareHashing()
	s.addTracing()

	limit := max(int(s.device.LocalBytes), s.count("local_memory")<<10)
	for _, st := range s.steps {
		st.describe(s.layers, s.device.GPU)
		key := st.knobs() + ".local_size"
		if st.turns > maxTurns {
			s.refuse(key, "each work-item of %s would hold %d records, and can hold %d; raise it", st.name, st.turns, maxTurns)
		}
		if st.localBytes() > limit {
			s.refuse(s.blame(st), "kernel %s would need %d KiB of local memory, and this device has %d",
				st.name, divUp(st.localBytes(), 1<<10), limit>>10)
		}
	}
}

func (s *solverPlan) readStep(st *step) {
	st.name = st.kernelName()
	name := st.knobs()
	st.triples = s.device.GPU && s.device.VendorID != cl.VendorNVIDIA
	st.localSize = s.localSize(name, s.preset.number(name+".local_size"), 8)
	if st.traces() {
		// About as many work-items as a card can run.
		st.groups = divUp(2048, st.localSize) * s.device.ComputeUnits
		return
	}
	// A work-group is whole crews.
	st.crew = min(s.count(name+".crew"), st.localSize&-st.localSize)
	if s.lanes == lanesPTX {
		st.registers = s.count(name + ".registers")
	}
	if st.splits() {
		key := st.reads.splitName() + ".tile"
		st.tile = max(s.number(key, s.fitting(st, st.reads.final(), s.preset.number(key), 1))/st.localSize, 1) * st.localSize
	}
}

// fitting cuts a preset's number of things down to what a step's work-group can write, at `records` a thing.
// So a choice of how to write brings the sizes that fit it.
func (s *solverPlan) fitting(st *step, f format, things, records int) int {
	budget := max(memoryOf(s.device).groupKiB, s.count("local_memory")) << 10
	trial := step{localSize: st.localSize, crew: st.crew, triples: st.triples, defines: defines{}}
	// The step may also hash, and keeps room for the bins of both.
	trial.willWrite("", s.layers[0].written(), 0)
	for ; things > 1; things -= divUp(st.localSize, records) {
		trial.scratchWords = 0
		if trial.willWrite("", f, things*records); trial.localBytes() <= budget {
			break
		}
	}
	return max(things, 1)
}

func (s *solverPlan) readHashes(st *step) {
	key := st.name + ".hashes"
	st.hashes = s.number(key, s.fitting(st, s.layers[0].written(), s.preset.number(key), st.localSize*s.stringsPerHash()))
}

// addTracing adds the steps that turn candidates into solutions.
func (s *solverPlan) addTracing() {
	var tracing []*step
	if s.bare {
		for _, l := range slices.Backward(s.layers) {
			tracing = append(tracing, &step{kind: stepRetrace, reads: l})
		}
		if s.layers[0].written().logRows > 0 {
			tracing = append(tracing, &step{kind: stepRehash})
		}
	}
	hashTile, fusedGroups := 0, 0
	for _, st := range s.steps {
		hashTile, fusedGroups = max(hashTile, st.hashes*st.localSize), fusedGroups+onlyIf(st.kind != stepHash, st.hashGroups())
	}
	s.layers[0].writers = max(s.steps[0].hashGroups(), fusedGroups)
	for _, st := range append(tracing, &step{kind: stepExpand}) {
		st.hashTile = hashTile
		s.readStep(st)
		s.steps = append(s.steps, st)
	}
}

// canRelay says whether a GPU's work-groups can hand memory over within a launch; see kernels/equihash/relay.cl.
func canRelay(d *cl.DeviceInfo) bool { return speaksPTX(d) && d.ComputeCapability >= 70 }

// needRelay refuses a knob that asks for a relay, unless the plan's kernels can hold one.
func (p *Plan) needRelay(key string) {
	if !canRelay(p.device) || p.lanes != lanesPTX {
		p.refuse(key, "a relay needs lanes = ptx, on an NVIDIA card of compute capability 7.0 or more")
	}
}

func (s *solverPlan) readLead(l *layer) int {
	key := l.splitName() + ".lead"
	lead := s.count(key)
	if lead > 0 && s.device.GPU {
		s.needRelay(key)
	}
	return lead
}

// blame names the knob that most likely took a step past the device's local memory.
func (s *solverPlan) blame(st *step) string {
	keys := []string{st.name + ".hashes", "capacity", "bucket_bits", st.knobs() + ".local_size"}
	if st.splits() {
		keys = slices.Insert(keys, 0, st.reads.splitName()+".tile")
	}
	for _, key := range keys {
		if _, read := s.Knobs[key]; read && s.given[s.givenKey(key)] != "" {
			return key
		}
	}
	return "bucket_bits"
}

// shareHashing deals a nonce's hashes out to the steps, by their shares. The hashing step can do
// them all, for a nonce that has no other before it.
func (s *solverPlan) shareHashing() {
	hashes, alone := divUp(s.strings(), s.stringsPerHash()), s.steps[0]
	s.readHashes(alone)
	alone.endHash = hashes
	if s.word("variant") == variantPlain {
		return
	}
	carriers := s.steps[1:]
	shares := make([]uint64, len(carriers))
	for i, st := range carriers {
		shares[i] = uint64(s.count(st.name + ".hash_share"))
	}
	done := 0
	for i, st := range carriers {
		if shares[i] == 0 {
			continue
		}
		due := int(uint64(hashes) * sum(shares[:i+1]) / sum(shares))
		if due <= done {
			continue
		}
		s.readHashes(st)
		tile := st.hashes * st.localSize
		st.firstHash, st.endHash = done, min(done+divUp(due-done, tile)*tile, hashes)
		done, s.fused = st.endHash, true
	}
}

// pack lays out the memory. It gives the bytes that all queues need, and whether the device's buffers can hold
// them. If they cannot, the bytes are those of a card whose buffers could.
func (s *solverPlan) pack() (bytes uint64, packed bool) {
	total := func(words uint64) uint64 {
		return 4 * uint64(s.queueCount) * (words + solverDepth*uint64(s.resultWords(maxSolverBatch)))
	}
	s.memory = newSolverMemory(s.puzzle, s.layers, s.steps, s.device.MaxBufferBytes/4)
	if s.memory.arenaWords = packArrays(s.memory.all, s.device.MaxBufferBytes/4); s.memory.arenaWords == nil {
		return max(total(peakWords(s.memory.all)), s.device.MemoryBytes+1), false
	}
	return total(sum(s.memory.arenaWords)), true
}

func (s *solverPlan) addPrograms() {
	for i, st := range s.steps {
		if st.program = len(s.Programs); st.traces() && s.steps[i-1].traces() {
			st.program--
			continue
		}
		st.define(defines{"ARENA_COUNT": len(s.memory.arenaWords), "HALVES": s.memory.halves})
		file, options := "equihash.cl", []string(nil)
		if st.traces() {
			file, st.defines["COUNTER_WORDS"] = "equihash/expand.cl", s.memory.counterWords
		}
		if st.registers > 0 {
			options = []string{fmt.Sprint("-cl-nv-maxrregcount=", st.registers)}
		}
		s.addProgram(st.knobs(), file, st.defines, options...)
	}
}
