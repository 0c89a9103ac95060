// Package searchtest is what the tests of every family of algorithms share. Only tests import it.
package searchtest

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"adit/cl"
	"adit/host/internal/search"
	"adit/host/internal/work"
	"adit/internal/testenv"
)

// Knobs reads "KNOB=VALUE ...".
func Knobs(text string) search.Knobs {
	knobs := search.Knobs{}
	for _, field := range strings.Fields(text) {
		key, value, _ := strings.Cut(field, "=")
		knobs[key] = value
	}
	return knobs
}

// Setting reads "ALGORITHM KNOB=VALUE ...", for one of some algorithms.
func Setting(tb testing.TB, algorithms []*search.Algorithm, setting string) (*search.Algorithm, search.Knobs) {
	tb.Helper()
	name, knobs, _ := strings.Cut(strings.TrimSpace(setting), " ")
	at := slices.IndexFunc(algorithms, func(a *search.Algorithm) bool { return a.IsNamed(name) })
	if at < 0 {
		tb.Fatalf("there is no algorithm %s", name)
	}
	return algorithms[at], Knobs(knobs)
}

// DryRun opens a plan with no card. A session that has failed makes nothing, and still hears what is asked of it.
func DryRun(plan *search.Plan) (*search.Session, search.Searcher) {
	dry := &search.Session{Device: &search.Device{Info: plan.Card}, Err: errors.New("there is no card")}
	return dry, plan.Open(dry)
}

// OpenDevice opens the device that tests run on, until the test ends.
func OpenDevice(tb testing.TB) *search.Device {
	tb.Helper()
	// PoCL has a cache of its own, and compiles once more when asked for a binary.
	found, cacheDir := testenv.Device(tb), ""
	if found.Platform != "Portable Computing Language" && found.Platform != "Oclgrind" {
		cacheDir = testenv.CacheDir()
	}
	device, err := search.OpenDevice(found, cacheDir)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(device.Close)
	return device
}

// Open opens an algorithm on a device, until the test ends.
func Open(tb testing.TB, device *search.Device, a *search.Algorithm, knobs search.Knobs) search.Searcher {
	tb.Helper()
	return OpenFor(tb, device, a, device.Info, knobs)
}

// OpenFor is Open, with a plan made for another description of the device.
func OpenFor(tb testing.TB, device *search.Device, a *search.Algorithm, info *cl.DeviceInfo, knobs search.Knobs) search.Searcher {
	tb.Helper()
	plan, err := a.Plan(info, knobs, 0)
	if err != nil {
		tb.Fatal(err)
	}
	return OpenPlan(tb, device, plan)
}

// OpenPlan opens a plan that has been made, until the test ends.
func OpenPlan(tb testing.TB, device *search.Device, plan *search.Plan) search.Searcher {
	tb.Helper()
	searcher, err := device.Open(plan)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(searcher.Close)
	return searcher
}

// Pump keeps a searcher as full as a worker does, until next has no more batches.
func Pump(tb testing.TB, s search.Searcher, next func() (search.Batch, bool), take func(search.Result)) {
	tb.Helper()
	queued := 0
	collectUntil := func(left int) {
		for ; queued > left; queued-- {
			result, err := s.Collect()
			if err != nil {
				tb.Fatal(err)
			}
			take(result)
		}
	}
	for batch, more := next(); more; batch, more = next() {
		if !search.Prepared(s, batch.Job) {
			collectUntil(0)
			if err := Prepare(s, batch.Job); err != nil {
				tb.Fatal(err)
			}
		}
		if err := s.Queue(batch); err != nil {
			tb.Fatal(err)
		}
		queued++
		for queued >= s.Depth() {
			collectUntil(queued - 1)
		}
	}
	collectUntil(0)
}

// Prepare takes every step that a searcher needs for a job.
func Prepare(s search.Searcher, job *work.Job) (err error) {
	for err == nil && !search.Prepared(s, job) {
		_, err = s.(search.Preparer).Prepare(job)
	}
	return err
}

// Search runs ranges of any length, back to back, and gives each one's finds.
func Search(tb testing.TB, s search.Searcher, ranges ...search.Batch) [][]search.Find {
	tb.Helper()
	finds := make([][]search.Find, len(ranges))
	var owners []int
	current, done := 0, uint64(0)
	Pump(tb, s, func() (search.Batch, bool) {
		if current < len(ranges) && done == ranges[current].Count {
			current, done = current+1, 0
		}
		if current == len(ranges) {
			return search.Batch{}, false
		}
		r := ranges[current]
		batch := search.Batch{Job: r.Job, First: r.First + done, Count: min(s.Fit(r.Job, r.First+done), r.Count-done)}
		done += batch.Count
		owners = append(owners, current)
		return batch, true
	}, func(result search.Result) {
		finds[owners[0]] = append(finds[owners[0]], result.Finds...)
		owners = owners[1:]
	})
	return finds
}

// Winners keeps the finds that meet the job's target, and fails the test at any that is the device's fault.
func Winners(tb testing.TB, a *search.Algorithm, batch search.Batch, finds []search.Find) []search.Find {
	tb.Helper()
	return slices.DeleteFunc(slices.Clone(finds), func(f search.Find) bool {
		header := batch.Job.HeaderAt(&a.Protocol, f.Position)
		hash := a.Hash(header, f.Solution)
		if err := a.Check(work.Share{Job: batch.Job, Header: header, Solution: f.Solution, Hash: hash}, true); err != nil {
			tb.Errorf("position %d: %v", f.Position, err)
		}
		return !batch.Job.Target.MetBy(hash)
	})
}

// SameFind compares positions and solutions.
func SameFind(a, b search.Find) bool {
	return a.Position == b.Position && bytes.Equal(a.Solution, b.Solution)
}

// CheckKnownAnswers is the self-test.
func CheckKnownAnswers(tb testing.TB, a *search.Algorithm, s search.Searcher) {
	tb.Helper()
	for _, known := range a.KnownAnswers {
		got := Winners(tb, a, known.Batch, Search(tb, s, known.Batch)[0])
		for _, find := range got {
			if !slices.ContainsFunc(known.Want, find.Matches) {
				tb.Errorf("%s found %d %x, which is no known answer", a.Name, find.Position, find.Solution)
			}
		}
		if len(got) < len(known.Want)-a.MayMiss(len(known.Want)) || len(got) > len(known.Want) {
			tb.Errorf("%s found %d of %d known answers", a.Name, len(got), len(known.Want))
		}
	}
}

// RandomJob has a seeded header, and a target that one find in so many meets.
func RandomJob(random *rand.Rand, a *search.Algorithm, tries float64) *work.Job {
	job := &work.Job{Header: make([]byte, a.Protocol.HeaderSize()), Target: work.TargetFromWork(tries)}
	for i := range job.Header {
		job.Header[i] = byte(random.Uint32())
	}
	return job
}
