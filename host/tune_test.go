package host

import (
	"testing"

	"adit/cl"
	"adit/configs"
	"adit/host/config"
	"adit/host/internal/algo"
	"adit/host/internal/tune"
)

func cardToTune(name string, k kind) *device {
	info := &cl.DeviceInfo{Name: name, Driver: "1", GPU: k != processor, MaxLocalSize: 1024, ComputeUnits: 8, LocalBytes: 64 << 10, MemoryBytes: 8 << 30}
	return &device{name: name, vendor: "intel", kind: k, info: info}
}

func TestWhichCardsAreTunedUnasked(t *testing.T) {
	a, _ := algo.Lookup("sha256d")
	table := []configs.Tuning{
		{Algorithm: a.Name, Vendor: "intel", Basis: "reasoned"},
		{Algorithm: a.Name, Vendor: "intel", Name: "B580", Basis: "measured"},
		{Algorithm: "jha", Vendor: "intel", Name: "A770", Basis: "measured"},
	}
	saved := &tune.Saved{Entries: []tune.Entry{{Key: tune.KeyOf(a.Name, cardToTune("A380", discrete).info)}}}
	var starters []*starter
	for _, d := range []*device{
		cardToTune("A380", discrete), cardToTune("A770", discrete), cardToTune("A770", discrete), cardToTune("B580", discrete), cardToTune("Core", processor),
	} {
		starters = append(starters, &starter{device: d})
	}
	for _, s := range oneOfEachKind(round{a, starters}) {
		if got, want := s.device.needsTuning(a, table, saved), s == starters[1]; got != want {
			t.Errorf("%v needs tuning: %v", s.device, got)
		}
	}
}

func TestSavedKnobsComeAfterTheUsersAndBeforeTheRest(t *testing.T) {
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	t.Setenv("AppData", t.TempDir())
	a, _ := algo.Lookup("sha256d")
	d := cardToTune("A770", discrete)
	if err := (&Host{}).saveTuning(&tuning{algorithm: a, device: d, result: tune.Result{Knobs: algo.Knobs{"local_size": "32", "nonces_per_item": "3"}}}); err != nil {
		t.Fatal(err)
	}
	h := &Host{config: &config.Config{Entries: []config.Entry{{Knobs: algo.Knobs{"local_size": "96"}}}}}
	settings, err := h.settings(&machine{}, d, a)
	if err != nil {
		t.Fatal(err)
	}
	if best := settings[0].plan.Knobs; best["search.local_size"] != "96" || best["nonces_per_item"] != "3" || settings[1].plan.Knobs["nonces_per_item"] == "3" {
		t.Errorf("first %v, then %v", best, settings[1].plan.Knobs)
	}
}
