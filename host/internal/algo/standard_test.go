package algo

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// With lanes = local a program is the last resort, for compilers that know only the specification.
// AMD's for its older cards is one: it is not clang, and has none of clang's built-in macros.
func TestPlainProgramsAreStandardOpenCL(t *testing.T) {
	const notClang = "#undef __has_builtin\n#undef __has_attribute\n#undef __has_feature\n#undef __has_extension\n"
	dir := t.TempDir()
	for _, setting := range offlineSettings(radeon("Ellesmere", 64, 36)) {
		a, knobs := parseSetting(t, setting+" lanes=local")
		if a.Verify != nil && a.Protocol.N != 144 {
			continue
		}
		plan, err := a.Plan(radeon("Ellesmere", 64, 36), knobs, 0)
		if err != nil {
			t.Fatal(err)
		}
		for _, program := range plan.Programs {
			if err := os.WriteFile(filepath.Join(dir, "program.cl"), []byte(notClang+program.Source), 0o600); err != nil {
				t.Fatal(err)
			}
			runIn(t, dir, nil, "clang-15", append(strings.Fields(program.Options),
				"-target", "spir64", "-fsyntax-only", "-pedantic-errors", "-Wno-builtin-macro-redefined", "program.cl")...)
		}
	}
}
