package worker

import (
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"adit/host/internal/algo/scan"
	"adit/host/internal/search"
	"adit/host/internal/work"
)

// sevens is a hash that wins at each nonce that ends in 7, and misses narrowly at each that ends in 8.
var sevens = func() *search.Algorithm {
	job := &work.Job{Header: make([]byte, work.BitcoinHeaderSize), Target: work.Target{0: 1}}
	return &search.Algorithm{
		Name: "sevens",
		Hash: func(header, _ []byte) work.Hash {
			return map[byte]work.Hash{7: {0: 1}, 8: {0: 2}, 9: {31: 1}}[max(header[work.BitcoinNonceOffset]%10, 6)]
		},
		KnownAnswers: []search.KnownAnswer{{Batch: search.Batch{Job: job, Count: 30}, Want: []search.Find{{Position: 7}, {Position: 17}, {Position: 27}}}},
		Check:        scan.Algorithms()[0].Check,
		MayMiss:      func(known int) int { return known / 3 },
	}
}()

// A fakeSearcher takes a millisecond for each batch of four, and reports the positions that `finds` picks.
type fakeSearcher struct {
	finds func(position uint64) bool
	// delay is added to each batch's time.
	delay time.Duration
	// paired has it wait for the batch at each multiple of eight and the next together.
	paired bool
	queued []search.Batch
	// starved counts the batches that were collected with none queued behind them.
	starved int
}

func (s *fakeSearcher) Depth() int                   { return 2 }
func (s *fakeSearcher) Fit(*work.Job, uint64) uint64 { return 4 }
func (s *fakeSearcher) Close()                       {}

func (s *fakeSearcher) Queue(b search.Batch) error {
	if s.queued = append(s.queued, b); len(s.queued) > s.Depth() || b.Count > 4 || b.Count == 0 {
		return errors.New("the searcher's limits were broken")
	}
	return nil
}

func (s *fakeSearcher) Collect() (search.Result, error) {
	time.Sleep(time.Millisecond + s.delay)
	r := search.Result{Batch: s.queued[0], Launches: make([]search.Launch, 1)}
	if s.queued = s.queued[1:]; len(s.queued) == 0 {
		s.starved++
	}
	r.NextIsDone = s.paired && r.First%8 == 0 && len(s.queued) > 0
	for position := r.First; position < r.First+r.Count; position++ {
		if s.finds(position) {
			r.Finds = append(r.Finds, search.Find{Position: position})
		}
	}
	return r, nil
}

func TestSelfTest(t *testing.T) {
	for _, c := range []struct {
		finds []uint64
		want  string
	}{
		{[]uint64{7, 17, 27}, ""},
		{[]uint64{7, 8, 27}, ""},
		{[]uint64{7, 8, 18, 28}, "missed 2 of the 3 results"},
		{nil, "missed 3 of the 3 results"},
		{[]uint64{7, 17, 19, 27}, "a wrong result at position 19"},
	} {
		err := selfTest(sevens, sevens.KnownAnswers, &fakeSearcher{finds: func(p uint64) bool { return slices.Contains(c.finds, p) }}, func(*Result) {})
		failure := &Failure{}
		if errors.As(err, &failure); (err == nil) != (c.want == "") || failure.Wrong != (c.want != "") || !strings.Contains(failure.Text, c.want) {
			t.Errorf("with the finds %v: %v", c.finds, err)
		}
	}
	if err := selfTest(&search.Algorithm{}, nil, nil, nil); err == nil {
		t.Error("a self-test with no known answers passed")
	}
}

func TestSelfTestSearchesTheFirstAnswerBehindAnother(t *testing.T) {
	answers := make([]search.KnownAnswer, 2)
	for i := range answers {
		first := uint64(10*i + 7)
		answers[i] = search.KnownAnswer{Batch: search.Batch{Job: sevens.KnownAnswers[0].Batch.Job, First: first, Count: 1}, Want: []search.Find{{Position: first}}}
	}
	// Only a batch that follows none finds the first answer.
	searched := 0
	searcher := &fakeSearcher{finds: func(p uint64) bool { searched++; return p == 17 || searched == 1 }}
	if err := selfTest(sevens, answers, searcher, func(*Result) {}); err == nil || !strings.Contains(err.Error(), "missed 1 of the 1") {
		t.Errorf("the self-test gives %v", err)
	}
}

