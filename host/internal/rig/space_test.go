package rig

import (
	"encoding/binary"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"adit/host/internal/work"
)

func TestSpaceGivesEachPositionOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := &space{size: rapid.Uint64Range(1, 300).Draw(t, "size")}
		searched := make([]int, s.size)
		finish := func(done span) {
			for i := range done.count {
				searched[done.first+i]++
			}
		}
		var held []span
		for range rapid.IntRange(0, 60).Draw(t, "steps") {
			held = append(held, s.take(rapid.Uint64Range(1, 40).Draw(t, "most")))
			if at := rapid.IntRange(0, len(held)).Draw(t, "lease"); at < len(held) {
				l := held[at]
				done := rapid.Uint64Range(0, l.count).Draw(t, "done")
				finish(span{l.first, done})
				s.giveBack(span{l.first + done, l.count - done})
				held = slices.Delete(held, at, at+1)
			}
		}
		for rest := s.take(s.size); rest.count > 0; rest = s.take(s.size) {
			held = append(held, rest)
		}
		for _, l := range held {
			finish(l)
		}
		if slices.Min(searched) != 1 || slices.Max(searched) != 1 {
			t.Fatalf("times searched: %v", searched)
		}
	})
}

func TestLedgerKnowsWorkByItsContent(t *testing.T) {
	base := func() *work.Job {
		return &work.Job{Header: make([]byte, 80), Coinbase: &work.Coinbase{Before: []byte{1, 2}, ExtranonceSize: 4, After: []byte{3}}}
	}
	for name, c := range map[string]struct {
		change func(*work.Job)
		same   bool
	}{
		"id and target":   {func(j *work.Job) { j.ID, j.Serial, j.Clean, j.Target = "other", 9, true, work.EasiestTarget() }, true},
		"header":          {func(j *work.Job) { j.Header[70]++ }, false},
		"personalization": {func(j *work.Job) { j.Personal[7]++ }, false},
		"extranonce1":     {func(j *work.Job) { j.Coinbase.Before[1]++ }, false},
		"place of gap":    {func(j *work.Job) { j.Coinbase.Before, j.Coinbase.After = []byte{1}, []byte{2, 3} }, false},
		"branch":          {func(j *work.Job) { j.Coinbase.Branch = []work.Hash{{}} }, false},
	} {
		var l ledger
		changed := base()
		if c.change(changed); (l.spaceOf(base()) == l.spaceOf(changed)) != c.same {
			t.Errorf("another %s: the same work is %v", name, !c.same)
		}
	}
}

func TestLedgerForgetsOnlyOldWork(t *testing.T) {
	var l ledger
	job := func(n int) *work.Job { return &work.Job{Header: binary.BigEndian.AppendUint64(nil, uint64(n))} }
	var spaces []*space
	for n := range 5 * rememberedWork {
		spaces = append(spaces, l.spaceOf(job(n)))
	}
	if kept := len(l.recent) + len(l.older); kept > 2*rememberedWork || l.spaceOf(job(4*rememberedWork-1)) != spaces[4*rememberedWork-1] {
		t.Errorf("it keeps %d, or has lost recent work", kept)
	}
}
