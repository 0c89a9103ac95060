package checkup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"adit/host/config"
	"adit/host/internal/algo"
	"adit/host/internal/bench"
	"adit/host/internal/device"
	"adit/host/internal/knobs"
	"adit/host/internal/report"
	"adit/host/internal/tune"
	"adit/internal/wholefile"
)

// benchTime is the length of each benchmark.
const benchTime = 3 * time.Second

type selfTest struct {
	Algorithm string `json:"algorithm"`
	Index     int    `json:"index"`
	// Knobs are the last that were tried. The log has why any before them failed.
	Knobs     report.Knobs    `json:"knobs"`
	Error     report.Public   `json:"error,omitempty"`
	BuildLogs []report.Public `json:"build_logs"`
}

type tuning struct {
	Algorithm string        `json:"algorithm"`
	Index     int           `json:"index"`
	Knobs     report.Knobs  `json:"knobs"`
	Error     report.Public `json:"error,omitempty"`
	Trials    []trial       `json:"trials"`
}

type trial struct {
	Change report.Knobs  `json:"change"`
	Rate   float64       `json:"nonces_per_second"`
	Error  report.Public `json:"error,omitempty"`
}

func public(err error) report.Public {
	if err == nil {
		return ""
	}
	return report.Public(err.Error())
}

// Report tries the devices, and writes the file with whatever came of that before ctx ended.
// The trials know nothing of the user's pools, knobs or saved tuning, and save none.
func (c *Checkup) Report(ctx context.Context, own *config.Config, version, path string) error {
	c.screen.Log.AddHook(c)
	results, failure := c.tryDevices(ctx, &device.Machine{Log: c.screen.Log, Saved: &knobs.Saved{}, Config: own.OnlyLimits()})
	if failure != nil {
		c.note(&c.Log, "error: "+failure.Error())
	}
	c.mutex.Lock()
	err := wholefile.WriteJSON(path, struct {
		Doctor *Checkup `json:"doctor"`
		*report.File
	}{c, report.New(version, results)})
	c.mutex.Unlock()
	if err == nil {
		c.screen.Log.Infof("wrote %s, which holds no wallet, pool or personal path", path)
	}
	return errors.Join(failure, err)
}

// tryDevices tests each algorithm, tunes the main one, and measures those that passed.
func (c *Checkup) tryDevices(ctx context.Context, m *device.Machine) (results []report.Result, failures error) {
	each, err := m.OpenAndPlan(ctx, "")
	if err != nil {
		return nil, err
	}
	defer m.Close()
	// A program from the cache has no build log.
	cache, err := os.MkdirTemp("", "adit-doctor-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(cache) }()

	m.Log.Info("each algorithm is now tested and measured for the report, which takes some minutes")
	for _, factories := range each {
		passed, failed := c.test(ctx, factories, cache)
		if len(each) == 1 || factories[0].Algorithm.Name == algo.Default {
			c.tune(ctx, m, passed)
		}
		measured, unmeasured := bench.Measure(ctx, c.screen, passed, bench.Options{Length: min(cmp.Or(m.Config.TimeLimit, benchTime), benchTime)})
		results, failures = append(results, measured...), errors.Join(failures, failed, unmeasured)
	}
	return results, failures
}

func (c *Checkup) test(ctx context.Context, factories device.Factories, cache string) (passed device.Factories, failures error) {
	entries := make([]*selfTest, len(factories))
	for i, f := range factories {
		entries[i] = &selfTest{Algorithm: f.Algorithm.Name, Index: f.Index}
		f.Watch.Logged = func(program, log string) { c.note(&entries[i].BuildLogs, program+": "+strings.TrimSpace(log)) }
		if f.Setup.CacheDir != "" {
			f.Setup.CacheDir = cache
		}
	}
	for i, err := range bench.SelfTest(ctx, c.screen, factories) {
		f := factories[i]
		if f.Watch.Logged = nil; err != nil && ctx.Err() != nil {
			continue
		}
		entries[i].Knobs, entries[i].Error = report.Knobs(f.Settings[0].Plan.Knobs), public(err)
		if c.SelfTests = append(c.SelfTests, entries[i]); err == nil {
			passed = append(passed, f)
		} else {
			failures = errors.Join(failures, fmt.Errorf("%s failed its self-test on %v", f.Algorithm.Name, f.Device))
		}
	}
	return passed, failures
}

// tune leaves each card with the best knobs of its kind.
func (c *Checkup) tune(ctx context.Context, m *device.Machine, factories device.Factories) {
	tuner := tune.Tuner{Screen: c.screen, Saved: m.Saved, Limit: cmp.Or(m.Config.TimeLimit, tune.FirstTime)}
	for _, t := range tuner.Tune(ctx, factories) {
		entry := tuning{Algorithm: t.Algorithm.Name, Index: t.Index, Knobs: report.Knobs(t.Result.Knobs), Error: public(t.Save())}
		for _, tried := range t.Trials {
			entry.Trials = append(entry.Trials, trial{report.Knobs(tried.Change), tried.Rate, public(tried.Err)})
		}
		c.Tunings = append(c.Tunings, entry)
	}
	for _, f := range factories {
		f.Unsettle()
	}
}
