package equihash

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"adit/host/internal/search"
)

// As kernels/equihash/memory.cl has them.
const (
	maxArenas  = 8
	placeWords = 32
	arenaShift = 29
)

// An array is a stretch of device memory that is needed only at some of a solver's steps.
type array struct {
	words uint64
	// live has a bit for each step at which the array's contents matter.
	live uint64

	arena  int
	offset uint64
}

// place is the array's address for a kernel. An array that does not exist has a place that is never used.
func (a *array) place() uint32 {
	if a == nil {
		return 0
	}
	return a.placeBefore(0)
}

// placeBefore is the address that lies some words before the array's, even if that is before its arena.
func (a *array) placeBefore(words uint64) uint32 {
	return uint32(a.arena)<<arenaShift | uint32((a.offset-words)/placeWords)%(1<<arenaShift)
}

func (a *array) end() uint64 { return a.offset + search.DivUp(a.words, placeWords)*placeWords }

// peakWords is the most that the arrays hold at any one step: no packing can do with less.
func peakWords(arrays []*array) (peak uint64) {
	for step := range 64 {
		var words uint64
		for _, a := range arrays {
			words += a.words * (a.live >> step & 1)
		}
		peak = max(peak, words)
	}
	return peak
}

// packArrays places arrays in arenas of at most arenaWords, so that no two that are live at the
// same step overlap, and gives the arenas' sizes; nil means that they do not fit. Packing is a
// hard problem, so it searches among the orders of placing them, always by the same moves.
func packArrays(arrays []*array, arenaWords uint64) []uint64 {
	const restarts, moves = 8, 500
	random := rand.New(rand.NewPCG(1, 1))
	goodEnough := peakWords(arrays) + placeWords*uint64(len(arrays))
	cost := func(order []*array) uint64 {
		if sizes := firstFit(order, arenaWords); sizes != nil {
			return sum(sizes)
		}
		return math.MaxUint64
	}
	largestFirst := slices.Clone(arrays)
	slices.SortStableFunc(largestFirst, func(a, b *array) int { return cmp.Compare(b.words, a.words) })
	best, least := largestFirst, cost(largestFirst)
	for range restarts {
		order, current := largestFirst, uint64(math.MaxUint64)
		for move := 0; move < moves && least > goodEnough; move++ {
			from := random.IntN(len(order))
			moved := slices.Insert(slices.Delete(slices.Clone(order), from, from+1), random.IntN(len(order)), order[from])
			if c := cost(moved); c <= current {
				order, current = moved, c
			}
			if current < least {
				best, least = order, current
			}
		}
	}
	return firstFit(best, arenaWords)
}

// firstFit puts each array in turn at the lowest offset of the first arena that has room.
func firstFit(order []*array, arenaWords uint64) (sizes []uint64) {
	var placed [maxArenas][]*array // by offset
	for _, a := range order {
		for a.arena = 0; ; a.arena++ {
			if a.arena == maxArenas {
				return nil
			}
			a.offset = 0
			for _, other := range placed[a.arena] {
				if other.live&a.live != 0 && other.offset < a.end() {
					a.offset = max(a.offset, other.end())
				}
			}
			if a.end() <= arenaWords {
				break
			}
		}
		at, _ := slices.BinarySearchFunc(placed[a.arena], a, func(x, y *array) int { return cmp.Compare(x.offset, y.offset) })
		placed[a.arena] = slices.Insert(placed[a.arena], at, a)
		if a.arena == len(sizes) {
			sizes = append(sizes, 0)
		}
		sizes[a.arena] = max(sizes[a.arena], a.end())
	}
	return sizes
}

func sum(numbers []uint64) (total uint64) {
	for _, n := range numbers {
		total += n
	}
	return total
}

func onlyIf(condition bool, n int) int {
	if condition {
		return n
	}
	return 0
}
