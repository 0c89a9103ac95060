package kawpow

import (
	"encoding/binary"
	"runtime"
	"slices"
	"time"

	"adit/cl"
	"adit/host/internal/hash/progpow"
	"adit/host/internal/search"
	"adit/host/internal/work"
)

const (
	// The winners_t of kernels/kawpow/envelope.cl.
	winnerHeadWords, winnerSlots, mixWords = 2, 255, 8

	// batchTime is twice the usual, since a card's last hashes leave most of it idle for as long as sixteen take.
	batchTime = 30 * time.Millisecond
	// compilingBatchTime outlasts the tenth of a second for which NVIDIA's driver seems to take no launch during a build.
	compilingBatchTime = 4 * batchTime
	// stepTime is the length of a step of preparing.
	stepTime = 50 * time.Millisecond
)

// jobArgument is the job_t of kernels/kawpow/envelope.cl.
type jobArgument struct {
	firstState  [25]uint32
	lastPadding [9]uint32
	count       uint32
	target      [2]uint32
	one         uint32
}

func (c *chain) argumentFor(batch search.Batch) jobArgument {
	job := batch.Job
	return jobArgument{
		firstState: c.FirstState([32]byte(job.Header), work.KawPowNonce(job.Header)+batch.First), lastPadding: c.LastPadding,
		count: uint32(batch.Count), target: [2]uint32{job.Target.Top(), binary.LittleEndian.Uint32(job.Target[24:])}, one: 1,
	}
}

// newScanner makes one whose batches are multiples of `least`, and end before the nonce's low word wraps.
func newScanner(session *search.Session, p *search.Plan, least int, launch func(*search.Readback, search.Batch) error) *search.Scanner {
	session.Pacer.BatchTime = batchTime
	return session.NewScanner(search.Scan{
		HeadWords: winnerHeadWords, Slots: winnerSlots, SolutionWords: mixWords,
		BatchSize: uint64(p.Knobs.Number("batch_size")), Least: uint64(least), Launch: launch,
		Room: func(job *work.Job, first uint64) uint64 {
			return min(search.MostNonces, 1<<32-(work.KawPowNonce(job.Header)+first)%(1<<32))
		},
	})
}

// upload puts a light cache on the device, behind some other words.
func upload(s *search.Session, queue *cl.CommandQueue, before []uint32, cache *progpow.Cache) *cl.Buffer {
	buffer, offset := s.NewBuffer(len(before)+len(cache.Words)), 0
	// A write copies what it is given.
	for _, words := range [][]uint32{before, cache.Words} {
		for part := range slices.Chunk(words, 1<<20) {
			s.Do(func() error { return queue.Write(buffer, offset, part) })
			offset += len(part)
		}
	}
	runtime.KeepAlive(cache)
	return buffer
}

// closedWithin waits for a channel to be closed, for so long at most.
func closedWithin(patience time.Duration, done <-chan struct{}) bool {
	select {
	case <-done:
	case <-time.After(patience):
	}
	return closed(done)
}

func closed(done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	default:
		return false
	}
}
