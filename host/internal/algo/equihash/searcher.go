package equihash

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"adit/host/internal/search"
	"adit/host/internal/work"
)

const (
	depth     = 3
	maxBatch  = 64
	maxQueues = 4

	// longestBacklog is the most work that is queued only to spare the host. A new job must be at work in 50 ms.
	longestBacklog = 46 * time.Millisecond
)

// solutionCapacity is the room for the solutions of some nonces. They average two, but come in families.
func solutionCapacity(nonces int) int { return 64 + 4*nonces }

func (z puzzle) solutionWords() int { return 1 + 1<<z.k }

func (z puzzle) resultWords(nonces int) int { return 1 + solutionCapacity(nonces)*z.solutionWords() }

// A searcher deals each batch's nonces out to its pipelines.
type searcher struct {
	*search.Session
	*solver
	protocol  *work.Protocol
	pipelines []*pipeline

	// The first `queued` batches are under way, the oldest first.
	pending []*pendingBatch
	queued  int
}

// A pendingBatch is on its way, with a buffer for each pipeline.
type pendingBatch struct {
	batch   search.Batch
	started time.Time
	results []*resultBuffer
	done    bool
}

// busy gives the buffers of the pipelines that have a part in the batch.
func (b *pendingBatch) busy() []*resultBuffer {
	return b.results[:min(len(b.results), int(b.batch.Count))]
}

func open(session *search.Session, description *solver, protocol *work.Protocol) *searcher {
	s := &searcher{Session: session, solver: description, protocol: protocol}
	for range description.queueCount {
		s.pipelines = append(s.pipelines, openPipeline(session, description))
	}
	for range depth {
		b, words := new(pendingBatch), s.resultWords(maxBatch)
		for _, p := range s.pipelines {
			r := &resultBuffer{onDevice: s.NewBuffer(words), Readback: s.NewReadback(p.queue, words)}
			s.Do(func() error { return p.queue.Zero(r.onDevice, 0, words) })
			b.results = append(b.results, r)
		}
		s.pending = append(s.pending, b)
	}
	return s
}

// Depth is what keeps a nonce queued on each pipeline while the host collects, beside one that is
// held back. Where a new job can afford it, there is a batch more, so that the host may sleep through
// two. On a processor a nonce takes seconds, and that would only delay new jobs.
func (s *searcher) Depth() int {
	switch fit := s.Fit(nil, 0); {
	case !s.Device.Info.GPU:
		return 1 + onlyIf(s.fused, 1)
	case s.fused && !s.keepsBusy(fit), s.Pacer.Lasts(depth*fit) <= longestBacklog:
		return depth
	}
	return 2
}

// keepsBusy says whether a batch, as the last one queued, gives each pipeline a nonce that is not held back.
func (s *searcher) keepsBusy(nonces uint64) bool {
	return nonces >= uint64(len(s.pipelines)*(1+onlyIf(s.fused, 1)))
}

func (s *searcher) Fit(*work.Job, uint64) uint64 {
	if s.batchSize > 0 {
		return uint64(s.batchSize)
	}
	// Two batches that are a little short let the host sleep longer than one that is a little long.
	least := uint64(len(s.pipelines))
	fit := s.Pacer.Fit(least, maxBatch)
	if fit > 2*least && s.Pacer.Lasts(depth*fit) > longestBacklog {
		return fit - least
	}
	return fit
}

func (s *searcher) Queue(batch search.Batch) error {
	switch {
	case s.queued == depth:
		return errors.New("too many batches are queued")
	case batch.Count == 0 || batch.Count > maxBatch:
		return fmt.Errorf("a batch holds from 1 to %d nonces, not %d", maxBatch, batch.Count)
	}
	b, count, pipelines := s.pending[s.queued], int(batch.Count), len(s.pipelines)
	b.batch, b.started, b.done = batch, time.Now(), false
	s.queued++
	for i := range count {
		p, r := s.pipelines[i%pipelines], b.results[i%pipelines]
		r.capacity = solutionCapacity(search.DivUp(count, pipelines))
		midstate := s.midstate(batch.Job.HeaderAt(s.protocol, batch.First+uint64(i)), batch.Job.Personal)
		if err := p.push(&nonce{midstate: midstate, tag: uint32(i), results: r, isFinal: i+pipelines >= count}); err != nil {
			return err
		}
	}
	return s.flush()
}

