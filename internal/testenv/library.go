package testenv

import (
	"os/exec"
	"path/filepath"
	"testing"
)

// Library compiles a stand-in for a system's library, into a folder of its own.
func Library(t testing.TB, name, source string, options ...string) (path string) {
	t.Helper()
	path = filepath.Join(t.TempDir(), name)
	if out, err := exec.Command(Tool(t, "cc"), append(options, "-shared", "-fPIC", "-o", path, source)...).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return path
}

// NVML compiles a stand-in for NVIDIA's library against NVIDIA's own header.
func NVML(t testing.TB, source string, options ...string) (path string) {
	t.Helper()
	return Library(t, "libnvidia-ml.so.1", source, append(options, "-I", Extra(t, "nvml/targets/x86_64-linux/include"))...)
}
