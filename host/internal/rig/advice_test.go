package rig

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"adit/host/internal/work"
)

func TestAdviceComesOnceWhenRejectsPileUp(t *testing.T) {
	// "a" is accepted, "r" rejected, "s" stale and "p" a probe.
	for verdicts, want := range map[string]string{
		"rrrrrrrrrr":                 "5 of the last 5 shares were rejected: mend it",
		"arararararar":               "5 of the last 10 shares were rejected: mend it",
		"rrrrsssssspppp":             "",
		strings.Repeat("aaaaar", 20): "",
	} {
		var r rejects
		var got string
		for _, letter := range verdicts {
			got += r.add(map[rune]work.Verdict{
				'r': {Outcome: work.Rejected, Advice: "mend it"}, 's': {Outcome: work.Stale}, 'p': {Outcome: work.Probe},
			}[letter])
		}
		if got != want {
			t.Errorf("%s: the advice is %q", verdicts, got)
		}
	}
}

func TestRepeatedRejectsFoldIntoOneEvent(t *testing.T) {
	reject := func(b *bench, _ *Config) {
		b.pool.judge = func(n int) work.Verdict {
			return work.Verdict{Outcome: work.Rejected, Reason: fmt.Sprint("low difficulty share of 0.", n), Advice: "mend it"}
		}
	}
	onBench(t, 1, reject, func(t *testing.T, b *bench) {
		b.SetJob(newJob("a", 1, 4))
		pass(130 * time.Second)
		if events := b.Snapshot().Events; len(events) != 2 || !strings.Contains(events[0].Text, "mend it") || !strings.Contains(events[1].Text, "12001 rejected") {
			t.Errorf("the events are %v", events)
		}
	})
}
