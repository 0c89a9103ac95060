package algo

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"adit/cl"
	"adit/internal/testenv"
)

// machineCode is what a vendor's compiler made of one kernel.
type machineCode struct {
	kernel                         string
	instructions, registers, width int
	// spilled is the bytes of registers, or of private arrays, that went to memory.
	spilled int
}

type offlineCard struct {
	target  string
	info    *cl.DeviceInfo
	compile func(t *testing.T, dir, target string, options []string) []machineCode
}

// TestVendorCompilers builds every algorithm for cards that are not at hand, with those cards'
// defaults and in each variant that the miner may choose for them. With -v it prints the counts.
// ADIT_OFFLINE="ALGORITHM KNOB=VALUE ..." builds that setting instead.
func TestVendorCompilers(t *testing.T) {
	if testing.Short() {
		t.Skip("compiling for three cards takes minutes")
	}
	for _, card := range []offlineCard{
		{"acm-g10", arcA770(), compileForArc},
		{"gfx906", radeon("gfx906:sramecc+:xnack-", 64, 60), compileForAMD},
		{"gfx1030", radeon("gfx1030", 32, 30), compileForAMD},
	} {
		built := map[Program]bool{}
		for _, setting := range offlineSettings(card.info) {
			a, knobs := parseSetting(t, setting)
			plan, err := a.Plan(card.info, knobs, 0)
			if err != nil {
				t.Errorf("%s, %s: %v", card.target, setting, err)
				continue
			}
			for _, program := range plan.Programs {
				if built[program] {
					continue
				}
				built[program] = true
				t.Run(strings.Join([]string{card.target, setting, program.Name}, "/"), func(t *testing.T) {
					t.Parallel()
					card.check(t, program, knobs["variant"] == "")
				})
			}
		}
	}
}

func offlineSettings(card *cl.DeviceInfo) (settings []string) {
	if setting := os.Getenv("ADIT_OFFLINE"); setting != "" {
		return []string{setting}
	}
	for _, a := range All() {
		switch {
		case a.Verify == nil:
			settings = append(settings, a.Name)
			for _, variant := range a.PreferredVariants(card)[1:] {
				settings = append(settings, a.Name+" variant="+variant)
			}
		// Plain Equihash is the fused kernels less a branch, and the small sets are for test networks.
		case a.Protocol.N > 100:
			settings = append(settings, a.Name)
		}
	}
	return settings
}

func (c offlineCard) check(t *testing.T, program Program, isDefault bool) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "program.cl"), []byte(program.Source), 0o600); err != nil {
		t.Fatal(err)
	}
	kernels := c.compile(t, dir, c.target, strings.Fields(program.Options))
	if len(kernels) == 0 {
		t.Fatal("the compiler made no kernel")
	}
	for _, code := range kernels {
		t.Logf("%s: %d instructions, %d registers, %d lanes, %d bytes spilled", code.kernel, code.instructions, code.registers, code.width, code.spilled)
		if code.instructions == 0 || code.registers == 0 {
			t.Errorf("%s: the compiler's listing was not understood", code.kernel)
		}
		if isDefault && code.spilled > 0 {
			t.Errorf("%s spills", code.kernel)
		}
	}
}

func runIn(t *testing.T, dir string, env []string, tool string, args ...string) string {
	t.Helper()
	command := exec.Command(testenv.Tool(t, tool), args...)
	command.Dir, command.Env = dir, append(os.Environ(), env...)
	out, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", tool, err, out)
	}
	return string(out)
}

// figure gives the number that a pattern's group matches in a listing, or 0.
func figure(listing, pattern string) int {
	match := regexp.MustCompile(pattern).FindStringSubmatch(listing)
	if match == nil {
		return 0
	}
	n, _ := strconv.Atoi(match[1])
	return n
}

// compileForArc reads the listings that Intel's compiler dumps. It may try a kernel at several widths,
// and again after a spill; the one that it keeps is the widest that spills least.
func compileForArc(t *testing.T, dir, target string, options []string) (kernels []machineCode) {
	runIn(t, dir, []string{"IGC_ShaderDumpEnable=1", "IGC_DumpToCustomDir=" + dir},
		"ocloc", "compile", "-file", "program.cl", "-device", target, "-options", strings.Join(options, " "))
	checkArcRotations(t, dir)
	paths, _ := filepath.Glob(filepath.Join(dir, "*.asm"))
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		listing := string(text)
		_, name, _ := strings.Cut(listing, "//.kernel ")
		code := machineCode{
			kernel: strings.Fields(name)[0], width: figure(path, `simd(\d+)`),
			instructions: figure(listing, `//\.instCount (\d+)`), registers: figure(listing, `numGRF=(\d+)`),
			spilled: figure(listing, `//\.spill size (\d+)`) + figure(listing, `//\.private memory size (\d+)`),
		}
		at := slices.IndexFunc(kernels, func(other machineCode) bool { return other.kernel == code.kernel })
		switch {
		case at < 0:
			kernels = append(kernels, code)
		case code.spilled < kernels[at].spilled, code.spilled == kernels[at].spilled && code.width > kernels[at].width:
			kernels[at] = code
		}
	}
	return kernels
}

// checkArcRotations looks for a fault of Intel's compiler: it gives a rotation an operand that is
// negated or complemented, and the last stage drops the sign, since the hardware has no place for it.
func checkArcRotations(t *testing.T, dir string) {
	paths, _ := filepath.Glob(filepath.Join(dir, "*.visaasm"))
	if len(paths) == 0 {
		t.Error("the compiler dumped no virtual assembly")
	}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		if line := regexp.MustCompile(`\bro[lr] .*\([-~]\).*`).Find(text); line != nil {
			t.Errorf("this rotation would compute wrongly; use rotate_right_by: %s", line)
		}
	}
}

func compileForAMD(t *testing.T, dir, target string, options []string) (kernels []machineCode) {
	libraries, _ := filepath.Glob("/usr/lib/*/amdgcn/bitcode")
	if len(libraries) == 0 {
		testenv.Missing(t, "the package rocm-device-libs")
	}
	listing := runIn(t, dir, nil, "clang-15", append(options, "-target", "amdgcn-amd-amdhsa", "-mcpu="+target,
		"--rocm-device-lib-path="+libraries[0], "-O3", "-Werror", "-S", "-o", "-", "program.cl")...)
	instruction := regexp.MustCompile(`(?m)^\t(?:[sv]|ds|global|flat|buffer|scratch)_`)
	for _, function := range strings.Split(listing, "; -- Begin function ")[1:] {
		if !strings.Contains(function, ".amdhsa_kernel") {
			continue
		}
		var name string
		_, _ = fmt.Sscan(function, &name)
		kernels = append(kernels, machineCode{
			kernel: name, width: 64 >> figure(function, `\.amdhsa_wavefront_size32 (\d)`),
			instructions: len(instruction.FindAllString(function, -1)), registers: figure(function, `; NumVgprs: (\d+)`),
			spilled: figure(function, `; ScratchSize: (\d+)`),
		})
	}
	return kernels
}
