package equihash

import (
	"fmt"
	"maps"
	"math/bits"

	"adit/host/internal/search"
)

type stepKind int

const (
	stepHash stepKind = iota
	stepSplit
	stepRound
	stepLast
	stepRetrace
	stepRehash
	stepExpand
)

// As kernels/equihash/retrace.cl has them.
const (
	nodeWords = 4
	// maxNodes is the room for one layer's nodes. A nonce has some hundreds, or 2^14 with the most dropped bits.
	maxNodes     = 1 << 16
	finderChains = 1024
)

// A step is one kernel of a solver, with the program that is compiled for it.
type step struct {
	kind stepKind
	name string
	// program is its number among the plan's.
	program int
	// reads is the layer that it splits, pairs or retraces, and writes the one that a round makes.
	reads, writes *layer

	localSize int
	groups    int // for its own work
	tile      int // records for each work-group of a split
	registers int
	triples   bool
	crew      int // work-items that may copy one run out together, or 0
	// suitsCrews says that some of its runs would be given a crew, if that were set.
	suitsCrews bool
	// lead is set if a round's launch also splits the layer that it reads, so many coarse buckets ahead.
	lead int

	// hashes is how many each work-item of a hashing work-group makes, or 0 if there are none.
	hashes int
	// The step makes the hashes numbered firstHash to endHash-1.
	firstHash, endHash int
	// hashTile is the most hashes that any step's work-group makes, for a step that makes them again.
	hashTile int

	defines                                            search.Defines
	scratchWords                                       int
	bins, items, pieceItems, crewItems, words, methods int
	bytes                                              uint64
}

func (s *step) kernelName() string {
	switch s.kind {
	case stepHash:
		return "hash"
	case stepSplit:
		return s.reads.splitName()
	case stepRetrace:
		return fmt.Sprint("retrace", s.reads.number)
	case stepRehash:
		return "rehash"
	case stepExpand:
		return "expand"
	}
	return writerName(s.reads.number + 1)
}

// knobs is the kernel's name that the step's knobs are set for.
func (s *step) knobs() string {
	if s.traces() {
		return "expand"
	}
	return s.name
}

func (s *step) splits() bool { return s.kind == stepSplit || s.lead > 0 }

func (s *step) pairs() bool { return s.kind == stepRound || s.kind == stepLast }

// traces says that the step follows the candidates back. Such steps share one program.
func (s *step) traces() bool { return s.kind >= stepRetrace }

func (s *step) hashGroups() int {
	if s.hashes == 0 {
		return 0
	}
	return search.DivUp(s.endHash-s.firstHash, s.hashes*s.localSize)
}

// localBytes is the scratch memory, the bins, and a little that drivers add.
func (s *step) localBytes() int { return 4*s.scratchWords + 4*s.bins + 64 }

// describe works out the step's compile-time parameters. Where every work-item runs in `lockstep` with its
// neighbours, it trades a rare bucket for the tests that would guard the others.
func (s *step) describe(layers []*layer, lockstep bool) {
	z, first := layers[0].puzzle, layers[0]
	s.bins, s.items, s.words, s.bytes = 1, 1, 1, s.traffic()
	s.defines = search.Defines{
		"N": z.n, "K": z.k, "BUCKET_BITS": z.bucketBits, "DROPPED_BITS": z.droppedBits, "BARE": z.bare, "TRIPLES": s.triples, "LOCAL_SIZE": s.localSize,
	}
	switch s.kind {
	case stepRound:
		s.describeBucket(lockstep)
		s.describeRound(lockstep)
	case stepLast:
		s.describeBucket(lockstep)
		s.describeLast()
	case stepRetrace, stepRehash, stepExpand:
		s.describeTrace(layers)
		return
	}
	if s.splits() {
		s.describeSplit(lockstep)
	}
	if s.hashes > 0 {
		s.words = max(s.words, wordsFor(z.n-z.droppedBits))
		s.willWrite("HASHED", first.written(), s.hashes*s.localSize*z.stringsPerHash())
	}
	s.define(search.Defines{
		"STEP_HASH": s.kind == stepHash, "STEP_SPLIT": s.splits(), "STEP_ROUND": s.kind == stepRound,
		"STEP_LAST": s.kind == stepLast, "LEAD": s.lead, "HASHES": s.hashes, "REGISTERS": s.registers,
		"SCRATCH_WORDS": max(s.scratchWords, 4), "MAX_BINS": s.bins, "MAX_ITEMS": s.items,
		"MAX_PIECE_ITEMS": s.pieceItems, "MAX_WORDS": s.words, "METHODS": s.methods,
		"CREW": onlyIf(s.crewItems > 0, s.crew), "MAX_CREW_ITEMS": s.crewItems,
	})
}

