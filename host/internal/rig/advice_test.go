package rig

import (
	"strings"
	"testing"

	"adit/host/internal/algo"
	"adit/host/internal/work"
)

func TestAdviceOnRejects(t *testing.T) {
	hash, job := &algo.Algorithm{Name: "keccak"}, &work.Job{Personal: work.Personal([]byte("BgoldPoW"))}
	for _, c := range []struct {
		algorithm *algo.Algorithm
		// verdicts has "a" for accepted, "r" for rejected and "s" for stale.
		verdicts, reason, want string
	}{
		{puzzle, "rrrrr", "invalid solution", `"BgoldPoW" is likely not this coin's; set --coin or --pers`},
		{puzzle, "aaarrrrr", "invalid solution", "--pers auto"},
		{hash, "rrrrr", "Low difficulty share", "-a keccak is not the pool's algorithm"},
		{hash, "ararararar", "low difficulty share of 0.6", "--diff-factor 0.5 "},
		{hash, "arrrarr", "Low difficulty share", "--diff-factor 0.25 "},
		{hash, "rrrrr", "ntime out of range", "clock"},
		{hash, "rrrrr", "Unauthorized worker", "--user"},
		{hash, "rrrrr", "Duplicate share", "seen them before"},
		{hash, "rrrrssssssss", "job not found", ""},
		{hash, strings.Repeat("aaaaar", 20), "Low difficulty share", ""},
	} {
		var r rejects
		var given []string
		for _, letter := range c.verdicts + c.verdicts[:min(len(c.want), len(c.verdicts))] {
			outcome := map[rune]work.Outcome{'a': work.Accepted, 'r': work.Rejected, 's': work.Stale}[letter]
			if advice := r.add(c.algorithm, job, work.Verdict{Outcome: outcome, Reason: c.reason}); advice != "" {
				given = append(given, advice)
			}
		}
		// The second round of verdicts must bring no second advice.
		if len(given) != min(len(c.want), 1) || !strings.Contains(strings.Join(given, ""), c.want) {
			t.Errorf("%s with %q: the advice is %q", c.verdicts, c.reason, given)
		}
	}
}
