package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/sirupsen/logrus"

	"adit/host/config"
	"adit/host/internal/algo"
	"adit/host/internal/console"
	"adit/host/internal/report"
)

const defaultBenchTime = 10 * time.Second

// BenchOptions are those that only a benchmark has.
type BenchOptions struct {
	// JSON and CSV are files to write, unless they are empty.
	JSON, CSV string
	// Profile times each kernel.
	Profile bool
}

// Bench measures verified speed on each chosen device. What was measured is written even if a later
// part fails, or ctx ends.
func (h *Host) Bench(ctx context.Context, options BenchOptions) error {
	if err := h.checkOutputs(nil, output{"json", options.JSON, report.Benchmark}, output{"csv", options.CSV, report.Spreadsheet}); err != nil {
		return err
	}
	m, rounds, err := h.openRounds(ctx, defaultAlgorithm)
	if err != nil {
		return err
	}
	defer m.close()

	var results []report.Result
	var failures []error
	for _, round := range rounds {
		measured, failed := h.benchRound(ctx, round, cmp.Or(h.config.TimeLimit, defaultBenchTime), options.Profile)
		results, failures = append(results, measured...), append(failures, failed...)
	}
	if len(results) > 0 {
		failures = append(failures, h.writeResults(results, options))
	} else if ctx.Err() != nil {
		logrus.Info("stopped before any result")
	}
	return errors.Join(failures...)
}

// A round is one algorithm on the devices that it fits.
type round struct {
	algorithm *algo.Algorithm
	starters  []*starter
}

// openRounds is openMachine and planRounds, and announces the devices if both succeed.
func (h *Host) openRounds(ctx context.Context, fallback string) (*machine, []round, error) {
	m, err := h.openMachine(ctx)
	if err != nil {
		return nil, nil, err
	}
	rounds, err := h.planRounds(m, fallback)
	if err != nil {
		m.close()
		return nil, nil, err
	}
	h.announce(m)
	return m, rounds, nil
}

// planRounds plans the algorithm that is named, or else `fallback`. If that is empty or all are asked
// for, it plans each that has the wanted variant and fits a device.
func (h *Host) planRounds(m *machine, fallback string) ([]round, error) {
	if !h.config.All && (h.config.Algorithm != nil || fallback != "") {
		a, err := h.algorithm(fallback)
		if err != nil {
			return nil, err
		}
		starters, err := h.starters(m, a)
		return []round{{a, starters}}, err
	}
	var rounds []round
	nothing := config.Errorf("no algorithm has the variant %q; `adit algos` lists them", h.config.Variant)
	for _, a := range algo.All() {
		if h.config.Variant != "" && !slices.Contains(a.Variants, h.config.Variant) {
			continue
		}
		switch starters, err := h.starters(m, a); {
		case err != nil && !isMistake(err):
			logrus.Warnf("%v; it is left out", err)
			nothing = errors.New("no algorithm fits a device")
		case err != nil:
			return nil, err
		default:
			rounds = append(rounds, round{a, starters})
		}
	}
	if len(rounds) == 0 {
		return nil, nothing
	}
	return rounds, nil
}

// onEach runs a task for each starter: on the GPUs all at once, as they mine, and on the CPU devices
// one after another, since they share their cores.
func onEach(starters []*starter, task func(i int)) {
	var gpus sync.WaitGroup
	for i, s := range starters {
		if s.device.kind != processor {
			gpus.Go(func() { task(i) })
		}
	}
	gpus.Wait()
	for i, s := range starters {
		if s.device.kind == processor {
			task(i)
		}
	}
}

// follow shows a line for each item on a terminal, until stop is called.
func follow[T any](h *Host, items []T, line func(T) string) (stop func()) {
	return h.console.Follow(func() string {
		var lines strings.Builder
		for _, item := range items {
			lines.WriteString(line(item))
		}
		return lines.String()
	})
}

