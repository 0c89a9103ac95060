package algo

import "math"

// sectorWords is the least that a GPU's cache moves.
const sectorWords = 8

const (
	methodRuns = iota
	methodSingle
	methodSectors
)

// A format is how one kernel writes records: format_t of kernels/equihash/write.cl.
type format struct {
	method               int
	words, referenceBits int
	binAt, binBits       int
	sideBytes, sideBits  int
	// crewTurns is set if crews copy the runs out: it is the turns that one needs for nearly any run.
	crewTurns int
	capacity  int
}

// stride is the distance between records, in words.
func (f format) stride() int {
	if f.method == methodSectors {
		return sectorWords
	}
	return f.words
}

// counterStride is the distance between the counters of bins, in words; see kernels/equihash/memory.cl.
func (f format) counterStride() int {
	if f.method == methodRuns {
		return 1
	}
	return sectorWords
}

// bytes is the memory that one record takes, side included.
func (f format) bytes() int { return 4*f.stride() + f.sideBytes }

// pieces is the number of loads or stores that move one record.
func (f format) pieces() int { return f.words / min(f.words&-f.words, 4) }

// withCrews gives each run a crew of so many work-items, if runs are long enough for one, and if that
// spares work: keeping tags, or finding the bin of each of a record's several pieces.
func (f format) withCrews(crew, most int) format {
	run := float64(most) / float64(int(1)<<f.binBits)
	worthwhile := (f.tagged() || f.pieces() > 1) && 4*run*float64(f.pieces()) >= float64(crew)
	// A crew is told where its run lies in 16 bits.
	possible := f.method == methodRuns && f.sideBytes == 0 && most*f.pieces() < 1<<16
	if crew > 0 && possible && worthwhile {
		// By Poisson's law, about one run in a hundred is longer.
		f.crewTurns = divUp(int((run+2.6*math.Sqrt(run))*float64(f.pieces())), crew)
	}
	return f
}

// tagged says that the stage must note each record's bin, since the reference covers those bits.
func (f format) tagged() bool {
	room := 32 * f.words
	if f.sideBytes != 4 {
		room -= f.referenceBits
	}
	return f.binAt+f.binBits > room && f.crewTurns == 0
}

// scratchWords is the local memory that a work-group needs to write `most` records.
func (f format) scratchWords(most, localSize int) int {
	switch f.method {
	case methodRuns:
		words := most*f.words + divUp(most*f.sideBytes, 4)
		if f.tagged() {
			words += divUp(most*divUp(f.binBits, 8), 4)
		}
		return words
	case methodSectors:
		return 5 * localSize
	}
	return 0
}

func (f format) define(d defines, prefix string, most int) {
	for name, value := range (defines{
		"METHOD": f.method, "WORDS": f.words, "REFERENCE_BITS": f.referenceBits, "BIN_AT": f.binAt, "BIN_BITS": f.binBits,
		"SIDE_BYTES": f.sideBytes, "SIDE_BITS": f.sideBits, "CAPACITY": f.capacity, "COUNTER_STRIDE": f.counterStride(),
		"MOST": most, "CREW_TURNS": f.crewTurns, "TAGGED": f.tagged(),
	}) {
		d[prefix+"_"+name] = value
	}
}
