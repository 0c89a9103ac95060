package algo

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"adit/configs"
	"adit/host/internal/search"
	"adit/host/internal/search/searchtest"
	"adit/internal/sample"
)

const mib = 1 << 20

func TestPlanningWithItsOwnKnobsChangesNothing(t *testing.T) {
	for _, a := range All() {
		for _, limit := range []uint64{0, 3500 * mib} {
			first, err := a.Plan(sample.ArcA770(), nil, limit)
			if err != nil {
				t.Fatal(err)
			}
			again, err := a.Plan(sample.ArcA770(), first.Knobs, limit)
			if err != nil || !maps.Equal(first.Knobs, again.Knobs) || !slices.Equal(first.Programs, again.Programs) {
				t.Errorf("%s in %d MiB: %v", a.Name, limit/mib, err)
			}
		}
	}
}

// Whatever values a user combines, planning gives a plan or an error.
func TestAnyKnobsArePlannedOrRefused(t *testing.T) {
	random := rand.New(rand.NewPCG(4, 4))
	algorithms, planned := All(), 0
	for range 400 {
		a, knobs := algorithms[random.IntN(len(algorithms))], search.Knobs{}
		for range 2 {
			knob := a.AllKnobs()[random.IntN(len(a.AllKnobs()))]
			values := knob.Choices
			if values == nil {
				values = strings.Fields("0 1 2 3 4 5 8 12 14 20 64 100 256 400 1024 32768")
			}
			if value := values[random.IntN(len(values))]; a.CheckKnob(knob.Name, value) == nil {
				knobs[knob.Name] = value
			}
		}
		if plan, err := a.Plan(sample.ArcA770(), knobs, 0); err == nil && len(plan.Programs) > 0 {
			planned++
		}
	}
	if planned < 100 {
		t.Errorf("only %d settings were planned", planned)
	}
}

func TestTheLastResortOfEveryAlgorithm(t *testing.T) {
	device := searchtest.OpenDevice(t)
	for _, a := range All() {
		// The large sets have the same source, and would take a processor minutes.
		if a.Protocol.N > 48 {
			continue
		}
		t.Run(a.Name, func(t *testing.T) {
			plan, err := a.Plan(device.Info, search.LastResort(), 0)
			if err != nil || !strings.Contains(plan.Programs[0].Options, "-cl-opt-disable") {
				t.Fatalf("the optimizer is on, or: %v", err)
			}
			searchtest.CheckKnownAnswers(t, a, searchtest.OpenPlan(t, device, plan))
		})
	}
}

// A misspelt condition would leave a row out without a word, and a misspelt knob would have no effect.
func TestEveryRowOfTheDatabaseIsUnderstood(t *testing.T) {
	database, facts := configs.Tuning(), All()[0].Facts(sample.H100())
	maps.Copy(facts, configs.Facts{"variant": "", "design": "", "records": "", "write": "", "bucket_records": 0})
	for _, row := range slices.Concat(database.Architectures, database.Defaults, database.Entries) {
		for name, condition := range row.Conditions {
			_, isNumber := facts[name].(int)
			if _, wantsNumber := condition[0].(int64); facts[name] == nil || isNumber != wantsNumber {
				t.Errorf("%v: there is no such fact as %s", row, name)
			}
		}
		algorithms := slices.DeleteFunc(All(), func(a *search.Algorithm) bool {
			return row.Conditions["algo"] != nil && len(configs.Facts{"algo": a.Name}.Select([]configs.Row{{Conditions: map[string][]any{"algo": row.Conditions["algo"]}}})) == 0
		})
		knobs := []search.Knobs{{}}
		for key, value := range row.Knobs {
			knobs = append(knobs, search.Knobs{key: value})
		}
		for _, variant := range row.Variants {
			knobs = append(knobs, search.Knobs{"variant": variant})
		}
		for _, knob := range knobs {
			if !slices.ContainsFunc(algorithms, func(a *search.Algorithm) bool { return takes(a, knob) }) {
				t.Errorf("%v: none of its algorithms takes %v", row, knob)
			}
		}
	}
	for _, row := range database.Defaults {
		if len(row.Knobs) > 0 && row.Name == "" {
			t.Errorf("%v has no name to show beside its knobs", row)
		}
	}
}

func takes(a *search.Algorithm, knobs search.Knobs) bool {
	for key, value := range knobs {
		if a.CheckKnob(key, value) != nil {
			return false
		}
	}
	return true
}
