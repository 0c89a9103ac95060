package equihash

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"adit/cl"
	"adit/host/internal/search"
)

const (
	variantBare  = "bare"
	variantFused = "fused"
	variantPlain = "plain"
	variantLarge = "large"
	variantRelay = "relay"

	// maxItems bounds the records that a work-item holds in registers.
	maxItems = 40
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
	memory *memory
	// fused says that the steps hash for the next nonce.
	fused                 bool
	queueCount, batchSize int
}

// A planner reads a solver's knobs.
type planner struct {
	*search.Plan
	solver
}

// plan takes the fastest of the device's presets that fits its memory.
func (z puzzle) plan(p *search.Plan) error {
	if p.Variant == variantRelay {
		needRelay(p, "variant")
	}
	if p.Err != nil {
		return p.Err
	}
	settled, need := p.Knobs, uint64(math.MaxUint64)
	var refusal error
	everPacked := false
	for _, preset := range z.presets(p) {
		p.Knobs, p.Preset, p.Err = maps.Clone(settled), preset, nil
		s := &planner{Plan: p, solver: solver{puzzle: z}}
		// Knobs that one design refuses may be meant for the next.
		if s.read(); p.Err != nil {
			refusal = cmp.Or(refusal, p.Err)
			continue
		}
		bytes, packed := s.pack()
		if packed && bytes <= p.MemoryLimit {
			p.MemoryBytes, p.KnownAnswers = bytes, onEachQueue(p.Algorithm.KnownAnswers[0], s.queueCount)
			s.addPrograms()
			s.addTrials()
			p.Open = func(session *search.Session) search.Searcher { return open(session, &s.solver, &p.Algorithm.Protocol) }
			return nil
		}
		need, everPacked = min(need, bytes), everPacked || packed
	}
	if p.Err = nil; need == math.MaxUint64 {
		return refusal
	}
	short := &search.MemoryError{Algorithm: p.Algorithm.Name, Need: need, Have: p.MemoryLimit}
	if !everPacked {
		return fmt.Errorf("no layout fits buffers of %d MiB, which are this device's largest: %w", p.Card.MaxBufferBytes>>20, short)
	}
	return short
}

func (s *planner) word(key string) string { return s.Text(key, "") }
func (s *planner) count(key string) int   { return s.Number(key, 0) }

func (s *planner) read() {
	s.bucketBits, s.droppedBits = s.count("bucket_bits"), s.count("dropped_bits")
	s.bare = s.word("variant") == variantBare || s.Variant == variantRelay && referenceKnob(s.Given) == ""
	s.queueCount, s.batchSize = s.count("queues"), s.count("batch_size")
	if s.batchSize > maxBatch {
		s.Refuse("batch_size", "Equihash takes at most %d nonces in a batch", maxBatch)
	}
	if least, most := max(s.digitBits()-12, 1), s.digitBits()-3; s.bucketBits < least || s.bucketBits > most {
		s.Refuse("bucket_bits", "%s takes %d to %d", s.Algorithm.Name, least, most)
	} else if last := 2*s.digitBits() - s.bucketBits; last-s.droppedBits > 32 || last-s.droppedBits < 8 {
		s.Refuse("dropped_bits", "with %d bucket bits %s takes %d to %d", s.bucketBits, s.Algorithm.Name, max(last-32, 0), last-8)
	}
	if key := referenceKnob(s.Given); s.bare && key != "" {
		s.Knobs[key] = s.Given[key]
		s.Refuse(key, "the records of the variant bare have no references, and drop at most %d bits", maxBareDroppedBits)
	}
	if s.Err != nil {
		return
	}
	for number := range s.k {
		s.readLayer(number)
	}
	if s.Err == nil {
		s.readSteps()
	}
}

// referenceKnob gives the first of the knobs whose value only records with references have a use for.
func referenceKnob(knobs search.Knobs) string {
	for _, key := range slices.Sorted(maps.Keys(knobs)) {
		if key == "dropped_bits" && knobs.Number(key) > maxBareDroppedBits ||
			strings.HasSuffix(key, "references") && knobs[key] == "copy" || strings.HasSuffix(key, "search_bits") && knobs.Number(key) > 0 {
			return key
		}
	}
	return ""
}

