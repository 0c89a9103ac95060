package host

import (
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"testing"

	"adit/cl"
	"adit/configs"
	"adit/host/config"
	"adit/host/internal/algo"
)

func mustLookUp(t *testing.T, name string) *algo.Algorithm {
	t.Helper()
	a, err := algo.Lookup(name)
	if err != nil {
		t.Fatal(err)
	}
	return a
}

func TestEachDeviceGetsItsOwnKnobs(t *testing.T) {
	myriad, devices := mustLookUp(t, "myr-gr"), devicesOf(rtx, a770, a380)
	h := &Host{config: &config.Config{Intensity: []float64{20, 0, 20.5}, Entries: []config.Entry{
		{Knobs: algo.Knobs{"local_size": "64", "search.local_size": "32"}},
		{Match: "intel", Knobs: algo.Knobs{"local_size": "256", "lanes": "local"}},
		{Match: "a380", Algorithm: myriad, Knobs: algo.Knobs{"search.local_size": "128"}},
		{Algorithm: mustLookUp(t, "zhash"), Knobs: algo.Knobs{"local_size": "512"}},
	}}}
	for i, want := range []algo.Knobs{
		{"local_size": "64", "search.local_size": "32", "batch_size": "1048576"},
		{"local_size": "256", "lanes": "local"},
		{"local_size": "256", "lanes": "local", "search.local_size": "128", "batch_size": "1572864"},
	} {
		if got, _ := h.userKnobs(&machine{chosen: devices}, devices[i], myriad); !maps.Equal(got, want) {
			t.Errorf("%v: %v", devices[i], got)
		}
	}
}

func TestOnlyTheMinersChoicesFallBack(t *testing.T) {
	a, d := mustLookUp(t, "groestl"), devicesOf(a770)[0]
	stored := []layer{
		{"saved", algo.Knobs{"variant": "quad", "local_size": "64", "batch_size": "4096"}},
		{"too large", algo.Knobs{"local_size": "2048"}},
		{"shipped", algo.Knobs{"variant": "table", "local_size": "128", "batch_size": "8192"}},
	}
	values := func(user algo.Knobs, key string) (list []string) {
		settings, err := rank(d, a, user, stored, 0)
		if err != nil {
			t.Fatal(err)
		}
		for _, s := range settings {
			list = append(list, s.plan.Knobs[key])
		}
		return list
	}
	if got := values(nil, "batch_size"); !slices.Equal(slices.Compact(got), []string{"4096", "8192", "0"}) {
		t.Errorf("saved, shipped and default knobs come as %v", got)
	}
	if got := values(nil, "lanes"); !slices.Equal(slices.Compact(got), []string{"subgroup", "local"}) {
		t.Errorf("the lanes fall back as %v", got)
	}
	if got, want := values(algo.Knobs{"lanes": "local"}, "variant")[2:], a.PreferredVariants(d.info); !slices.Equal(slices.Compact(slices.Sorted(slices.Values(got))), slices.Sorted(slices.Values(want))) {
		t.Errorf("the variants fall back as %v, not %v", got, want)
	}
	if got := values(nil, "optimizer"); slices.Index(got, "off") != len(got)-1 {
		t.Errorf("the optimizer falls back as %v", got)
	}
	for key, value := range map[string]string{"optimizer": "on", "variant": "quad", "lanes": "subgroup", "sub_group_size": "16", "search.local_size": "256"} {
		if got := values(algo.Knobs{key: value}, key); len(got) < 2 || !slices.Equal(slices.Compact(got), []string{value}) {
			t.Errorf("the user's %s became %v", key, got)
		}
	}
	var refusal *algo.KnobError
	if _, err := rank(d, a, algo.Knobs{"lanes": "ptx"}, stored, 0); !errors.As(err, &refusal) || refusal.Key != "lanes" {
		t.Errorf("PTX on an Arc card: %v", err)
	}
}

