package algo

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"adit/host/internal/work"
	"adit/internal/sample"
	"adit/internal/testenv"
)

// inRuntime says whether this process has a given OpenCL runtime. If not, it runs the test again in
// one that has, since the loader reads its settings only once, and gives what that one printed.
func inRuntime(t *testing.T, platform string, env func() []string) (inside bool, output string) {
	t.Helper()
	if os.Getenv("ADIT_TEST_PLATFORM") == platform {
		return true, ""
	}
	if testing.Short() {
		t.Skip("another runtime compiles every kernel anew")
	}
	t.Parallel()
	command := exec.Command(os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$")
	command.Env = slices.Concat(os.Environ(), env(), []string{"ADIT_TEST_PLATFORM=" + platform})
	out, err := command.CombinedOutput()
	if err != nil || !strings.Contains(string(out), "--- PASS: "+t.Name()) {
		t.Fatalf("on %s: %v\n%s", platform, err, out)
	}
	return false, string(out)
}

// rolledUp keeps Intel's runtime from unrolling. It then compiles four times as fast, which pays unless a large set is solved.
const rolledUp = "CL_CONFIG_LLVM_OPTIONS=-pragma-unroll-threshold=0 -unroll-threshold=0"

func onIntelRuntime(t *testing.T, env ...string) bool {
	t.Helper()
	inside, _ := inRuntime(t, "Intel", func() []string {
		return append(env, "OCL_ICD_VENDORS="+filepath.Join(testenv.Extra(t, "intel-cpu"), "etc", "OpenCL", "vendors"))
	})
	return inside
}

// asArc opens a setting with the defaults of an Arc card, as far as the device can follow them.
func asArc(t *testing.T, device *Device, setting string) (*Algorithm, Searcher) {
	t.Helper()
	a, knobs := parseSetting(t, setting)
	info := *device.info
	info.GPU, info.VendorID, info.LocalBytes = true, 0, sample.ArcA770().LocalBytes
	return a, openPlanned(t, device, a, &info, knobs)
}

// Intel's runtime for processors has the sub-groups of its cards.
func TestSubGroupsAtEachWidth(t *testing.T) {
	if !onIntelRuntime(t, rolledUp) {
		return
	}
	device := openDevice(t)
	for _, width := range []int{8, 16, 32} {
		lanes := fmt.Sprint(" lanes=subgroup sub_group_size=", width)
		for _, setting := range []string{
			"48,5 variant=plain write=sectors",
			"96,5 write=sectors round2.write=two-pass search_bits=4 hash_share=0 round4.hash_share=1",
			"96,5 variant=bare write=scan round2.write=position hash_share=0 round3.hash_share=1",
		} {
			t.Run(setting+lanes, func(t *testing.T) {
				a, s := asArc(t, device, setting+lanes)
				checkEquihashVectors(t, a, s, equihashVectors(t, a))
			})
		}
		t.Run("quad"+lanes, func(t *testing.T) {
			a, s := asArc(t, device, "myr-gr variant=quad"+lanes)
			checkScans(t, a, s)
		})
	}
}

// PoCL 3.1 can hold a relay only in the last round.
func TestRelayInEachRound(t *testing.T) {
	if !onIntelRuntime(t, rolledUp) {
		return
	}
	a, knobs := parseSetting(t, "96,5 variant=fused queues=2 write=two-pass hash.write=position round2.write=position "+
		"lead=2 split3.lead=1 split4.lead=20 crew=32 search_bits=4 round3.hash_share=1")
	s := openSearcher(t, openDevice(t), a, knobs)
	checkAgainstOracle(t, a, s)
	checkEquihashVectors(t, a, s, equihashVectors(t, a))
}

func TestSubGroupsOnEveryHash(t *testing.T) {
	if !onIntelRuntime(t) {
		return
	}
	device := openDevice(t)
	forEachHash(t, func(t *testing.T, a *Algorithm) {
		setting := a.Name + " lanes=subgroup sub_group_size=16"
		// Of Grøstl's designs, only quad exchanges values.
		if slices.Contains(a.Variants, groestlQuad) {
			setting += " variant=quad"
		}
		_, s := asArc(t, device, setting)
		checkScans(t, a, s)
	})
}

// This compiler takes minutes over a large set, so one stands for all. Its second nonce is hashed inside the rounds of the first.
func TestSubGroupsOnALargeSet(t *testing.T) {
	if !onIntelRuntime(t) {
		return
	}
	a, s := asArc(t, openDevice(t), "144,5 lanes=subgroup sub_group_size=16")
	checkEquihashVectors(t, a, s, equihashVectors(t, a)[:2])
}

// Oclgrind watches every access for races and for bounds. It reports on standard error, and goes on.
func TestOclgrindReportsNothing(t *testing.T) {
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
		return
	}
	device := openDevice(t)
	for _, setting := range []string{
		"48,5 bucket_bits=5 search_bits=4 hash.write=position round1.write=two-pass round2.write=sectors round3.write=position round4.write=two-pass",
		"48,5 variant=plain references=copy hash.write=single round1.write=position round2.write=one-pass round3.write=two-pass round4.write=single crew=8",
		"48,5 variant=plain hash.write=sectors dropped_bits=0",
		"48,5 variant=bare bucket_bits=4 split_bits=2 expand.local_size=64 " +
			"hash.write=scan round1.write=position round2.write=two-pass round3.write=single round4.write=scan",
	} {
		t.Run(setting, func(t *testing.T) {
			a, s := asArc(t, device, setting)
			checkEquihashVectors(t, a, s, equihashVectors(t, a)[3:5])
		})
	}
	// These share local memory or lists. The simulator takes half a second for each hash.
	for _, setting := range []string{
		"myr-gr variant=table nonces_per_item=1", "myr-gr variant=quad nonces_per_item=1", "jha variant=table nonces_per_item=1", "heavy",
	} {
		t.Run(setting, func(t *testing.T) {
			a, s := asArc(t, device, setting+" local_size=32")
			job := *a.KnownAnswers[0].Batch.Job
			job.Target = work.TargetFromWork(2)
			checkAgainstGo(t, a, s, Batch{Job: &job, First: 3, Count: 40})
		})
	}
}