func (h *Host) benchRound(ctx context.Context, r round, length time.Duration, profile bool) (results []report.Result, failures []error) {
	trials := make([]*trial, len(r.starters))
	for i, s := range r.starters {
		s.setup.Profile = profile
		trials[i] = newTrial(r.algorithm, s, h.config.PersonalFor(r.algorithm), length)
	}
	stop := follow(h, trials, (*trial).progressLine)
	measured, errs := make([]report.Result, len(trials)), make([]error, len(trials))
	onEach(r.starters, func(i int) { measured[i], errs[i] = trials[i].measure(ctx) })
	stop()

	for i, t := range trials {
		switch {
		case errs[i] == nil:
			results = append(results, measured[i])
			if n := measured[i].Invalid; n > 0 {
				failures = append(failures, fmt.Errorf("%s: %v gave %d wrong results, which its rate leaves out", t.algorithm.Name, t.starter.device, n))
			}
		case !errors.Is(errs[i], context.Cause(ctx)):
			failures = append(failures, fmt.Errorf("%s: %w", t.algorithm.Name, errs[i]))
		}
	}
	return results, failures
}

func (h *Host) writeResults(results []report.Result, options BenchOptions) error {
	file := report.New(Version, results)
	var errs []error
	if options.JSON != "" {
		errs = append(errs, file.WriteJSON(options.JSON))
	}
	if options.CSV != "" {
		errs = append(errs, file.WriteCSV(options.CSV))
	}
	rows := make([][]any, len(results))
	for i, r := range results {
		power, efficiency := "-", "-"
		if r.Watts > 0 {
			power, efficiency = fmt.Sprintf("%.0f W", r.Watts), console.PerWatt(r.Rate, &r.Watts, r.Unit)
		}
		rows[i] = []any{
			r.Algorithm, r.Variant, r.Index, r.Device, console.Rate(r.Rate, r.Unit), fmt.Sprintf("%.1f%%", 100*r.Spread),
			power, efficiency, humanize.IBytes(r.MemoryBytes), r.Invalid,
		}
	}
	errs = append(errs, console.Table(h.out, []string{"Algorithm", "Variant", ">#", "Device", ">Rate", ">Spread", ">Power", ">A watt", ">Memory", ">Invalid"}, rows))
	for _, r := range results {
		if r.Profile != nil {
			errs = append(errs, h.writeProfile(r))
		}
	}
	return errors.Join(errs...)
}

// writeProfile sets each kernel's traffic beside a plain copy's, which is as fast as the memory goes.
func (h *Host) writeProfile(r report.Result) error {
	copyRate := r.Profile.CopyBytesPerSecond
	var busy, traffic float64
	for _, k := range r.Profile.Kernels {
		busy += k.Seconds * float64(k.Launches)
		traffic += float64(k.Bytes) * float64(k.Launches) / r.Seconds
	}
	rows := make([][]any, len(r.Profile.Kernels))
	for i, k := range r.Profile.Kernels {
		moved, speed, ofCopy := "-", "-", "-"
		if k.Bytes > 0 && k.Seconds > 0 {
			rate := float64(k.Bytes) / k.Seconds
			moved, speed, ofCopy = fmt.Sprintf("%.1f MB", float64(k.Bytes)/1e6), fmt.Sprintf("%.1f GB/s", rate/1e9), fmt.Sprintf("%.0f%%", 100*rate/copyRate)
		}
		rows[i] = []any{
			k.Name, k.Launches, k.Groups, k.LocalSize, fmt.Sprintf("%.3f ms", k.Seconds*1e3),
			fmt.Sprintf("%.1f%%", 100*k.Seconds*float64(k.Launches)/busy), moved, speed, ofCopy,
		}
	}
	// Launches of several queues run side by side, and each then has only a part of the memory's rate.
	if traffic > 0 {
		rows = append(rows, []any{"together", "", "", "", "", "", "", fmt.Sprintf("%.1f GB/s", traffic/1e9), fmt.Sprintf("%.0f%%", 100*traffic/copyRate)})
	}
	fmt.Fprintf(h.out, "\n%s on device %d, whose copy rate is %.1f GB/s; the mean of each kernel's launches:\n", r.Algorithm, r.Index, copyRate/1e9)
	return console.Table(h.out, []string{"Kernel", ">Launches", ">Groups", ">Local size", ">Time", ">Of all", ">Moved", ">Traffic", ">Of copy"}, rows)
}
