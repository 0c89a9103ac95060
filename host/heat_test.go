package host

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/sirupsen/logrus/hooks/test"

	"adit/host/internal/rig"
	"adit/host/internal/sensor"
)

type rigDiary []string

func (d *rigDiary) SetSensors(_ int, s rig.Sensors) {
	if s.Celsius != nil {
		*d = append(*d, fmt.Sprint(*s.Celsius))
	}
}
func (d *rigDiary) Pause(index int, _ string) { *d = append(*d, fmt.Sprint("pause ", index)) }
func (d *rigDiary) Resume(index int)          { *d = append(*d, fmt.Sprint("resume ", index)) }

func TestTempLimitPausesAndResumes(t *testing.T) {
	for limit, want := range map[float64]rigDiary{
		80: {"79", "81", "pause 3", "75", "70", "resume 3", "75"},
		0:  {"79", "81", "75", "70", "75"},
	} {
		var got rigDiary
		report := heatGuard(&got, 3, limit)
		for _, celsius := range []float64{79, 81, 75, 70, 75} {
			report(sensor.Reading{Celsius: &celsius})
		}
		if !slices.Equal(got, want) {
			t.Errorf("limit %v: %q, want %q", limit, got, want)
		}
	}
}

func TestTempLimitWithoutASensorWarnsOnce(t *testing.T) {
	log := test.NewGlobal()
	report := heatGuard(new(rigDiary), 3, 80)
	sensor.Card{}.Watch(t.Context(), report)
	report(sensor.Reading{})
	if entries := log.AllEntries(); len(entries) != 1 || !strings.Contains(entries[0].Message, "cannot protect") {
		t.Errorf("logged %v", entries)
	}
}
