package algo

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"adit/cl"
	"adit/host/internal/work"
)

const (
	solverDepth    = 3
	maxSolverBatch = 64
	maxQueues      = 4

	// longestBacklog is the most work that is queued only to spare the host. A new job must be at work in 50 ms.
	longestBacklog = 46 * time.Millisecond
)

// solutionCapacity is the room for the solutions of some nonces. They average two, but come in families.
func solutionCapacity(nonces int) int { return 64 + 4*nonces }

func (z puzzle) solutionWords() int { return 1 + 1<<z.k }

func (z puzzle) resultWords(nonces int) int { return 1 + solutionCapacity(nonces)*z.solutionWords() }

// A solverSearcher is Equihash's Searcher. It deals each batch's nonces out to its pipelines.
type solverSearcher struct {
	*session
	*solver
	protocol  *work.Protocol
	pipelines []*pipeline
	pacer     pacer

	// The first `queued` voyages are under way, the oldest first.
	voyages []*voyage
	queued  int
}

// A voyage is a batch on its way, with a haul for each pipeline.
type voyage struct {
	batch   Batch
	started time.Time
	hauls   []*haul
	arrived bool
}

// busy gives the hauls of the pipelines that have a part in the batch.
func (v *voyage) busy() []*haul { return v.hauls[:min(len(v.hauls), int(v.batch.Count))] }

func openSolver(session *session, programs []*cl.Program, description *solver, protocol *work.Protocol) *solverSearcher {
	s := &solverSearcher{session: session, solver: description, protocol: protocol}
	for range description.queueCount {
		s.pipelines = append(s.pipelines, openPipeline(session, programs, description))
	}
	for range solverDepth {
		v, words := new(voyage), s.resultWords(maxSolverBatch)
		for _, p := range s.pipelines {
			h := &haul{results: s.newBuffer(words), host: s.newHostBuffer(p.queue, words)}
			s.do(func() error { return p.queue.Zero(h.results, 0, words) })
			v.hauls = append(v.hauls, h)
		}
		s.voyages = append(s.voyages, v)
	}
	return s
}

// Depth is what keeps a nonce queued on each pipeline while the host collects, beside one that is
// held back. Where a new job can afford it, there is a batch more, so that the host may sleep through
// two. On a processor a nonce takes seconds, and that would only delay new jobs.
func (s *solverSearcher) Depth() int {
	switch fit := s.Fit(nil, 0); {
	case !s.device.info.GPU:
		return 1 + onlyIf(s.fused, 1)
	case s.fused && !s.keepsBusy(fit), s.pacer.lasts(solverDepth*fit) <= longestBacklog:
		return solverDepth
	}
	return 2
}

// keepsBusy says whether a batch, as the last one queued, gives each pipeline a nonce that is not held back.
func (s *solverSearcher) keepsBusy(nonces uint64) bool {
	return nonces >= uint64(len(s.pipelines)*(1+onlyIf(s.fused, 1)))
}

func (s *solverSearcher) Fit(*work.Job, uint64) uint64 {
	if s.batchSize > 0 {
		return uint64(s.batchSize)
	}
	// Two batches that are a little short let the host sleep longer than one that is a little long.
	least := uint64(len(s.pipelines))
	fit := s.pacer.fit(least, maxSolverBatch)
	if fit > 2*least && s.pacer.lasts(solverDepth*fit) > longestBacklog {
		return fit - least
	}
	return fit
}

func (s *solverSearcher) Queue(batch Batch) error {
	switch {
	case s.queued == solverDepth:
		return errors.New("too many batches are queued")
	case batch.Count == 0 || batch.Count > maxSolverBatch:
		return fmt.Errorf("a batch holds from 1 to %d nonces, not %d", maxSolverBatch, batch.Count)
	}
	v, count, pipelines := s.voyages[s.queued], int(batch.Count), len(s.pipelines)
	v.batch, v.started, v.arrived = batch, time.Now(), false
	s.queued++
	for i := range count {
		p, h := s.pipelines[i%pipelines], v.hauls[i%pipelines]
		h.capacity = solutionCapacity(divUp(count, pipelines))
		midstate := s.midstate(batch.Job.HeaderAt(s.protocol, batch.First+uint64(i)), batch.Job.Personal)
		if err := p.push(&nonce{midstate: midstate, tag: uint32(i), haul: h, isFinal: i+pipelines >= count}); err != nil {
			return err
		}
	}
	return s.flush()
}

