package host

import (
	"cmp"
	"context"
	"errors"
	"time"

	"adit/host/config"
	"adit/host/internal/algo"
	"adit/host/internal/bench"
	"adit/host/internal/output"
	"adit/host/internal/report"
)

const (
	defaultBenchTime = 10 * time.Second
	mostPeriods      = 1000
)

// BenchOptions are those that only a benchmark has.
type BenchOptions struct {
	// JSON and CSV are files to write, unless they are empty.
	JSON, CSV string
	// Profile times each kernel.
	Profile bool
	// Periods is how many of KawPow's programs share the run.
	Periods uint64
}

// Bench measures verified speed on each chosen device. What was measured is written even if a later
// part fails, or ctx ends.
func (h *Host) Bench(ctx context.Context, options BenchOptions) (failures error) {
	if options.Periods > mostPeriods {
		return config.Errorf("--periods may be %d at most", mostPeriods)
	}
	json, csv := output.File{Flag: "json", Path: options.JSON, Kind: report.Benchmark}, output.File{Flag: "csv", Path: options.CSV, Kind: report.Spreadsheet}
	if err := output.Check(h.config, nil, json, csv); err != nil {
		return err
	}
	m := h.machine(h.savedTuning())
	each, err := m.OpenAndPlan(ctx, algo.Default)
	if err != nil {
		return err
	}
	defer m.Close()

	var results []report.Result
	for _, factories := range each {
		measured, failed := bench.Measure(ctx, h.screen, factories,
			bench.Options{Coin: h.config.Coin, Length: cmp.Or(h.config.TimeLimit, defaultBenchTime), Profile: options.Profile, Periods: options.Periods})
		results, failures = append(results, measured...), errors.Join(failures, failed)
	}
	if len(results) == 0 {
		if ctx.Err() != nil {
			h.log.Info("stopped before any result")
		}
		return failures
	}
	file := report.New(Version, results)
	if json.Path != "" {
		failures = errors.Join(failures, file.WriteJSON(json.Path))
	}
	if csv.Path != "" {
		failures = errors.Join(failures, file.WriteCSV(csv.Path))
	}
	return errors.Join(failures, file.WriteTables(h.out))
}
