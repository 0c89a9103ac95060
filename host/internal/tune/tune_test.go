package tune

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	logtest "github.com/sirupsen/logrus/hooks/test"

	"adit/cl"
	"adit/host/config"
	"adit/host/internal/algo"
	"adit/host/internal/device"
	"adit/host/internal/knobs"
	"adit/host/internal/search"
	"adit/internal/testenv"
)

func mustPlan(t *testing.T, user search.Knobs, saved *knobs.Saved, algorithm string, cards ...cl.DeviceInfo) device.Factories {
	t.Helper()
	m := &device.Machine{Config: &config.Config{Entries: []config.Entry{{Sourced: user.From("rig.toml")}}}, Saved: saved}
	m.Log, _ = logtest.NewNullLogger()
	for i := range cards {
		if m.Chosen = append(m.Chosen, &device.Device{Index: i, Info: &cards[i]}); !cards[i].GPU {
			m.Chosen[i].Kind = device.CPU
		}
	}
	return must(m.Plan(must(algo.Lookup(algorithm))))
}

func savedIn(t *testing.T) *knobs.Saved {
	return must(knobs.Load(filepath.Join(t.TempDir(), "tuning.json")))
}

func mustSave(t *testing.T, saved *knobs.Saved, f *device.Factory, result Result) {
	t.Helper()
	if err := (&Tuning{Factory: f, tuner: Tuner{Saved: saved, unasked: true}, Result: result}).Save(); err != nil {
		t.Fatal(err)
	}
}

func TestWhichCardsAreTunedUnasked(t *testing.T) {
	saved, cpu := savedIn(t), testenv.IntelCPU
	cpu.MemoryBytes, cpu.MaxLocalSize = 8<<30, 1024
	renamed := testenv.A380
	renamed.Name, renamed.PCI = "Intel(R) Graphics [0x56a5]", "0000:0b:00.0"
	factories := mustPlan(t, nil, saved, "sha256d", testenv.A770, testenv.A380, renamed, testenv.H100, cpu)
	check := func(when string, want ...int) {
		var got []int
		for _, f := range oneOfEachKind(slices.DeleteFunc(slices.Clone(factories), isTuned)) {
			got = append(got, f.Index)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s, the devices %v are tuned", when, got)
		}
	}
	check("at first", 0, 1)
	mustSave(t, saved, factories[1], Result{raced: true})
	mustSave(t, saved, factories[0], Result{})
	check("after a race that did not end", 0)
	mustSave(t, saved, factories[0], Result{})
	check("after its second start")
}

func TestSavedKnobsComeAfterTheUsersAndBeforeTheRest(t *testing.T) {
	saved := savedIn(t)
	mustSave(t, saved, mustPlan(t, nil, saved, "sha256d", testenv.A770)[0], Result{Knobs: search.Knobs{"local_size": "32", "nonces_per_item": "3"}})

	settings := mustPlan(t, search.Knobs{"local_size": "96"}, must(knobs.Load(saved.Path)), "sha256d", testenv.A770)[0].Settings
	best, next := settings[0].Plan.Knobs, settings[1].Plan.Knobs
	if best["search.local_size"] != "96" || best["nonces_per_item"] != "3" || next["nonces_per_item"] == "3" {
		t.Errorf("first %v, then %v", best, next)
	}
}

func TestEveryWholeDesignIsRacedWithoutTheUsersBatchSize(t *testing.T) {
	f := mustPlan(t, search.Knobs{"batch_size": "1"}, nil, "zhash", testenv.A770)[0]
	key := f.Settings[0].Key()
	starts, designs := (&Tuning{Factory: f}).starts()

	plan := must(f.Algorithm.Plan(f.Info, nil, key.MemoryLimit))
	if want := append([]search.Knobs{{}}, plan.Designs...); fmt.Sprint(designs) != fmt.Sprint(want) {
		t.Errorf("the designs are %v, not %v", designs, want)
	}
	if slices.ContainsFunc(append(starts, key.UserKnobs), func(k search.Knobs) bool { return k["batch_size"]+k["optimizer"] != "" }) {
		t.Errorf("the batch size or the last resort is among %v or %v", starts, key.UserKnobs)
	}
}
