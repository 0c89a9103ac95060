package equihash

import (
	"slices"

	"adit/host/internal/search"
)

// A solver hashes one nonce while it pairs the one before, so nonces are even or odd, and an array
// that lives longer than a nonce's steps exists twice. A byParity has an array for each.
type byParity [2]*array

// A bucketArrays is buckets_t of kernels/equihash/memory.cl.
type bucketArrays struct {
	records, sides, log byParity
	// upper is set if the records are in two arrays, and holds the upper half of the buckets.
	upper    byParity
	counters int // words into the nonce's counters
}

type layerArrays struct {
	coarse, fine      bucketArrays
	pairs, references byParity
	// nodes are what kernels/equihash/retrace.cl finds in the layer.
	nodes            byParity
	relay, nodeCount int // words into the nonce's counters
}

// written is where hashing or a round puts the layer.
func (a *layerArrays) written(l *layer) bucketArrays {
	if l.isCoarse() {
		return a.coarse
	}
	return a.fine
}

// A memory is all the arrays of a solver, with the steps at which each is live.
type memory struct {
	layers         []layerArrays
	candidates     byParity
	candidateCount byParity
	leaves         byParity
	counters       byParity
	counterWords   int

	all []*array
	// arenaWords is set once the arrays are packed.
	arenaWords []uint64
	steps      int
	// An array of more words than largestArray is cut in two, if it can be; halves says that one was.
	largestArray uint64
	halves       bool
}

func newMemory(z puzzle, layers []*layer, steps []*step, largestArray uint64) *memory {
	m := &memory{steps: len(steps), largestArray: largestArray}
	find := func(match func(*step) bool) int { return slices.IndexFunc(steps, match) }
	end := len(steps) - 1
	for _, l := range layers {
		// Steps before 0 are those of the nonce before.
		born := find(func(s *step) bool { return s.writes == l })
		if l.number == 0 {
			born = 0
			if fused := find(func(s *step) bool { return s.kind != stepHash && s.hashes > 0 }); fused >= 0 {
				born = fused - len(steps)
			}
		}
		life := layerLife{
			born: born, traced: end,
			split:  find(func(s *step) bool { return s.reads == l && s.splits() }),
			paired: find(func(s *step) bool { return s.reads == l && s.pairs() }),
		}
		if z.bare {
			life.traced = find(func(s *step) bool { return s.reads == l && s.kind == stepRetrace })
		}
		m.layers = append(m.layers, m.addLayer(l, life))
	}
	last := find(func(s *step) bool { return s.kind == stepLast })
	m.candidates = m.add(z.candidateWords()*z.candidates(), last, end)
	m.leaves = m.add(onlyIf(z.bare, z.candidates()<<z.k), last+1, end)
	m.candidateCount = m.add(1, 0, 2*len(steps))
	m.counters = m.add(m.counterWords, 0, 2*len(steps))
	return m
}

// A layerLife is the steps that write, split and pair a layer, and that follow the candidates through it.
type layerLife struct{ born, split, paired, traced int }

func (m *memory) addLayer(l *layer, life layerLife) (a layerArrays) {
	// Tracing needs the references, and whatever leads to them. Of bare records, it needs those that were written first.
	referencesNeeded := life.traced
	if l.copied {
		referencesNeeded = life.paired
		a.references = m.add(l.buckets()*l.slots, life.paired, life.traced)
	}
	if l.hasTable() {
		a.pairs = m.add(l.buckets()*l.pairs, life.born, life.traced)
	}
	if l.bare {
		a.nodes, a.nodeCount = m.add(nodeWords*maxNodes, life.traced, life.traced+1), m.addCounters(1)
	}
	if life.split == life.paired {
		a.relay = m.addCounters((1 + l.coarseBuckets()) * sectorWords)
	}
	if !l.isCoarse() {
		a.fine = m.addBuckets(l.written(), l.buckets(), life.born, referencesNeeded, referencesNeeded)
		return a
	}

	recordsNeeded, sidesNeeded, fineNeeded := life.split, life.split, referencesNeeded
	switch f := l.written(); {
	case l.bare:
		recordsNeeded, sidesNeeded, fineNeeded = life.traced, life.traced, life.paired
	case f.sideBytes == 1, l.window() > 0:
		recordsNeeded = referencesNeeded
	case f.sideBytes == 4:
		recordsNeeded, sidesNeeded = life.paired, referencesNeeded
	}
	a.coarse = m.addBuckets(l.written(), l.coarseBuckets(), life.born, recordsNeeded, sidesNeeded)
	if l.byPosition() && l.copied && a.coarse.records[0].words > m.largestArray {
		a.coarse.records[0].words, a.coarse.records[1].words = a.coarse.records[0].words/2, a.coarse.records[0].words/2
		a.coarse.upper, m.halves = m.add(int(a.coarse.records[0].words), life.born, recordsNeeded), true
	}
	if l.leavesSides() {
		a.coarse.sides = m.add(l.coarseBuckets()*l.coarseSlots/4, life.split, life.traced)
	}
	if l.isSplit() {
		a.fine = m.addBuckets(l.final(), l.buckets(), life.split, fineNeeded, fineNeeded)
	}
	return a
}

// addBuckets adds the arrays of so many buckets, given the step that fills them and the last that need their parts.
func (m *memory) addBuckets(f format, buckets, filled, recordsNeeded, sidesNeeded int) bucketArrays {
	return bucketArrays{
		records:  m.add(buckets*f.capacity*f.stride(), filled, recordsNeeded),
		sides:    m.add(buckets*f.capacity*f.sideBytes/4, filled, sidesNeeded),
		log:      m.add(f.logWords(), filled, recordsNeeded),
		counters: m.addCounters(buckets*f.counterStride() + onlyIf(f.logRows > 0, 1)),
	}
}

// add makes an array that is live from one step to another. Its steps are counted around two nonces.
func (m *memory) add(words, from, to int) byParity {
	if words == 0 {
		return byParity{}
	}
	even, odd := &array{words: uint64(words)}, &array{words: uint64(words)}
	for at := from + 2*m.steps; at <= to+2*m.steps; at++ {
		even.live |= 1 << (at % (2 * m.steps))
		odd.live |= 1 << ((at + m.steps) % (2 * m.steps))
	}
	if even.live&odd.live != 0 {
		m.all = append(m.all, even, odd)
		return byParity{even, odd}
	}
	even.live |= odd.live
	m.all = append(m.all, even)
	return byParity{even, even}
}

func (m *memory) addCounters(words int) int {
	at := m.counterWords
	m.counterWords += search.DivUp(words, placeWords) * placeWords
	return at
}
