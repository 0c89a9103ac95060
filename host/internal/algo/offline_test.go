package algo

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"adit/cl"
	"adit/internal/testenv"
)

// TestVendorCompilers builds every algorithm's default for cards that are not at hand. With -v it prints the counts.
// ADIT_OFFLINE="ALGORITHM KNOB=VALUE ..." builds that setting instead, and keeps the assembly in build/listings.
func TestVendorCompilers(t *testing.T) {
	if testing.Short() {
		t.Skip("compiling for nine cards takes minutes")
	}
	t.Parallel()
	for _, c := range []struct {
		name     string
		find     func(*testing.T, string) compiler
		compiler string
		card     *cl.DeviceInfo
		// variants adds each other variant that the miner may choose.
		variants bool
	}{
		{"acm-g10", todays, "ocloc", arcA770(), true},
		{"bmg-g21", todays, "ocloc", arcB580(), false},
		{"gfx803", todays, "clang", radeon("gfx803", 64, 36), false},
		{"gfx906", todays, "clang", radeon("gfx906:sramecc+:xnack-", 64, 60), true},
		{"gfx1030", todays, "clang", radeon("gfx1030", 32, 30), true},
		{"gfx1100", todays, "clang", radeon("gfx1100", 32, 48), false},
		// Debian 12 and Ubuntu 22.04 still give Arc cards a compiler of 2022, and ROCm dropped Vega soon after.
		{"2022-acm-g10", of2022, "ocloc", arcA770(), false},
		{"2022-gfx906", of2022, "clang-15", radeon("gfx906:sramecc+:xnack-", 64, 60), false},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			compiler := c.find(t, c.compiler)
			t.Log(compiler.version)
			forEachProgram(t, c.card, c.variants, func(t *testing.T, program Program, isDefault bool) {
				checkMachineCode(t, compiler.compile(t, listingsFolder(t), c.card.Architecture().Chip, program), isDefault)
			})
		})
	}
}

// forEachProgram runs a parallel subtest for each program of a card's offlineSettings, once.
func forEachProgram(t *testing.T, card *cl.DeviceInfo, variants bool, test func(t *testing.T, program Program, isDefault bool)) {
	seen := map[Program]bool{}
	for _, setting := range offlineSettings(card, variants) {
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

func offlineSettings(card *cl.DeviceInfo, variants bool) (settings []string) {
	if setting := os.Getenv("ADIT_OFFLINE"); setting != "" {
		return []string{setting}
	}
	for _, a := range All() {
		// The small sets are for test networks.
		if a.Verify == nil || a.Protocol.N > 100 {
			settings = append(settings, a.Name)
		}
		// Plain Equihash is the fused kernels less a branch.
		if a.Verify == nil && variants {
			for _, variant := range a.PreferredVariants(card)[1:] {
				settings = append(settings, a.Name+" variant="+variant)
			}
		}
	}
	return settings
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
		t.Logf("%s: %d instructions, %d registers, %d lanes, %d bytes spilled", code.Kernel, code.Instructions, code.Registers, code.Lanes, code.Spilled)
		if code.Instructions == 0 || code.Registers == 0 {
			t.Errorf("%s: the compiler's listing was not understood", code.Kernel)
		}
		if isDefault && code.Spilled > 0 {
			t.Errorf("%s spills", code.Kernel)
		}
	}
}
