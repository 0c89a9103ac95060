package rig

import (
	"fmt"
	"time"

	"adit/host/internal/work"
)

const (
	// Rejects have piled up when there are leastRejects among the last rejectWindow verdicts, and
	// they are a quarter of those or more.
	rejectWindow = 32
	leastRejects = 5
	adviceEvery  = 5 * time.Minute
)

// rejects watches the verdicts, and passes on the source's advice when rejects pile up.
type rejects struct {
	recent  []work.Outcome
	advised time.Time
}

// add takes a verdict, and gives advice if it is time for some.
func (r *rejects) add(verdict work.Verdict) string {
	if verdict.Outcome != work.Accepted && verdict.Outcome != work.Rejected {
		return ""
	}
	r.recent = appendRecent(r.recent, verdict.Outcome, rejectWindow)
	rejected := 0
	for _, outcome := range r.recent {
		if outcome == work.Rejected {
			rejected++
		}
	}
	if verdict.Advice == "" || rejected < max(leastRejects, len(r.recent)/4) || time.Since(r.advised) < adviceEvery {
		return ""
	}
	r.advised = time.Now()
	return fmt.Sprintf("%d of the last %d shares were rejected: %s", rejected, len(r.recent), verdict.Advice)
}
