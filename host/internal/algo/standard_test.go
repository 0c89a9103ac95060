package algo

import (
	"os/exec"
	"strings"
	"testing"

	"adit/cl"
	"adit/host/internal/search"
	"adit/internal/sample"
	"adit/internal/testenv"
)

// Two kinds of driver get no vendor's instructions, and none of the tests' runtimes is like them.
func TestProgramsAreStandardOpenCL(t *testing.T) {
	t.Parallel()
	khronos := sample.ArcA770()
	khronos.Extensions, khronos.SubGroupSizes = []string{"cl_khr_subgroup_shuffle"}, nil
	for _, c := range []struct {
		lanes, features string
		card            *cl.DeviceInfo
	}{
		// AMD's compiler for its older cards is not clang.
		{search.LanesLocal, ",+cl_amd_media_ops", sample.RadeonWithHSAIL()},
		// Mesa's, in OpenCL C 3.0. There a plain pointer may be generic, which no array parameter takes.
		{search.LanesSubgroup, ",+__opencl_c_int64,+__opencl_c_subgroups,+__opencl_c_generic_address_space", khronos},
	} {
		for _, setting := range append(defaults(c.card), otherVariants(c.card)...) {
			a, knobs := parseSetting(t, setting+" lanes="+c.lanes)
			if a.Protocol.N > 144 {
				continue
			}
			plan, err := a.Plan(c.card, knobs, 0)
			if err != nil {
				t.Fatal(err)
			}
			for _, program := range plan.Programs {
				checkSyntax(t, program, c.features)
			}
		}
	}
}

func checkSyntax(t *testing.T, program search.Program, features string) {
	const notClang = "#undef __has_builtin\n#undef __has_attribute\n#undef __has_feature\n#undef __has_extension\n"
	const mediaOps = "#ifdef cl_amd_media_ops\nuint amd_bitalign(uint, uint, uint);\n#endif\n"
	command := exec.Command(testenv.Tool(t, "clang-15"), append(strings.Fields(program.Options),
		"-target", "spir64", "-Xclang", "-cl-ext=-all"+features,
		"-fsyntax-only", "-pedantic-errors", "-Wno-builtin-macro-redefined", "-x", "cl", "-")...)
	command.Stdin = strings.NewReader(notClang + mediaOps + program.Source)
	if out, err := command.CombinedOutput(); err != nil {
		t.Errorf("%s, with %s: %v\n%s", program.Name, program.Options, err, out)
	}
}
