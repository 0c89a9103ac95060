// Package testenv finds what tests need from the machine: public data, tools and OpenCL runtimes.
// What is missing skips a test with a notice on a user's machine, and fails it in CI.
// Only tests import it, and it imports only cl, sample and wholefile.
package testenv

import (
	"cmp"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"adit/cl"
)

// Missing ends a test that cannot run here.
func Missing(t testing.TB, format string, args ...any) {
	t.Helper()
	what := fmt.Sprintf(format, args...)
	if os.Getenv("CI") == "true" {
		t.Fatalf("CI needs %s", what)
	}
	t.Skipf("skipped for want of %s", what)
}

// Root is the top folder of the checkout.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..")
}

// Shared gives the path of public test data, which is kept outside the project: in the folder that
// ADIT_SHARED names, or else in `shared` beside the checkout.
func Shared(t testing.TB, name string) string {
	t.Helper()
	dir := os.Getenv("ADIT_SHARED")
	if dir == "" {
		dir = filepath.Join(Root(), "..", "shared")
	}
	path := filepath.Join(dir, filepath.FromSlash(name))
	if _, err := os.Stat(path); err != nil {
		Missing(t, "the public data %s (set ADIT_SHARED)", name)
	}
	return path
}

// ReadShared decodes a JSON file of the public data.
func ReadShared(t testing.TB, name string, into any) {
	t.Helper()
	data, err := os.ReadFile(Shared(t, name))
	if err == nil {
		err = json.Unmarshal(data, into)
	}
	if err != nil {
		t.Fatalf("%s: %v", name, err)
	}
}

// Hex is bytes that JSON holds as hex.
type Hex []byte

// UnmarshalText decodes hex.
func (h *Hex) UnmarshalText(text []byte) (err error) {
	*h, err = hex.AppendDecode(nil, text)
	return err
}

// Tool gives the path of a program.
func Tool(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Missing(t, "the program %s", name)
	}
	return path
}

// extras is the folder that ADIT_EXTRAS names, or else one in the user's cache.
func extras() string {
	cache, _ := os.UserCacheDir()
	return cmp.Or(os.Getenv("ADIT_EXTRAS"), filepath.Join(cache, "adit-extras"))
}

// Extra gives the path of a heavy extra that `scripts/test` installs on request.
func Extra(t testing.TB, name string) string {
	t.Helper()
	path := filepath.Join(extras(), filepath.FromSlash(name))
	if _, err := os.Stat(path); err != nil {
		Missing(t, "%s, which `scripts/test --extras` installs", path)
	}
	return path
}

// Sid gives the first words of a command that runs with today's GPU compilers and drivers, and their versions.
func Sid(t testing.TB) (words []string, versions string) {
	t.Helper()
	list, err := os.ReadFile(Extra(t, "sid/versions"))
	if err != nil {
		t.Fatal(err)
	}
	return []string{"env", "ADIT_EXTRAS=" + extras(), filepath.Join(Root(), "scripts", "sid")}, strings.Join(strings.Fields(string(list)), " ")
}

// Device gives the device that tests run on: the first whose platform's name holds the text of
// ADIT_TEST_PLATFORM, or else PoCL's, or else any.
func Device(t testing.TB) *cl.Device {
	t.Helper()
	wanted, chosen := os.LookupEnv("ADIT_TEST_PLATFORM")
	if !chosen {
		wanted = "Portable Computing Language"
	}
	listing, devices := cl.List()
	at := slices.IndexFunc(devices, func(d *cl.Device) bool { return strings.Contains(d.Platform, wanted) })
	if len(devices) == 0 || at < 0 && chosen {
		t.Fatalf("no OpenCL device of the platform %q %v; `scripts/test` installs PoCL", wanted, listing.Problems)
	}
	return devices[max(at, 0)]
}
