package device

import (
	"maps"
	"path/filepath"
	"testing"

	"adit/host/config"
	"adit/host/internal/knobs"
	"adit/host/internal/search"
	"adit/internal/testenv"
)

func TestEachDeviceGetsItsOwnKnobs(t *testing.T) {
	myriad := mustLookUp(t, "myr-gr")
	factories := mustPlan(t, config.Config{Intensity: []float64{20, 0, 20.5}, Entries: []config.Entry{
		{Sourced: search.Knobs{"local_size": "64", "search.local_size": "32"}.From("rig.toml")},
		{Match: "intel", Sourced: search.Knobs{"local_size": "256", "lanes": "local"}.From("rig.toml")},
		{Match: "a380", Algorithm: myriad, Sourced: search.Knobs{"search.local_size": "128"}.From("rig.toml")},
		{Algorithm: mustLookUp(t, "zhash"), Sourced: search.Knobs{"local_size": "512"}.From("rig.toml")},
	}}, myriad, testenv.RTX3060, testenv.A770, testenv.A380)
	for i, want := range []search.Knobs{
		{"local_size": "64", "search.local_size": "32", "batch_size": "1048576"},
		{"local_size": "256", "lanes": "local"},
		{"local_size": "256", "lanes": "local", "search.local_size": "128", "batch_size": "1572864"},
	} {
		if got := knobs.OfUser(factories[i].machine.Config, myriad, i, factories[i].matches).Knobs; !maps.Equal(got, want) || factories[i].Settings[0].Knobs["batch_size"] != want["batch_size"] {
			t.Errorf("%v: %v", factories[i].Device, got)
		}
	}
}

func TestIdenticalCardsCompileAsOne(t *testing.T) {
	renamed := testenv.A380
	renamed.Name, renamed.PCI = "Intel(R) Graphics [0x56a5]", "0000:0b:00.0"
	if f := mustPlan(t, config.Config{}, mustLookUp(t, "sha256d"), testenv.A770, testenv.A380, renamed); f[1].gate != f[2].gate || f[0].gate == f[1].gate {
		t.Error("identical cards do not compile as one")
	}
}

func TestExampleConfigsPlanOnAMixedRig(t *testing.T) {
	for _, name := range []string{"bitcoin-gold.toml", "mixed-rig.toml", "solo.toml"} {
		c, err := config.Load(filepath.Join(testenv.Root(), "configs", name), nil)
		if err != nil {
			t.Fatal(err)
		}
		for _, a := range []*search.Algorithm{c.Algorithm, mustLookUp(t, "myr-gr")} {
			factories := mustPlan(t, *c, a, testenv.A770, testenv.A380, testenv.RadeonVII, testenv.RTX3060)
			if len(factories) != 4 {
				t.Errorf("%s, %s: %d cards would mine", name, a.Name, len(factories))
			}
			// A knob in an example would stand above the tuner's on every rig that copies it.
			for i, f := range factories {
				if pinned := knobs.OfUser(c, a, i, f.matches).Knobs; len(pinned) > 0 {
					t.Errorf("%s sets %v on %v", name, pinned, f.Device)
				}
			}
		}
	}
}
