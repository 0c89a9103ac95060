// Package meter turns finished batches into a rate, for the rig, the benchmark and the tuner alike.
// It imports nothing of the project.
package meter

import (
	"math"
	"slices"
	"time"
)

// LeastMarks are enough for Steady to fit a line.
const LeastMarks = 4

// A Meter counts work against the time spent on it, so a rate is right from the first batch on,
// however long batches last. Its zero value marks every batch, and forgets none.
type Meter struct {
	// Grain is the least time between two marks. Window, unless it is 0, is how far back they are kept.
	Grain, Window time.Duration

	Total Mark
	// marks are earlier totals, oldest first. Only the first may lie before the window.
	marks []Mark
}

// A Mark is the work that was done in some time.
type Mark struct {
	Done float64
	Busy time.Duration
}

func (m Mark) rateSince(from Mark) float64 {
	if m.Busy == from.Busy {
		return 0
	}
	return (m.Done - from.Done) / (m.Busy - from.Busy).Seconds()
}

// Add counts a batch.
func (m *Meter) Add(done float64, took time.Duration) {
	if len(m.marks) == 0 || m.Total.Busy-m.marks[len(m.marks)-1].Busy >= m.Grain {
		m.marks = append(m.marks, m.Total)
	}
	m.Total = Mark{m.Total.Done + done, m.Total.Busy + took}
	for m.Window > 0 && len(m.marks) > 1 && m.Total.Busy-m.marks[1].Busy >= m.Window {
		m.marks = m.marks[1:]
	}
}

// Average is the rate since the first batch.
func (m *Meter) Average() float64 { return m.Total.rateSince(Mark{}) }

// Recent is the rate within the window.
func (m *Meter) Recent() float64 { return m.Total.rateSince(m.all()[0]) }

func (m *Meter) all() []Mark { return append(slices.Clip(m.marks), m.Total) }

// Spread is the standard deviation of the rate from mark to mark, as a fraction of the average.
func (m *Meter) Spread() float64 {
	var variance float64
	for i, end := range m.all()[1:] {
		off := end.rateSince(m.marks[i])/m.Average() - 1
		variance += off * off * (end.Busy - m.marks[i].Busy).Seconds() / m.Total.Busy.Seconds()
	}
	return math.Sqrt(variance)
}

// Steady is the rate of a short run in full swing: the slope of work against time. It leaves out the
// first fifth, when batches and clocks still grow, and the last batch, which has no next nonce to hash
// for. A line through all the rest evens out when each was seen to end.
func (m *Meter) Steady() float64 {
	if len(m.marks) < LeastMarks {
		return m.Average()
	}
	ends := m.marks[1+len(m.marks)/5:]
	var done, seconds float64
	for _, end := range ends {
		done, seconds = done+end.Done/float64(len(ends)), seconds+end.Busy.Seconds()/float64(len(ends))
	}
	// The work is exact and the times are not, so time is fitted to work.
	var square, product float64
	for _, end := range ends {
		square += (end.Done - done) * (end.Done - done)
		product += (end.Done - done) * (end.Busy.Seconds() - seconds)
	}
	return square / max(product, 1e-9)
}
