package equihash

import (
	"math"
	"math/bits"

	"adit/host/internal/search"
)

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
	// crewItems is set if crews copy the runs out: it is the pieces that each work-item needs for nearly any run.
	crewItems int
	capacity  int
	// logRows is set if each work-group notes its runs in a log; see kernels/equihash/log.cl.
	logRows int
	// triples says that the device moves three words at once.
	triples bool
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
func (f format) pieces() int {
	if f.triples && f.words%3 == 0 {
		return f.words / 3
	}
	return f.words / min(f.words&-f.words, 4)
}

// logWords is the size of the log: for each row, its origin and its runs.
func (f format) logWords() int { return f.logRows + f.logRows<<f.binBits }

// withCrews gives each run a crew of so many work-items, if runs are long enough for one, and if that
// spares work: keeping tags, or finding the bin of each of a record's several pieces.
func (f format) withCrews(crew, most int) format {
	run := float64(most) / float64(int(1)<<f.binBits)
	worthwhile := (f.tagBytes() > 0 || f.pieces() > 1) && 4*run*float64(f.pieces()) >= float64(crew)
	// A crew is told where its run lies in 16 bits.
	possible := f.method == methodRuns && f.sideBytes == 0 && most*f.pieces() < 1<<16
	if crew > 0 && possible && worthwhile {
		// By Poisson's law, about one run in a hundred is longer.
		f.crewItems = search.DivUp(int((run+2.6*math.Sqrt(run))*float64(f.pieces())), crew)
	}
	return f
}

// tagBytes is set if the stage must note each record's bin and side byte, since the record has lost those bits.
func (f format) tagBytes() int {
	room := 32*f.words - onlyIf(f.sideBytes != 4, f.referenceBits)
	if f.binAt+f.binBits <= room || f.crewItems > 0 {
		return 0
	}
	return 1 << bits.Len(uint(f.binBits+onlyIf(f.sideBytes == 1, f.sideBits)-1)/8)
}

// scratchWords is the local memory that a work-group needs to write `most` records.
func (f format) scratchWords(most, localSize int) int {
	switch f.method {
	case methodRuns:
		return 2<<f.binBits + most*(f.words+f.sideBytes/4) + search.DivUp(most*f.tagBytes(), 4)
	case methodSectors:
		return 5 * localSize
	}
	return 0
}

func (f format) define(d search.Defines, prefix string, most int) {
	for name, value := range (search.Defines{
		"METHOD": f.method, "WORDS": f.words, "REFERENCE_BITS": f.referenceBits, "BIN_AT": f.binAt, "BIN_BITS": f.binBits,
		"SIDE_BYTES": f.sideBytes, "SIDE_BITS": f.sideBits, "CAPACITY": f.capacity, "COUNTER_STRIDE": f.counterStride(),
		"MOST": most, "CREW_ITEMS": f.crewItems, "TAG_BYTES": f.tagBytes(), "LOG_ROWS": f.logRows,
	}) {
		d[prefix+"_"+name] = value
	}
}
