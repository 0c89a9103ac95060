package sensor

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"
	"unsafe"

	"adit/internal/testenv"
)

func TestMain(m *testing.M) {
	ServeIfChild()
	m.Run()
}

func TestALibraryThatCrashesCostsOnlyItsReadingsForAWhile(t *testing.T) {
	t.Setenv("LD_LIBRARY_PATH", filepath.Dir(standInNVML(t)))
	p := new(process)
	defer p.stop()
	celsius := func(pci string) *float64 { return ask[Reading](p, "Read", Card{pci, vendorNVIDIA}).Celsius }
	if celsius("0000:01:00.0") == nil || celsius("crash") != nil || celsius("0000:01:00.0") != nil {
		t.Fatal("the first reading alone should be there")
	}
	p.started = p.started.Add(-restartPause)
	if got := celsius("0000:01:00.0"); got == nil || *got != 64 {
		t.Errorf("after the pause it reads %v", got)
	}
}

// size has a stand-in check the size of a structure against the vendor's header.
func size(name string, bytes uintptr) string { return fmt.Sprintf("-D%s_SIZE=%d", name, bytes) }

func standInNVML(t *testing.T, options ...string) string {
	t.Helper()
	return testenv.NVML(t, "testdata/nvml.c", append(options, size("FIELD", unsafe.Sizeof(nvmlField{})))...)
}

func wantReadings(t *testing.T, read func(pci string) Reading, wanted map[string]string) {
	t.Helper()
	for pci, want := range wanted {
		if got := show(possible(read(pci))); got != want {
			t.Errorf("%s: read %q, want %q", pci, got, want)
		}
	}
}

func TestNVML(t *testing.T) {
	wantReadings(t, loadNVML(standInNVML(t)).read, map[string]string{
		"0000:01:00.0": "64 C, 215.5 W, 55 %, 1905 MHz, 7000 MHz memory, 93 C critical",
		"0000:c1:00.0": "41 C, 58 C memory, 690.25 W, 1905 MHz, 7000 MHz memory, 93 C critical",
		"0000:02:00.0": "",
	})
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

func TestSysman(t *testing.T) {
	if _, err := os.Stat("/usr/include/level_zero/zes_api.h"); err != nil {
		testenv.Missing(t, "Level Zero's headers, which `scripts/test --extras` installs")
	}
	s := loadSysman(testenv.Library(t, "libze_loader.so.1", "testdata/sysman.c",
		size("PCI", unsafe.Sizeof(zesPCIProperties{})), size("TEMP", unsafe.Sizeof(zesTempProperties{})),
		size("FREQ", unsafe.Sizeof(zesFreqProperties{})), size("STATE", unsafe.Sizeof(zesFreqState{}))))
	synctest.Test(t, func(t *testing.T) {
		wantReadings(t, s.read, map[string]string{"0000:0b:00.0": "66.5 C, 74 C memory, 1480 rpm, 2400 MHz", "0000:00:02.0": "76 C", "0000:03:00.0": ""})
		time.Sleep(time.Second)
		wantReadings(t, s.read, map[string]string{"0000:0b:00.0": "66.5 C, 74 C memory, 190 W, 1480 rpm, 2400 MHz"})
	})
}

func TestADL(t *testing.T) {
	library := testenv.Library(t, "libatiadlxx.so", "testdata/adl.c", size("ADAPTER", unsafe.Sizeof(adlAdapter{})), size("LOG", unsafe.Sizeof(adlSensorLog{})))
	wantReadings(t, loadADL(library).read, map[string]string{
		"0000:03:00.0": "61 C, 80 C memory, 78 C hot spot, 255 W, 60 %, 1900 rpm, 2250 MHz, 2487 MHz memory",
		"0000:0c:00.0": "61 C, 80 C memory, 78 C hot spot, 203 W, 60 %, 1900 rpm, 2250 MHz, 2487 MHz memory",
		"0000:21:00.0": "71.5 C, 120.25 W",
		"0000:30:00.1": "48 C",
		"0000:04:00.0": "",
	})
}

func TestALibraryThatLacksEveryFunctionReadsAsMissing(t *testing.T) {
	wantReadings(t, loadSysman("libc.so.6").read, map[string]string{"0000:03:00.0": ""})
	wantReadings(t, loadADL("libc.so.6").read, map[string]string{"0000:03:00.0": ""})
}
