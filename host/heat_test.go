package host

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sirupsen/logrus/hooks/test"

	"adit/host/internal/rig"
	"adit/host/internal/sensor"
)

// guardOver gives a guard of device 3, whose sensor says one of the temperatures each second. For 0 it says nothing.
func guardOver(t *testing.T, k kind, limit *float64, temperatures ...float64) *heatGuard {
	t.Cleanup(func() { time.Sleep(time.Hour) })
	return newHeatGuard(&device{index: 3, kind: k}, limit, func(report func(sensor.Reading)) {
		for _, celsius := range temperatures {
			reading := sensor.Reading{}
			if celsius > 0 {
				reading.Celsius = &celsius
			}
			report(reading)
			time.Sleep(time.Second)
		}
	})
}

type rigDiary []string

func (d *rigDiary) SetSensors(_ int, s rig.Sensors) {
	if s.Celsius != nil {
		*d = append(*d, fmt.Sprint(*s.Celsius))
	}
}
func (d *rigDiary) Pause(index int, _ string) { *d = append(*d, fmt.Sprint("pause ", index)) }
func (d *rigDiary) Resume(index int)          { *d = append(*d, fmt.Sprint("resume ", index)) }

func steerFor(t *testing.T, g *heatGuard) (diary rigDiary) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	g.steer(ctx, &diary)
	return diary
}

func TestTempLimitPausesAndResumesARig(t *testing.T) {
	for limit, want := range map[*float64]rigDiary{
		new(90.0): {"89", "91", "pause 3", "96", "85", "80", "resume 3", "85"},
		nil:       {"89", "91", "96", "pause 3", "85", "resume 3", "80", "85"},
		new(0.0):  {"89", "91", "96", "85", "80", "85"},
	} {
		synctest.Test(t, func(t *testing.T) {
			if got := steerFor(t, guardOver(t, discrete, limit, 89, 91, 96, 0, 85, 80, 85)); !slices.Equal(got, want) {
				t.Errorf("%q, want %q", got, want)
			}
		})
	}
}

func TestATaskWaitsForACoolCardAndIsRepeatedAfterAPause(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		var runs []string
		err := guardOver(t, discrete, nil, 99, 90, 85, 90, 95, 90, 80, 82, 84, 86, 88).whileCool(t.Context(), func(ctx context.Context) error {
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
		kind         kind
		limit        *float64
		temperatures []float64
		warnings     int
	}{
		"it never had one":         {discrete, nil, []float64{0}, 1},
		"it loses it":              {discrete, nil, lost, 1},
		"it misses one":            {discrete, nil, []float64{60, 0, 60}, 0},
		"the limit is off":         {discrete, new(0.0), lost, 0},
		"a processor":              {processor, nil, []float64{0}, 0},
		"a processor with a limit": {processor, new(80.0), []float64{0}, 1},
	} {
		synctest.Test(t, func(t *testing.T) {
			log := test.NewGlobal()
			steerFor(t, guardOver(t, c.kind, c.limit, c.temperatures...))
			if entries := log.AllEntries(); len(entries) != c.warnings || c.warnings > 0 && !strings.Contains(entries[0].Message, "cannot protect") {
				t.Errorf("%s: logged %v", name, entries)
			}
		})
	}
}
