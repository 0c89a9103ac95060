package failover

import (
	"fmt"
	"time"

	"adit/host/internal/work"
)

const (
	// A tally is closed once it has tallyShares verdicts over tallyTime, so that neither chance nor a block change fills it.
	tallyShares = 40
	tallyTime   = 30 * time.Second
	// lossyPart is how many of those a lossy source has lost.
	lossyPart = 0.75
)

// A tally finds the source that accepts a share now and then, and loses most. Such a source is lossy
// for a pause, in which any other that earns is mined instead. It is still better than none.
type tally struct {
	judged, lost int
	began        time.Time
	// run counts the shares lost in a row. A long run is one fault, which the record judges.
	run int

	// until ends the pause, and diagnosis gives its cause.
	until     time.Time
	pause     time.Duration
	diagnosis string
}

func (t *tally) lossy() bool { return time.Now().Before(t.until) }

func (t *tally) add(verdict work.Verdict) {
	if verdict.Blameless || verdict.Outcome == work.Void || verdict.Outcome == work.Probe {
		return
	}
	// The last shares before a pause say nothing of the time after it.
	if t.judged == 0 || t.began.Before(t.until) && !t.lossy() {
		t.judged, t.lost, t.began = 0, 0, time.Now()
	}
	if t.run++; verdict.Outcome == work.Accepted {
		t.judged, t.run = t.judged+1, 0
	} else if t.run <= floodRun {
		t.judged, t.lost = t.judged+1, t.lost+1
	}
	switch lasted := time.Since(t.began); {
	case t.judged < tallyShares || lasted < tallyTime:
	case float64(t.lost) < lossyPart*float64(t.judged):
		*t = tally{}
	default:
		pause := nextPause(t.pause, lasted)
		*t = tally{until: time.Now().Add(pause), pause: pause, diagnosis: fmt.Sprintf("%d of %d shares were not accepted", t.lost, t.judged)}
	}
}
