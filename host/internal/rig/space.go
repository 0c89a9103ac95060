package rig

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"adit/host/internal/work"
)

// A span is a run of positions.
type span struct{ first, count uint64 }

// A space holds the positions of some work that are still to be searched. Each is in one place at a
// time: here, in one device's lease, or done. So no two devices meet, and no share is found twice.
type space struct {
	size uint64
	// next is the first position that was never leased. Returned ones lie before it.
	next     uint64
	returned []span
}

// take leases up to `most` positions. The span is empty if none is left.
func (s *space) take(most uint64) span {
	if len(s.returned) == 0 {
		taken := span{s.next, min(most, s.size-s.next)}
		s.next += taken.count
		return taken
	}
	rest := &s.returned[0]
	taken := span{rest.first, min(most, rest.count)}
	if *rest = (span{rest.first + taken.count, rest.count - taken.count}); rest.count == 0 {
		s.returned = s.returned[1:]
	}
	return taken
}

// giveBack returns positions that were leased and not searched. Neighbours are joined, lest batches
// grow ever smaller.
func (s *space) giveBack(back span) {
	if back.count == 0 {
		return
	}
	s.returned = slices.DeleteFunc(s.returned, func(other span) bool {
		touches := other.first+other.count == back.first || back.first+back.count == other.first
		if touches {
			back = span{min(back.first, other.first), back.count + other.count}
		}
		return touches
	})
	if back.first+back.count == s.next {
		s.next = back.first
	} else {
		s.returned = append(s.returned, back)
	}
}

// rememberedWork is how many different jobs back the same work is still known: hours of a real pool's.
const rememberedWork = 2048

// A ledger finds a job's space by what its headers are made of, not by its name: pools send the same
// work again under a new id, with a new target, or after a reconnection.
type ledger struct {
	// When `recent` is full it becomes `older`, and what was there is forgotten.
	recent, older map[[sha256.Size]byte]*space
}

func (l *ledger) spaceOf(job *work.Job) *space {
	text := fmt.Appendf(nil, "%x %x %d", job.Header, job.Personal, job.FreeBytes)
	if c := job.Coinbase; c != nil {
		text = fmt.Appendf(text, " %x %d %x %x", c.Before, c.ExtranonceSize, c.After, c.Branch)
	}
	key := sha256.Sum256(text)
	if s := l.recent[key]; s != nil {
		return s
	}
	s := l.older[key]
	if s == nil {
		s = &space{size: job.Space()}
	}
	if l.recent == nil || len(l.recent) == rememberedWork {
		l.older, l.recent = l.recent, map[[sha256.Size]byte]*space{}
	}
	l.recent[key] = s
	return s
}
