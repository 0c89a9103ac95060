package stratum

import (
	"cmp"
	"fmt"

	"github.com/sirupsen/logrus"

	"adit/host/internal/work"
)

// A probe's hash lies in the top of the range that it asks about: past probeBand of it, and so past
// half of it by more than the 1% that pools forgive.
const probeBand = 0.6

// A remarker logs something that a pool said or did.
type remarker func(level logrus.Level, format string, args ...any)

// A calibration finds out from a pool's verdicts what the pool does not say: its personalization
// (personal.go), its multiplier (multiplier.go), and whether it is harder than it states
// (correction.go). It outlasts connections, and its answers outlast the program (memory.go).
//
// An ease is a hash or a target over the target that the pool states. A share has 1 at most, unless
// the pool's multiplier is higher than the algorithm's. A probe is a share whose ease is higher than
// the pool is known to accept.
type calibration struct {
	config *Config
	remark remarker

	personal   personalSearch
	multiplier multiplierSearch
	correction correction
	// probing says that a probe awaits its verdict, and accepted that the pool has accepted a share.
	probing, accepted bool
	// remembered is what the memory holds.
	remembered findings
}

// A sample is what a calibration keeps of a share until its verdict.
type sample struct {
	personal work.Personal
	stated   work.Target
	// ease is the hash's, and factor the multiplier search's when the share was sent.
	ease, factor float64
	probe        bool
	// outdated says that the verdict may be on other terms than the share was sent on.
	outdated bool
}

func newCalibration(config *Config, pool address, remark remarker) *calibration {
	c := &calibration{config: config, remark: remark, personal: newPersonalSearch(config, remark), multiplier: newMultiplierSearch(config)}
	c.remembered = findings{Pool: pool.hostPort(), Algorithm: config.Protocol.Algorithm}
	if c.personal.searching() || c.multiplier.searching() {
		if err := config.Memory.recall(&c.remembered); err != nil {
			remark(logrus.WarnLevel, "%v", err)
		}
		c.personal.recall(c.remembered.Personal)
		c.multiplier.recall(c.remembered.Multiplier/config.Protocol.Multiplier, c.remembered.AcceptsAnything)
	}
	return c
}

// ease is the highest that the pool is believed to accept.
func (c *calibration) ease() float64 { return c.multiplier.factor * c.correction.limit() }

// probe gives the highest ease of the probe that is wanted now, or 0. Pools may still accept shares
// of an earlier target; the easiest of those has the ease `former`.
func (c *calibration) probe(former float64) float64 {
	if c.probing {
		return 0
	}
	return cmp.Or(c.multiplier.probe(former), c.correction.probe())
}

// take says whether a share should be sent, as such or as the probe.
func (c *calibration) take(share work.Share, stated work.Target, probe float64) (s sample, wanted bool) {
	s = sample{personal: share.Job.Personal, stated: stated, ease: stated.Work() / work.Target(share.Hash).Work(), factor: c.multiplier.factor}
	if stated.Times(c.ease()).MetBy(share.Hash) {
		return s, true
	}
	s.probe = s.ease > probeBand*probe && s.ease <= probe
	c.probing = c.probing || s.probe
	return s, s.probe
}

// learn takes the answer to a share, and says whether a reject is to be put down to finding out.
func (c *calibration) learn(s sample, a answer) (probed bool) {
	c.accepted, c.probing = c.accepted || a == accepted, c.probing && !s.probe
	probed = c.personal.learn(s.personal, a) || s.probe
	before := c.multiplier
	switch outdated := s.outdated || s.factor != c.multiplier.factor; {
	case s.probe && s.ease > 1:
		c.multiplier.learnFromProbe(a, outdated)
	case !outdated:
		c.multiplier.learnFromShare(a)
		c.correct(s, a)
	}
	switch {
	case c.multiplier.found && !before.found:
		c.announceMultiplier()
	case c.multiplier.spent && !before.spent:
		c.remark(logrus.WarnLevel, "%d probes have not shown the pool's multiplier; if it credits too little, restart Adit or set --diff-factor", c.multiplier.lost)
	}
	c.remember()
	return probed
}

// correct lets the verdicts call the multiplier into doubt or, if that is the lowest, the target.
func (c *calibration) correct(s sample, a answer) {
	was := c.correction.limit()
	c.correction.learn(s.ease/s.factor, a, s.probe)
	switch now := c.correction.limit(); {
	case s.factor > 1 && c.correction.doubts(), c.multiplier.acceptsAnything && a == lowDifficulty:
		c.remark(logrus.WarnLevel, "the pool refuses shares that it used to accept; finding its multiplier again")
		c.multiplier, c.correction = newMultiplierSearch(c.config), correction{}
	case was == 1 && now < 1:
		c.remark(logrus.WarnLevel, "the pool accepts only shares that are at least %.1f times as hard as it states; the target is corrected", 1/now)
	case was < 1 && now == 1:
		c.remark(logrus.InfoLevel, "the pool's verdicts no longer fit the corrected target; going back to the stated one")
	}
}

func (c *calibration) announceMultiplier() {
	m := &c.multiplier
	if m.factor > 1 {
		c.correction = correction{}
	}
	if multiplier := m.factor * c.config.Protocol.Multiplier; m.acceptsAnything {
		c.remark(logrus.WarnLevel, "the pool accepts even a share that is too weak, so its multiplier cannot be found; using %g; "+
			"if it credits too little, set --diff-factor", multiplier)
	} else {
		c.remark(logrus.InfoLevel, "the pool's difficulty multiplier is %g", multiplier)
	}
}

// remember brings the memory up to date with what has been found, or called into doubt.
func (c *calibration) remember() {
	now := c.remembered
	if c.personal.found {
		now.Personal = string(c.personal.current[:])
	}
	if m := &c.multiplier; len(m.factors) > 0 {
		if now.Multiplier, now.AcceptsAnything = 0, m.acceptsAnything; m.found {
			now.Multiplier = m.factor * c.config.Protocol.Multiplier
		}
	}
	if now == c.remembered {
		return
	}
	c.remembered = now
	if err := c.config.Memory.keep(now); err != nil {
		c.remark(logrus.WarnLevel, "what was found out about the pool is not saved: %v", err)
	}
}

// advice names the likely cause of many rejects. Every share was checked here first, so the miner
// and the pool disagree on something.
func (c *calibration) advice(a answer) string {
	switch ofPersonal := c.personal.advice(c.accepted); {
	case a == badTime:
		return "the pool refuses the time that its own job gave; its clock or its node's is likely wrong"
	case a == loginForgotten, a == badLogin:
		return "the pool does not accept the login; check --user and --pass"
	case a == duplicate:
		return "the pool has seen them before; another rig likely gets the same nonces through a proxy, so connect this one directly with -o"
	case a == lowDifficulty && c.config.DiffFactor > 1:
		return "--diff-factor is likely too large; leave it out"
	case a == invalid && ofPersonal != "":
		return ofPersonal
	case c.accepted:
		return "the pool has accepted such shares before, so the fault is likely its own"
	default:
		return fmt.Sprintf("check that -a %s is the pool's algorithm", c.config.Protocol.Algorithm)
	}
}
