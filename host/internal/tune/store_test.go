package tune

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"adit/cl"
	"adit/host/internal/algo"
)

func TestTuningsAreKeptByCardDriverAndAlgorithm(t *testing.T) {
	path := filepath.Join(t.TempDir(), "adit", "tuning.json")
	card := cl.DeviceInfo{Name: "Arc A770", Driver: "24.1", PCI: "0000:03:00.0"}
	twin, updated := card, card
	twin.PCI, updated.Driver = "0000:04:00.0", "25.2"
	for _, entry := range []Entry{
		{Key: KeyOf("myr-gr", &card), Knobs: algo.Knobs{"local_size": "64"}},
		{Key: KeyOf("jha", &card), Knobs: algo.Knobs{"local_size": "128"}},
		{Key: KeyOf("myr-gr", &twin), Knobs: algo.Knobs{"local_size": "256"}},
	} {
		if err := Save(path, entry); err != nil {
			t.Fatal(err)
		}
	}
	saved, err := Load(path)
	if err != nil {
		t.Fatal(err)
	}
	if len(saved.Entries) != 2 || saved.Find(KeyOf("myr-gr", &card)).Knobs["local_size"] != "256" || saved.Find(KeyOf("myr-gr", &updated)) != nil {
		t.Errorf("saved %+v", saved)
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
		err := Save(path, Entry{})
		after, _ := os.ReadFile(path)
		if refused := want != ""; refused != (err != nil) || refused != (string(after) == text) || refused && !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v; now %q", text, err, after)
		}
	}
}
