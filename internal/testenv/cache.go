package testenv

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"adit/internal/wholefile"
)

// CacheDir is where tests keep compiled programs from one run to the next.
func CacheDir() string { return filepath.Join(extras(), "cache") }

// Cached gives what a slow function made of the same inputs before, or else calls it. The inputs must name all
// that the result depends on, except for the caller's own source file. Nothing is kept of a test that has failed.
func Cached[T any](t testing.TB, inputs []string, compute func() T) (result T) {
	t.Helper()
	_, caller, _, _ := runtime.Caller(1)
	source, err := os.ReadFile(caller)
	if err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(CacheDir(), "results", fmt.Sprintf("%x.json", sha256.Sum256(fmt.Appendf(source, "%q", inputs))))
	if saved, err := os.ReadFile(path); err == nil && json.Unmarshal(saved, &result) == nil {
		return result
	}
	if result = compute(); t.Failed() {
		return result
	}
	saved, err := json.Marshal(result)
	if err == nil {
		err = wholefile.Write(path, saved, 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	return result
}
