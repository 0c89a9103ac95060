//go:build linux

package acceptance

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"adit/internal/testenv"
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
