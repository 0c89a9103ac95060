package algo

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"adit/cl"
	"adit/host/internal/search"
	"adit/internal/sample"
	"adit/internal/testenv"
)

// TestVendorCompilers builds the algorithms for cards that are not at hand. With -v it prints the counts.
// ADIT_OFFLINE="ALGORITHM KNOB=VALUE ..." builds that setting instead, and keeps the assembly in build/listings.
func TestVendorCompilers(t *testing.T) {
	if testing.Short() {
		t.Skip("compiling for so many cards takes minutes")
	}
	t.Parallel()
	all := func(card *cl.DeviceInfo) []string { return append(defaults(card), otherVariants(card)...) }
	vega := sample.Radeon("gfx906:sramecc+:xnack-", 64, 60)
	for _, c := range []struct {
		name     string
		find     func(*testing.T, string) compiler
		compiler string
		card     *cl.DeviceInfo
		settings func(*cl.DeviceInfo) []string
	}{
		// Today's defaults for Arc go through Intel's driver itself, in the package acceptance.
		{"acm-g10", todays, "ocloc", sample.ArcA770(), otherVariants},
		{"bmg-g21", todays, "ocloc", sample.ArcB580(), func(*cl.DeviceInfo) []string { return nil }},
		{"gfx803", todays, "clang", sample.Radeon("gfx803", 64, 36), defaults},
		{"gfx906", todays, "clang", vega, all},
		{"gfx1030", todays, "clang", sample.Radeon("gfx1030", 32, 30), all},
		{"gfx1100", todays, "clang", sample.Radeon("gfx1100", 32, 48), defaults},
		{"gfx1201", todays, "clang", sample.Radeon("gfx1201", 32, 32), defaults},
		// Debian 12 and Ubuntu 22.04 still give Arc cards a compiler of 2022, and Vega's owners stay with ROCm 5.
		{"2022-acm-g10", of2022, "ocloc", sample.ArcA770(), all},
		{"2022-gfx906", of2022, "clang-15", vega, defaults},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			compiler, settings := c.find(t, c.compiler), c.settings(c.card)
			t.Log(compiler.version)
			if setting := os.Getenv("ADIT_OFFLINE"); setting != "" {
				settings = []string{setting}
			}
			forEachProgram(t, c.card, settings, func(t *testing.T, program search.Program, isDefault bool) {
				kernels := compiler.compile(t, listingsFolder(t), c.card.Architecture().Chip, program)
				checkMachineCode(t, kernels, isDefault)
				// Equihash waits for memory, which takes several wavefronts to hide. Vega has the least room for them.
				crowded := slices.ContainsFunc(kernels, func(code machineCode) bool { return code.Occupancy < 3 })
				if c.name == "gfx906" && strings.Contains(t.Name(), "/equihash") && crowded {
					t.Error("too few wavefronts share a processor")
				}
			})
		})
	}
}

// KawPow's program changes every few minutes, and a spill in one would cost that period much of its speed.
func TestNoPeriodSpills(t *testing.T) {
	if testing.Short() {
		t.Skip("it compiles forty programs")
	}
	t.Parallel()
	a, _ := parseSetting(t, "kawpow")
	for name, cards := range map[string][]*cl.DeviceInfo{
		"ocloc": {sample.ArcA770(), sample.ArcA770(), sample.ArcA770(), sample.ArcB580()},
		"clang": {sample.Radeon("gfx803", 64, 36), sample.Radeon("gfx906", 64, 60), sample.Radeon("gfx1030", 32, 30), sample.Radeon("gfx1201", 32, 32)},
	} {
		for period := range 20 {
			card := cards[period%len(cards)]
			t.Run(fmt.Sprint(card.Architecture().Chip, "/period ", period), func(t *testing.T) {
				t.Parallel()
				plan, err := a.Plan(card, nil, 0)
				if err != nil {
					t.Fatal(err)
				}
				program := plan.ProgramAt(plan.Height + uint64(period)*a.Protocol.PeriodBlocks)
				checkMachineCode(t, todays(t, name).compile(t, "", card.Architecture().Chip, program), true)
			})
		}
	}
}

