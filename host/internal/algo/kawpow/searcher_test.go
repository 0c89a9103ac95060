package kawpow

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"adit/host/internal/search"
	"adit/host/internal/search/searchtest"
	"adit/host/internal/work"
)

// lastSmall is the last height of the second small epoch.
var lastSmall = ravencoin.knownHeight() + 2*7500 - 1

// batchAt has a seeded header, and a target that every other hash meets.
func batchAt(height, count uint64) search.Batch {
	job := searchtest.RandomJob(rand.New(rand.NewPCG(height, count)), ravencoin.algorithm(), 2)
	job.Height = height
	return search.Batch{Job: job, First: 5, Count: count}
}

func wantExactFinds(t *testing.T, c *chain, s search.Searcher, batches ...search.Batch) {
	t.Helper()
	for i, got := range searchtest.Search(t, s, batches...) {
		if want := c.wantedOf(batches[i]); len(want) == 0 || !slices.EqualFunc(got, want, searchtest.SameFind) {
			t.Errorf("batch %d: the device has %d finds and the CPU %d, or they differ", i, len(got), len(want))
		}
	}
}

// open fails the test at any warning, since a fallback would hide a fault of the chosen form.
func open(t *testing.T, device *search.Device, c *chain, knobs string) (*search.Plan, search.Searcher) {
	t.Helper()
	device.Warn = func(text string) { t.Error(text) }
	plan, err := c.algorithm().Plan(device.Info, searchtest.Knobs(knobs), 0)
	if err != nil {
		t.Fatal(err)
	}
	return plan, searchtest.OpenPlan(t, device, plan)
}

// testKernels holds each setting to all its known answers, and to the plain Go code at another height.
func testKernels(t *testing.T, c *chain, settings ...string) {
	for _, knobs := range settings {
		t.Run(c.name+" "+knobs, func(t *testing.T) {
			device, a := searchtest.OpenDevice(t), c.algorithm()
			device.Punctual = true
			plan, s := open(t, device, c, knobs)
			a.KnownAnswers = plan.KnownAnswers
			searchtest.CheckKnownAnswers(t, a, s)
			wantExactFinds(t, c, s, batchAt(c.knownHeight()+c.PeriodBlocks*(smallEpochPeriods+5), 49))
		})
	}
}

func TestKernels(t *testing.T) {
	t.Parallel()
	testKernels(t, ravencoin, "variant=light", "variant=stored buffers=8 nonces_at_once=2 l1_copies=2 drawn_ahead=4 local_size=64")
	testKernels(t, firo, "variant=light")
}

func TestKernelsOnIntelsRuntime(t *testing.T) {
	if searchtest.OnIntelRuntime(t, searchtest.RolledUp) {
		testKernels(t, ravencoin, "variant=light", "variant=stored buffers=2", "variant=stored sub_group_size=32 resident=1 drawn_ahead=4 local_size=64")
	}
}

func TestKernelsOnRusticl(t *testing.T) {
	if searchtest.OnRusticl(t) {
		testKernels(t, ravencoin, "variant=stored buffers=4")
	}
}

func TestPeriodsAndEpochsFollowOneAnother(t *testing.T) {
	device := searchtest.OpenDevice(t)
	plan, opened := open(t, device, ravencoin, "variant=stored local_size=32")
	s := opened.(*storedSearcher)

	// While one period is searched, the next is compiled and checked.
	first, next := batchAt(lastSmall-6, 9), batchAt(lastSmall-3, 9)
	wantExactFinds(t, ravencoin, s, first)
	<-s.programFor(next.Job.Height).done
	if wantExactFinds(t, ravencoin, s, first); s.Prepared(next.Job) || s.probe == nil {
		t.Error("the next period's probe has not been queued, or has been waited for")
	}
	wantExactFinds(t, ravencoin, s, first)
	if wantExactFinds(t, ravencoin, s, first); !s.Prepared(next.Job) {
		t.Error("the next period is not ready")
	}
	wantExactFinds(t, ravencoin, s, next, batchAt(lastSmall, 9), batchAt(lastSmall+1, 9))
	if len(s.programs) > 2 || s.dataset.Number != 2 {
		t.Errorf("in epoch %d, %d programs are held", s.dataset.Number, len(s.programs))
	}

	// While the driver compiles, batches are longer.
	<-s.programFor(lastSmall + 4).done
	s.Pacer.SecondsEach = 1e-7
	hard := &work.Job{Header: make([]byte, work.KawPowHeaderSize)}
	usual := s.Fit(hard, 0)
	s.builder.done = make(chan struct{})
	if longer := s.Fit(hard, 0); longer < 3*usual {
		t.Errorf("a batch has %d nonces, and usually %d", longer, usual)
	}
	close(s.builder.done)

	// A self-test leaves the dataset alone, and the next searcher takes it over.
	dataset := s.dataset
	searchtest.CheckKnownAnswers(t, ravencoin.algorithm(), s)
	s.Close()
	s = searchtest.OpenPlan(t, device, plan).(*storedSearcher)
	if wantExactFinds(t, ravencoin, s, batchAt(lastSmall+1, 9)); s.dataset != dataset {
		t.Error("the dataset was built again")
	}

	device.MostMemory = 1 << 30
	if err := searchtest.Prepare(s, &work.Job{Height: benchHeight}); !errors.As(err, new(*search.MemoryError)) || s.dataset != dataset {
		t.Errorf("a dataset that is too large gives %v", err)
	}
}

func TestWrongProgramsAndDatasetsNeverMine(t *testing.T) {
	t.Parallel()
	device := searchtest.OpenDevice(t)
	device.Punctual = true
	_, opened := open(t, device, ravencoin, "variant=stored local_size=32")
	s, batch := opened.(*storedSearcher), batchAt(lastSmall, 9)
	var warnings []string
	device.Warn = func(text string) { warnings = append(warnings, text) }

	for _, c := range [][2]string{{"1000u", "its hashes are not the CPU's"}, {"no_number", "no_number"}} {
		s.closePrograms(func(*program) bool { return true })
		s.form.defines["ROWS"], warnings = c[0], nil
		if wantExactFinds(t, ravencoin, s, batch); len(warnings) != 1 || !strings.Contains(warnings[0], c[1]) {
			t.Errorf("with ROWS as %s, the warnings are %q", c[0], warnings)
		}
	}

	// One word of L1 goes bad, so no form can be right.
	d := s.dataset
	if err := d.queue.Zero(d.buffer(0), 3, 1); err != nil {
		t.Fatal(err)
	}
	if err := d.sample(); !errors.Is(err, search.ErrWrong) {
		t.Errorf("the sampling gives %v", err)
	}
	s.closePrograms(func(*program) bool { return true })
	if err := searchtest.Prepare(s, batch.Job); !errors.Is(err, search.ErrWrong) || !strings.Contains(fmt.Sprint(err), "no form of the program") {
		t.Errorf("preparing gives %v", err)
	}
}

func TestMoreWinnersThanSlots(t *testing.T) {
	t.Parallel()
	_, s := open(t, searchtest.OpenDevice(t), ravencoin, "variant=stored local_size=32 batch_size=1000")
	job := &work.Job{Header: make([]byte, work.KawPowHeaderSize), Height: ravencoin.knownHeight(), Target: work.EasiestTarget()}
	finds := searchtest.Search(t, s, search.Batch{Job: job, Count: 700})[0]
	if len(finds) != 700 || !searchtest.SameFind(finds[699], ravencoin.wantedOf(search.Batch{Job: job, First: 699, Count: 1})[0]) {
		t.Errorf("there are %d finds, or the last is wrong", len(finds))
	}
}
