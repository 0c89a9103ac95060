package knobs

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"testing"

	"github.com/BurntSushi/toml"
	logtest "github.com/sirupsen/logrus/hooks/test"

	"adit/cl"
	"adit/configs"
	"adit/host/config"
	"adit/host/internal/algo"
	"adit/host/internal/search"
	"adit/internal/sample"
	"adit/internal/testenv"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func requestOf(algorithm string, card cl.DeviceInfo, user search.Knobs) Request {
	log, _ := logtest.NewNullLogger()
	return Request{Algorithm: must(algo.Lookup(algorithm)), Card: &card, Device: card.Name, User: user.From("rig.toml"), Log: log}
}

func TestOnlyTheMinersChoicesFallBack(t *testing.T) {
	a, card := must(algo.Lookup("groestl")), testenv.A770
	stored := []layer{
		{"saved", search.Knobs{"variant": "quad", "local_size": "64", "batch_size": "4096"}, true},
		{"too large", search.Knobs{"local_size": "2048"}, true},
		{"shipped", search.Knobs{"variant": "table", "local_size": "128", "batch_size": "8192"}, true},
	}
	values := func(user search.Knobs, key string) (list []string) {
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
	if got, want := values(search.Knobs{"lanes": "local"}, "variant")[2:], a.PreferredVariants(&card); !slices.Equal(slices.Compact(slices.Sorted(slices.Values(got))), slices.Sorted(slices.Values(want))) {
		t.Errorf("the variants fall back as %v, not %v", got, want)
	}
	if got := values(nil, "optimizer"); slices.Index(got, "off") != len(got)-1 {
		t.Errorf("the optimizer falls back as %v", got)
	}
	for key, value := range map[string]string{"optimizer": "on", "variant": "quad", "lanes": "subgroup", "sub_group_size": "16", "search.local_size": "256"} {
		if got := values(search.Knobs{key: value}, key); len(got) < 2 || !slices.Equal(slices.Compact(got), []string{value}) {
			t.Errorf("the user's %s became %v", key, got)
		}
	}
	var refusal *search.KnobError
	if _, err := requestOf(a.Name, card, search.Knobs{"lanes": "ptx"}).rank(stored); !errors.As(err, &refusal) || refusal.Key != "lanes" {
		t.Errorf("PTX on an Arc card: %v", err)
	}
}

func TestShippedEntriesThatSuitComeLastFirst(t *testing.T) {
	a := must(algo.Lookup("groestl"))
	entry := func(vendor, chip, variant string, size string) configs.Row {
		return configs.Row{Conditions: map[string][]any{"algo": {a.Name}, "vendor": {vendor}, "chip": {cmp.Or(chip, "*")}}, Knobs: search.Knobs{"variant": variant, "local_size": size}}
	}
	table := []configs.Row{entry("intel", "", "table", "1"), entry("intel", "acm-g10", "quad", "2"), entry("intel", "acm-g10", "table", "3"), entry("amd", "", "table", "4")}
	for _, c := range []struct {
		info          cl.DeviceInfo
		variant, want string
	}{{testenv.A380, "", "1"}, {testenv.A770, "", "321"}, {testenv.A770, "quad", "2"}, {testenv.A380, "quad", ""}, {testenv.RTX3060, "", ""}, {testenv.IntelCPU, "", ""}} {
		var got string
		r := requestOf(a.Name, c.info, nil)
		if c.variant != "" {
			r.User.Knobs = search.Knobs{"variant": c.variant}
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
	for _, entry := range configs.Tuning().Entries {
		fitted := 0
		for _, d := range cards {
			for _, a := range algo.All() {
				r := requestOf(a.Name, d, nil)
				for _, l := range r.tunedLayers([]configs.Row{entry}) {
					if _, err := r.Algorithm.Plan(&d, l.knobs, 0); err == nil {
						fitted++
					} else if !errors.As(err, new(*search.MemoryError)) {
						t.Errorf("%+v on %v: %v", entry, d.Name, err)
					}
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
	for limit, want := range map[uint64][]string{0: {relay + measured, fused + measured, fused}, 4000 << 20: {fused}} {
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
		Sourced: search.Knobs{"local_size": "96"}.From("rig.toml, line 5"),
	}}}
	r.User, r.Saved = OfUser(c, r.Algorithm, 0, func(string) bool { return true }), &Saved{}
	r.Saved.put(Entry{Key: Key{Algorithm: "sha256d", Model: ModelOf(r.Card)}, Knobs: search.Knobs{"search.local_size": "32", "nonces_per_item": "3"}})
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

func TestAPresetNamesItsRowOrItsReason(t *testing.T) {
	r := requestOf("144,5", testenv.A770, nil)
	r.Limit = 1900 << 20
	got := must(Resolve(r))[0].Explain()
	for _, want := range []string{
		`dropped_bits=12[^;]* from the defaults for 144,5`, `hash.hashes=1[^;]* from the defaults for Equihash`,
		`split1.split_bits=\d[^;]* from the size of the card's cache`, `round2.references=copy[^;]* from the need to save memory`,
	} {
		if !regexp.MustCompile(want).MatchString(got) {
			t.Errorf("%s is not in %s", want, got)
		}
	}
}

// The knobs go in as docs/developers/contributing.md has them.
func TestABenchmarkFileBecomesAnEntry(t *testing.T) {
	var file struct {
		Results []struct {
			Algorithm string
			Knobs     json.RawMessage
		}
	}
	if err := json.Unmarshal(must(os.ReadFile(testenv.Released("bench-h100.json"))), &file); err != nil || len(file.Results) == 0 {
		t.Fatal(err)
	}
	for _, result := range file.Results {
		var database configs.Database
		text := fmt.Sprintf("[[entry]]\nalgo = %q\nchip = 'sm_90'\nknobs = %s", result.Algorithm, bytes.ReplaceAll(result.Knobs, []byte(":"), []byte(" =")))
		must(toml.Decode(text, &database))
		r := requestOf(result.Algorithm, testenv.H100, nil)
		best := must(r.rank(r.tunedLayers(database.Entries)))[0]
		for key, value := range database.Entries[0].Knobs {
			if !best.Tuned() || best.Plan.Knobs[key] != value {
				t.Errorf("%s has %s = %s, and was measured with %s", result.Algorithm, key, best.Plan.Knobs[key], value)
			}
		}
	}
}

func TestATuningOfTheFirstReleaseStillRacesTheNewDesigns(t *testing.T) {
	for algorithm, raced := range map[string]bool{"equihash144_5": false, "sha256d": true} {
		r := requestOf(algorithm, *sample.ArcA770(), nil)
		old := Entry{Key: r.key(), Knobs: search.Knobs{"local_size": "256"}}
		old.Chip, old.MemoryGiB, old.LocalKiB = "", 0, 0
		r.Saved = &Saved{Entries: []Entry{old}}
		if first := must(Resolve(r))[0]; !first.Tuned() || first.Measured() != raced {
			t.Errorf("%s: %v counts as measured: %v", algorithm, first, first.Measured())
		}
		if r.Saved.put(Entry{Key: r.key()}); !must(Resolve(r))[0].Measured() {
			t.Errorf("%s is tuned again after a new tuning", algorithm)
		}
	}
}
