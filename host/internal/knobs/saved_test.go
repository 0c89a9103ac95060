package knobs

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"adit/cl"
	"adit/host/internal/search"
	"adit/internal/testenv"
)

var (
	a380 = cl.DeviceInfo{
		Name: "Intel(R) Arc(TM) A380 Graphics", GPU: true, VendorID: cl.VendorIntel, DeviceID: 0x56a5,
		ComputeUnits: 128, MemoryBytes: 5783 << 20, LocalBytes: 64 << 10, Platform: "Intel(R) OpenCL Graphics", Driver: "24.1",
	}
	rusticl = cl.DeviceInfo{
		Name: "AMD Radeon RX 6600 (radeonsi, navi23, LLVM 19.1.7, DRM 3.61, 6.12.10-amd64)", GPU: true, VendorID: cl.VendorAMD,
		ComputeUnits: 28, MemoryBytes: 8 << 30, LocalBytes: 64 << 10, Platform: "rusticl", Driver: "25.0.7",
	}
)

// runOn gives the key of myr-gr on a card, with a change.
func runOn(card cl.DeviceInfo, change func(*cl.DeviceInfo, *Key)) Key {
	key := Key{Algorithm: "myr-gr", MemoryLimit: 4 << 30}
	if change != nil {
		change(&card, &key)
	}
	key.Model = ModelOf(&card)
	return key
}

func save(path string, entry Entry) error { return (&Saved{Path: path}).Save(entry) }

func newKernel(d *cl.DeviceInfo, _ *Key) {
	d.Name = strings.Replace(d.Name, "3.61, 6.12.10", "3.64, 6.17.2", 1)
}

func TestWhatATuningHoldsFor(t *testing.T) {
	pinned := func(knobs search.Knobs) Key {
		return runOn(a380, func(_ *cl.DeviceInfo, k *Key) { k.UserKnobs = knobs })
	}
	within := func(mib uint64) Key { return runOn(a380, func(_ *cl.DeviceInfo, k *Key) { k.MemoryLimit = mib << 20 }) }
	plain := runOn(a380, nil)
	for name, c := range map[string]struct {
		saved, run Key
		holds      bool
	}{
		"the chip under another name": {plain, runOn(a380, func(d *cl.DeviceInfo, _ *Key) { d.Name, d.DeviceID = "Intel(R) Arc(TM) Pro A40", 0x56b1 }), true},
		"a new kernel under Rusticl":  {runOn(rusticl, nil), runOn(rusticl, newKernel), true},
		"fewer compute units":         {plain, runOn(a380, func(d *cl.DeviceInfo, _ *Key) { d.ComputeUnits = 96 }), false},
		"less memory on the card":     {plain, runOn(a380, func(d *cl.DeviceInfo, _ *Key) { d.MemoryBytes = 3900 << 20 }), false},
		"another chip of that name":   {plain, runOn(a380, func(d *cl.DeviceInfo, _ *Key) { d.DeviceID = 0x56a0 }), false},
		"a new driver":                {plain, runOn(a380, func(d *cl.DeviceInfo, _ *Key) { d.Driver = "25.2" }), false},
		"another algorithm":           {plain, runOn(a380, func(_ *cl.DeviceInfo, k *Key) { k.Algorithm = "jha" }), false},
		"a knob set since":            {plain, pinned(search.Knobs{"local_size": "64"}), true},
		"the same knob of the user's": {pinned(search.Knobs{"variant": "quad"}), pinned(search.Knobs{"variant": "quad", "batch_size": "256"}), true},
		"without the user's knob":     {pinned(search.Knobs{"variant": "quad"}), plain, false},
		"a little more free memory":   {within(4000), within(4200), true},
		"without --max-memory":        {within(2000), within(4200), false},
	} {
		path := filepath.Join(t.TempDir(), "adit", "tuning.json")
		if err := save(path, Entry{Key: c.saved}); err != nil {
			t.Fatal(err)
		}
		if found := must(Load(path)).find(c.run); (len(found) == 1) != c.holds {
			t.Errorf("%s: found %+v", name, found)
		}
	}
}

func TestATuningReplacesOnlyOneForTheSameRuns(t *testing.T) {
	var saved Saved
	small := runOn(a380, func(_ *cl.DeviceInfo, k *Key) { k.MemoryLimit = 2 << 30 })
	for i, key := range []Key{runOn(a380, nil), runOn(a380, nil), small} {
		saved.put(Entry{Key: key, Rate: float64(i)})
	}
	if found := saved.find(small); len(saved.Entries) != 2 || len(found) != 2 || found[0].Rate != 2 || found[1].Rate != 1 {
		t.Errorf("found %+v", found)
	}
}

func TestTheFirstReleasesFilesAreKeptWholeAndUsed(t *testing.T) {
	processor := cl.DeviceInfo{Name: "pthread-haswell-AMD EPYC", ComputeUnits: 2, MemoryBytes: 8 << 30, Platform: "Portable Computing Language", Driver: "3.1+debian"}
	for file, runs := range map[string]map[string]Key{
		testenv.Released("tuning.json"): {"map[lanes:local queues:2 variant:fused]": {Algorithm: "equihash48_5", Model: ModelOf(&processor)}},
		// This one has 0.1.0's form, with made-up figures. Its first entry is as `adit tune -i 8` left one.
		"testdata/tuning-0.1.0.json": {"map[local_size:128 variant:table]": runOn(a380, nil), "map[local_size:64]": runOn(rusticl, newKernel)},
	} {
		released, path := must(os.ReadFile(file)), filepath.Join(t.TempDir(), "tuning.json")
		if err := errors.Join(os.WriteFile(path, released, 0o600), save(path, Entry{Key: Key{Algorithm: "jha"}})); err != nil {
			t.Fatal(err)
		}
		if now := string(must(os.ReadFile(path))); !strings.HasPrefix(now, strings.TrimRight(string(released), " \n]}")) {
			t.Errorf("%s has become:\n%s", file, now)
		}
		for want, run := range runs {
			if found := must(Load(path)).find(run); len(found) != 1 || fmt.Sprint(found[0].Knobs) != want {
				t.Errorf("for %s it gives %+v", run.Device, found)
			}
		}
	}
}

func TestAFileThatCannotBeReadIsLeftAlone(t *testing.T) {
	for text, want := range map[string]string{
		`{"format": 2, "entries": {}}`:  "newer than this Adit's",
		`{"format": 1, "entries": [`:    "damaged",
		`{}`:                            `no "format"`,
		"\ufeff{\"format\": 1\r\n}\r\n": "",
	} {
		path := filepath.Join(t.TempDir(), "tuning.json")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		err := save(path, Entry{})
		after, _ := os.ReadFile(path)
		if refused := want != ""; refused != (err != nil) || refused != (string(after) == text) || refused && !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v; now %q", text, err, after)
		}
	}
}
