package equihash

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"adit/host/internal/search"
	"adit/host/internal/search/searchtest"
	"adit/host/internal/work"
	"adit/internal/sample"
)

func TestThirdBatchIsQueuedOnlyIfANewJobCanWait(t *testing.T) {
	for _, c := range []struct {
		nonce     time.Duration
		batchSize int
		fused     bool
		want      int
	}{
		{3640 * time.Microsecond, 0, true, 3},
		{4 * time.Millisecond, 0, true, 2},
		{3640 * time.Microsecond, 16, true, 2},
		// A batch is then one nonce for each queue, and the last is held back.
		{30 * time.Millisecond, 0, true, 3},
		{30 * time.Millisecond, 0, false, 2},
		{30 * time.Millisecond, 1, false, 2},
	} {
		s := &searcher{
			Session: &search.Session{Device: &search.Device{Info: sample.H100()}, Pacer: search.Pacer{SecondsEach: c.nonce.Seconds()}}, solver: &solver{fused: c.fused, batchSize: c.batchSize},
			pipelines: make([]*pipeline, 2),
		}
		if got := s.Depth(); got != c.want {
			t.Errorf("%v a nonce, batch_size=%d, fused %v: %d batches, want %d", c.nonce, c.batchSize, c.fused, got, c.want)
		}
	}
}

func TestBatchesAreCutSoThatThreeFitTheBacklog(t *testing.T) {
	for _, c := range []struct {
		nonce  time.Duration
		queues int
		want   uint64
	}{
		{3000 * time.Microsecond, 1, 5},
		{3300 * time.Microsecond, 1, 4},
		{2800 * time.Microsecond, 2, 4},
		// Half the batch would spare the host nothing.
		{4000 * time.Microsecond, 2, 4},
	} {
		s := &searcher{solver: &solver{}, pipelines: make([]*pipeline, c.queues), Session: &search.Session{Pacer: search.Pacer{SecondsEach: c.nonce.Seconds()}}}
		if got := s.Fit(nil, 0); got != c.want {
			t.Errorf("%v a nonce on %d queues: a batch of %d, want %d", c.nonce, c.queues, got, c.want)
		}
	}
}

func TestBatchesThatAreAwaitedTogetherLoseNothing(t *testing.T) {
	a, knobs := parseSetting(t, "48,5 variant=fused queues=2")
	device := searchtest.OpenDevice(t)
	// A full nap would outlast the second batch, and hide a wait that leaves it out.
	device.Nap = func(time.Duration) { time.Sleep(100 * time.Microsecond) }
	s, random := searchtest.Open(t, device, a, knobs), rand.New(rand.NewPCG(5, 1))
	job, other := searchtest.RandomJob(random, a, 1), searchtest.RandomJob(random, a, 1)
	for name, c := range map[string]struct {
		second    *work.Job
		lastCount uint64
		punctual  bool
		together  bool
	}{
		"one job":             {job, 4, false, true},
		"a punctual device":   {job, 4, true, false},
		"a new job":           {other, 4, false, false},
		"a short third batch": {job, 3, false, false},
	} {
		device.Punctual = c.punctual
		batches := []search.Batch{{Job: job, Count: 9}, {Job: c.second, First: 9, Count: 8}, {Job: c.second, First: 17, Count: c.lastCount}}
		want := searchtest.Search(t, s, batches...)
		for _, batch := range batches {
			if err := s.Queue(batch); err != nil {
				t.Fatal(err)
			}
		}
		for i, batch := range batches {
			got, err := s.Collect()
			if err != nil || got.Batch != batch || len(got.Finds) == 0 || !slices.EqualFunc(got.Finds, want[i], searchtest.SameFind) {
				t.Errorf("%s, batch %d: %d finds, and alone %d; %v", name, i, len(got.Finds), len(want[i]), err)
			}
			if got.NextIsDone != (c.together && i == 0) {
				t.Errorf("%s, batch %d: NextIsDone is %v", name, i, got.NextIsDone)
			}
		}
	}
}
