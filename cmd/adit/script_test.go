package main

import (
	"cmp"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"adit/internal/testenv"
)

// TestMain puts this binary on the PATH as adit.
func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"adit": main}) }

// environment gives adit PoCL alone, compiled programs from earlier runs, and none of the user's saved tuning.
func environment(t *testing.T, scratch string) []string {
	t.Helper()
	vendors, _ := filepath.Glob("/etc/OpenCL/vendors/*pocl*.icd")
	if len(vendors) == 0 {
		testenv.Missing(t, "PoCL")
	}
	cache, _ := os.UserCacheDir()
	return []string{
		"OCL_ICD_VENDORS=" + vendors[0], "OCL_ICD_FILENAMES=", "XDG_CACHE_HOME=" + testenv.CacheDir(), "XDG_CONFIG_HOME=" + scratch,
		"ADIT_LIMITS_SOCKET=" + filepath.Join(scratch, "none"), "POCL_CACHE_DIR=" + cmp.Or(os.Getenv("POCL_CACHE_DIR"), filepath.Join(cache, "pocl", "kcache")),
	}
}

func TestScripts(t *testing.T) {
	variables := append(environment(t, t.TempDir()), "RELEASED="+testenv.Released(""))
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			env.Vars = append(env.Vars, variables...)
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"awaits": awaits, "exits": exits, "refuses": refuses},
	})
}

// awaits PATTERN ARG... runs adit until its output matches.
func awaits(ts *testscript.TestScript, _ bool, args []string) {
	for due := time.Now().Add(5 * time.Minute); ts.Exec("adit", args[1:]...) != nil || !regexp.MustCompile(args[0]).MatchString(ts.ReadFile("stdout")); {
		if time.Sleep(250 * time.Millisecond); time.Now().After(due) {
			ts.Fatalf("the output never matched %#q", args[0])
		}
	}
}

// exits STATUS ARG... runs adit, which must end with that status.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	status := 0
	var exit *exec.ExitError
	if err := ts.Exec("adit", args[1:]...); errors.As(err, &exit) {
		status = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(status) != args[0] {
		ts.Fatalf("the exit status is %d", status)
	}
}

// refuses PATTERN ARG... runs adit, which must end with status 2, having written one line that matches and nothing else.
func refuses(ts *testscript.TestScript, _ bool, args []string) {
	exits(ts, false, append([]string{"2"}, args[1:]...))
	if said := ts.ReadFile("stderr"); !regexp.MustCompile(args[0]).MatchString(said) || strings.Count(said, "\n") != 1 || ts.ReadFile("stdout") != "" {
		ts.Fatalf("that is not one line that matches %#q", args[0])
	}
}
