package equihash

import "adit/host/internal/search"

// The kernels' arguments. Each struct is that of the same name in kernels/equihash/, where its fields are explained;
// a test holds the two equal.
type (
	buckets struct{ records, upper, sides, counters, log uint32 }
	places  struct {
		coarse, fine, next, hashed buckets
		pairs, references, relay   uint32
	}
	hashing struct{ first, end, density uint32 }

	// A trails_t is a trail for each layer, and then the candidates.
	candidates struct{ list, count, counters, nextCount, leaves uint32 }
	trail      struct {
		fine, fineStride, slots, slotBits, stringBits uint32
		references, stride, last                      uint32
		window, windowBits, coarseSlots, splitBits    uint32
		pairs, pairsPerBucket, pairBits               uint32
	}
	// bareTrail is the trail_t of retrace.cl.
	bareTrail struct {
		buckets                                buckets
		capacity, counterStride, stride, words uint32
		stringBits, splitBits                  uint32
		referenceBits, logRows                 uint32
		nodes, nodeCount                       uint32
	}
)

func (m *memory) counterPlace(words, parity int) uint32 {
	return m.counters[parity].place() + uint32(words/placeWords)
}

func (m *memory) buckets(b bucketArrays, parity int) buckets {
	upper := b.records[parity].place()
	if half := b.upper[parity]; half != nil {
		upper = half.placeBefore(half.words)
	}
	return buckets{b.records[parity].place(), upper, b.sides[parity].place(), m.counterPlace(b.counters, parity), b.log[parity].place()}
}

// places gives a step's. The hashing step makes its own nonce's layer 0, and any other the next one's.
func (m *memory) places(s *step, first *layer, parity int) places {
	var in layerArrays
	if s.reads != nil {
		in = m.layers[s.reads.number]
	}
	p := places{
		coarse: m.buckets(in.coarse, parity), fine: m.buckets(in.fine, parity), hashed: m.buckets(m.layers[0].written(first), 1-parity),
		references: in.references[parity].place(), relay: m.counterPlace(in.relay, parity),
	}
	switch s.kind {
	case stepHash:
		p.hashed = m.buckets(m.layers[0].written(first), parity)
	case stepRound:
		out := m.layers[s.writes.number]
		p.next, p.pairs = m.buckets(out.written(s.writes), parity), out.pairs[parity].place()
	case stepLast:
		p.next = buckets{records: m.candidates[parity].place(), counters: m.candidateCount[parity].place()}
	}
	return p
}

func (s *step) hashing() hashing {
	if s.hashes == 0 {
		return hashing{}
	}
	// Rounded up, the density picks exactly that many work-groups. The hashing step does not read it.
	density := search.DivUp(uint64(s.hashGroups())<<32, uint64(s.groups+s.hashGroups()))
	return hashing{uint32(s.firstHash), uint32(s.endHash), uint32(density)}
}

// trails gives the parts of a trails_t.
func (m *memory) trails(layers []*layer, parity int) (parts []any) {
	for _, l := range layers {
		if l.bare {
			parts = append(parts, m.bareTrail(l, parity))
		} else {
			parts = append(parts, m.trail(l, parity))
		}
	}
	return append(parts, candidates{
		list: m.candidates[parity].place(), count: m.candidateCount[parity].place(),
		counters: m.counters[parity].place(), nextCount: m.candidateCount[1-parity].place(), leaves: m.leaves[parity].place(),
	})
}

func (m *memory) bareTrail(l *layer, parity int) bareTrail {
	a, f := m.layers[l.number], l.written()
	return bareTrail{
		buckets: m.buckets(a.written(l), parity), capacity: uint32(f.capacity), counterStride: uint32(f.counterStride()),
		stride: uint32(f.stride()), words: uint32(f.words), stringBits: uint32(l.stringBits()), splitBits: uint32(l.splitBits),
		referenceBits: uint32(f.referenceBits), logRows: uint32(f.logRows), nodes: a.nodes[parity].place(), nodeCount: m.counterPlace(a.nodeCount, parity),
	}
}

func (m *memory) trail(l *layer, parity int) trail {
	const noPlace = ^uint32(0)
	a, f := m.layers[l.number], l.read()
	references, stride, last, window := a.fine.records, f.stride(), f.words-1, 0
	switch {
	case l.copied:
		references, stride, last = a.references, 1, 0
	case f.sideBytes == 4:
		references, stride, last, window = a.coarse.sides, 1, 0, 1
	case l.byPosition(), l.window() > 0:
		references, stride, last, window = a.coarse.records, l.written().words, l.written().words-1, max(l.window(), 1)
	}
	pairs := noPlace
	if l.hasTable() {
		pairs = a.pairs[parity].place()
	}
	return trail{
		fine: a.fine.records[parity].place(), fineStride: uint32(l.final().stride()),
		slots: uint32(l.slots), slotBits: uint32(l.slotBits()), stringBits: uint32(l.stringBits()),
		references: references[parity].place(), stride: uint32(stride), last: uint32(last),
		window: uint32(window), windowBits: uint32(l.final().referenceBits), coarseSlots: uint32(l.coarseSlots), splitBits: uint32(l.splitBits),
		pairs: pairs, pairsPerBucket: uint32(l.pairs), pairBits: uint32(l.pairBits()),
	}
}