func (s *step) define(more search.Defines) { maps.Copy(s.defines, more) }

// willWrite makes room for a work-group to write up to `most` records.
func (s *step) willWrite(prefix string, f format, most int) {
	f.triples = s.triples
	s.suitsCrews = s.suitsCrews || f.withCrews(1, most).crewItems > 0
	f = f.withCrews(s.crew, most)
	f.define(s.defines, prefix, most)
	s.scratchWords = max(s.scratchWords, f.scratchWords(most, s.localSize))
	s.items = max(s.items, search.DivUp(most, s.localSize))
	s.words, s.methods = max(s.words, f.words), s.methods|1<<f.method
	if f.method == methodRuns {
		s.pieceItems = max(s.pieceItems, onlyIf(f.crewItems == 0, search.DivUp(most*f.pieces(), s.localSize)))
		s.bins, s.crewItems = max(s.bins, 1<<f.binBits), max(s.crewItems, f.crewItems)
	}
}

func (s *step) describeSplit(lockstep bool) {
	l := s.reads
	// Without a lead, this is a work-group for each tile.
	phase := search.DivUp(l.coarseSlots, s.tile) + onlyIf(s.lead > 0, 1<<l.splitBits)
	s.groups, s.words = (l.coarseBuckets()+s.lead)*phase, max(s.words, onlyIf(!l.byPosition(), l.written().words))
	s.willWrite("FINE", l.final(), s.tile)
	s.define(search.Defines{
		"BY_POSITION": l.byPosition(), "SPLIT_BITS": l.splitBits, "SIDE_BYTES": l.written().sideBytes,
		"COARSE_SLOTS": l.coarseSlots, "COARSE_WORDS": l.written().words, "WINDOW": l.window(), "SHORTCUTS": lockstep,
	})
}

func (s *step) describeBucket(lockstep bool) {
	l := s.reads
	s.groups, s.items, s.words = l.buckets(), search.DivUp(l.slots, s.localSize), l.read().words
	s.define(search.Defines{
		"SLOTS": l.slots, "SLOT_BITS": l.slotBits(), "MEAN_SLOTS": onlyIf(lockstep, l.meanSlots()), "MIN_SLOTS": onlyIf(lockstep, l.minSlots),
		"STRING_BITS": l.stringBits(), "RECORD_WORDS": l.read().words, "RECORD_STRIDE": l.read().stride(),
		"BY_POSITION": l.byPosition(), "SPLIT_BITS": l.splitBits, "SIDE_BYTES": l.read().sideBytes,
		"COARSE_SLOTS": l.coarseSlots, "COPY_REFERENCES": l.copied, "COUNTER_STRIDE": l.final().counterStride(),
		"BY_SCAN": l.write == writeScan, "MIN_COARSE_SLOTS": onlyIf(lockstep, l.minCoarseSlots),
	})
}

