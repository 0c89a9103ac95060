package stratum

import (
	"slices"
	"time"
)

const (
	// maxLostProbes bounds what the search costs, since bad shares can bring a ban.
	maxLostProbes = 5
	// firstProbePause is the wait after a lost probe for an ordinary share's verdict. It doubles. If
	// none has come by the last probe, the rig earns nothing, and risks another after lastProbePause.
	firstProbePause = time.Minute
	lastProbePause  = 6 * time.Hour
	// controlEase is how much easier than the highest known multiplier allows the control share is.
	controlEase = 4
)

// A multiplierSearch finds which of an algorithm's known multipliers a pool uses. It sends a probe
// that only the next higher one allows, until the pool refuses one. If the pool takes them all, a
// control share that none allows tells whether it accepts anything.
//
// The search cannot wait for an ordinary share, which at the lowest multiplier may take days. But a
// refusal counts only beside an accepted share, for the pool may be refusing everything. One that
// does not blame the difficulty may be a passing fault, and counts only if it is repeated after an accepted share.
type multiplierSearch struct {
	// factors are the higher multipliers over the lowest. The pool has accepted a probe for `passed` of them.
	factors []float64
	passed  int

	// factor is the answer, or the best that is known until that is found.
	factor                 float64
	found, acceptsAnything bool

	// accepting says that the last verdict was an acceptance, and failing that an ordinary share has
	// been lost since the last one. refused says that a probe has been refused, and nothing judged since.
	accepting, failing, refused bool
	// vague says that the last refusal did not blame the difficulty, and doubted that one such has counted.
	vague, doubted bool
	// spent says that the search has ended without an answer, for too many lost probes.
	spent     bool
	lost      int
	nextProbe time.Time
}

// newMultiplierSearch has nothing to find if the user has given a factor, or only one multiplier is known.
func newMultiplierSearch(config *Config) multiplierSearch {
	m := multiplierSearch{factor: 1}
	if config.DiffFactor == 0 {
		for _, multiplier := range config.Protocol.HigherMultipliers {
			m.factors = append(m.factors, multiplier/config.Protocol.Multiplier)
		}
	}
	return m
}

func (m *multiplierSearch) searching() bool { return len(m.factors) > 0 && !m.found }

// recall takes an earlier run's answer, if it is a possible one.
func (m *multiplierSearch) recall(factor float64, acceptsAnything bool) {
	if factor == 1 || slices.Contains(m.factors, factor) {
		m.factor, m.found, m.acceptsAnything = factor, true, acceptsAnything
	}
}

// resume lets the probes begin again when the pool is tried anew, if they are all that it has judged.
func (m *multiplierSearch) resume() {
	if !m.accepting && !m.failing {
		m.lost, m.nextProbe = 0, time.Time{}
	}
}

// probe gives the highest ease of the probe that is wanted now, or 0.
func (m *multiplierSearch) probe(former float64) float64 {
	switch {
	case !m.searching() || m.failing || m.spent || time.Now().Before(m.nextProbe):
		return 0
	case m.passed < len(m.factors):
		return m.factors[m.passed]
	default:
		return controlEase * former * m.factors[m.passed-1]
	}
}

func (m *multiplierSearch) learnFromProbe(a answer, outdated bool) {
	if !m.searching() {
		return
	}
	if a != accepted {
		m.lost, m.vague = m.lost+1, a != lowDifficulty
	}
	switch {
	case outdated:
	case a == accepted:
		m.passed, m.accepting, m.refused, m.doubted = m.passed+1, true, false, false
		m.found = m.passed > len(m.factors)
		m.acceptsAnything = m.found
	case a.mayBeWeak() && m.accepting:
		m.conclude()
		m.nextProbe = time.Now().Add(lastProbePause)
	default:
		m.accepting, m.refused, m.nextProbe = false, a.mayBeWeak(), time.Now().Add(firstProbePause<<(m.lost-1))
	}
	if a != accepted && m.lost >= maxLostProbes {
		m.nextProbe = time.Now().Add(lastProbePause)
	}
}

func (m *multiplierSearch) learnFromShare(a answer) {
	if a == accepted && m.refused {
		m.conclude()
	}
	m.accepting, m.failing, m.refused, m.nextProbe = a == accepted, a != accepted, false, time.Time{}
	m.spent = m.searching() && m.lost >= maxLostProbes
}

func (m *multiplierSearch) conclude() {
	if m.found, m.refused, m.doubted = !m.vague || m.doubted, false, true; m.passed > 0 {
		m.factor = m.factors[m.passed-1]
	}
}