func TestCheck(t *testing.T) {
	wrong := errors.New("wrong")
	puzzle := &search.Algorithm{
		Protocol: work.Protocol{Dialect: work.Zcash},
		Hash:     func(_, solution []byte) work.Hash { return work.Hash{31: solution[0]} },
		Check: func(find work.Share, thorough bool) error {
			return map[bool]error{true: wrong}[thorough && find.Solution[1] == '!']
		},
	}
	job := &work.Job{Header: make([]byte, work.ZcashHeaderSize), FreeBytes: 1, Target: work.Target{31: 'b'}}
	for _, c := range []struct {
		name                  string
		position              uint64
		solutions             string
		shares, sound, faults int
	}{
		{"at, under and over the target", 17, "b. a. c.", 2, 3, 0},
		{"given twice", 17, "a. a.", 1, 1, 0},
		{"a wrong share", 17, "a!", 0, 0, 1},
		{"wrong, no share, in the sample", 16, "c!", 0, 0, 1},
		{"wrong, no share, not in the sample", 17, "c!", 0, 1, 0},
		{"before the batch", 9, "a.", 0, 0, 1},
		{"after the batch", 20, "a.", 0, 0, 1},
	} {
		result := &Result{First: 10, Count: 10}
		for solution := range strings.FieldsSeq(c.solutions) {
			result.Finds = append(result.Finds, search.Find{Position: c.position, Solution: []byte(solution)})
		}
		result.Job = job
		if got := Check(puzzle, result, 16); len(got.Shares) != c.shares || got.Sound != c.sound || len(got.Faults) != c.faults {
			t.Errorf("%s: %+v", c.name, got)
		}
	}
}

func TestChildCarriesOutOrders(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		fromChild, childOut := io.Pipe()
		childIn, toChild := io.Pipe()
		// The batches are too slow to be gathered, so each one shows.
		c, searcher := newChild(childOut), &fakeSearcher{delay: reportEvery, finds: func(p uint64) bool { return p%10 == 7 }}
		ended := make(chan error)
		go c.listen(childIn)
		go func() { ended <- c.work(sevens, sevens.KnownAnswers, searcher, Ready{}) }()

		decoder, encoder := gob.NewDecoder(fromChild), gob.NewEncoder(toChild)
		send := func(order Order) {
			if err := encoder.Encode(order); err != nil {
				t.Fatal(err)
			}
		}
		// until reads up to a message, and gives the first positions of the batches on the way.
		until := func(last func(message) bool) (firsts []uint64, m message) {
			for m = (message{}); !last(m); {
				m = message{}
				if err := decoder.Decode(&m); err != nil {
					t.Fatal(err)
				}
				if m.Report.Result != nil {
					firsts = append(firsts, m.Report.Result.First)
				}
			}
			return firsts, m
		}
		batchAt := func(first uint64) func(message) bool {
			return func(m message) bool { return m.Report.Result != nil && m.Report.Result.First == first }
		}
		until(func(m message) bool { return m.Ready != nil })
		searcher.starved = 0

		job := sevens.KnownAnswers[0].Batch.Job
		send(Order{Tasks: []Task{{1, job, 0, 6}, {2, job, 100, 100}, {3, job, 300, 1}}})
		if firsts, _ := until(batchAt(100)); !slices.Equal(firsts, []uint64{0, 4, 100}) {
			t.Errorf("the batches begin at %v", firsts)
		}
		send(Order{Drop: true, Tasks: []Task{{4, job, 200, 5}}})
		if _, m := until(func(m message) bool { return m.Report.Dropped != nil }); !slices.Equal(m.Report.Dropped.Tasks, []Task{{2, nil, 112, 88}, {3, nil, 300, 1}}) {
			t.Errorf("it dropped %v", m.Report.Dropped.Tasks)
		}
		if firsts, _ := until(batchAt(204)); !slices.Equal(firsts, []uint64{104, 108, 200, 204}) || searcher.starved != 1 {
			t.Errorf("after the drop they begin at %v, and the device ran dry %d times", firsts, searcher.starved)
		}

		send(Order{SelfTest: true, Tasks: []Task{{5, job, 400, 1}}})
		if firsts, _ := until(func(m message) bool { return m.Report.Tested }); len(firsts) > 0 {
			t.Errorf("the batches at %v came before the self-test", firsts)
		}
		until(batchAt(400))
		send(Order{Setup: &Setup{}})
		if err := errors.Join(<-ended, toChild.Close()); err != nil {
			t.Error(err)
		}
	})
}

func TestBatchesAreGatheredUntilOneHasAShare(t *testing.T) {
	job := sevens.KnownAnswers[0].Batch.Job
	for name, c := range map[string]struct {
		tasks []Task
		finds []uint64
		// Each result is its task, first position, count, time and finds.
		want string
	}{
		"nothing found":    {[]Task{{1, job, 0, 4400}}, nil, "1 0+2000 500ms [], 1 2000+2000 500ms [], 1 4000+400 100ms []"},
		"a share":          {[]Task{{1, job, 0, 40}}, []uint64{17}, "1 0+20 5ms [17], 1 20+20 5ms []"},
		"finds that lose":  {[]Task{{1, job, 0, 40}}, []uint64{8, 9, 27, 38}, "1 0+28 7ms [8 9 27], 1 28+12 3ms [38]"},
		"tasks that touch": {[]Task{{1, job, 0, 6}, {2, job, 6, 9}}, nil, "1 0+6 2ms [], 2 6+9 3ms []"},
	} {
		synctest.Test(t, func(t *testing.T) {
			var got []string
			searcher := &fakeSearcher{finds: func(p uint64) bool { return slices.Contains(c.finds, p) }}
			err := drain(&inbox{tasks: c.tasks}, sevens, searcher, func(r *Result) {
				var found []uint64
				for _, find := range r.Finds {
					found = append(found, find.Position)
				}
				got = append(got, fmt.Sprintf("%d %d+%d %v %v", r.Task, r.First, r.Count, r.Took, found))
				if len(r.Launches) != int(r.Took/time.Millisecond) || r.Longest != time.Millisecond {
					t.Errorf("%s: %d launches in %v, the longest of %v", name, len(r.Launches), r.Took, r.Longest)
				}
			})
			if text := strings.Join(got, ", "); err != nil || text != c.want || searcher.starved != 1 {
				t.Errorf("%s: %v, after the results %s; the device ran dry %d times", name, err, text, searcher.starved)
			}
		})
	}
}

