package algo

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"adit/internal/testenv"
)

// TestTheGuideAddsAnAlgorithm lays the two files that the guide prints over the checkout, and runs
// the tests that it names.
func TestTheGuideAddsAnAlgorithm(t *testing.T) {
	if testing.Short() {
		t.Skip("it builds the package scan again")
	}
	guide, err := os.ReadFile(filepath.Join(testenv.Root(), "docs", "developers", "adding-an-algorithm.md"))
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	save := func(name string, data []byte) string {
		if err := os.WriteFile(filepath.Join(dir, name), data, 0o600); err != nil {
			t.Fatal(err)
		}
		return filepath.Join(dir, name)
	}
	added := map[string]string{}
	for _, listing := range regexp.MustCompile("(?ms)^`(\\S+)`:\\s+```\\w+\\s+(.*?)^```").FindAllSubmatch(guide, -1) {
		path := filepath.Join(testenv.Root(), string(listing[1]))
		added[path] = save(filepath.Base(path), listing[2])
	}
	if len(added) != 2 {
		t.Fatalf("the guide prints %d files, and promises two", len(added))
	}
	overlay, err := json.Marshal(map[string]any{"Replace": added})
	if err != nil {
		t.Fatal(err)
	}
	out := runIn(t, "scan", nil, "go", "test", "-vet=off", "-overlay", save("overlay.json", overlay), "-v", "-run", "(KnownScans|ScanKernels)/sha256t")
	for _, want := range []string{"TestKnownScansAreRight/sha256t", "TestScanKernels/sha256t/plain/random"} {
		if !strings.Contains(out, "PASS: "+want) {
			t.Errorf("%s did not pass:\n%s", want, out)
		}
	}
}
