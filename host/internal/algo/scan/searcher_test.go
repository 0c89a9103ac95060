package scan

import (
	"errors"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"adit/cl"
	"adit/host/internal/search"
	"adit/host/internal/search/searchtest"
	"adit/host/internal/work"
	"adit/internal/sample"
	"adit/internal/testenv"
)

func openSetting(t *testing.T, device *search.Device, setting string) (*search.Algorithm, search.Searcher) {
	t.Helper()
	a, knobs := parseSetting(t, setting)
	return a, searchtest.Open(t, device, a, knobs)
}

func TestScannerLosesNothingWhenTheSlotsOverflow(t *testing.T) {
	a, s := openSetting(t, searchtest.OpenDevice(t), "sha256d batch_size=30000")
	random := rand.New(rand.NewPCG(1, 1))
	// The ranges follow each other closely, so a batch is split while the next is in flight.
	checkAgainstGo(t, a, s,
		search.Batch{Job: searchtest.RandomJob(random, a, 1), First: 5, Count: winnerSlots},
		search.Batch{Job: searchtest.RandomJob(random, a, 1), First: 5, Count: winnerSlots + 1},
		search.Batch{Job: searchtest.RandomJob(random, a, 1), First: 1<<32 - 40001, Count: 40001},
		search.Batch{Job: searchtest.RandomJob(random, a, 50), First: 9, Count: 5000},
		search.Batch{Job: searchtest.RandomJob(random, a, 5), First: 1<<31 - 20000, Count: 70000})
}

// At this target half of heavy's nonces pass the first sieve, and one in sixteen wins: the
// candidates overflow the shortest list, and the winners fit their slots.
func TestScannerLosesNothingWhenAListOverflows(t *testing.T) {
	device := searchtest.OpenDevice(t)
	a, knobs := parseSetting(t, "heavy batch_size=12000")
	const limit = 256 << 10
	plan, err := a.Plan(device.Info, knobs, limit)
	if err != nil {
		t.Fatal(err)
	}
	s := searchtest.OpenPlan(t, device, plan)
	checkAgainstGo(t, a, s, search.Batch{Job: searchtest.RandomJob(rand.New(rand.NewPCG(2, 2)), a, 16.5), First: 77, Count: 12000})
}

func TestScannerFitsBatches(t *testing.T) {
	device := searchtest.OpenDevice(t)
	hard, easy := &work.Job{Target: work.TargetFromWork(1 << 40)}, &work.Job{Target: work.EasiestTarget()}
	for _, c := range []struct {
		name, setting string
		job           *work.Job
		first, want   uint64
	}{
		{"the knob holds", "sha256d batch_size=12345", hard, 0, 12345},
		{"a batch ends with its header", "sha256d batch_size=12345", hard, 3<<32 - 7, 7},
		{"so does one that follows the speed", "sha256d", hard, 1<<32 - 1, 1},
		{"offsets never wrap", "sha256d batch_size=4294967296", hard, 0, 1 << 31},
		{"winners half fill the slots", "sha256d", easy, 0, winnerSlots / 2},
	} {
		if _, s := openSetting(t, device, c.setting); s.Fit(c.job, c.first) != c.want {
			t.Errorf("%s: got %d, want %d", c.name, s.Fit(c.job, c.first), c.want)
		}
	}
}

func TestScannerRefusesMisuse(t *testing.T) {
	a, s := openSetting(t, searchtest.OpenDevice(t), "sha256d")
	job := a.KnownAnswers[0].Batch.Job
	if _, err := s.Collect(); err == nil {
		t.Error("it collected a batch that was never queued")
	}
	for _, batch := range []search.Batch{{Job: job}, {Job: job, First: 1<<32 - 1, Count: 2}, {Job: job, Count: 1<<31 + 1}} {
		if s.Queue(batch) == nil {
			t.Fatalf("it queued %d positions from %#x", batch.Count, batch.First)
		}
	}
	for i := range s.Depth() + 1 {
		if err := s.Queue(search.Batch{Job: job, Count: 1}); (err != nil) != (i == s.Depth()) {
			t.Errorf("batch %d of a depth of %d: %v", i+1, s.Depth(), err)
		}
	}
}

