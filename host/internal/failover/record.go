package failover

import (
	"fmt"
	"time"

	"adit/host/internal/work"
)

const (
	// A source is suspect once it has lost shortRun shares in a row, over shortRunTime or more: longer
	// than the stale shares of a block change last. Pools ban for some fifty rejects, so a flood of
	// floodRun ends sooner.
	shortRun     = 5
	shortRunTime = 10 * time.Second
	floodRun     = 20
	floodRunTime = 2 * time.Second

	// trialShares is how many shares a suspect source is sent in each trial.
	trialShares = 3

	// The pause after a failed trial doubles from firstPause. While no other source earns, a trial
	// costs nothing, and the pause ends at lonePause. Otherwise it ends at longestPause, but is
	// trialCost times as long as the trial held the devices, up to slowRigPause.
	firstPause   = 15 * time.Second
	lonePause    = 4 * time.Minute
	longestPause = time.Hour
	trialCost    = 10
	slowRigPause = 6 * time.Hour
)

// nextPause follows a trial that has failed after holding the devices for so long.
func nextPause(last, held time.Duration) time.Duration {
	return max(firstPause, min(2*last, longestPause), min(trialCost*held, slowRigPause))
}

// A record is what a source has done since it last accepted a share. A run of lost shares makes it
// suspect. Then it rests, and each start of it is a trial: the first comes at once, and the others
// after pauses. One accepted share clears the record.
type record struct {
	// accepted is when that share was sent. An earlier one that is lost later is no news.
	accepted time.Time
	// lost counts the run's shares, of which the first was sent at `began`.
	lost, rejected int
	began          time.Time
	last           work.Verdict

	suspect bool
	// In a trial, unsent shares may yet be sent, and unjudged ones have yet to be lost.
	unsent, unjudged int
	// held is how long the trial has kept the devices.
	held time.Duration

	// failures counts the trials that failed, the last at `failed`.
	failures int
	failed   time.Time
	pause    time.Duration
}

// open says that the source may be sent a share.
func (r *record) open() bool { return !r.suspect || r.unsent > 0 }

// resting says that the source is suspect, and not on trial.
func (r *record) resting() bool { return r.suspect && r.unjudged == 0 }

// rested says that the source may be started.
func (r *record) rested(othersEarn bool) bool {
	pause := r.pause
	if !othersEarn {
		pause = min(pause, firstPause/2<<min(r.failures, 8), lonePause)
	}
	return time.Since(r.failed) >= pause
}

func (r *record) beginTrial() {
	if r.suspect {
		r.unsent, r.unjudged = trialShares, trialShares
	}
}

// send notes a share, found when the source had had work for so long.
func (r *record) send(working time.Duration) {
	if r.suspect {
		r.unsent, r.held = r.unsent-1, working
	}
}

// add takes the verdict on a share that send has noted.
func (r *record) add(verdict work.Verdict, sent time.Time) {
	switch {
	case verdict.Outcome == work.Accepted:
		*r = record{accepted: sent}
	case r.resting(), sent.Before(r.accepted):
	case verdict.Blameless, verdict.Outcome == work.Void:
		r.unsent = min(r.unsent+1, r.unjudged)
	case r.suspect:
		r.lose(verdict, sent)
		if r.unjudged--; r.resting() {
			r.failures, r.failed = r.failures+1, time.Now()
			r.pause = nextPause(r.pause, r.held)
		}
	default:
		r.lose(verdict, sent)
		lasted := time.Since(r.began)
		r.suspect = r.lost >= shortRun && lasted >= shortRunTime || r.rejected >= floodRun && lasted >= floodRunTime
	}
}

// lose adds a share to the run, unless it was a probe: the source's client is still finding out.
func (r *record) lose(verdict work.Verdict, sent time.Time) {
	if verdict.Outcome == work.Probe {
		return
	}
	if r.lost == 0 {
		r.began = sent
	}
	if r.lost, r.last = r.lost+1, verdict; verdict.Outcome == work.Rejected {
		r.rejected++
	}
}

// diagnosis says why the source is suspect.
func (r *record) diagnosis() string {
	text := fmt.Sprintf("%d shares in a row were not accepted, and the last was %v (%s)", r.lost, r.last.Outcome, r.last.Reason)
	if r.last.Advice != "" {
		text += ": " + r.last.Advice
	}
	return text
}