func (s *planner) readLayer(number int) {
	writer, reader := writerName(number), writerName(number+1)
	l := &layer{puzzle: s.puzzle, number: number, write: s.word(writer + ".write"), writers: s.buckets()}
	if l.isCoarse() {
		key := l.splitName() + ".split_bits"
		if l.splitBits = s.count(key); l.splitBits >= s.bucketBits {
			s.Refuse(key, "it must be less than bucket_bits, which is %d", s.bucketBits)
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
		s.Refuse(writer+".write", "runs reach at most 2^%d buckets, not 2^%d; try two-pass, or more split_bits", maxBinBits, f.binBits)
	case l.write == writeScan && !s.bare:
		s.Refuse(writer+".write", "a scan needs variant = bare")
	case l.write == writeScan && l.splitBits > 7:
		s.Refuse(l.splitName()+".split_bits", "a scan takes at most 7")
	case f.logRows > 0 && f.capacity >= 1<<20:
		s.Refuse(l.splitName()+".split_bits", "the log cannot number a coarse bucket of %d slots; lower it", f.capacity)
	case l.referenceBits() > 32 || l.pairs >= 1<<16:
		s.Refuse("capacity", "a bucket's pairs no longer fit a reference; lower it")
	}
	// The last layer's windows leave the references where they are, and free as much as a copy would.
	l.copied = l.copied && l.window() == 0
	if number > 0 && !s.bare {
		l.spareTable(s.layers[number-1])
	}
	s.layers = append(s.layers, l)
}

func (s *planner) readSteps() {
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

	limit := max(int(s.Card.LocalBytes), s.count("local_memory")<<10)
	for _, st := range s.steps {
		st.describe(s.layers, s.Card.GPU)
		key := st.knobs() + ".local_size"
		if st.items > maxItems {
			s.Refuse(key, "each work-item of %s would hold %d records, and can hold %d; raise it", st.name, st.items, maxItems)
		}
		if st.localBytes() > limit {
			s.Refuse(s.blame(st), "kernel %s would need %d KiB of local memory, and this device has %d",
				st.name, search.DivUp(st.localBytes(), 1<<10), limit>>10)
		}
	}
}

func (s *planner) readStep(st *step) {
	st.name = st.kernelName()
	name := st.knobs()
	st.triples = s.Card.GPU && s.Card.VendorID != cl.VendorNVIDIA
	st.localSize = s.LocalSize(name, 0, 8)
	if st.traces() {
		// About as many work-items as a card can run.
		st.groups = search.DivUp(2048, st.localSize) * s.Card.ComputeUnits
		return
	}
	// A work-group is whole crews.
	st.crew = min(s.count(name+".crew"), st.localSize&-st.localSize)
	if s.Lanes == search.LanesPTX {
		st.registers = s.count(name + ".registers")
	}
	if st.splits() {
		key := st.reads.splitName() + ".tile"
		st.tile = max(s.Fitted(key, s.fitting(st, st.reads.final(), s.Preset.Number(key), 1))/st.localSize, 1) * st.localSize
	}
}

// fitting cuts a preset's number of things down to what a step's work-group can write, at `records` a thing.
// So a choice of how to write brings the sizes that fit it.
func (s *planner) fitting(st *step, f format, things, records int) int {
	budget := max(s.Facts["group_kib"].(int), s.count("local_memory")) << 10
	trial := step{localSize: st.localSize, crew: st.crew, triples: st.triples, defines: search.Defines{}}
	// The step may also hash, and keeps room for the bins of both.
	trial.willWrite("", s.layers[0].written(), 0)
	for ; things > 1; things -= search.DivUp(st.localSize, records) {
		trial.scratchWords = 0
		if trial.willWrite("", f, things*records); trial.localBytes() <= budget {
			break
		}
	}
	return max(things, 1)
}

func (s *planner) readHashes(st *step) {
	key := st.name + ".hashes"
	st.hashes = s.Fitted(key, s.fitting(st, s.layers[0].written(), s.Preset.Number(key), st.localSize*s.stringsPerHash()))
}

// addTracing adds the steps that turn candidates into solutions.
func (s *planner) addTracing() {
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
func canRelay(d *cl.DeviceInfo) bool { return search.SpeaksPTX(d) && d.ComputeCapability >= 70 }

// needRelay refuses a knob that asks for a relay, unless the plan's kernels can hold one.
func needRelay(p *search.Plan, key string) {
	if !canRelay(p.Card) || p.Lanes != search.LanesPTX {
		p.Refuse(key, "a relay needs lanes = ptx, on an NVIDIA card of compute capability 7.0 or more")
	}
}

func (s *planner) readLead(l *layer) int {
	key := l.splitName() + ".lead"
	lead := s.count(key)
	if lead > 0 && s.Card.GPU {
		needRelay(s.Plan, key)
	}
	return lead
}

// blame names the knob that most likely took a step past the device's local memory.
func (s *planner) blame(st *step) string {
	keys := []string{st.name + ".hashes", "capacity", "bucket_bits", st.knobs() + ".local_size"}
	if st.splits() {
		keys = slices.Insert(keys, 0, st.reads.splitName()+".tile")
	}
	for _, key := range keys {
		if _, read := s.Knobs[key]; read && s.Given.Get(key) != "" {
			return key
		}
	}
	return "bucket_bits"
}

// shareHashing deals a nonce's hashes out to the steps, by their shares. The hashing step can do
// them all, for a nonce that has no other before it.
func (s *planner) shareHashing() {
	hashes, alone := search.DivUp(s.strings(), s.stringsPerHash()), s.steps[0]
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
		st.firstHash, st.endHash = done, min(done+search.DivUp(due-done, tile)*tile, hashes)
		done, s.fused = st.endHash, true
	}
}

// pack lays out the memory. It gives the bytes that all queues need, and whether the device's buffers can hold
// them. If they cannot, the bytes are those of a card whose buffers could.
func (s *planner) pack() (bytes uint64, packed bool) {
	total := func(words uint64) uint64 {
		return 4 * uint64(s.queueCount) * (words + depth*uint64(s.resultWords(maxBatch)))
	}
	s.memory = newMemory(s.puzzle, s.layers, s.steps, s.Card.MaxBufferBytes/4)
	if s.memory.arenaWords = packArrays(s.memory.all, s.Card.MaxBufferBytes/4); s.memory.arenaWords == nil {
		return max(total(peakWords(s.memory.all)), s.Card.MemoryBytes+1), false
	}
	return total(sum(s.memory.arenaWords)), true
}

func (s *planner) addPrograms() {
	for i, st := range s.steps {
		if st.program = len(s.Programs); st.traces() && s.steps[i-1].traces() {
			st.program--
			continue
		}
		st.define(search.Defines{"ARENA_COUNT": len(s.memory.arenaWords), "HALVES": s.memory.halves})
		file, options := "equihash.cl", []string(nil)
		if st.traces() {
			file, st.defines["COUNTER_WORDS"] = "equihash/expand.cl", s.memory.counterWords
		}
		if st.registers > 0 {
			options = []string{fmt.Sprint("-cl-nv-maxrregcount=", st.registers)}
		}
		s.AddProgram(st.knobs(), file, st.defines, options...)
	}
}
