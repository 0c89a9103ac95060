package knobs

import (
	"errors"
	"regexp"
	"slices"
	"testing"

	logtest "github.com/sirupsen/logrus/hooks/test"

	"adit/cl"
	"adit/configs"
	"adit/host/config"
	"adit/host/internal/algo"
	"adit/internal/testenv"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func requestOf(algorithm string, card cl.DeviceInfo, user algo.Knobs) Request {
	log, _ := logtest.NewNullLogger()
	return Request{Algorithm: must(algo.Lookup(algorithm)), Card: &card, Device: card.Name, User: User{Knobs: user}, Log: log}
}

func TestOnlyTheMinersChoicesFallBack(t *testing.T) {
	a, card := must(algo.Lookup("groestl")), testenv.A770
	stored := []layer{
		{"saved", algo.Knobs{"variant": "quad", "local_size": "64", "batch_size": "4096"}, true},
		{"too large", algo.Knobs{"local_size": "2048"}, true},
		{"shipped", algo.Knobs{"variant": "table", "local_size": "128", "batch_size": "8192"}, true},
	}
	values := func(user algo.Knobs, key string) (list []string) {
		settings, err := requestOf(a.Name, card, user).rank(stored)
		if err != nil {
			t.Fatal(err)
		}
		for _, s := range settings {
			list = append(list, s.Plan.Knobs[key])
		}
		return list
	}
	if got := values(nil, "batch_size"); !slices.Equal(slices.Compact(got), []string{"4096", "8192", "0"}) {
		t.Errorf("saved, shipped and default knobs come as %v", got)
	}
	if got := values(nil, "lanes"); !slices.Equal(slices.Compact(got), []string{"subgroup", "local"}) {
		t.Errorf("the lanes fall back as %v", got)
	}
	if got, want := values(algo.Knobs{"lanes": "local"}, "variant")[2:], a.PreferredVariants(&card); !slices.Equal(slices.Compact(slices.Sorted(slices.Values(got))), slices.Sorted(slices.Values(want))) {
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
	if _, err := requestOf(a.Name, card, algo.Knobs{"lanes": "ptx"}).rank(stored); !errors.As(err, &refusal) || refusal.Key != "lanes" {
		t.Errorf("PTX on an Arc card: %v", err)
	}
}

func TestShippedEntriesThatSuitComeLastFirst(t *testing.T) {
	a := must(algo.Lookup("groestl"))
	entry := func(vendor, chip, variant string, size string) configs.Tuning {
		return configs.Tuning{Algorithm: a.Name, Vendor: vendor, Chip: chip, Knobs: configs.Knobs{"variant": variant, "local_size": size}}
	}
	table := []configs.Tuning{entry("intel", "", "table", "1"), entry("intel", "acm-g10", "quad", "2"), entry("intel", "acm-g10", "table", "3"), entry("amd", "", "table", "4")}
	for _, c := range []struct {
		info          cl.DeviceInfo
		variant, want string
	}{{testenv.A380, "", "1"}, {testenv.A770, "", "321"}, {testenv.A770, "quad", "2"}, {testenv.A380, "quad", ""}, {testenv.RTX3060, "", ""}, {testenv.IntelCPU, "", ""}} {
		var got string
		r := requestOf(a.Name, c.info, nil)
		if c.variant != "" {
			r.User.Knobs = algo.Knobs{"variant": c.variant}
		}
		for _, l := range r.tunedLayers(table) {
			got += l.knobs["local_size"]
		}
		if got != c.want {
			t.Errorf("%s with the variant %q gets the entries %q", c.info.Name, c.variant, got)
		}
	}
}

func TestShippedTablePlansOnItsCards(t *testing.T) {
	cards := []cl.DeviceInfo{testenv.A770, testenv.A380, testenv.RadeonVII, testenv.RTX3060, testenv.H100}
	for _, entry := range configs.Tunings() {
		fitted := 0
		for _, d := range cards {
			r := requestOf(entry.Algorithm, d, nil)
			for _, l := range r.tunedLayers([]configs.Tuning{entry}) {
				if _, err := r.Algorithm.Plan(&d, l.knobs, 0); err == nil {
					fitted++
				} else if !errors.As(err, new(*algo.MemoryError)) {
					t.Errorf("%+v on %v: %v", entry, d.Name, err)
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
	const relay, fused, measured = "variant relay, lanes ptx", "variant fused, lanes ptx", ", shipped tuning (measured)"
	r := requestOf("144,5", testenv.H100, nil)
	for limit, want := range map[uint64][]string{0: {relay + measured, fused + measured, fused}, 4500 << 20: {fused}} {
		r.Limit = limit
		settings, err := Resolve(r)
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

func TestEachValueNamesItsSource(t *testing.T) {
	r := requestOf("sha256d", testenv.A770, nil)
	c := &config.Config{Intensity: []float64{20}, Entries: []config.Entry{{
		Knobs: algo.Knobs{"local_size": "96"}, Places: map[string]string{"local_size": "rig.toml, line 5"},
	}}}
	r.User, r.Saved = OfUser(c, r.Algorithm, 0, func(string) bool { return true }), &Saved{}
	r.Saved.put(Entry{Key: Key{Algorithm: "sha256d", Model: ModelOf(r.Card)}, Knobs: algo.Knobs{"search.local_size": "32", "nonces_per_item": "3"}})
	settings := must(Resolve(r))
	const users = `^batch_size=1048576 from --intensity; .*search.local_size=96 from rig.toml, line 5; `
	for at, want := range map[int]string{
		0:                 users + `nonces_per_item=3 from saved tuning; lanes=subgroup .* from the defaults$`,
		1:                 users + `lanes=subgroup nonces_per_item=[^3;]+ from the defaults$`,
		len(settings) - 1: users + `.* from the defaults; lanes=local optimizer=off from the last resort$`,
	} {
		if got := settings[at].Explain(); !regexp.MustCompile(want).MatchString(got) {
			t.Errorf("setting %d has %s", at, got)
		}
	}
}
