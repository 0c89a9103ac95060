package search

import (
	"cmp"
	"time"
)

const (
	// batchTime is what a batch should last. A new job waits for the two or three in flight,
	// and Windows resets a card whose launch takes two seconds.
	batchTime = 15 * time.Millisecond

	shortestNap = 100 * time.Microsecond
	longestNap  = 2 * batchTime
)

// A Pacer learns a device's speed from its finished batches. That sizes the next batch, and lets
// the host sleep through most of one: some drivers spin a core in every call that waits.
type Pacer struct {
	// BatchTime, unless it is 0, takes the place of the usual.
	BatchTime time.Duration
	// SecondsEach is the time for one position, or 0 before the first batch.
	SecondsEach float64
	// evidence is the positions on which that rests, the older batches' counting for less.
	evidence float64
	// doubted is the seconds of the last batch that were too many to believe.
	doubted      float64
	lastFinished time.Time
	// late counts the batches in a row that were done when they were due, and perhaps long before.
	late int
}

// Fit gives the positions for one batchTime: a multiple of `least`, and at most `most`.
func (p *Pacer) Fit(least, most uint64) uint64 {
	if p.SecondsEach == 0 {
		return min(least, most)
	}
	steps := uint64(cmp.Or(p.BatchTime, batchTime).Seconds()/p.SecondsEach/float64(least) + 0.5)
	return min(max(steps, 1)*least, most)
}

// Lasts gives the time that some positions should take, or 0 before the first batch.
func (p *Pacer) Lasts(positions uint64) time.Duration {
	return time.Duration(p.SecondsEach * float64(positions) * float64(time.Second))
}

// pace naps until a batch is done. Waking costs processor time, so it sleeps through nearly the whole
// batch: that is due a 64th early, and twice as early after each late batch, until one is found still running.
func (p *Pacer) pace(queued time.Time, positions uint64, sleep func(time.Duration), isDone func() (bool, error)) error {
	began := queued
	if p.lastFinished.After(queued) {
		began = p.lastFinished
	}
	// A self-test's small batch is mostly its launch, so a far larger one may be done much sooner than it suggests.
	expected := p.Lasts(min(positions, uint64(p.evidence)))
	due, early := began.Add(expected-expected/64<<p.late), false
	for {
		done, err := isDone()
		if err != nil {
			return err
		}
		if done {
			break
		}
		nap := time.Until(due)
		if nap <= 0 {
			nap, early = time.Since(began)/8, true
		}
		// The cap keeps one slow batch from making the host oversleep the next.
		sleep(min(max(nap, shortestNap), longestNap))
	}
	if p.lastFinished, p.late = time.Now(), min(p.late+1, 6); early {
		p.late = 0
	}
	p.learn(p.lastFinished.Sub(began).Seconds(), float64(positions))
	return nil
}

// learn counts a batch by its size. One odd one among equals, held up or found already done, moves the estimate only a little.
func (p *Pacer) learn(seconds, positions float64) {
	if p.SecondsEach == 0 {
		p.SecondsEach = seconds / positions
	}
	expected := p.SecondsEach * positions
	if seconds < expected {
		// If the host woke late for the last batch, this one was running by then.
		seconds = min(seconds+p.doubted, expected)
	}
	p.doubted = max(seconds-4*expected, 0)
	p.evidence = p.evidence*3/4 + positions
	p.SecondsEach += (seconds - p.doubted - expected) / p.evidence
}
