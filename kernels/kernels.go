// Package kernels holds the miner's OpenCL C: the algorithms at the top, and in lib/ the
// primitives and vendor differences that they share. It imports nothing else of the project.
package kernels

import (
	"embed"
	"fmt"
	"strings"
)

//go:embed *.cl */*.cl
var files embed.FS

// Source gives a file as one text for a driver, which cannot read embedded files. An #include names
// its file from this folder and is replaced by it, the first time only, whatever #if stands around it.
// Compiler messages keep the true file names and line numbers.
func Source(name string) (string, error) {
	var out strings.Builder
	err := splice(&out, name, map[string]bool{})
	return out.String(), err
}

func splice(out *strings.Builder, name string, seen map[string]bool) error {
	if seen[name] {
		return nil
	}
	seen[name] = true
	text, err := files.ReadFile(name)
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "#line 1 %q\n", name)
	number := 0
	for line := range strings.Lines(string(text)) {
		number++
		rest, includes := strings.CutPrefix(line, `#include "`)
		if !includes {
			out.WriteString(line)
			continue
		}
		included, _, _ := strings.Cut(rest, `"`)
		if err := splice(out, included, seen); err != nil {
			return fmt.Errorf("%s:%d: %w", name, number, err)
		}
		fmt.Fprintf(out, "\n#line %d %q\n", number+1, name)
	}
	return nil
}
