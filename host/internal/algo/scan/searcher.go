package scan

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"adit/cl"
	"adit/host/internal/search"
	"adit/host/internal/work"
)

// depth batches are in pendingBatch, so that the device starts one while the host reads the other.
const depth = 2

// A searcher runs any scan's pipeline. A batch clears its counters, launches the stages
// and reads its winners back, all on one queue and without a wait.
type searcher struct {
	*search.Session
	pipeline
	protocol  *work.Protocol
	batchSize uint64

	queue   *cl.CommandQueue
	kernels []*cl.Kernel
	memory  map[*sharedBuffer]*cl.Buffer
	winners *cl.Buffer

	// The first `queued` batches are under way, the oldest first.
	pending []*pendingBatch
	queued  int
}

// A pendingBatch is on its way, and its winners are read back to the host.
type pendingBatch struct {
	*search.Readback
	batch   search.Batch
	started time.Time
}

// bounds is the scan_t of kernels/lib/scan.cl.
type bounds struct{ first, count, target, one uint32 }

func open(session *search.Session, description pipeline, protocol *work.Protocol, batchSize uint64) *searcher {
	s := &searcher{Session: session, pipeline: description, protocol: protocol, batchSize: batchSize, memory: map[*sharedBuffer]*cl.Buffer{}}
	s.queue = s.NewQueue()
	s.winners = s.NewBuffer(winnerWords)
	for range depth {
		s.pending = append(s.pending, &pendingBatch{Readback: s.NewReadback(s.queue, winnerWords)})
	}
	for _, buffer := range s.buffers() {
		s.memory[buffer] = s.NewBuffer(buffer.words)
	}
	for _, stage := range s.stages {
		args := slices.Clone(stage.args)
		for i, arg := range args {
			if buffer, ok := arg.(*sharedBuffer); ok {
				args[i] = s.memory[buffer]
			}
		}
		kernel := s.NewKernel(stage.program, stage.kernel, s.winners)
		s.Do(func() error { return kernel.SetArgs(3, args...) })
		s.kernels = append(s.kernels, kernel)
	}
	return s
}

func (s *searcher) Depth() int { return depth }

func (s *searcher) Fit(job *work.Job, first uint64) uint64 {
	most := s.room(first)
	if s.batchSize > 0 {
		return min(s.batchSize, most)
	}
	// At an easy target the winners, not the time, set the size.
	most = min(most, uint64(winnerSlots/2/chance(job)))
	return s.Pacer.Fit(uint64(s.stages[0].noncesPerGroup*s.Device.Info.ComputeUnits), most)
}

// room is the most that a batch can hold: past the last nonce begins another header.
func (s *searcher) room(first uint64) uint64 { return min(s.capacity, 1<<32-first%(1<<32)) }

// chance is the part of all nonces that a kernel reports.
func chance(job *work.Job) float64 { return (float64(job.Target.Top()) + 1) / (1 << 32) }

func (s *searcher) Queue(batch search.Batch) error {
	switch {
	case s.queued == depth:
		return errors.New("too many batches are queued")
	case batch.Count == 0 || batch.Count > s.room(batch.First):
		return fmt.Errorf("a batch at position %d holds from 1 to %d nonces, not %d", batch.First, s.room(batch.First), batch.Count)
	}
	s.queued++
	return s.start(s.pending[s.queued-1], batch)
}

func (s *searcher) start(b *pendingBatch, batch search.Batch) error {
	b.batch, b.started = batch, time.Now()
	header := s.prepare(batch.Job.HeaderAt(s.protocol, batch.First>>32<<32))
	scan := bounds{uint32(batch.First), uint32(batch.Count), batch.Job.Target.Top(), 1}
	if err := s.clear(); err != nil {
		return err
	}
	for i, stage := range s.stages {
		if err := s.kernels[i].SetArgs(1, scan, header); err != nil {
			return err
		}
		shape := search.Launch{Kernel: stage.kernel, Groups: int(batch.Count-1)/stage.noncesPerGroup + 1, LocalSize: stage.localSize}
		if err := b.Launch(s.kernels[i], shape); err != nil {
			return err
		}
	}
	if err := b.Start(s.winners, winnerWords); err != nil {
		return err
	}
	return s.queue.Flush()
}

// clear queues the zeroing of the winners' count and of the stages' counters.
func (s *searcher) clear() error {
	for buffer, memory := range s.memory {
		if buffer.cleared {
			if err := s.queue.Zero(memory, 0, buffer.words); err != nil {
				return err
			}
		}
	}
	return s.queue.Zero(s.winners, 0, winnerHeadWords)
}

func (s *searcher) Collect() (search.Result, error) {
	if s.queued == 0 {
		return search.Result{}, errors.New("no batch is queued")
	}
	b := s.pending[0]
	result := search.Result{Batch: b.batch}
	err := s.finish(b, &result)
	s.pending, s.queued = append(s.pending[1:], b), s.queued-1
	return result, err
}

// finish waits for a batch and adds what it found to the result.
func (s *searcher) finish(b *pendingBatch, result *search.Result) error {
	batch := b.batch
	if err := s.Await(b.started, batch.Count, b.Readback); err != nil {
		return err
	}
	launches, err := b.Launches()
	if err != nil {
		return err
	}
	result.Launches = append(result.Launches, launches...)

	found, outOfRoom := uint64(b.Words[0]), b.Words[1] != 0
	if found > winnerSlots || outOfRoom {
		return s.searchInParts(b, found, result)
	}
	for _, offset := range slices.Sorted(slices.Values(b.Words[winnerHeadWords:][:found])) {
		if uint64(offset) >= batch.Count {
			return fmt.Errorf("the device reports nonce %d of a batch of %d; it is computing wrongly", offset, batch.Count)
		}
		result.Finds = append(result.Finds, search.Find{Position: batch.First + uint64(offset)})
	}
	return nil
}

// searchInParts repeats a batch that overflowed: in halves, or in parts that should half fill the slots.
func (s *searcher) searchInParts(b *pendingBatch, found uint64, result *search.Result) error {
	batch := b.batch
	// Luck cannot double a thousand winners, and no list is shorter than the slots. This also ends the splitting.
	due := chance(batch.Job) * float64(batch.Count)
	if found > winnerSlots && float64(found) > 2*due || batch.Count <= winnerSlots {
		return fmt.Errorf("the device overflows with %d results where about %.0f are due; it is computing wrongly", found, due)
	}
	size := batch.Count*(winnerSlots/2)/max(found, winnerSlots) + 1
	for done := uint64(0); done < batch.Count; done += size {
		if err := s.start(b, search.Batch{Job: batch.Job, First: batch.First + done, Count: min(size, batch.Count-done)}); err != nil {
			return err
		}
		if err := s.finish(b, result); err != nil {
			return err
		}
	}
	return nil
}
