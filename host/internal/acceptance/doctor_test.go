//go:build linux

package acceptance

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"adit/internal/testenv"
	"adit/internal/wholefile"
)

func TestDoctorOutlivesADriverAndNamesIt(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ code, says string }{
		"crash": {"*(volatile int *)0 = 0;", "worker process"},
		"hang":  {"for (;;) pause();", "no answer"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			vendors := t.TempDir()
			library := filepath.Join(vendors, "libbroken.so")
			compile := outside(t, testenv.Tool(t, "cc"), "-shared", "-fPIC", "-xc", "-o", library, "-")
			compile.Stdin = strings.NewReader("int pause(void); __attribute__((constructor)) static void load(void) {" + c.code + "}")
			run(t, compile)
			pocl, err := os.ReadFile("/etc/OpenCL/vendors/pocl.icd")
			check(t, err)
			check(t, os.WriteFile(filepath.Join(vendors, "pocl.icd"), pocl, 0o600))
			check(t, os.WriteFile(filepath.Join(vendors, "broken.icd"), []byte(library+"\n"), 0o600))

			doctor := outside(t, builtMiner(t), "doctor")
			doctor.Env = append(doctor.Env, "OCL_ICD_VENDORS="+vendors)
			out, _ := doctor.Output()
			if status := doctor.ProcessState.ExitCode(); status != 1 {
				t.Errorf("exit status %d, want 1", status)
			}
			wantText(t, string(out), "FAULT  the driver "+library, c.says, "broken.icd.off", "Portable Computing Language")
		})
	}
}

func TestDoctorsReportIsWholeAndHoldsNothingPersonal(t *testing.T) {
	t.Parallel()
	home := filepath.Join(t.TempDir(), "annlee")
	config, path := filepath.Join(home, "rig.toml"), filepath.Join(home, "card.json")
	check(t, wholefile.Write(config, []byte("url = 'annspool.example:1'\nuser = 'annswallet'\n[[device]]\nmatch = 'none'"), 0o600))
	check(t, wholefile.Write(home+"/vendors/pocl.icd", []byte("libpocl.so.2\n"), 0o600))
	check(t, wholefile.Write(home+"/vendors/lost.icd", []byte(home+"/annsdriver/lost.so\n"), 0o600))
	// The compiler warns of a macro that is defined twice.
	doctor := outside(t, builtMiner(t), "doctor", "-c", config, "-a", cheap, "--time-limit", "8", "--report", path)
	doctor.Env = append(doctor.Env, "HOME="+home, "OCL_ICD_VENDORS="+home+"/vendors", "POCL_CACHE_DIR="+home+"/annscache", "POCL_EXTRA_BUILD_FLAGS=-DTWICE=1 -DTWICE=2")
	// Its exit status depends on the machine's cards.
	out, _ := doctor.CombinedOutput()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatalf("%v: %s", err, out)
	}

	var file struct {
		Doctor struct {
			Findings []string
			Listings []struct {
				Devices []struct{ Extensions []string }
			}
			SelfTests []struct {
				Algorithm, Error string
				BuildLogs        []string `json:"build_logs"`
			} `json:"self_tests"`
			Tunings []struct{ Trials []any }
		}
	}
	check(t, json.Unmarshal(data, &file))
	d := file.Doctor
	if len(d.Listings) == 0 || len(d.Listings[0].Devices[0].Extensions) == 0 || len(d.SelfTests) != 1 || d.SelfTests[0].Error != "" ||
		len(d.Tunings) != 1 || len(d.Tunings[0].Trials) == 0 || strings.Contains(string(data), "annlee") || strings.Contains(string(data), "anns") {
		t.Fatalf("the report is:\n%s", data)
	}
	wantText(t, strings.Join(d.Findings, "\n"), ".../lost.so")
	wantText(t, strings.Join(d.SelfTests[0].BuildLogs, "\n"), "TWICE")
	wantText(t, run(t, outside(t, builtMiner(t), "report", path)), cheap, "H/s")
	if saved, _ := filepath.Glob(doctor.Dir + "/*"); len(saved) > 0 {
		t.Errorf("the doctor left %q", saved)
	}
}
