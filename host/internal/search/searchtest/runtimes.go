package searchtest

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"adit/host/internal/search"
	"adit/internal/sample"
	"adit/internal/testenv"
)

// inRuntime says whether this process has a given OpenCL runtime. If not, it runs the test again in
// one that has, since the loader reads its settings only once, and gives what that one printed.
// The launcher gives what `env` is to put before the test's command: settings, or another command.
func inRuntime(t *testing.T, platform string, launcher func() []string) (inside bool, output string) {
	t.Helper()
	if os.Getenv("ADIT_TEST_PLATFORM") == platform {
		return true, ""
	}
	if testing.Short() {
		t.Skip("another runtime compiles every kernel anew")
	}
	t.Parallel()
	command := exec.Command("env", append(launcher(), os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$")...)
	command.Env = append(os.Environ(), "ADIT_TEST_PLATFORM="+platform)
	out, err := command.CombinedOutput()
	if err != nil || !strings.Contains(string(out), "--- PASS: "+t.Name()) {
		t.Fatalf("on %s: %v\n%s", platform, err, out)
	}
	return false, string(out)
}

// RolledUp keeps Intel's runtime from unrolling. It then compiles four times as fast, which pays unless a large set is solved.
const RolledUp = "CL_CONFIG_LLVM_OPTIONS=-pragma-unroll-threshold=0 -unroll-threshold=0"

// OnIntelRuntime is inRuntime for Intel's runtime for processors, which has the sub-groups of its cards.
func OnIntelRuntime(t *testing.T, env ...string) bool {
	t.Helper()
	inside, _ := inRuntime(t, "Intel", func() []string {
		return append(env, "OCL_ICD_VENDORS="+filepath.Join(testenv.Extra(t, "intel-cpu"), "etc", "OpenCL", "vendors"))
	})
	return inside
}

// OnRusticl is inRuntime for Mesa's, on the processor.
func OnRusticl(t *testing.T) bool {
	t.Helper()
	inside, _ := inRuntime(t, "rusticl", func() []string {
		sid, _ := testenv.Sid(t)
		return append(sid, "--as", "llvmpipe")
	})
	return inside
}

// AsArc opens knobs with the defaults of an Arc card, as far as the device can follow them.
func AsArc(t *testing.T, device *search.Device, a *search.Algorithm, knobs search.Knobs) search.Searcher {
	t.Helper()
	info := *device.Info
	info.GPU, info.VendorID, info.LocalBytes = true, 0, sample.ArcA770().LocalBytes
	return OpenFor(t, device, a, &info, knobs)
}

// OnOclgrind is inRuntime for Oclgrind, which watches every access for races and for bounds. It reports on
// standard error, and goes on.
func OnOclgrind(t *testing.T) bool {
	t.Helper()
	inside, output := inRuntime(t, "Oclgrind", func() []string {
		const library = "/usr/lib/oclgrind/liboclgrind-rt-icd.so"
		if _, err := os.Stat(library); err != nil {
			testenv.Missing(t, "the package oclgrind")
		}
		return []string{
			"OCL_ICD_VENDORS=" + library, "OCLGRIND_DATA_RACES=1", "OCLGRIND_UNIFORM_WRITES=1", "OCLGRIND_CHECK_API=1",
			"OCLGRIND_LOCAL_MEM_SIZE=65536", "OCLGRIND_BUILD_OPTIONS=-cl-opt-disable",
		}
	})
	if !inside {
		for line := range strings.Lines(output) {
			if text := strings.TrimSpace(line); !strings.HasPrefix(text, "=== RUN") && !strings.HasPrefix(text, "--- PASS") && text != "PASS" {
				t.Fatalf("Oclgrind reports:\n%s", output)
			}
		}
	}
	return inside
}
