package sensor

import (
	"os/exec"
	"path/filepath"
	"testing"

	"adit/internal/testenv"
)

func standInNVML(t *testing.T, options ...string) string {
	t.Helper()
	library := filepath.Join(t.TempDir(), "libnvidia-ml.so.1")
	options = append(options, "-shared", "-fPIC", "-o", library, "testdata/nvml.c")
	if out, err := exec.Command(testenv.Tool(t, "cc"), options...).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return library
}

func TestNVML(t *testing.T) {
	n := loadNVML(standInNVML(t))
	for pci, want := range map[string]string{
		"0000:01:00.0": "64 C, 215.5 W, 55 %, 1905 MHz, 7000 MHz memory, 93 C critical",
		"0000:c1:00.0": "41 C, 690.25 W, 1905 MHz, 7000 MHz memory, 93 C critical",
		"0000:02:00.0": "",
	} {
		if got := show(n.read(pci)); got != want {
			t.Errorf("%s: read %q, want %q", pci, got, want)
		}
	}
}

func TestNVMLTellsWhatIsFree(t *testing.T) {
	n := loadNVML(standInNVML(t))
	for pci, want := range map[string]Memory{"0000:01:00.0": {7 << 30, false}, "0000:c1:00.0": {8 << 30, true}, "0000:02:00.0": {}} {
		if got := n.memory(pci); got != want {
			t.Errorf("%s: %+v, want %+v", pci, got, want)
		}
	}
}

func TestAFunctionThatNVMLLacksCostsOnlyItsReading(t *testing.T) {
	n := loadNVML(standInNVML(t, "-DnvmlDeviceGetClockInfo=other"))
	if got := show(n.read("0000:01:00.0")); got != "64 C, 215.5 W, 55 %, 93 C critical" {
		t.Errorf("read %q", got)
	}
}

func TestUnusableNVMLReadsAsMissing(t *testing.T) {
	for name, library := range map[string]string{
		"no library": filepath.Join(t.TempDir(), "libnvidia-ml.so.1"),
		"no driver":  standInNVML(t, "-DINIT=NVML_ERROR_DRIVER_NOT_LOADED"),
	} {
		if got := show(loadNVML(library).read("0000:01:00.0")); got != "" {
			t.Errorf("%s: read %q", name, got)
		}
	}
}
