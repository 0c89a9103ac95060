package rig

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"adit/host/internal/algo"
	"adit/host/internal/work"
)

const (
	// Rejects have piled up when there are leastRejects among the last rejectWindow verdicts, and
	// they are a quarter of those or more.
	rejectWindow = 32
	leastRejects = 5
	adviceEvery  = 5 * time.Minute
)

// rejects watches a pool's verdicts. Every share was checked here first, so many rejects mean that
// the miner and the pool disagree on something, and the pool's words hint at what.
type rejects struct {
	recent  []work.Verdict
	advised time.Time
}

// add takes a verdict, and gives advice if it is time for some.
func (r *rejects) add(a *algo.Algorithm, job *work.Job, verdict work.Verdict) string {
	if verdict.Outcome != work.Accepted && verdict.Outcome != work.Rejected {
		return ""
	}
	r.recent = appendRecent(r.recent, verdict, rejectWindow)
	rejected := 0
	for _, v := range r.recent {
		if v.Outcome == work.Rejected {
			rejected++
		}
	}
	if verdict.Outcome == work.Accepted || rejected < max(leastRejects, len(r.recent)/4) || time.Since(r.advised) < adviceEvery {
		return ""
	}
	r.advised = time.Now()
	passing := 1 - float64(rejected)/float64(len(r.recent))
	return fmt.Sprintf("%d of the last %d shares were rejected: %s", rejected, len(r.recent), likelyCause(a, job, verdict.Reason, passing))
}

// likelyCause reads the pool's reason. `passing` is the part of the shares that it accepts.
func likelyCause(a *algo.Algorithm, job *work.Job, reason string, passing float64) string {
	says := func(words ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(strings.ToLower(reason), word) })
	}
	switch {
	case says("time", "clock"):
		return "the pool refuses the time that its own job gave; its clock or its node's is likely wrong, so check the clock or try another pool with -o"
	case says("authoriz", "authoris", "login", "worker", "subscribed"):
		return "the pool does not accept the login; check --user and --pass"
	case says("duplicate"):
		return "the pool has seen them before; another rig likely gets the same nonces through a proxy, so connect this one directly with -o"
	case a.Verify != nil && passing > 0:
		return "the solutions are right for some jobs only; if the pool switches coins, use --pers auto"
	case a.Verify != nil:
		return fmt.Sprintf("the personalization %q is likely not this coin's; set --coin or --pers (or --pers auto), and check that -a %s is the pool's algorithm",
			job.Personal[:], a.Name)
	case passing > 0:
		// A pool whose target is k times smaller than ours accepts one share in k.
		factor := math.Exp2(min(math.Round(math.Log2(passing)), -1))
		return fmt.Sprintf("the pool likely counts difficulty on another scale; try --diff-factor %g (times the factor that is set, if any)", factor)
	default:
		return fmt.Sprintf("either -a %s is not the pool's algorithm, or the pool counts difficulty on another scale; try --diff-factor 0.00390625 (1/256)", a.Name)
	}
}
