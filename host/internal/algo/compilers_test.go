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

	"adit/host/internal/search"
	"adit/internal/testenv"
)

// machineCode is what a vendor's compiler made of one kernel.
type machineCode struct {
	Kernel                         string
	Instructions, Registers, Lanes int
	// Spilled is the bytes of registers, or of private arrays, that went to memory.
	Spilled int
	// Occupancy is the wavefronts that share one of AMD's processors, or 0.
	Occupancy int
}

// A compiler is one version of a vendor's, run from the command line.
type compiler struct {
	command []string
	version string
	// listing compiles dir/program.cl, and leaves the assembly beside it.
	listing func(c compiler, t *testing.T, dir, chip string, options []string) []machineCode
	// libraries is the folder of ROCm's device libraries.
	libraries string
}

// todays gives ocloc, clang or clang-rocm, as scripts/sid has them.
func todays(t *testing.T, name string) compiler {
	t.Helper()
	sid, versions := testenv.Sid(t)
	c := compiler{command: append(sid, name), version: versions, listing: compileForAMD, libraries: "/usr/lib/amdgcn/bitcode"}
	if name == "ocloc" {
		c.listing = compileForArc
	}
	return c
}

// of2022 gives ocloc or clang-15, as Debian 12 has them.
func of2022(t *testing.T, name string) compiler {
	t.Helper()
	c := compiler{command: []string{testenv.Tool(t, name)}, listing: compileForAMD, libraries: "/usr/lib/x86_64-linux-gnu/amdgcn/bitcode"}
	packages := []string{"clang-15", "rocm-device-libs"}
	if name == "ocloc" {
		c.listing, packages = compileForArc, []string{"intel-opencl-icd", "libigc1"}
	}
	versions, err := exec.Command("dpkg-query", append([]string{"--show"}, packages...)...).Output()
	if err != nil {
		testenv.Missing(t, "Debian 12's packages %s", packages)
	}
	c.version = strings.Join(strings.Fields(string(versions)), " ")
	return c
}

// compile works in dir. Without one, it may answer from the cache.
func (c compiler) compile(t *testing.T, dir, chip string, program search.Program) []machineCode {
	t.Helper()
	in := func(dir string) []machineCode {
		return c.listing(c, t, written(t, dir, program), chip, strings.Fields(program.Options))
	}
	if dir != "" {
		return in(dir)
	}
	inputs := []string{c.command[len(c.command)-1], c.version, chip, program.Options, program.Source}
	return testenv.Cached(t, inputs, func() []machineCode { return in(t.TempDir()) })
}

// written puts a program into a folder as program.cl, and gives the folder.
func written(t *testing.T, dir string, program search.Program) string {
	t.Helper()
	if err := os.WriteFile(filepath.Join(dir, "program.cl"), []byte(program.Source), 0o600); err != nil {
		t.Fatal(err)
	}
	return dir
}

func runIn(t *testing.T, dir string, env []string, words ...string) string {
	t.Helper()
	command := exec.Command(words[0], words[1:]...)
	command.Dir, command.Env = dir, append(os.Environ(), env...)
	out, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", command, err, out)
	}
	return string(out)
}

