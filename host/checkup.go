package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/sirupsen/logrus"

	"adit/cl"
	"adit/host/config"
	"adit/host/internal/report"
	"adit/host/internal/tune"
	"adit/internal/wholefile"
)

// checkupBenchTime is the length of each of a checkup's benchmarks.
const checkupBenchTime = 3 * time.Second

// A checkup is what `doctor --report` adds to a benchmark file. All text that the miner does not choose
// itself is report.Public.
type checkup struct {
	Findings  []report.Public  `json:"findings"`
	Listings  []driverListing  `json:"listings"`
	SelfTests []*selfTestEntry `json:"self_tests"`
	Tunings   []tuningEntry    `json:"tunings"`
	Log       []report.Public  `json:"log"`

	// mutex guards the log, and each self-test's build logs.
	mutex sync.Mutex
}

// A driverListing is what OpenCL lists: with every driver or, in an environment, with one.
type driverListing struct {
	Environment report.Public   `json:"environment,omitempty"`
	Devices     []cl.DeviceInfo `json:"devices"`
	Problems    report.Public   `json:"problems,omitempty"`
}

type selfTestEntry struct {
	Algorithm string `json:"algorithm"`
	Index     int    `json:"index"`
	// Knobs are the last that were tried. The log has why any before them failed.
	Knobs     report.Knobs    `json:"knobs"`
	Error     report.Public   `json:"error,omitempty"`
	BuildLogs []report.Public `json:"build_logs"`
}

type tuningEntry struct {
	Algorithm string        `json:"algorithm"`
	Index     int           `json:"index"`
	Knobs     report.Knobs  `json:"knobs"`
	Error     report.Public `json:"error,omitempty"`
	Trials    []trialEntry  `json:"trials"`
}

type trialEntry struct {
	Change report.Knobs  `json:"change"`
	Rate   float64       `json:"nonces_per_second"`
	Error  report.Public `json:"error,omitempty"`
}

func publicError(err error) report.Public {
	if err == nil {
		return ""
	}
	return report.Public(err.Error())
}

// Levels and Fire make a checkup a hook of the log.
func (c *checkup) Levels() []logrus.Level { return logrus.AllLevels[:logrus.DebugLevel] }

func (c *checkup) Fire(entry *logrus.Entry) error {
	c.note(&c.Log, fmt.Sprintf("%s %v: %s", entry.Time.Format(time.TimeOnly), entry.Level, entry.Message))
	return nil
}

func (c *checkup) note(list *[]report.Public, text string) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	*list = append(*list, report.Public(text))
}

// writeCheckup tries the devices, and writes the file with whatever came of that before ctx ended.
// The trials know nothing of the user's pools, knobs or saved tuning, and save none.
func (h *Host) writeCheckup(ctx context.Context, c *checkup, path string) error {
	own := h.config
	blank := &Host{console: h.console, config: &config.Config{
		Algorithm: own.Algorithm, Devices: own.Devices, MaxMemory: own.MaxMemory, TempLimit: own.TempLimit, TimeLimit: own.TimeLimit,
	}}
	blank.loadTunings.Do(func() { blank.tunings = &tune.Saved{} })
	logrus.AddHook(c)
	results, failure := blank.tryDevices(ctx, c)
	if failure != nil {
		c.note(&c.Log, "error: "+failure.Error())
	}

	c.mutex.Lock()
	err := wholefile.WriteJSON(path, struct {
		Doctor *checkup `json:"doctor"`
		*report.File
	}{c, report.New(Version, results)})
	c.mutex.Unlock()
	if err == nil {
		logrus.Infof("wrote %s, which holds no wallet, pool or personal path", path)
	}
	return errors.Join(failure, err)
}

// tryDevices tests each algorithm, tunes the main one, and measures those that passed.
func (h *Host) tryDevices(ctx context.Context, c *checkup) (results []report.Result, err error) {
	m, rounds, err := h.openRounds(ctx, "")
	if err != nil {
		return nil, err
	}
	defer m.close()
	// A program from the cache has no build log.
	cache, err := os.MkdirTemp("", "adit-doctor-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(cache) }()

	logrus.Info("each algorithm is now tested and measured for the report, which takes some minutes")
	var failures []error
	for _, r := range rounds {
		passed, failed := h.testForCheckup(ctx, c, r, cache)
		if len(rounds) == 1 || r.algorithm.Name == defaultAlgorithm {
			h.tuneForCheckup(ctx, c, m, passed)
		}
		length := min(cmp.Or(h.config.TimeLimit, checkupBenchTime), checkupBenchTime)
		measured, unmeasured := h.benchRound(ctx, passed, length, false)
		results, failures = append(results, measured...), append(append(failures, failed...), unmeasured...)
	}
	return results, errors.Join(failures...)
}

func (h *Host) testForCheckup(ctx context.Context, c *checkup, r round, cache string) (passed round, failures []error) {
	entries := make([]*selfTestEntry, len(r.starters))
	for i, s := range r.starters {
		entries[i] = &selfTestEntry{Algorithm: r.algorithm.Name, Index: s.device.index}
		s.watch.Logged = func(program, log string) { c.note(&entries[i].BuildLogs, program+": "+strings.TrimSpace(log)) }
		if s.setup.CacheDir != "" {
			s.setup.CacheDir = cache
		}
	}
	passed.algorithm = r.algorithm
	for i, err := range h.testRound(ctx, r) {
		s := r.starters[i]
		s.watch.Logged = nil
		if err != nil && ctx.Err() != nil {
			continue
		}
		entries[i].Knobs, entries[i].Error = report.Knobs(s.settings[0].plan.Knobs), publicError(err)
		if c.SelfTests = append(c.SelfTests, entries[i]); err == nil {
			passed.starters = append(passed.starters, s)
		} else {
			failures = append(failures, fmt.Errorf("%s failed its self-test on %v", r.algorithm.Name, s.device))
		}
	}
	return passed, failures
}

// tuneForCheckup leaves each card with the best knobs of its kind.
func (h *Host) tuneForCheckup(ctx context.Context, c *checkup, m *machine, r round) {
	for _, t := range h.tuneAll(ctx, m, r.algorithm, h.oneOfEachKind(m, r), cmp.Or(h.config.TimeLimit, firstTuneTime), TuneOptions{}) {
		entry := tuningEntry{Algorithm: r.algorithm.Name, Index: t.device.index, Knobs: report.Knobs(t.result.Knobs), Error: publicError(t.err)}
		for _, trial := range t.trials {
			entry.Trials = append(entry.Trials, trialEntry{report.Knobs(trial.Change), trial.Rate, publicError(trial.Err)})
		}
		if c.Tunings = append(c.Tunings, entry); t.err == nil {
			h.tunings.Put(tune.Entry{Key: t.key, Knobs: t.result.Knobs})
		}
	}
	for _, s := range r.starters {
		s.unsettle()
	}
}