func (s *searcher) flush() error {
	for _, p := range s.pipelines {
		if err := p.queue.Flush(); err != nil {
			return err
		}
	}
	return nil
}

func (s *searcher) Collect() (search.Result, error) {
	if s.queued == 0 {
		return search.Result{}, errors.New("no batch is queued")
	}
	b := s.pending[0]
	if !b.done {
		if err := s.await(s.awaited()); err != nil {
			return search.Result{}, err
		}
	}
	s.pending, s.queued = append(s.pending[1:], b), s.queued-1
	result := search.Result{Batch: b.batch, NextIsDone: s.queued > 0 && s.pending[0].done}
	for _, r := range b.busy() {
		launches, err := r.Launches()
		if err != nil {
			return search.Result{}, err
		}
		finds, err := s.finds(b.batch, r)
		if err != nil {
			return search.Result{}, err
		}
		result.Launches, result.Finds = append(result.Launches, launches...), append(result.Finds, finds...)
	}
	order := func(a, b search.Find) int {
		return cmp.Or(cmp.Compare(a.Position, b.Position), bytes.Compare(a.Solution, b.Solution))
	}
	slices.SortFunc(result.Finds, order)
	result.Finds = slices.CompactFunc(result.Finds, func(a, b search.Find) bool { return order(a, b) == 0 })
	return result, nil
}

// awaited gives the batches to sleep through: the oldest, and the next too if a third keeps the
// device busy afterwards. A job's last shares wait for no other job.
func (s *searcher) awaited() []*pendingBatch {
	if b := s.pending; !s.Device.Punctual && s.queued == depth && s.keepsBusy(b[2].batch.Count) && b[0].batch.Job == b[1].batch.Job {
		return b[:2]
	}
	return s.pending[:1]
}

// await waits for the oldest batches. A nonce that is still held back has no successor, and goes on alone.
func (s *searcher) await(batches []*pendingBatch) error {
	var reads []*search.Readback
	var nonces uint64
	for _, b := range batches {
		for i, r := range b.busy() {
			if reads = append(reads, r.Readback); r.Started() {
				continue
			}
			if err := errors.Join(s.pipelines[i].advance(nil), s.pipelines[i].queue.Flush()); err != nil {
				return err
			}
		}
		b.done, nonces = true, nonces+b.batch.Count
	}
	return s.Await(batches[0].started, nonces, reads...)
}

// finds reads the results of kernels/equihash/expand.cl.
func (s *searcher) finds(batch search.Batch, r *resultBuffer) (finds []search.Find, err error) {
	count := int(r.Words[0] - r.counted)
	r.counted = r.Words[0]
	if count > r.capacity {
		return nil, fmt.Errorf("the device reports %d solutions for %d nonces; it is computing wrongly", count, batch.Count)
	}
	for words := range slices.Chunk(r.Words[1:1+count*s.solutionWords()], s.solutionWords()) {
		if uint64(words[0]) >= batch.Count {
			return nil, fmt.Errorf("the device reports nonce %d of a batch of %d; it is computing wrongly", words[0], batch.Count)
		}
		finds = append(finds, search.Find{Position: batch.First + uint64(words[0]), Solution: s.encode(slices.Clone(words[1:]))})
	}
	return finds, nil
}

// encode gives the minimal encoding of a tree's indices, which it puts in order.
func (z puzzle) encode(indices []uint32) []byte {
	for half := 1; half < len(indices); half *= 2 {
		for node := range slices.Chunk(indices, 2*half) {
			if node[0] > node[half] {
				for i := range half {
					node[i], node[half+i] = node[half+i], node[i]
				}
			}
		}
	}
	var pending uint64
	bits, width := 0, z.indexBits()
	solution := make([]byte, 0, len(indices)*width/8)
	for _, index := range indices {
		pending = pending<<width | uint64(index)
		for bits += width; bits >= 8; bits -= 8 {
			solution = append(solution, byte(pending>>(bits-8)))
		}
	}
	return solution
}
