package algo

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"adit/cl"
)

const (
	variantFused = "fused"
	variantPlain = "plain"
	variantLarge = "large"
	variantRelay = "relay"

	// maxTurns bounds the records that a work-item holds in registers.
	maxTurns = 40
	// maxBinBits bounds the bins of one work-group's runs.
	maxBinBits = 11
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
	settled, need := p.Knobs, uint64(math.MaxUint64)
	for _, preset := range presets(p, n, k) {
		p.Knobs = maps.Clone(settled)
		s := &solverPlan{Plan: p, preset: preset, solver: solver{puzzle: puzzle{n: n, k: k}}}
		if s.read(); p.err != nil {
			return p.err
		}
		bytes, fits := s.pack()
		if fits {
			p.MemoryBytes, p.KnownAnswers = bytes, onEachQueue(p.algorithm.KnownAnswers[0], s.queueCount)
			s.addPrograms()
			s.addTrials()
			p.open = func(session *session, programs []*cl.Program) (Searcher, error) {
				return openSolver(session, programs, &s.solver, &p.algorithm.Protocol), nil
			}
			return nil
		}
		need = min(need, bytes)
	}
	if need <= p.memoryLimit {
		return fmt.Errorf("%s needs %d MiB in at most %d buffers, and this device's largest is %d MiB",
			p.algorithm.Name, need>>20, maxArenas, p.device.MaxBufferBytes>>20)
	}
	return &MemoryError{Algorithm: p.algorithm.Name, Need: need, Have: p.memoryLimit}
}

func (s *solverPlan) word(key string) string { return s.text(key, s.preset.get(key)) }
func (s *solverPlan) count(key string) int   { return s.number(key, s.preset.number(key)) }

