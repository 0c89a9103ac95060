// Package bench tests and measures devices, and counts only what the CPU has verified. Of the project it may
// import report, console, rig, device and what lies beneath them.
package bench

import (
	"context"
	"errors"
	"fmt"
	"time"

	"adit/host/config"
	"adit/host/internal/console"
	"adit/host/internal/device"
	"adit/host/internal/report"
)

// Options describe a benchmark.
type Options struct {
	Coin   config.Coin
	Length time.Duration
	// Profile times each kernel.
	Profile bool
	// Periods is how many programs share the run, where they change with the height. 0 is 1.
	Periods uint64
}

// Measure gives the results of the devices that ran to the end, and the others' failures. That ctx ended is none.
func Measure(ctx context.Context, screen *console.Console, factories device.Factories, options Options) (results []report.Result, failures error) {
	benchmarks := make([]*benchmark, len(factories))
	for i, f := range factories {
		benchmarks[i] = newBenchmark(f, options, len(factories))
	}
	stop := console.FollowEach(screen, benchmarks, (*benchmark).progressLine)
	measured, errs := make([]report.Result, len(factories)), make([]error, len(factories))
	factories.Each(func(i int, _ *device.Factory) { measured[i], errs[i] = benchmarks[i].measure(ctx) })
	stop()

	for i, f := range factories {
		err := errs[i]
		if err == nil {
			results = append(results, measured[i])
		}
		if n := measured[i].Invalid; err == nil && n > 0 {
			err = fmt.Errorf("%v gave %d wrong results, which its rate leaves out", f.Device, n)
		}
		if err != nil && !errors.Is(err, context.Cause(ctx)) {
			failures = errors.Join(failures, fmt.Errorf("%s: %w", f.Algorithm.Name, err))
		}
	}
	return results, failures
}

// SelfTest starts a worker on each device, and gives each one's outcome.
func SelfTest(ctx context.Context, screen *console.Console, factories device.Factories) []error {
	defer console.FollowEach(screen, factories, startingLine)()
	errs := make([]error, len(factories))
	factories.Each(func(i int, f *device.Factory) {
		errs[i] = f.Heat.WhileCool(ctx, func(ctx context.Context) error {
			w, err := f.Start(ctx, nil)
			if err == nil {
				w.Close()
			}
			return err
		})
	})
	return errs
}

func startingLine(f *device.Factory) string {
	doing, fraction := f.Progress()
	return progressLine(f, doing, fraction)
}

func progressLine(f *device.Factory, doing string, fraction float64) string {
	return fmt.Sprintf("%s %s %s on %v", console.Bar(fraction), doing, f.Algorithm.Name, f.Device)
}
