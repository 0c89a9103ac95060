package search

import (
	"errors"
	"strings"
	"testing"

	"adit/internal/testenv"
)

func TestFleetingProgramsAreCompiledApartWhereThatWorks(t *testing.T) {
	d, err := OpenDevice(testenv.Device(t), "")
	if err != nil {
		t.Fatal(err)
	}
	defer d.Close()
	// The other process's program has another kernel, which shows whose was taken.
	theirs := d.BuildFleeting(Program{Source: "kernel void apart(void) {}"}, 0)
	defer theirs.Close()
	binary, err := theirs.Programs[0].Binary()
	if err != nil {
		t.Fatal(err)
	}
	var warnings []string
	d.Warn = func(text string) { warnings = append(warnings, text) }

	noContext := errors.New("no context")
	for i, c := range []struct {
		binary   []byte
		err      error
		used     uint64
		kernel   string
		warnings int
	}{
		{binary, nil, 0, "apart", 0},
		{binary, nil, d.MostMemory - 100<<20, "here", 0},
		{nil, noContext, 0, "here", 0},
		{binary, nil, 0, "apart", 0},
		{[]byte("no driver would take this"), nil, 0, "here", 0},
		{nil, noContext, 0, "here", 0},
		{nil, noContext, 0, "here", 1},
		{binary, nil, 0, "here", 1},
	} {
		d.CompileApart = func(Program) ([]byte, error) { return c.binary, c.err }
		s := d.BuildFleeting(Program{Source: "kernel void here(void) {}"}, c.used)
		if s.NewKernel(0, c.kernel); s.Err != nil || len(warnings) != c.warnings || c.warnings > 0 && !strings.Contains(warnings[0], "no context") {
			t.Errorf("case %d: %v, and the warnings are %q", i, s.Err, warnings)
		}
		s.Close()
	}
}