func (s *solverSearcher) flush() error {
	for _, p := range s.pipelines {
		if err := p.queue.Flush(); err != nil {
			return err
		}
	}
	return nil
}

func (s *solverSearcher) Collect() (Result, error) {
	if s.queued == 0 {
		return Result{}, errors.New("no batch is queued")
	}
	v := s.voyages[0]
	if !v.arrived {
		if err := s.land(s.awaited()); err != nil {
			return Result{}, err
		}
	}
	s.voyages, s.queued = append(s.voyages[1:], v), s.queued-1
	result := Result{Batch: v.batch, NextIsDone: s.queued > 0 && s.voyages[0].arrived}
	for _, h := range v.busy() {
		launches, err := h.log.take()
		if err != nil {
			return Result{}, err
		}
		finds, err := s.finds(v.batch, h)
		if err != nil {
			return Result{}, err
		}
		result.Launches, result.Finds = append(result.Launches, launches...), append(result.Finds, finds...)
	}
	order := func(a, b Find) int {
		return cmp.Or(cmp.Compare(a.Position, b.Position), bytes.Compare(a.Solution, b.Solution))
	}
	slices.SortFunc(result.Finds, order)
	result.Finds = slices.CompactFunc(result.Finds, func(a, b Find) bool { return order(a, b) == 0 })
	return result, nil
}

// awaited gives the voyages to sleep through: the oldest, and the next too if a third keeps the
// device busy afterwards. A job's last shares wait for no other job.
func (s *solverSearcher) awaited() []*voyage {
	v := s.voyages
	if !s.device.Punctual && s.queued == solverDepth && s.keepsBusy(v[2].batch.Count) && v[0].batch.Job == v[1].batch.Job {
		return v[:2]
	}
	return v[:1]
}

// land waits for the oldest voyages. A nonce that is still held back has no successor, and goes on alone.
func (s *solverSearcher) land(voyages []*voyage) error {
	for _, v := range voyages {
		for i, h := range v.busy() {
			if h.landed == nil {
				if err := errors.Join(s.pipelines[i].advance(nil), s.pipelines[i].queue.Flush()); err != nil {
					return err
				}
			}
		}
	}
	var events []*cl.Event
	var nonces uint64
	for _, v := range voyages {
		for _, h := range v.busy() {
			events, h.landed = append(events, h.landed), nil
		}
		v.arrived, nonces = true, nonces+v.batch.Count
	}
	return s.pacer.await(voyages[0].started, nonces, s.device.Nap, events...)
}

// finds reads the results of kernels/equihash/expand.cl.
func (s *solverSearcher) finds(batch Batch, h *haul) (finds []Find, err error) {
	count := int(h.host.Words[0] - h.counted)
	h.counted = h.host.Words[0]
	if count > h.capacity {
		return nil, fmt.Errorf("the device reports %d solutions for %d nonces; it is computing wrongly", count, batch.Count)
	}
	for words := range slices.Chunk(h.host.Words[1:1+count*s.solutionWords()], s.solutionWords()) {
		if uint64(words[0]) >= batch.Count {
			return nil, fmt.Errorf("the device reports nonce %d of a batch of %d; it is computing wrongly", words[0], batch.Count)
		}
		finds = append(finds, Find{Position: batch.First + uint64(words[0]), Solution: s.encode(slices.Clone(words[1:]))})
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

func (s *solverSearcher) Close() {
	for _, v := range s.voyages {
		for _, h := range v.hauls {
			h.log.discard()
			if h.landed != nil {
				h.landed.Release()
			}
		}
	}
	s.session.Close()
}