func (s *solverPlan) read() {
	s.bucketBits, s.droppedBits = s.count("bucket_bits"), s.count("dropped_bits")
	s.queueCount, s.batchSize = s.count("queues"), s.count("batch_size")
	if s.batchSize > maxSolverBatch {
		s.refuse("batch_size", "Equihash takes at most %d nonces in a batch", maxSolverBatch)
	}
	if least, most := max(s.digitBits()-12, 1), s.digitBits()-3; s.bucketBits < least || s.bucketBits > most {
		s.refuse("bucket_bits", "%s takes %d to %d", s.algorithm.Name, least, most)
	} else if last := 2*s.digitBits() - s.bucketBits; last-s.droppedBits > 32 || last-s.droppedBits < 8 {
		s.refuse("dropped_bits", "with %d bucket bits %s takes %d to %d", s.bucketBits, s.algorithm.Name, max(last-32, 0), last-8)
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

func (s *solverPlan) readLayer(number int) {
	writer, reader := "hash", fmt.Sprint("round", number+1)
	if number > 0 {
		writer = fmt.Sprint("round", number)
	}
	l := &layer{puzzle: s.puzzle, number: number, write: s.word(writer + ".write"), copied: s.word(reader+".references") == "copy"}
	if l.isSplit() {
		key := l.splitName() + ".split_bits"
		if l.splitBits = s.count(key); l.splitBits >= s.bucketBits {
			s.refuse(key, "it must be less than bucket_bits, which is %d", s.bucketBits)
			return
		}
	}
	l.searchBits = min(s.count(writer+".search_bits"), max(l.stringBits()-tellingBits, 0))
	l.size(float64(s.count("capacity")) / 100)
	switch f := l.written(); {
	case f.method == methodRuns && f.binBits > maxBinBits:
		s.refuse(writer+".write", "runs reach at most 2^%d buckets, not 2^%d; try two-pass, or more split_bits", maxBinBits, f.binBits)
	case l.referenceBits() > 32 || l.pairs >= 1<<16:
		s.refuse("capacity", "a bucket's pairs no longer fit a reference; lower it")
	}
	// The last layer's windows leave the references where they are, and free as much as a copy would.
	l.copied = l.copied && l.window() == 0
	if number > 0 {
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
	s.steps = append(s.steps, &step{kind: stepExpand})

	for _, st := range s.steps {
		name := st.kernelName()
		st.name = name
		st.localSize = s.localSize(name, s.preset.number(name+".local_size"), 8)
		if st.splits() {
			st.tile = max(s.count(st.reads.splitName()+".tile")/st.localSize, 1) * st.localSize
		}
		if st.kind == stepExpand {
			st.groups = 16 * s.device.ComputeUnits
			continue
		}
		// A work-group is whole crews.
		st.crew = min(s.count(name+".crew"), st.localSize&-st.localSize)
		if s.lanes == lanesPTX {
			st.registers = s.count(name + ".registers")
		}
	}
	s.shareHashing()

	limit := max(int(s.device.LocalBytes), s.count("local_memory")<<10)
	for _, st := range s.steps {
		st.describe(s.layers, s.device.GPU)
		key := st.name + ".local_size"
		if st.turns > maxTurns {
			s.refuse(key, "each work-item of %s would hold %d records, and can hold %d; raise it", st.name, st.turns, maxTurns)
		}
		if st.localBytes() > limit {
			s.refuse(s.blame(st), "kernel %s would need %d KiB of local memory, and this device has %d",
				st.name, divUp(st.localBytes(), 1<<10), limit>>10)
		}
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
	keys := []string{st.name + ".hashes", "capacity", "bucket_bits", st.name + ".local_size"}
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
	alone.hashes, alone.endHash = s.count("hash.hashes"), hashes
	if s.text("variant", s.preset.get("variant")) == variantPlain {
		return
	}
	carriers := s.steps[1 : len(s.steps)-1]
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
		st.hashes = s.count(st.name + ".hashes")
		tile := st.hashes * st.localSize
		st.firstHash, st.endHash = done, min(done+divUp(due-done, tile)*tile, hashes)
		done, s.fused = st.endHash, true
	}
}

// pack lays out the memory. It gives the bytes that all queues need, and whether they can be had.
func (s *solverPlan) pack() (bytes uint64, fits bool) {
	total := func(words uint64) uint64 {
		return 4 * uint64(s.queueCount) * (words + solverDepth*uint64(s.resultWords(maxSolverBatch)))
	}
	s.memory = newSolverMemory(s.puzzle, s.layers, s.steps)
	if s.memory.arenaWords = packArrays(s.memory.all, s.device.MaxBufferBytes/4); s.memory.arenaWords == nil {
		return total(peakWords(s.memory.all)), false
	}
	bytes = total(sum(s.memory.arenaWords))
	return bytes, bytes <= s.memoryLimit
}

func (s *solverPlan) addPrograms() {
	for _, st := range s.steps {
		st.defines["SEVERAL_ARENAS"] = len(s.memory.arenaWords) > 1
		file, options := "equihash.cl", []string(nil)
		if st.kind == stepExpand {
			file, st.defines["COUNTER_WORDS"] = "equihash/expand.cl", s.memory.counterWords
		}
		if st.registers > 0 {
			options = []string{fmt.Sprint("-cl-nv-maxrregcount=", st.registers)}
		}
		s.addProgram(st.name, file, st.defines, options...)
	}
}

func equihashKernels(k int) []string {
	names := []string{"hash"}
	for layer := range k {
		names = append(names, fmt.Sprint("split", layer), fmt.Sprint("round", layer+1))
	}
	return slices.Concat(names, []string{"expand"})
}

func equihashKnobs() []Knob {
	return []Knob{
		{Name: "write", Help: "how the hash kernel or a round gets its records to their buckets", PerKernel: true,
			Choices: []string{writeTwoPass, writePosition, writeOnePass, writeSingle, writeSectors}},
		{Name: "references", Help: "whether a round keeps the layer it reads, or copies what is still needed to save memory", PerKernel: true,
			Choices: []string{"keep", "copy"}},
		{Name: "search_bits", Help: "bits of a reference that the hash kernel or a round may leave for the last check to search for, to move fewer bytes",
			Max: 4, PerKernel: true},
		{Name: "hash_share", Help: "a kernel's share of the next nonce's hashing, against the others' shares", Max: 1000, PerKernel: true},
		{Name: "hashes", Help: "hashes for each work-item that hashes", Min: 1, Max: 4, PerKernel: true},
		{Name: "tile", Help: "records for each work-group of a split", Min: 1, Max: 1 << 15, PerKernel: true},
		{Name: "lead", Help: "coarse buckets by which a split runs ahead of the next round, in that round's launch; with 0 it has its own",
			Max: 64, PerKernel: true},
		{Name: "crew", Help: "work-items that copy one run of records out together; with 0, all go through the runs in order",
			Choices: []string{"0", "8", "16", "32", "64"}, PerKernel: true},
		{Name: "split_bits", Help: "bits of the bucket that a split chooses", Min: 1, Max: 8, PerKernel: true},
		{Name: "registers", Help: "with lanes = ptx, the most registers for a work-item; 0 leaves it to the driver", Max: 255, PerKernel: true},
		{Name: "bucket_bits", Help: "bits of each digit that choose the bucket; more of them need less local memory", Min: 1, Max: 20},
		{Name: "dropped_bits", Help: "bits of each string left for the last check", Max: 14},
		{Name: "capacity", Help: "room in the buckets, in percent of the usual", Min: 100, Max: 400},
		{Name: "queues", Help: "nonces solved side by side, each in memory of its own", Min: 1, Max: maxQueues},
		{Name: "local_memory", Help: "KiB to use if the driver reports less; outside the OpenCL specification", Max: 227},
	}
}
