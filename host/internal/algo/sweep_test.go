package algo

import (
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"adit/host/internal/search"
	"adit/host/internal/search/searchtest"
	"adit/host/internal/work"
)

// sweepSettings reads the file that ADIT_SWEEP names: "ALGORITHM KNOB=VALUE ..." on each line.
func sweepSettings(b *testing.B) []string {
	b.Helper()
	text, err := os.ReadFile(os.Getenv("ADIT_SWEEP"))
	if err != nil {
		b.Skipf("ADIT_SWEEP names no file of settings: %v", err)
	}
	return slices.DeleteFunc(strings.Split(string(text), "\n"), func(line string) bool { return strings.TrimSpace(line) == "" })
}

// BenchmarkCompile fills the cache for a sweep. Processes can share the work: ADIT_SWEEP_PART=2/16
// compiles the third sixteenth of the programs.
func BenchmarkCompile(b *testing.B) {
	part, parts := 0, 1
	if text := os.Getenv("ADIT_SWEEP_PART"); text != "" {
		if _, err := fmt.Sscanf(text, "%d/%d", &part, &parts); err != nil {
			b.Fatal(err)
		}
	}
	device := searchtest.OpenDevice(b)
	var programs []search.Program
	for _, setting := range sweepSettings(b) {
		a, knobs := parseSetting(b, setting)
		// BenchmarkSweep reports the settings that are refused.
		if plan, err := a.Plan(device.Info, knobs, 0); err == nil {
			programs = append(programs, slices.DeleteFunc(plan.Programs, func(p search.Program) bool { return slices.Contains(programs, p) })...)
		}
	}
	for i := part; i < len(programs); i += parts {
		if err := device.Compile(programs[i : i+1]); err != nil {
			b.Error(err)
		}
	}
}

// BenchmarkSweep prints the rate of each setting, and then its kernels' median times in microseconds.
func BenchmarkSweep(b *testing.B) {
	device := searchtest.OpenDevice(b)
	// A nap can overshoot the end of a short run by more than two settings differ.
	device.Nap = func(time.Duration) { runtime.Gosched() }
	for i, setting := range sweepSettings(b) {
		b.Run(fmt.Sprint(i), func(b *testing.B) {
			a, knobs := parseSetting(b, setting)
			device.Profile = false
			s := searchtest.Open(b, device, a, knobs)
			searchtest.CheckKnownAnswers(b, a, s)
			positions, found, took := measure(b, a, s, b.Loop, nil)
			s.Close()

			device.Profile = true
			var kernels []string
			times := map[string][]time.Duration{}
			batches := 0
			measure(b, a, searchtest.Open(b, device, a, knobs), func() bool { batches++; return batches <= 12 }, func(l search.Launch) {
				if times[l.Kernel] == nil {
					kernels = append(kernels, l.Kernel)
				}
				times[l.Kernel] = append(times[l.Kernel], l.Time)
			})
			fmt.Printf("= %s: %.4g M/s, %.4f ms each, %d of %d won;", setting,
				float64(positions)/took.Seconds()/1e6, took.Seconds()*1e3/float64(positions), found, positions)
			for _, kernel := range kernels {
				slices.Sort(times[kernel])
				fmt.Printf(" %s %d", kernel, times[kernel][len(times[kernel])/2].Microseconds())
			}
			fmt.Println()
		})
	}
}

// measure searches a fixed job for as long as `more` says, and then has the CPU check every find.
func measure(b *testing.B, a *search.Algorithm, s search.Searcher, more func() bool, launched func(search.Launch)) (positions uint64, found int, took time.Duration) {
	b.Helper()
	job := a.TestJob(a.Protocol.Personal, work.TargetFromWork(1<<24))
	var finds []search.Find
	began := time.Now()
	searchtest.Pump(b, s, func() (search.Batch, bool) {
		if !more() {
			return search.Batch{}, false
		}
		batch := search.Batch{Job: job, First: positions, Count: s.Fit(job, positions)}
		positions += batch.Count
		return batch, true
	}, func(result search.Result) {
		finds = append(finds, result.Finds...)
		for _, launch := range result.Launches {
			launched(launch)
		}
	})
	took = time.Since(began)
	return positions, len(searchtest.Winners(b, a, search.Batch{Job: job}, finds)), took
}