func TestShippedEntriesThatSuitComeLastFirst(t *testing.T) {
	a := mustLookUp(t, "groestl")
	entry := func(vendor, chip, variant string, size int) configs.Tuning {
		return configs.Tuning{Algorithm: a.Name, Vendor: vendor, Chip: chip, Knobs: map[string]any{"variant": variant, "local_size": size}}
	}
	table := []configs.Tuning{entry("intel", "", "table", 1), entry("intel", "acm-g10", "quad", 2), entry("intel", "acm-g10", "table", 3), entry("amd", "", "table", 4)}
	for _, c := range []struct {
		info          cl.DeviceInfo
		variant, want string
	}{{a380, "", "1"}, {a770, "", "321"}, {a770, "quad", "2"}, {a380, "quad", ""}, {rtx, "", ""}, {intelCPU, "", ""}} {
		var got string
		for _, l := range shippedLayers(table, devicesOf(c.info)[0], a, algo.Knobs{"variant": c.variant}) {
			got += l.knobs["local_size"]
		}
		if got != c.want {
			t.Errorf("%s with the variant %q gets the entries %q", c.info.Name, c.variant, got)
		}
	}
}

func TestShippedTablePlansOnItsCards(t *testing.T) {
	table, err := configs.Tunings()
	if err != nil {
		t.Fatal(err)
	}
	cards := devicesOf(a770, a380, radeonVII, rtx, h100)
	for _, entry := range table {
		a, fitted := mustLookUp(t, entry.Algorithm), 0
		for _, d := range cards {
			for _, l := range shippedLayers([]configs.Tuning{entry}, d, a, nil) {
				if _, err := a.Plan(d.info, l.knobs, 0); err == nil {
					fitted++
				} else if !errors.As(err, new(*algo.MemoryError)) {
					t.Errorf("%+v on %v: %v", entry, d, err)
				}
			}
		}
		if fitted == 0 || entry.Note == "" || !entry.Measured() && entry.Basis != "reasoned" {
			t.Errorf("%+v fits no card, or does not say where it comes from", entry)
		}
	}
}

// With less memory, an entry must give way whole: cut down to fit, its second queue would cost the fusing.
func TestRelayFallsBackToFused(t *testing.T) {
	table, err := configs.Tunings()
	if err != nil {
		t.Fatal(err)
	}
	const relay, fused, measured = "variant relay, lanes ptx", "variant fused, lanes ptx", ", shipped tuning (measured)"
	a, d := mustLookUp(t, "144,5"), devicesOf(h100)[0]
	for limit, want := range map[uint64][]string{0: {relay + measured, fused + measured, fused}, 4500 << 20: {fused}} {
		settings, err := rank(d, a, nil, shippedLayers(table, d, a, nil), limit)
		if err != nil {
			t.Fatal(err)
		}
		for i := range want {
			if got := settings[i].String(); got != want[i] {
				t.Errorf("in %d MiB, choice %d is %s", limit>>20, i+1, got)
			}
		}
	}
}

func TestExampleConfigsPlanOnAMixedRig(t *testing.T) {
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	m := &machine{chosen: devicesOf(a770, a380, radeonVII, rtx)}
	for _, name := range []string{"bitcoin-gold.toml", "mixed-rig.toml", "solo.toml"} {
		c, err := config.Load(filepath.Join("..", "configs", name), nil)
		if err != nil {
			t.Fatal(err)
		}
		h := &Host{config: c}
		_, _, err = h.whatToMine()
		for _, a := range []*algo.Algorithm{c.Algorithm, mustLookUp(t, "myr-gr")} {
			starters, planErr := h.starters(m, a)
			if err != nil || len(starters) != len(m.chosen) {
				t.Errorf("%s, %s: %v, %v", name, a.Name, err, planErr)
			}
			// A knob in an example would stand above the tuner's on every rig that copies it.
			for _, d := range m.chosen {
				if pinned, _ := h.userKnobs(m, d, a); len(pinned) > 0 {
					t.Errorf("%s sets %v on %v", name, pinned, d)
				}
			}
		}
	}
}
