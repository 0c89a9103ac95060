package search

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"time"

	"adit/cl"
	"adit/host/internal/work"
)

const (
	// MostNonces keeps the offsets in a batch from wrapping, the idle ones past its end too.
	MostNonces = 1 << 31
	// scanDepth batches are in flight, so that the device starts one while the host reads the other.
	scanDepth = 2
)

// A Scan describes kernels that try nonce after nonce, and list the winners in a buffer.
type Scan struct {
	// That buffer begins with HeadWords, which are zero when a batch starts. The first counts the winners. Then come
	// the Slots, each with a winner's offset in its batch and then its solution.
	HeadWords, Slots, SolutionWords int
	// OutOfRoom, unless it is nil, reads from the head whether some other list has overflowed.
	OutOfRoom func(head []uint32) bool

	// BatchSize is the knob's. Without it, a batch is a multiple of Least.
	BatchSize, Least uint64
	// Room is the most that a batch can hold from a position on.
	Room func(job *work.Job, first uint64) uint64
	// Launch queues a batch's kernels.
	Launch func(*Readback, Batch) error
}

func (s *Scan) words() int { return s.HeadWords + s.Slots*(1+s.SolutionWords) }

// A Scanner is the Searcher of a Scan. A batch clears its counters, launches the kernels and reads its winners
// back, all on one queue and without a wait.
type Scanner struct {
	*Session
	Commands *cl.CommandQueue
	Winners  *cl.Buffer

	scan Scan
	// The first `queued` batches are under way, the oldest first.
	pending []*pendingBatch
	queued  int
	probe   *pendingBatch
}

// A pendingBatch is on its way, and its winners are read back to the host.
type pendingBatch struct {
	*Readback
	batch   Batch
	started time.Time
}

// NewScanner makes the session's first queue, and the buffer of winners.
func (s *Session) NewScanner(scan Scan) *Scanner {
	scanner := &Scanner{Session: s, scan: scan, Commands: s.NewQueue(), Winners: s.NewBuffer(scan.words())}
	newBatch := func() *pendingBatch { return &pendingBatch{Readback: s.NewReadback(scanner.Commands, scan.words())} }
	for range scanDepth {
		scanner.pending = append(scanner.pending, newBatch())
	}
	scanner.probe = newBatch()
	return scanner
}

// Depth is that of a Searcher.
func (s *Scanner) Depth() int { return scanDepth }

// Fit is that of a Searcher.
func (s *Scanner) Fit(job *work.Job, first uint64) uint64 {
	most := s.scan.Room(job, first)
	if s.scan.BatchSize > 0 {
		return min(s.scan.BatchSize, most)
	}
	// At an easy target the winners, not the time, set the size.
	return s.Pacer.Fit(s.scan.Least, min(most, uint64(float64(s.scan.Slots/2)/chance(job))))
}

// chance is the part of all nonces that a kernel reports, at most.
func chance(job *work.Job) float64 { return (float64(job.Target.Top()) + 1) / (1 << 32) }

// Queue is that of a Searcher.
func (s *Scanner) Queue(batch Batch) error {
	switch room := s.scan.Room(batch.Job, batch.First); {
	case s.queued == scanDepth:
		return errors.New("too many batches are queued")
	case batch.Count == 0 || batch.Count > room:
		return fmt.Errorf("a batch at position %d holds from 1 to %d nonces, not %d", batch.First, room, batch.Count)
	}
	s.queued++
	return s.start(s.pending[s.queued-1], batch)
}

// InFlight says whether a batch that is queued, and not collected, is of such a job.
func (s *Scanner) InFlight(such func(*work.Job) bool) bool {
	return slices.ContainsFunc(s.pending[:s.queued], func(b *pendingBatch) bool { return such(b.batch.Job) })
}

func (s *Scanner) start(b *pendingBatch, batch Batch) error {
	b.batch, b.started = batch, time.Now()
	if err := s.Commands.Zero(s.Winners, 0, s.scan.HeadWords); err != nil {
		return err
	}
	if err := s.scan.Launch(b.Readback, batch); err != nil {
		return err
	}
	if err := b.Start(s.Winners, s.scan.words()); err != nil {
		return err
	}
	return s.Commands.Flush()
}

// Collect is that of a Searcher.
func (s *Scanner) Collect() (Result, error) {
	if s.queued == 0 {
		return Result{}, errors.New("no batch is queued")
	}
	b := s.pending[0]
	result := Result{Batch: b.batch}
	err := s.finish(b, &s.Pacer, &result)
	s.pending, s.queued = append(s.pending[1:], b), s.queued-1
	return result, err
}

// QueueProbe starts a small batch that counts neither towards the Depth nor for the device's speed. Others may be
// queued behind it, but no second probe.
func (s *Scanner) QueueProbe(batch Batch) error { return s.start(s.probe, batch) }

// ProbeIsDone says that CollectProbe will not wait.
func (s *Scanner) ProbeIsDone() (bool, error) { return s.probe.done.Done() }

// CollectProbe waits for the probe.
func (s *Scanner) CollectProbe() ([]Find, error) {
	var result Result
	err := s.finish(s.probe, &Pacer{}, &result)
	return result.Finds, err
}

// finish waits for a batch and adds what it found to the result.
func (s *Scanner) finish(b *pendingBatch, pacer *Pacer, result *Result) error {
	batch := b.batch
	if err := s.await(pacer, b.started, batch.Count, b.Readback); err != nil {
		return err
	}
	launches, err := b.Launches()
	if err != nil {
		return err
	}
	result.Launches = append(result.Launches, launches...)

	found, slotWords := int(b.Words[0]), 1+s.scan.SolutionWords
	if found > s.scan.Slots || s.scan.OutOfRoom != nil && s.scan.OutOfRoom(b.Words) {
		return s.searchInParts(b, uint64(found), pacer, result)
	}
	slots := slices.Chunk(b.Words[s.scan.HeadWords:][:found*slotWords], slotWords)
	for _, slot := range slices.SortedFunc(slots, func(x, y []uint32) int { return cmp.Compare(x[0], y[0]) }) {
		if uint64(slot[0]) >= batch.Count {
			return fmt.Errorf("the device reports nonce %d of a batch of %d; %w", slot[0], batch.Count, ErrWrong)
		}
		find := Find{Position: batch.First + uint64(slot[0])}
		for _, word := range slot[1:] {
			find.Solution = binary.LittleEndian.AppendUint32(find.Solution, word)
		}
		result.Finds = append(result.Finds, find)
	}
	return nil
}

// searchInParts repeats a batch that overflowed: in halves, or in parts that should half fill the slots.
func (s *Scanner) searchInParts(b *pendingBatch, found uint64, pacer *Pacer, result *Result) error {
	batch, slots := b.batch, uint64(s.scan.Slots)
	// Luck cannot double a hundred winners, and no list is shorter than the slots. This also ends the splitting.
	due := chance(batch.Job) * float64(batch.Count)
	if found > slots && float64(found) > 2*due || batch.Count <= slots {
		return fmt.Errorf("the device overflows with %d results where about %.0f are due; %w", found, due, ErrWrong)
	}
	size := batch.Count*(slots/2)/max(found, slots) + 1
	for done := uint64(0); done < batch.Count; done += size {
		if err := s.start(b, Batch{Job: batch.Job, First: batch.First + done, Count: min(size, batch.Count-done)}); err != nil {
			return err
		}
		if err := s.finish(b, pacer, result); err != nil {
			return err
		}
	}
	return nil
}
