package equihash

import (
	"math"
	"math/bits"

	"adit/host/internal/search"
)

// How a layer gets to its buckets: the values of the knob "write".
const (
	writeTwoPass  = "two-pass" // runs to coarse buckets, and a split moves the records
	writePosition = "position" // runs to coarse buckets, and a split moves only their positions
	writeScan     = "scan"     // runs to coarse buckets, in which each bucket's work-group looks for its own
	writeOnePass  = "one-pass" // runs straight to the buckets
	writeSingle   = "single"   // one record at a time
	writeSectors  = "sectors"  // one padded record at a time, by two work-items
)

// A puzzle is Equihash's parameters, and how the solver cuts its strings up.
type puzzle struct {
	n, k        int
	bucketBits  int // of each digit, told by a record's bucket and so not stored
	droppedBits int // at the end of each string, left for the last check
	// bare says that records name no pair, so a candidate's are searched for; see kernels/equihash/retrace.cl.
	bare bool
}

func (z puzzle) digitBits() int      { return z.n / (z.k + 1) }
func (z puzzle) indexBits() int      { return z.digitBits() + 1 }
func (z puzzle) keyBits() int        { return z.digitBits() - z.bucketBits }
func (z puzzle) strings() int        { return 1 << z.indexBits() }
func (z puzzle) stringsPerHash() int { return 512 / z.n }
func (z puzzle) buckets() int        { return 1 << z.bucketBits }
func (z puzzle) meanSlots() int      { return z.strings() / z.buckets() }

// A layer is the sizes of one layer of records.
type layer struct {
	puzzle
	number int
	write  string
	// splitBits of the bucket are chosen by the split, if there is one.
	splitBits int
	// copied says that the round which reads the layer copies its references out, to free its space.
	copied bool
	// parentSlotBits is set if a reference holds its pair's two slots, so that there is no table of pairs.
	parentSlotBits int
	// searchBits is how much of a reference may be left for expand to search for, and cutBits how much
	// of the pair's second slot is.
	searchBits, cutBits int
	// writers is the most work-groups that write the layer.
	writers int

	slots, coarseSlots int // in a bucket
	pairs              int // from one bucket of the layer before
	// A bucket with less than these is given up.
	minSlots, minPairs, minCoarseSlots int
}

// size works out the capacities. A solution needs about 2^(k+1) records to survive, so they leave
// room for all but a few records in a million; `scale` multiplies them.
func (l *layer) size(scale float64) {
	roundUp := func(x float64, step int) int { return search.DivUp(int(x*scale), step) * step }
	// A layer's own size varies from nonce to nonce, and each round doubles its excess. Crowded
	// nonces are the ones rich in solutions, so they must fit.
	spread := math.Sqrt(5 / float64(l.strings()) * (math.Pow(4, float64(l.number)) - 1) / 3)
	crowded, sparse := float64(l.meanSlots())*(1+2.5*spread), float64(l.meanSlots())*max(1-4*spread, 0)
	coarse := crowded * float64(int(1)<<l.splitBits)

	// Records fall in a bucket as by Poisson's law; a bucket's pairs have five times that variance.
	l.slots = roundUp(crowded+3.5*math.Sqrt(crowded), 8)
	l.coarseSlots = roundUp(coarse+4*math.Sqrt(coarse), 32)
	l.pairs = roundUp(crowded+3.2*math.Sqrt(5*crowded), 8)
	l.minSlots = int(max(sparse-5.5*math.Sqrt(sparse), 0))
	sparseCoarse := sparse * float64(int(1)<<l.splitBits)
	l.minCoarseSlots = int(max(sparseCoarse-5.5*math.Sqrt(sparseCoarse), 0))
	l.minPairs = int(max(sparse-5*math.Sqrt(5*sparse), 0))
}

func wordsFor(bits int) int { return search.DivUp(bits, 32) }

func (l *layer) isSplit() bool      { return l.write == writeTwoPass || l.write == writePosition }
func (l *layer) isCoarse() bool     { return l.isSplit() || l.write == writeScan }
func (l *layer) isFetched() bool    { return l.byPosition() || l.write == writeScan }
func (l *layer) splitName() string  { return splitName(l.number) }
func (l *layer) byPosition() bool   { return l.write == writePosition }
func (l *layer) coarseBuckets() int { return l.buckets() >> l.splitBits }
func (l *layer) slotBits() int      { return bits.Len(uint(l.slots - 1)) }
func (l *layer) hasTable() bool     { return l.number > 0 && !l.bare && l.parentSlotBits == 0 }