// forEachProgram runs a parallel subtest for each program of the settings, once.
func forEachProgram(t *testing.T, card *cl.DeviceInfo, settings []string, test func(t *testing.T, program search.Program, isDefault bool)) {
	seen := map[search.Program]bool{}
	for _, setting := range settings {
		a, knobs := parseSetting(t, setting)
		plan, err := a.Plan(card, knobs, 0)
		if err != nil {
			t.Errorf("%s: %v", setting, err)
			continue
		}
		for _, program := range plan.Programs {
			if seen[program] {
				continue
			}
			seen[program] = true
			t.Run(setting+"/"+program.Name, func(t *testing.T) {
				t.Parallel()
				test(t, program, knobs["variant"] == "")
			})
		}
	}
}

// defaults leaves out the small Equihash sets, which are for test networks.
func defaults(*cl.DeviceInfo) (settings []string) {
	for _, a := range All() {
		if a.Protocol.N == 0 || a.Protocol.N > 100 {
			settings = append(settings, a.Name)
		}
	}
	return settings
}

// otherVariants are those that the miner may also choose for a hash. Plain Equihash is the fused kernels less a branch.
func otherVariants(card *cl.DeviceInfo) (settings []string) {
	for _, a := range All() {
		if a.Protocol.N == 0 {
			for _, variant := range a.PreferredVariants(card)[1:] {
				settings = append(settings, a.Name+" variant="+variant)
			}
		}
	}
	return settings
}

// designs are the tuner's first choice, where that is among designs: each way of writing Equihash's layers, or each variant.
func designs(p *search.Plan) []search.Knobs {
	if len(p.Algorithm.Variants) == 1 {
		return nil
	}
	return p.Trials[0]
}

// listingsFolder is where the assembly of ADIT_OFFLINE's setting is kept. Without one, it is empty.
func listingsFolder(t *testing.T) string {
	if os.Getenv("ADIT_OFFLINE") == "" {
		return ""
	}
	parts := strings.Split(t.Name(), "/")
	dir := filepath.Join(testenv.Root(), "build", "listings", parts[1], parts[len(parts)-1])
	if err := errors.Join(os.RemoveAll(dir), os.MkdirAll(dir, 0o750)); err != nil {
		t.Fatal(err)
	}
	return dir
}

func checkMachineCode(t *testing.T, kernels []machineCode, isDefault bool) {
	if len(kernels) == 0 {
		t.Fatal("the compiler made no kernel")
	}
	for _, code := range kernels {
		t.Logf("%s: %d instructions, %d registers, %d lanes, %d bytes spilled, occupancy %d",
			code.Kernel, code.Instructions, code.Registers, code.Lanes, code.Spilled, code.Occupancy)
		if code.Instructions == 0 || code.Registers == 0 {
			t.Errorf("%s: the compiler's listing was not understood", code.Kernel)
		}
		if isDefault && code.Spilled > 0 {
			t.Errorf("%s spills", code.Kernel)
		}
	}
}

// LLVM 21, which Debian's ROCm has, computes a[i - 1] wrongly if a is a private array. Later versions show the pattern too.
func TestNoPrivateArrayIsIndexedBackwards(t *testing.T) {
	if testing.Short() {
		t.Skip("it compiles every design")
	}
	t.Parallel()
	clang, card := todays(t, "clang-rocm"), sample.Radeon("gfx1100", 32, 48)
	const faulty = `static inline __attribute__((always_inline)) void shift(uint a[8]) {
		_Pragma("unroll") for (int i = 7; i > 0; i--) a[i] = a[i - 1];
	}
	kernel void run(global uint *p) {
		uint a[8];
		_Pragma("unroll") for (int i = 0; i < 8; i++) a[i] = p[i];
		shift(a);
		_Pragma("unroll") for (int i = 0; i < 8; i++) p[i] = a[i];
	}`
	if found := clang.backwardIndices(t, search.Program{Source: faulty}); len(found) != 1 || !strings.HasPrefix(found[0], "program.cl:2:") {
		t.Fatalf("in a program that has the pattern on line 2, the search finds %q", found)
	}

	settings := slices.Concat(defaults(card), otherVariants(card), []string{"myr-gr variant=quad lanes=local", "48,5", "96,5 lanes=local"})
	a, _ := parseSetting(t, "144,5")
	plan, err := a.Plan(card, nil, 0)
	if err != nil {
		t.Fatal(err)
	}
	for _, design := range designs(plan) {
		if _, err := a.Plan(card, design, 0); err == nil {
			settings = append(settings, settingOf(a, design))
		}
	}
	forEachProgram(t, card, settings, func(t *testing.T, program search.Program, _ bool) {
		for _, place := range clang.backwardIndices(t, program) {
			t.Errorf("%s: count so that the index only adds to the loop's counter", place)
		}
	})
}
