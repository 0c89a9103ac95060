package host

import (
	"fmt"
	"slices"
	"testing"

	"adit/cl"
	"adit/host/config"
	"adit/host/internal/algo"
	"adit/host/internal/tune"
)

// newHost has none of the user's saved tuning.
func newHost(t *testing.T, c config.Config) *Host {
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	t.Setenv("AppData", t.TempDir())
	return &Host{config: &c}
}

func mustPlan(t *testing.T, h *Host, a *algo.Algorithm, infos ...cl.DeviceInfo) (*machine, []*starter) {
	t.Helper()
	m := &machine{chosen: devicesOf(infos...)}
	starters, err := h.starters(m, a)
	if err != nil {
		t.Fatal(err)
	}
	return m, starters
}

func mustSave(t *testing.T, h *Host, m *machine, a *algo.Algorithm, s *starter, result tune.Result) {
	t.Helper()
	first := &tuning{TuneOptions: TuneOptions{unasked: true}, algorithm: a, device: s.device, key: h.keyOf(m, a, s), result: result}
	if err := h.saveTuning(first); err != nil {
		t.Fatal(err)
	}
}

func TestWhichCardsAreTunedUnasked(t *testing.T) {
	h, a, cpu := newHost(t, config.Config{}), mustLookUp(t, "sha256d"), intelCPU
	cpu.MemoryBytes, cpu.MaxLocalSize = 8<<30, 1024
	m, starters := mustPlan(t, h, a, a770, a380, intelGPU("Intel(R) Graphics [0x56a5]", 0x56a5, "0000:0b:00.0", 5783), h100, cpu)
	toTune := func() (indices []int) {
		fresh := slices.DeleteFunc(slices.Clone(starters), func(s *starter) bool { return !h.needsTuning(m, a, s) })
		for _, s := range h.oneOfEachKind(m, round{a, fresh}) {
			indices = append(indices, s.device.index)
		}
		return indices
	}
	if starters[1].gate != starters[2].gate || starters[0].gate == starters[1].gate {
		t.Error("identical cards do not compile as one")
	}
	check := func(when string, want ...int) {
		if got := toTune(); !slices.Equal(got, want) {
			t.Errorf("%s, the devices %v are tuned", when, got)
		}
	}
	check("at first", 0, 1)
	mustSave(t, h, m, a, starters[1], tune.Result{Raced: true})
	mustSave(t, h, m, a, starters[0], tune.Result{})
	check("after a race that did not end", 0)
	mustSave(t, h, m, a, starters[0], tune.Result{})
	check("after its second start")
}

func TestSavedKnobsComeAfterTheUsersAndBeforeTheRest(t *testing.T) {
	h, a := newHost(t, config.Config{}), mustLookUp(t, "sha256d")
	m, starters := mustPlan(t, h, a, a770)
	mustSave(t, h, m, a, starters[0], tune.Result{Knobs: algo.Knobs{"local_size": "32", "nonces_per_item": "3"}})

	_, starters = mustPlan(t, &Host{config: &config.Config{Entries: []config.Entry{{Knobs: algo.Knobs{"local_size": "96"}}}}}, a, a770)
	best, next := starters[0].settings[0].plan.Knobs, starters[0].settings[1].plan.Knobs
	if best["search.local_size"] != "96" || best["nonces_per_item"] != "3" || next["nonces_per_item"] == "3" {
		t.Errorf("first %v, then %v", best, next)
	}
}

func TestEveryWholeDesignIsRacedWithoutTheUsersBatchSize(t *testing.T) {
	h, a := newHost(t, config.Config{Entries: []config.Entry{{Knobs: algo.Knobs{"batch_size": "1"}}}}), mustLookUp(t, "zhash")
	m, starters := mustPlan(t, h, a, a770)
	search := &tuning{algorithm: a, device: starters[0].device, key: h.keyOf(m, a, starters[0])}
	starts, designs := search.starts(starters[0].settings)

	plan, err := a.Plan(&a770, nil, search.key.MemoryLimit)
	if err != nil {
		t.Fatal(err)
	}
	if want := append([]algo.Knobs{{}}, plan.Trials[0]...); fmt.Sprint(designs) != fmt.Sprint(want) {
		t.Errorf("the designs are %v, not %v", designs, want)
	}
	if slices.ContainsFunc(append(starts, search.key.UserKnobs), func(k algo.Knobs) bool { return k["batch_size"]+k["optimizer"] != "" }) {
		t.Errorf("the batch size or the last resort is among %v or %v", starts, search.key.UserKnobs)
	}
}
