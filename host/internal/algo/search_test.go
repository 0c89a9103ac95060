package algo

import (
	"bytes"
	"maps"
	"slices"
	"strings"
	"testing"

	"adit/cl"
	"adit/internal/testenv"
)

// parseSetting reads "ALGORITHM KNOB=VALUE ...".
func parseSetting(tb testing.TB, setting string) (*Algorithm, Knobs) {
	tb.Helper()
	fields := strings.Fields(setting)
	a, err := Lookup(fields[0])
	if err != nil {
		tb.Fatal(err)
	}
	return a, parseKnobs(strings.Join(fields[1:], " "))
}

// settingOf is what parseSetting reads.
func settingOf(a *Algorithm, knobs Knobs) string {
	setting := a.Name
	for _, key := range slices.Sorted(maps.Keys(knobs)) {
		setting += " " + key + "=" + knobs[key]
	}
	return setting
}

// openDevice opens the device that tests run on, until the test ends.
func openDevice(tb testing.TB) *Device {
	tb.Helper()
	// PoCL has a cache of its own, and compiles once more when asked for a binary.
	found, cacheDir := testenv.Device(tb), ""
	if found.Platform != "Portable Computing Language" && found.Platform != "Oclgrind" {
		cacheDir = testenv.CacheDir()
	}
	device, err := OpenDevice(found, cacheDir)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(device.Close)
	return device
}

// openSearcher opens an algorithm on a device, until the test ends.
func openSearcher(tb testing.TB, device *Device, a *Algorithm, knobs Knobs) Searcher {
	tb.Helper()
	return openPlanned(tb, device, a, device.info, knobs)
}

// openPlanned is openSearcher, with a plan made for another description of the device.
func openPlanned(tb testing.TB, device *Device, a *Algorithm, info *cl.DeviceInfo, knobs Knobs) Searcher {
	tb.Helper()
	plan, err := a.Plan(info, knobs, 0)
	if err != nil {
		tb.Fatal(err)
	}
	return openPlan(tb, device, plan)
}

// openPlan opens a plan that has been made, until the test ends.
func openPlan(tb testing.TB, device *Device, plan *Plan) Searcher {
	tb.Helper()
	searcher, err := device.Open(plan)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(searcher.Close)
	return searcher
}

// pump keeps a searcher as full as a worker does, until next has no more batches.
func pump(tb testing.TB, s Searcher, next func() (Batch, bool), take func(Result)) {
	tb.Helper()
	for queued, more := 0, true; more || queued > 0; {
		if more && queued < s.Depth() {
			var batch Batch
			if batch, more = next(); more {
				if err := s.Queue(batch); err != nil {
					tb.Fatal(err)
				}
				queued++
			}
			continue
		}
		result, err := s.Collect()
		if err != nil {
			tb.Fatal(err)
		}
		queued--
		take(result)
	}
}

// search runs ranges of any length, back to back, and gives each one's finds.
func search(tb testing.TB, s Searcher, ranges ...Batch) [][]Find {
	tb.Helper()
	finds := make([][]Find, len(ranges))
	var owners []int
	current, done := 0, uint64(0)
	pump(tb, s, func() (Batch, bool) {
		if current < len(ranges) && done == ranges[current].Count {
			current, done = current+1, 0
		}
		if current == len(ranges) {
			return Batch{}, false
		}
		r := ranges[current]
		batch := Batch{Job: r.Job, First: r.First + done, Count: min(s.Fit(r.Job, r.First+done), r.Count-done)}
		done += batch.Count
		owners = append(owners, current)
		return batch, true
	}, func(result Result) {
		finds[owners[0]] = append(finds[owners[0]], result.Finds...)
		owners = owners[1:]
	})
	return finds
}

// winners keeps the finds that meet the job's target, and fails the test at any that is the device's fault.
func winners(tb testing.TB, a *Algorithm, batch Batch, finds []Find) []Find {
	tb.Helper()
	return slices.DeleteFunc(slices.Clone(finds), func(f Find) bool {
		header := batch.Job.HeaderAt(&a.Protocol, f.Position)
		hash := a.Hash(header, f.Solution)
		if a.Verify != nil {
			if err := a.Verify(header, batch.Job.Personal, f.Solution); err != nil {
				tb.Errorf("position %d: %v", f.Position, err)
			}
		} else if !batch.Job.Target.NearlyMetBy(hash) {
			tb.Errorf("position %d has the hash %x, far from the target", f.Position, hash)
		}
		return !batch.Job.Target.MetBy(hash)
	})
}

func sameFind(a, b Find) bool { return a.Position == b.Position && bytes.Equal(a.Solution, b.Solution) }

// checkKnownAnswers is the self-test.
func checkKnownAnswers(tb testing.TB, a *Algorithm, s Searcher) {
	tb.Helper()
	for _, known := range a.KnownAnswers {
		got := winners(tb, a, known.Batch, search(tb, s, known.Batch)[0])
		for _, find := range got {
			if !slices.ContainsFunc(known.Want, func(want Find) bool { return sameFind(find, want) }) {
				tb.Errorf("%s found %d %x, which is no known answer", a.Name, find.Position, find.Solution)
			}
		}
		if len(got) < len(known.Want)-known.MayMiss || len(got) > len(known.Want) {
			tb.Errorf("%s found %d of %d known answers", a.Name, len(got), len(known.Want))
		}
	}
}
