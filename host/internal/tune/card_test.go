package tune

import (
	"context"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/sirupsen/logrus"

	"adit/host/internal/algo"
	"adit/host/internal/search"
	"adit/host/internal/work"
	"adit/host/internal/worker"
	"adit/internal/testenv"
)

func TestMain(m *testing.M) {
	worker.ServeIfChild()
	os.Exit(m.Run())
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// openCard gives sha256d's default setting on the test device, and a count of the processes started.
func openCard(t *testing.T) (*card, *setting, *atomic.Int32) {
	info, a := &testenv.Device(t).DeviceInfo, must(algo.Lookup("sha256d"))
	launcher := must(worker.NewLauncher(t.Context(), logrus.New()))
	t.Cleanup(launcher.Close)
	var started atomic.Int32
	launch := func(ctx context.Context, setup worker.Setup, watch worker.Watch) (*worker.Process, error) {
		started.Add(1)
		watch.Starting = 0
		return launcher.Open(ctx, setup, watch)
	}
	setup := worker.Setup{Device: worker.Ref{Platform: info.Platform, Name: info.Name, PCI: info.PCI}, Algorithm: a.Name, CacheDir: testenv.CacheDir()}
	card := newCard(a, info, setup, launch, 0)
	t.Cleanup(card.close)
	return card, &setting{plan: must(a.Plan(info, nil, 0))}, &started
}

func TestOneWorkerServesUntilATrialFails(t *testing.T) {
	card, first, started := openCard(t)
	second := &setting{knobs: search.Knobs{"batch_size": "4096"}, plan: first.plan}
	for _, s := range []*setting{first, second} {
		if rate, err := card.measure(t.Context(), s, s == first, 0); err != nil || rate <= 0 {
			t.Fatalf("rate %v, %v", rate, err)
		}
	}
	// With a rival that nothing beats, the run is cut short, and the worker stays fit for the next.
	if _, err := card.measure(t.Context(), second, true, 1e18); err != nil || started.Load() != 1 || len(card.found) == 0 {
		t.Fatalf("%v, after %d starts and %d winners", err, started.Load(), len(card.found))
	}

	if _, err := card.measure(t.Context(), &setting{knobs: search.Knobs{"lanes": "none"}, plan: first.plan}, false, 0); err == nil {
		t.Error("a worker that failed gave a rate")
	}
	card.found = append(card.found, 0)
	if _, err := card.measure(t.Context(), first, false, 0); err == nil || !strings.Contains(err.Error(), "loses solutions") || started.Load() != 2 {
		t.Errorf("with a winner missing: %v, after %d starts", err, started.Load())
	}
}

func TestWhatARunMayMiss(t *testing.T) {
	// Here every find but that at position 999 is right.
	a := *must(algo.Lookup("48,5"))
	a.Check = func(find work.Share, _ bool) error {
		if find.Position == 999 {
			return os.ErrInvalid
		}
		return nil
	}
	card := &card{algorithm: &a, job: a.TestJob(work.Personal{}, work.Target{})}
	var finds []search.Find
	for position := range uint64(130) {
		finds = append(finds, search.Find{Position: position})
	}
	for _, c := range []struct {
		count uint64
		finds []search.Find
		want  string
	}{
		{1000, finds, ""},
		{1000, finds[3:], ""},
		{1000, finds[4:], "126 found of 130"},
		{1000, slices.Concat(finds[4:], finds[4:]), "126 found of 130"},
		{10, finds[1:10], ""},
		{10, finds[2:10], "8 found of 10"},
		{1000, append(slices.Clone(finds), search.Find{Position: 999}), "wrong result"},
	} {
		err := card.check([]*worker.Result{{Job: card.job, Count: c.count, Finds: c.finds}})
		if (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%d finds in %d nonces: %v, want %q", len(c.finds), c.count, err, c.want)
		}
	}
}

func TestCompilersFillTheCacheAndOutliveABadProgram(t *testing.T) {
	card, _, started := openCard(t)
	setup := card.setup
	setup.CacheDir = t.TempDir()
	compilers := newCompilers(setup, card.launch, 2)
	defer compilers.close()
	programs := []search.Program{{Source: "no C"}}
	for _, name := range []string{"a", "b", "a", "c", "d"} {
		programs = append(programs, search.Program{Source: "kernel void " + name + "() {}"})
	}
	compilers.want(programs)
	compilers.await(t.Context(), programs)
	if entries := must(os.ReadDir(setup.CacheDir)); len(entries) != 4 || started.Load() > 3 {
		t.Errorf("%d programs cached by %d processes", len(entries), started.Load())
	}
}