func TestBatchesThatEndTogetherAreReportedTogether(t *testing.T) {
	job := sevens.KnownAnswers[0].Batch.Job
	// There are shares in the first of a pair, in the second, and in a first whose second is another task's.
	searcher := &fakeSearcher{paired: true, finds: func(p uint64) bool { return p == 17 || p == 37 || p == 57 }}
	var got []string
	err := drain(&inbox{tasks: []Task{{1, job, 0, 60}, {2, job, 60, 8}}}, sevens, searcher, func(r *Result) {
		got = append(got, fmt.Sprintf("%d+%d", r.First, r.Count))
	})
	if want := []string{"0+24", "24+16", "40+20", "60+8"}; err != nil || !slices.Equal(got, want) {
		t.Errorf("%v, after the results %v", err, got)
	}
}

func TestShareIsReportedThoughTheNextBatchFails(t *testing.T) {
	job := sevens.KnownAnswers[0].Batch.Job
	// The searcher refuses an empty batch, which is queued once the one with the share has finished.
	tasks := &inbox{tasks: []Task{{1, job, 4, 8}, {2, job, 100, 0}}}
	var finds []search.Find
	err := drain(tasks, sevens, &fakeSearcher{finds: func(p uint64) bool { return p == 7 }}, func(r *Result) { finds = append(finds, r.Finds...) })
	if err == nil || len(finds) != 1 {
		t.Errorf("%v, after the finds %v", err, finds)
	}
}

func TestFixedBatchSizeStretchesThePatience(t *testing.T) {
	for size, want := range map[string]time.Duration{"0": time.Second, "4000": 40 * time.Second} {
		if got := fullBatchTime(&Result{Count: 100, Fit: 4000, Took: time.Second}, search.Knobs{"batch_size": size}); got != want {
			t.Errorf("with batch_size = %s a batch is expected to take %v", size, got)
		}
	}
}

func TestWatchdog(t *testing.T) {
	finished := func(took time.Duration) *message {
		return &message{Report: Report{Result: &Result{Count: 1, Took: took, Longest: took}}}
	}
	dropped := func(count uint64) *message {
		return &message{Report: Report{Dropped: &Dropped{Tasks: []Task{{Count: count}}}}}
	}
	const never = 0
	for name, c := range map[string]struct {
		// After ten seconds with 20 positions owed, the messages come.
		messages []*message
		held     bool
		want     time.Duration
	}{
		"silent":             {nil, false, 5 * time.Second},
		"answering drops":    {[]*message{dropped(19)}, false, 5 * time.Second},
		"working":            {[]*message{finished(time.Millisecond)}, false, 15 * time.Second},
		"slow":               {[]*message{finished(10 * time.Second), finished(time.Second)}, false, 80 * time.Second},
		"slow only long ago": {append([]*message{finished(10 * time.Second)}, slices.Repeat([]*message{finished(time.Second)}, 8)...), false, 15 * time.Second},
		"idle":               {[]*message{finished(time.Millisecond), dropped(19)}, false, never},
		"kept by its parent": {[]*message{finished(time.Millisecond)}, true, never},
	} {
		w := watchdog{patience: DefaultPatience, owed: 20}
		for range 10 * time.Second / tick {
			w.overdue()
		}
		for _, m := range c.messages {
			if w.hear(m); !c.held {
				w.release()
			}
		}
		var waited time.Duration
		for waited < time.Hour && w.overdue() == 0 {
			waited += tick
		}
		if waited%time.Hour != c.want {
			t.Errorf("a child that is %s was given %v more", name, waited)
		}
	}
}

func TestWatchdogTakesGatheredBatchesOneByOne(t *testing.T) {
	for longest, want := range map[time.Duration]time.Duration{20 * time.Millisecond: 2 * time.Second, 5 * time.Second: 40 * time.Second} {
		w := watchdog{patience: 2 * time.Second, owed: 1000}
		w.hear(&message{Report: Report{Result: &Result{Count: 100, Fit: 4, Took: longest + reportEvery, Longest: longest}}})
		w.release()
		var waited time.Duration
		for waited < time.Hour && w.overdue() == 0 {
			waited += tick
		}
		if waited != want {
			t.Errorf("after many batches, the longest of %v, it waits %v", longest, waited)
		}
	}
}

func TestWatchdogGivesLessThanATickInFull(t *testing.T) {
	w := watchdog{patience: tick / 2, owed: 1}
	if first, second := w.overdue(), w.overdue(); first != 0 || second == 0 {
		t.Errorf("overdue by %v at a tick that may have come at once, and by %v at the next", first, second)
	}
}