// A device that computes wrongly may report anything. That must end in an error, not in endless splitting.
func TestScannerDistrustsTheDevice(t *testing.T) {
	device := searchtest.OpenDevice(t)
	for name, fault := range map[string]string{
		"a wild count":            "winners[0] = 0xffffffff;",
		"lists that never fit":    "winners[1] = 1;",
		"a nonce past the bounds": "winners[0] = 1; winners[2] = bounds.y;",
	} {
		a, _ := parseSetting(t, "sha256d")
		plan, err := a.Plan(device.Info, nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		plan.Programs[0].Source = "typedef struct { uint words[11]; } header_t;" +
			"kernel void search(global uint *winners, uint4 bounds, header_t header) { if (get_global_id(0) == 0) {" + fault + "} }"
		s, err := device.Open(plan)
		if err != nil {
			t.Fatal(err)
		}
		if err = s.Queue(a.KnownAnswers[0].Batch); err == nil {
			_, err = s.Collect()
		}
		if err == nil || !strings.Contains(err.Error(), "computing wrongly") {
			t.Errorf("%s: got %v", name, err)
		}
		s.Close()
	}
}

func TestScannerTimesEachLaunch(t *testing.T) {
	device := searchtest.OpenDevice(t)
	device.Profile = true
	a, s := openSetting(t, device, "heavy")
	if err := s.Queue(a.KnownAnswers[0].Batch); err != nil {
		t.Fatal(err)
	}
	result, err := s.Collect()
	if err != nil {
		t.Fatal(err)
	}
	var launched []string
	for _, launch := range result.Launches {
		launched = append(launched, launch.Kernel)
	}
	if !slices.Equal(launched, a.Kernels) || result.Launches[0].Time <= 0 {
		t.Errorf("got %v, want a timed launch of each of %v", result.Launches, a.Kernels)
	}
}

func TestScansKeepWithinMemoryLimits(t *testing.T) {
	card := &cl.DeviceInfo{GPU: true, ComputeUnits: 512, MaxLocalSize: 256, LocalBytes: 64 << 10, MemoryBytes: 4 << 30, MaxBufferBytes: 1 << 30}
	smallBuffers := *card
	smallBuffers.MaxBufferBytes = 1 << 20
	forEachHash(t, func(t *testing.T, a *search.Algorithm) {
		for _, c := range []struct {
			device      *cl.DeviceInfo
			limit, most uint64
		}{{card, 0, 300 << 20}, {card, 100 << 20, 100 << 20}, {card, 1 << 20, 1 << 20}, {&smallBuffers, 0, 5 << 18}} {
			if plan, err := a.Plan(c.device, nil, c.limit); err != nil {
				t.Errorf("within %d bytes: %v", c.limit, err)
			} else if plan.MemoryBytes > c.most {
				t.Errorf("it takes %d bytes, and should take %d at most", plan.MemoryBytes, c.most)
			}
		}
		var tooLittle *search.MemoryError
		if _, err := a.Plan(card, nil, 1024); !errors.As(err, &tooLittle) {
			t.Errorf("within 1 KiB: got %v", err)
		}
	})
}

func TestBatchSizeSetsTheRoomOfJHA(t *testing.T) {
	a, knobs := parseSetting(t, "jha batch_size=10000001")
	if plan, err := a.Plan(sample.H100(), knobs, 0); err != nil || plan.MemoryBytes < 10000001*jhaNonceBytes {
		t.Errorf("the plan has no room for the batch; the error is %v", err)
	}
	var refused *search.KnobError
	if _, err := a.Plan(sample.H100(), knobs, 100<<20); !errors.As(err, &refused) || refused.Key != "batch_size" {
		t.Errorf("within 100 MiB: got %v", err)
	}
}

func TestTheKernelsStructsAreTheHosts(t *testing.T) {
	a, _ := parseSetting(t, "sha256d")
	plan, err := a.Plan(&testenv.Device(t).DeviceInfo, nil, 0)
	if err != nil {
		t.Fatal(err)
	}
	want := searchtest.Layout("scan_t", bounds{})
	maps.Copy(want, map[string]int{
		"sizeof(winners_t)": 4 * winnerWords, "__builtin_offsetof(winners_t, count)": 0,
		"__builtin_offsetof(winners_t, out_of_room)": 4, "__builtin_offsetof(winners_t, offsets)": 4 * winnerHeadWords,
	})
	searchtest.CheckValues(t, plan.Programs[0], want)
}
