package algo

import (
	"time"

	"adit/cl"
)

const (
	// batchTime is what a batch should last. With two in flight a new job waits for twice that at most,
	// and Windows resets a card whose launch takes two seconds.
	batchTime = 16 * time.Millisecond

	shortestNap = 100 * time.Microsecond
	longestNap  = 20 * time.Millisecond
)

// A pacer learns a device's speed from its finished batches. That sizes the next batch, and lets
// the host sleep through most of one: some drivers spin a core in every call that waits.
type pacer struct {
	// secondsEach is the time for one position, or 0 before the first batch.
	secondsEach  float64
	lastFinished time.Time
	// trusted says that the last batch was still running after the first nap. If not, it may have been
	// done long before, and the next one is watched from its start.
	trusted bool
}

// fit gives the positions for one batchTime: a multiple of `least`, and at most `most`.
func (p *pacer) fit(least, most uint64) uint64 {
	if p.secondsEach == 0 {
		return min(least, most)
	}
	steps := uint64(batchTime.Seconds()/p.secondsEach/float64(least) + 0.5)
	return min(max(steps, 1)*least, most)
}

// await sleeps until the events of a batch are done, and releases them. Their queues must have been flushed.
func (p *pacer) await(queued time.Time, positions uint64, events ...*cl.Event) error {
	for _, event := range events {
		defer event.Release()
	}
	began := queued
	if p.lastFinished.After(queued) {
		began = p.lastFinished
	}
	expected := time.Duration(p.secondsEach * float64(positions) * float64(time.Second))
	nap, naps := time.Duration(0), 0
	if p.trusted {
		// The first nap is capped, so that one slow batch cannot make the host oversleep the next.
		nap = min(time.Until(began.Add(expected*7/8)), longestNap)
	}
	for len(events) > 0 {
		done, err := events[0].Done()
		if err != nil {
			return err
		}
		if done {
			events = events[1:]
			continue
		}
		sleep(max(nap, shortestNap))
		nap, naps = min(time.Since(began)/4, longestNap), naps+1
	}
	p.lastFinished, p.trusted = time.Now(), naps > 1
	seen := p.lastFinished.Sub(began).Seconds() / float64(positions)
	if p.secondsEach == 0 {
		p.secondsEach = seen
	}
	// One odd batch, held up or found already done, moves the estimate only a little.
	p.secondsEach += (min(seen, 4*p.secondsEach) - p.secondsEach) / 4
	return nil
}
