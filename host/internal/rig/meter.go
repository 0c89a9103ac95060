package rig

import "time"

const (
	// rateWindow is the stretch of mining that a device's rate covers, and markEvery its grain.
	rateWindow = 30 * time.Second
	markEvery  = time.Second
)

// A meter counts work against the time spent on it, so a rate is right from the first batch on,
// however long batches last.
type meter struct {
	total mark
	// marks are earlier totals, oldest first. Only the first may lie before the window.
	marks []mark
}

type mark struct {
	done float64
	busy time.Duration
}

func (m *meter) add(done float64, took time.Duration) {
	if len(m.marks) == 0 || m.total.busy-m.marks[len(m.marks)-1].busy >= markEvery {
		m.marks = append(m.marks, m.total)
	}
	m.total = mark{m.total.done + done, m.total.busy + took}
	for len(m.marks) > 1 && m.total.busy-m.marks[1].busy >= rateWindow {
		m.marks = m.marks[1:]
	}
}

func (m *meter) average() float64 { return m.since(mark{}) }

func (m *meter) recent() float64 {
	if len(m.marks) == 0 {
		return 0
	}
	return m.since(m.marks[0])
}

func (m *meter) since(from mark) float64 {
	if m.total.busy == from.busy {
		return 0
	}
	return (m.total.done - from.done) / (m.total.busy - from.busy).Seconds()
}
