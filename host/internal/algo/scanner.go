package algo

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"adit/cl"
	"adit/host/internal/work"
)

// scanDepth batches are in flight, so that the device starts one while the host reads the other.
const scanDepth = 2

// A scanner is the Searcher of every nonce scan. A batch clears its counters, launches the stages
// and reads its winners back, all on one queue and without a wait.
type scanner struct {
	*session
	scan
	protocol  *work.Protocol
	batchSize uint64
	pacer     pacer

	queue   *cl.CommandQueue
	kernels []*cl.Kernel
	memory  map[*scanBuffer]*cl.Buffer
	winners *cl.Buffer

	// The first `queued` flights are under way, the oldest first.
	flights []*flight
	queued  int
}

// A flight is a batch on its way, and the host memory where its winners land.
type flight struct {
	batch   Batch
	winners *cl.HostBuffer
	started time.Time
	landed  *cl.Event
	log     launchLog
}

func openScanner(session *session, programs []*cl.Program, description scan, protocol *work.Protocol, batchSize uint64) *scanner {
	s := &scanner{session: session, scan: description, protocol: protocol, batchSize: batchSize, memory: map[*scanBuffer]*cl.Buffer{}}
	s.queue = s.newQueue()
	s.winners = s.newBuffer(winnerWords)
	for range scanDepth {
		s.flights = append(s.flights, &flight{winners: s.newHostBuffer(s.queue, winnerWords)})
	}
	for _, buffer := range s.buffers() {
		s.memory[buffer] = s.newBuffer(buffer.words)
	}
	for _, stage := range s.stages {
		args := slices.Clone(stage.args)
		for i, arg := range args {
			if buffer, ok := arg.(*scanBuffer); ok {
				args[i] = s.memory[buffer]
			}
		}
		kernel := s.newKernel(programs[stage.program], stage.kernel, s.winners)
		s.do(func() error { return kernel.SetArgs(3, args...) })
		s.kernels = append(s.kernels, kernel)
	}
	return s
}

func (s *scanner) Depth() int { return scanDepth }

func (s *scanner) Fit(job *work.Job, first uint64) uint64 {
	most := s.room(first)
	if s.batchSize > 0 {
		return min(s.batchSize, most)
	}
	// At an easy target the winners, not the time, set the size.
	most = min(most, uint64(winnerSlots/2/chance(job)))
	return s.pacer.fit(uint64(s.stages[0].noncesPerGroup*s.device.info.ComputeUnits), most)
}

// room is the most that a batch can hold: past the last nonce begins another header.
func (s *scanner) room(first uint64) uint64 { return min(s.capacity, 1<<32-first%(1<<32)) }

// chance is the part of all nonces that a kernel reports.
func chance(job *work.Job) float64 { return (float64(job.Target.Top()) + 1) / (1 << 32) }

func (s *scanner) Queue(batch Batch) error {
	switch {
	case s.queued == scanDepth:
		return errors.New("too many batches are queued")
	case batch.Count == 0 || batch.Count > s.room(batch.First):
		return fmt.Errorf("a batch at position %d holds from 1 to %d nonces, not %d", batch.First, s.room(batch.First), batch.Count)
	}
	s.queued++
	return s.start(s.flights[s.queued-1], batch)
}

func (s *scanner) start(f *flight, batch Batch) error {
	f.batch, f.started = batch, time.Now()
	header := s.prepare(batch.Job.HeaderAt(s.protocol, batch.First>>32<<32))
	bounds := []uint32{uint32(batch.First), uint32(batch.Count), batch.Job.Target.Top(), 1}
	if err := s.clear(); err != nil {
		return err
	}
	for i, stage := range s.stages {
		if err := s.kernels[i].SetArgs(1, bounds, header); err != nil {
			return err
		}
		shape := Launch{Kernel: stage.kernel, Groups: int(batch.Count-1)/stage.noncesPerGroup + 1, LocalSize: stage.localSize}
		if err := s.launch(s.queue, s.kernels[i], shape, &f.log); err != nil {
			return err
		}
	}
	var err error
	if f.landed, err = s.queue.StartRead(s.winners, f.winners, winnerWords); err != nil {
		return err
	}
	return s.queue.Flush()
}

// clear queues the zeroing of the winners' count and of the stages' counters.
func (s *scanner) clear() error {
	for buffer, memory := range s.memory {
		if buffer.cleared {
			if err := s.queue.Zero(memory, 0, buffer.words); err != nil {
				return err
			}
		}
	}
	return s.queue.Zero(s.winners, 0, winnerHeadWords)
}

func (s *scanner) Collect() (Result, error) {
	if s.queued == 0 {
		return Result{}, errors.New("no batch is queued")
	}
	f := s.flights[0]
	result := Result{Batch: f.batch}
	err := s.finish(f, &result)
	s.flights, s.queued = append(s.flights[1:], f), s.queued-1
	return result, err
}

// finish waits for a flight and adds what it found to the result.
func (s *scanner) finish(f *flight, result *Result) error {
	batch, landed := f.batch, f.landed
	f.landed = nil
	if err := s.pacer.await(f.started, batch.Count, s.device.Nap, landed); err != nil {
		return err
	}
	launches, err := f.log.take()
	if err != nil {
		return err
	}
	result.Launches = append(result.Launches, launches...)

	found, outOfRoom := uint64(f.winners.Words[0]), f.winners.Words[1] != 0
	if found > winnerSlots || outOfRoom {
		return s.searchInParts(f, found, result)
	}
	for _, offset := range slices.Sorted(slices.Values(f.winners.Words[winnerHeadWords:][:found])) {
		if uint64(offset) >= batch.Count {
			return fmt.Errorf("the device reports nonce %d of a batch of %d; it is computing wrongly", offset, batch.Count)
		}
		result.Finds = append(result.Finds, Find{Position: batch.First + uint64(offset)})
	}
	return nil
}

// searchInParts repeats a batch that overflowed: in halves, or in parts that should half fill the slots.
func (s *scanner) searchInParts(f *flight, found uint64, result *Result) error {
	batch := f.batch
	// Luck cannot double a thousand winners, and no list is shorter than the slots. This also ends the splitting.
	due := chance(batch.Job) * float64(batch.Count)
	if found > winnerSlots && float64(found) > 2*due || batch.Count <= winnerSlots {
		return fmt.Errorf("the device overflows with %d winners where about %.0f are due; it is computing wrongly", found, due)
	}
	size := batch.Count*(winnerSlots/2)/max(found, winnerSlots) + 1
	for done := uint64(0); done < batch.Count; done += size {
		if err := s.start(f, Batch{Job: batch.Job, First: batch.First + done, Count: min(size, batch.Count-done)}); err != nil {
			return err
		}
		if err := s.finish(f, result); err != nil {
			return err
		}
	}
	return nil
}

func (s *scanner) Close() {
	for _, f := range s.flights {
		f.log.discard()
		if f.landed != nil {
			f.landed.Release()
			f.landed = nil
		}
	}
	s.session.Close()
}