// leavesSides says that the split notes each coarse record's bucket in a side byte, for retrace to find it by.
func (l *layer) leavesSides() bool { return l.bare && l.write == writeTwoPass }

// pairBits is what a reference needs to name a pair within its bucket.
func (l *layer) pairBits() int {
	if l.hasTable() {
		return bits.Len(uint(l.pairs - 1))
	}
	return 2*l.parentSlotBits - l.cutBits
}

// spareTable lets references hold their pairs' slots, if that makes no record longer.
func (l *layer) spareTable(parent *layer) {
	// To find the rest of a slot, expand needs the strings of both layers.
	searchable := !l.copied && l.written().sideBytes != 4 && !parent.copied && !parent.isFetched()
	direct := *l
	direct.parentSlotBits = parent.slotBits()
	for ; direct.cutBits <= onlyIf(searchable, l.searchBits); direct.cutBits++ {
		if direct.written().bytes() == l.written().bytes() && direct.final().bytes() == l.final().bytes() &&
			direct.written().sideBytes == l.written().sideBytes && (!l.copied || direct.referenceBits() <= 32) {
			*l = direct
			return
		}
	}
}

// windowBits is set if the split shortens each record by leaving its reference behind. In its place
// stands a number of so many bits: which window of the coarse bucket the record came from.
func (l *layer) windowBits() int {
	positionBits := bits.Len(uint(l.coarseSlots - 1))
	words := wordsFor(l.stringBits() + positionBits - l.searchBits)
	shorter := l.searchBits > 0 && !l.copied && words < wordsFor(l.stringBits()+l.referenceBits())
	if l.number == l.k-1 {
		// A candidate has only two records here, and all its leaves search for them, so a window may be wide.
		words, shorter = 1, l.stringBits() <= 24
	}
	return onlyIf(shorter && l.write == writeTwoPass && !l.bare, min(32*words-l.stringBits(), positionBits))
}

// window is the number of coarse records in one, or 0.
func (l *layer) window() int {
	return onlyIf(l.windowBits() > 0, search.DivUp(l.coarseSlots, 1<<l.windowBits()))
}

// stringBits is what a record in its bucket holds of its string.
func (l *layer) stringBits() int {
	return l.n - l.droppedBits - l.number*l.digitBits() - l.bucketBits
}

// referenceBits is what tells a record's origin: a string's index, or a bucket and, unless records are bare, a pair in it.
func (l *layer) referenceBits() int {
	if l.number == 0 {
		return l.indexBits()
	}
	return l.bucketBits + l.pairBits()
}

// written is the format in which hashing or a round writes the layer.
func (l *layer) written() format {
	f := format{referenceBits: l.referenceBits(), binAt: l.stringBits() + l.splitBits, binBits: l.bucketBits - l.splitBits, capacity: l.slots}
	if l.isCoarse() {
		f.capacity = l.coarseSlots
	}
	kept := l.stringBits()
	switch l.write {
	case writeTwoPass:
		kept += l.splitBits
	case writePosition, writeScan:
		f.sideBytes, f.sideBits = 1, l.splitBits
	case writeSingle:
		f.method = methodSingle
	case writeSectors:
		f.method = methodSectors
	}
	f.words = wordsFor(kept + f.referenceBits)

	// A reference that would take a word of its own is put elsewhere, if it can be.
	switch {
	case wordsFor(kept) == f.words:
	case l.bare && f.method == methodRuns:
		f.words, f.referenceBits, f.logRows = wordsFor(kept), 0, l.writers
	case l.byPosition() && f.referenceBits+l.splitBits <= 32:
		f.words, f.sideBytes = wordsFor(kept), 4
	}
	return f
}

// final is the format of what lies in the buckets: the records, or their positions.
func (l *layer) final() format {
	if !l.isSplit() {
		return l.written()
	}
	f := format{referenceBits: onlyIf(!l.bare, l.referenceBits()), binAt: l.stringBits(), binBits: l.splitBits, capacity: l.slots}
	if l.window() > 0 {
		f.referenceBits = l.windowBits()
	}
	f.words = wordsFor(l.stringBits() + f.referenceBits)
	if l.byPosition() {
		f.words, f.referenceBits, f.binAt = 1, 32-l.splitBits, 0
	}
	return f
}

// read is the format of the records that a round loads.
func (l *layer) read() format {
	if l.isFetched() {
		return l.written()
	}
	return l.final()
}