// readAll gives the text of each file in a folder that a pattern matches, by its name. There must be one.
func readAll(t *testing.T, dir, pattern string) map[string]string {
	t.Helper()
	paths, _ := filepath.Glob(filepath.Join(dir, pattern))
	if len(paths) == 0 {
		t.Fatalf("the compiler wrote no %s", pattern)
	}
	texts := map[string]string{}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		texts[filepath.Base(path)] = string(text)
	}
	return texts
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
func compileForArc(c compiler, t *testing.T, dir, chip string, options []string) (kernels []machineCode) {
	runIn(t, dir, []string{"IGC_ShaderDumpEnable=1", "IGC_DumpToCustomDir=" + dir},
		append(slices.Clip(c.command), "compile", "-file", "program.cl", "-device", chip, "-options", strings.Join(options, " "))...)
	// The compiler of 2022 may give a rotation an operand that is negated or complemented. Its last stage
	// then drops the sign, since the hardware has no place for it.
	for _, listing := range readAll(t, dir, "*.visaasm") {
		if line := regexp.MustCompile(`\bro[lr] .*\([-~]\).*`).FindString(listing); line != "" {
			t.Errorf("this rotation would compute wrongly; use rotate_right_by: %s", line)
		}
	}
	for file, listing := range readAll(t, dir, "*.asm") {
		_, name, _ := strings.Cut(listing, "//.kernel ")
		code := machineCode{
			Kernel: strings.Fields(name)[0], Lanes: figure(file, `simd(\d+)`),
			Instructions: figure(listing, `//\.instCount (\d+)`), Registers: figure(listing, `numGRF=(\d+)`),
			Spilled: figure(listing, `//\.spill size (\d+)`) + figure(listing, `//\.private memory size (\d+)`),
		}
		at := slices.IndexFunc(kernels, func(other machineCode) bool { return other.Kernel == code.Kernel })
		switch {
		case code.Kernel == "Intel_Symbol_Table_Void_Program":
		case at < 0:
			kernels = append(kernels, code)
		case code.Spilled < kernels[at].Spilled, code.Spilled == kernels[at].Spilled && code.Lanes > kernels[at].Lanes:
			kernels[at] = code
		}
	}
	return kernels
}

// backwardIndices gives the places at which a program indexes a private array by a variable less a constant, as
// clang's pass AMDGPUPromoteAllocaToVector meets them. In LLVM 21 that pass divides the offset as if it were unsigned.
func (c compiler) backwardIndices(t *testing.T, program search.Program) []string {
	t.Helper()
	return testenv.Cached(t, []string{"backward indices", c.version, program.Options, program.Source}, func() (places []string) {
		options := append(strings.Fields(program.Options), "-emit-llvm", "-gline-tables-only",
			"-mllvm", "-print-before=amdgpu-promote-alloca-to-vector", "-mllvm", "-print-inst-debug-locs")
		code := runIn(t, written(t, t.TempDir(), program), nil, c.forAMD("gfx1100", options...)...)
		for _, match := range regexp.MustCompile(`getelementptr .*addrspace\(5\).* i32 -\d+.* ; (\S+)`).FindAllStringSubmatch(code, -1) {
			places = append(places, match[1])
		}
		slices.Sort(places)
		return slices.Compact(places)
	})
}

// forAMD is clang's command line. ROCm too drops the functions that no kernel calls.
func (c compiler) forAMD(chip string, options ...string) []string {
	return slices.Concat(c.command, options, []string{
		"-target", "amdgcn-amd-amdhsa", "-mcpu=" + chip, "--rocm-device-lib-path=" + c.libraries,
		"-mllvm", "-amdgpu-internalize-symbols", "-O3", "-Werror", "-S", "-o", "program.s", "program.cl",
	})
}

func compileForAMD(c compiler, t *testing.T, dir, chip string, options []string) (kernels []machineCode) {
	runIn(t, dir, nil, c.forAMD(chip, options...)...)
	instruction := regexp.MustCompile(`(?m)^\t(?:[sv]|ds|global|flat|buffer|scratch)_`)
	for _, function := range strings.Split(readAll(t, dir, "program.s")["program.s"], "; -- Begin function ")[1:] {
		if !strings.Contains(function, ".amdhsa_kernel") {
			continue
		}
		var name string
		_, _ = fmt.Sscan(function, &name)
		kernels = append(kernels, machineCode{
			Kernel: name, Lanes: 64 >> figure(function, `\.amdhsa_wavefront_size32 (\d)`),
			Instructions: len(instruction.FindAllString(function, -1)), Registers: figure(function, `; NumVgprs: (\d+)`),
			Spilled: figure(function, `; ScratchSize: (\d+)`), Occupancy: figure(function, `; Occupancy: (\d+)`),
		})
	}
	return kernels
}
