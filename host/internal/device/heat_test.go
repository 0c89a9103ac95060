package device

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sirupsen/logrus/hooks/test"

	"adit/host/internal/sensor"
)

// guardOver gives a guard of device 3, whose sensor says one of the temperatures each second. For 0 it says nothing.
func guardOver(t *testing.T, k Kind, limit *float64, temperatures ...float64) *HeatGuard {
	t.Cleanup(func() { time.Sleep(time.Hour) })
	log, _ := test.NewNullLogger()
	g := newHeatGuard(&Device{Index: 3, Kind: k}, log, func(report func(sensor.Reading)) {
		for _, celsius := range temperatures {
			reading := sensor.Reading{}
			if celsius > 0 {
				reading.Celsius = &celsius
			}
			report(reading)
			time.Sleep(time.Second)
		}
	})
	g.setLimit(limit)
	return g
}

// followFor lists each temperature that a guard passes on in a minute, and each change of its mind.
func followFor(t *testing.T, g *HeatGuard) (heard []string) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	resting := false
	g.Follow(ctx, func(now *Heat) {
		if now.Reading.Celsius != nil {
			heard = append(heard, fmt.Sprint(*now.Reading.Celsius))
		}
		if resting != (now.Rest != "") {
			heard, resting = append(heard, map[bool]string{false: "pause", true: "resume"}[resting]), !resting
		}
	})
	return heard
}

func TestTempLimitPausesAndResumes(t *testing.T) {
	for limit, want := range map[*float64][]string{
		new(90.0): {"89", "91", "pause", "96", "85", "80", "resume", "85"},
		nil:       {"89", "91", "96", "pause", "85", "resume", "80", "85"},
		new(0.0):  {"89", "91", "96", "85", "80", "85"},
	} {
		synctest.Test(t, func(t *testing.T) {
			if got := followFor(t, guardOver(t, discrete, limit, 89, 91, 96, 0, 85, 80, 85)); !slices.Equal(got, want) {
				t.Errorf("%q, want %q", got, want)
			}
		})
	}
}

func TestATaskWaitsForACoolCardAndIsRepeatedAfterAPause(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		var runs []string
		err := guardOver(t, discrete, nil, 99, 90, 85, 90, 95, 90, 80, 82, 84, 86, 88).WhileCool(t.Context(), func(ctx context.Context) error {
			from := time.Since(began)
			select {
			case <-ctx.Done():
			case <-time.After(3500 * time.Millisecond):
			}
			runs = append(runs, fmt.Sprint(from, " to ", time.Since(began)))
			return ctx.Err()
		})
		if want := []string{"2s to 4s", "6s to 9.5s"}; err != nil || !slices.Equal(runs, want) {
			t.Errorf("%v, after the runs %q", err, runs)
		}
	})
}

func TestACardWithoutATemperatureIsNamedOnce(t *testing.T) {
	lost := append([]float64{60}, make([]float64, 3*blindReadings)...)
	for name, c := range map[string]struct {
		kind         Kind
		limit        *float64
		temperatures []float64
		warnings     int
	}{
		"it never had one":         {discrete, nil, []float64{0}, 1},
		"it loses it":              {discrete, nil, lost, 1},
		"it misses one":            {discrete, nil, []float64{60, 0, 60}, 0},
		"the limit is off":         {discrete, new(0.0), lost, 0},
		"a processor":              {CPU, nil, []float64{0}, 0},
		"a processor with a limit": {CPU, new(80.0), []float64{0}, 1},
	} {
		synctest.Test(t, func(t *testing.T) {
			g := guardOver(t, c.kind, c.limit, c.temperatures...)
			log := test.NewLocal(g.log)
			followFor(t, g)
			if entries := log.AllEntries(); len(entries) != c.warnings || c.warnings > 0 && !strings.Contains(entries[0].Message, "cannot protect") {
				t.Errorf("%s: logged %v", name, entries)
			}
		})
	}
}
