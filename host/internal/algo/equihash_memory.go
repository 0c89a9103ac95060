package algo

import "slices"

// A solver hashes one nonce while it pairs the one before, so nonces are even or odd, and an array
// that lives longer than a nonce's steps exists twice. A twin is an array for each parity.
type twin [2]*array

// A bucketArrays is buckets_t of kernels/equihash/memory.cl.
type bucketArrays struct {
	records, sides twin
	counters       int // words into the nonce's counters
}

type layerArrays struct {
	coarse, fine      bucketArrays
	pairs, references twin
	relay             int // words into the nonce's counters
}

// written is where hashing or a round puts the layer.
func (a *layerArrays) written(l *layer) bucketArrays {
	if l.isSplit() {
		return a.coarse
	}
	return a.fine
}

// A solverMemory is all the arrays of a solver, with the steps at which each is live.
type solverMemory struct {
	layers         []layerArrays
	candidates     twin
	candidateCount twin
	counters       twin
	counterWords   int

	all []*array
	// arenaWords is set once the arrays are packed.
	arenaWords []uint64
	steps      int
}

func newSolverMemory(z puzzle, layers []*layer, steps []*step) *solverMemory {
	m := &solverMemory{steps: len(steps)}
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
		split := find(func(s *step) bool { return s.reads == l && s.splits() })
		paired := find(func(s *step) bool { return s.reads == l && s.kind != stepSplit })
		m.layers = append(m.layers, m.addLayer(l, born, split, paired, end))
	}
	m.candidates = m.add(2*z.candidates(), end-1, end)
	m.candidateCount = m.add(1, 0, 2*len(steps))
	m.counters = m.add(m.counterWords, 0, 2*len(steps))
	return m
}

// addLayer adds a layer's arrays, given the steps that write, split and pair it, and the last of all.
func (m *solverMemory) addLayer(l *layer, born, split, paired, end int) (a layerArrays) {
	// Expanding needs the references, and whatever leads to them.
	referencesNeeded := end
	if l.copied {
		referencesNeeded = paired
		a.references = m.add(l.buckets()*l.slots, paired, end)
	}
	if l.hasTable() {
		a.pairs = m.add(l.buckets()*l.pairs, born, end)
	}
	filled := born
	if l.isSplit() {
		filled = split
		f, slots := l.written(), l.coarseBuckets()*l.coarseSlots
		recordsNeeded, sidesNeeded := split, split
		switch {
		case f.sideBytes == 1, l.window() > 0:
			recordsNeeded = referencesNeeded
		case f.sideBytes == 4:
			recordsNeeded, sidesNeeded = paired, referencesNeeded
		}
		a.coarse = bucketArrays{
			records:  m.add(slots*f.words, born, recordsNeeded),
			sides:    m.add(slots*f.sideBytes/4, born, sidesNeeded),
			counters: m.addCounters(l.coarseBuckets()),
		}
	}
	if split == paired {
		a.relay = m.addCounters((1 + l.coarseBuckets()) * sectorWords)
	}
	a.fine = bucketArrays{
		records:  m.add(l.buckets()*l.slots*l.final().stride(), filled, referencesNeeded),
		counters: m.addCounters(l.buckets() * l.final().counterStride()),
	}
	return a
}

// add makes an array that is live from one step to another. Its steps are counted around two nonces.
func (m *solverMemory) add(words, from, to int) twin {
	if words == 0 {
		return twin{}
	}
	even, odd := &array{words: uint64(words)}, &array{words: uint64(words)}
	for at := from + 2*m.steps; at <= to+2*m.steps; at++ {
		even.live |= 1 << (at % (2 * m.steps))
		odd.live |= 1 << ((at + m.steps) % (2 * m.steps))
	}
	if even.live&odd.live != 0 {
		m.all = append(m.all, even, odd)
		return twin{even, odd}
	}
	even.live |= odd.live
	m.all = append(m.all, even)
	return twin{even, even}
}

func (m *solverMemory) addCounters(words int) int {
	at := m.counterWords
	m.counterWords += divUp(words, placeWords) * placeWords
	return at
}

func (m *solverMemory) counterPlace(words, parity int) uint32 {
	return m.counters[parity].place() + uint32(words/placeWords)
}

func (m *solverMemory) bucketPlaces(b bucketArrays, parity int) []uint32 {
	return []uint32{b.records[parity].place(), b.sides[parity].place(), m.counterPlace(b.counters, parity)}
}

// places is a step's places_t. The hashing step makes its own nonce's layer 0, and any other the next one's.
func (m *solverMemory) places(s *step, first *layer, parity int) []uint32 {
	var in, out layerArrays
	next, hashed := make([]uint32, 3), 1-parity
	if s.reads != nil {
		in = m.layers[s.reads.number]
	}
	switch s.kind {
	case stepHash:
		hashed = parity
	case stepRound:
		out = m.layers[s.writes.number]
		next = m.bucketPlaces(out.written(s.writes), parity)
	case stepLast:
		next = []uint32{m.candidates[parity].place(), 0, m.candidateCount[parity].place()}
	}
	return slices.Concat(m.bucketPlaces(in.coarse, parity), m.bucketPlaces(in.fine, parity), next,
		m.bucketPlaces(m.layers[0].written(first), hashed),
		[]uint32{out.pairs[parity].place(), in.references[parity].place(), m.counterPlace(in.relay, parity)})
}

// trails is the trails_t of kernels/equihash/expand.cl.
func (m *solverMemory) trails(layers []*layer, parity int) (words []uint32) {
	const noPlace = ^uint32(0)
	for i, l := range layers {
		a, f := m.layers[i], l.read()
		references, stride, offset, window := a.fine.records, f.stride(), f.words-1, 0
		switch {
		case l.copied:
			references, stride, offset = a.references, 1, 0
		case f.sideBytes == 4:
			references, stride, offset, window = a.coarse.sides, 1, 0, 1
		case l.byPosition(), l.window() > 0:
			references, stride, offset, window = a.coarse.records, l.written().words, l.written().words-1, max(l.window(), 1)
		}
		pairs := noPlace
		if l.hasTable() {
			pairs = a.pairs[parity].place()
		}
		words = append(words,
			a.fine.records[parity].place(), uint32(l.final().stride()), uint32(l.slots), uint32(l.slotBits()), uint32(l.stringBits()),
			references[parity].place(), uint32(stride), uint32(offset),
			uint32(window), uint32(l.final().referenceBits), uint32(l.coarseSlots), uint32(l.splitBits),
			pairs, uint32(l.pairs), uint32(l.pairBits()))
	}
	return append(words, m.candidates[parity].place(), m.candidateCount[parity].place(),
		m.counters[parity].place(), m.candidateCount[1-parity].place())
}