func (s *step) describeRound(lockstep bool) {
	in, out := s.reads, s.writes
	pairWords := out.pairs
	if in.slotBits() <= 12 {
		pairWords /= 2
	}
	sortedWords := wordsFor(in.stringBits() - in.keyBits() + onlyIf(!in.bare, in.slotBits()))
	s.scratchWords, s.words = sortedWords*in.slots+1<<in.keyBits()+pairWords, max(s.words, sortedWords)
	s.willWrite("OUT", out.written(), out.pairs)
	s.define(search.Defines{
		"KEY_BITS": in.keyBits(), "PAIRS": out.pairs, "PAIR_TABLE": out.hasTable(), "PAIR_BITS": out.pairBits(), "MIN_PAIRS": onlyIf(lockstep, out.minPairs),
		// Among 2^25 records, five rounds breed too few of them to matter.
		"DROP_ZEROS": in.k > 5 || in.digitBits() < 24,
	})
}

func (s *step) describeLast() {
	l := s.reads
	mapBits := min(l.stringBits(), bits.Len(uint(l.meanSlots()))+4)
	suspects := min(4*l.slots*l.slots>>mapBits+64, l.slots)
	s.scratchWords = 1<<(mapBits-4) + 2*suspects + onlyIf(l.write == writeScan, l.slots)
	s.define(search.Defines{"MAP_BITS": mapBits, "SUSPECTS": suspects, "CANDIDATES": l.candidates()})
}

func (s *step) describeTrace(layers []*layer) {
	first, last := layers[0], layers[len(layers)-1]
	trees := max(s.localSize>>first.k, 1)
	s.scratchWords, s.words = trees*(3<<first.k+6), wordsFor(first.stringBits())
	s.define(search.Defines{
		"CANDIDATES": first.candidates(), "MAX_WORDS": s.words, "WINDOW": last.window(),
		"ENDS_IN_SECTORS": first.write == writeSectors && !first.copied && !first.bare,
	})
	if first.bare {
		// Each layer has more slots than the one before.
		s.scratchWords = max(s.scratchWords, search.DivUp(5*last.slots, 2)+finderChains)
		s.define(search.Defines{"MAX_SLOTS": last.slots, "NODES": maxNodes, "CHAINS": finderChains, "HASH_TILE": s.hashTile})
	}
}

// candidates is the room for them: each dropped bit doubles their number, and repeats add thousands.
func (z puzzle) candidates() int { return 1<<(z.droppedBits+2) + 1<<14 }

func (z puzzle) candidateWords() int {
	if z.bare {
		return nodeWords
	}
	return 2
}

// traffic is the device memory that the step's own work reads and writes, whether or not the cache serves
// it. What several work-groups read at one time counts once.
func (s *step) traffic() uint64 {
	l := s.reads
	if l == nil {
		return 0
	}
	if s.kind == stepRetrace {
		// A nonce has two solutions, twice as many candidates for each dropped bit, and a bucket to load for each of their nodes.
		nodes := 2 << l.droppedBits << (l.k - 1 - l.number)
		return uint64(nodes * (onlyIf(l.isCoarse(), l.coarseSlots) + l.meanSlots()*4*sectorWords))
	}
	bytes := 0
	if s.splits() {
		bytes += l.written().bytes() + l.final().bytes() - onlyIf(l.byPosition(), 4*l.written().words) + onlyIf(l.leavesSides(), 1)
	}
	if s.pairs() {
		bytes += 4*l.read().stride() + onlyIf(l.byPosition(), 4) + onlyIf(l.write == writeScan, 1) +
			onlyIf(l.copied, 4) + onlyIf(l.copied && l.read().sideBytes == 4, 4)
	}
	if s.kind != stepRound {
		return uint64(bytes * l.strings())
	}
	out := s.writes.written()
	return uint64((bytes+out.bytes()+onlyIf(s.writes.hasTable(), 4))*l.strings() + 4*out.logWords())
}

// hashTraffic is what the step's share of the hashing writes.
func (s *step) hashTraffic(first *layer) uint64 {
	f := first.written()
	f.logRows = min(f.logRows, s.hashGroups())
	return uint64((s.endHash-s.firstHash)*first.stringsPerHash()*f.bytes() + 4*f.logWords())
}
