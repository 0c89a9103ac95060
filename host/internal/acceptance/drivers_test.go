//go:build linux

package acceptance

import (
	"bufio"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"adit/cl"
	"adit/host/internal/algo"
	"adit/internal/testenv"
)

// underDriver prepares a command that sees one card of scripts/sid. Its kernels are kept from one run to the next.
func underDriver(t *testing.T, card string, words ...string) *exec.Cmd {
	t.Helper()
	sid, _ := testenv.Sid(t)
	command := outside(t, sid[0], slices.Concat(sid[1:], []string{"--as", card}, words)...)
	command.Env = append(command.Env, "XDG_CACHE_HOME="+testenv.CacheDir())
	return command
}

var (
	arcs     = []string{"a380", "a770", "b580"}
	radeons  = []string{"polaris10", "navi21"}
	givesUp  = regexp.MustCompile(`^\S+ (error: |warning: .*falling back)`)
	tooLarge = regexp.MustCompile(`falling back.*clCreateBuffer`)
)

// firstVerdict runs the self-test until it gives up on its first choice, and gives the reason.
func firstVerdict(t *testing.T, card, algorithm string) string {
	t.Helper()
	command := underDriver(t, card, builtMiner(t), "selftest", "-a", algorithm)
	log, err := command.StderrPipe()
	check(t, err)
	check(t, command.Start())
	defer func() {
		_ = command.Cancel()
		_ = command.Wait()
	}()
	var said []string
	for lines := bufio.NewScanner(log); lines.Scan(); {
		said = append(said, lines.Text())
		// Mesa's stand-in for the kernel has 4 GiB, whatever the card. The next layout must then work.
		if tooLarge.MatchString(lines.Text()) && slices.Contains(radeons, card) {
			continue
		}
		if givesUp.MatchString(lines.Text()) {
			return lines.Text()
		}
	}
	return strings.Join(said, "\n")
}

// The real drivers take every call as they would with a card, but nothing executes the kernels. So the self-test
// must get as far as reading its results, and find them wrong.
func TestTodaysDriversLaunchEveryDefault(t *testing.T) {
	if testing.Short() {
		t.Skip("compiling for five cards takes minutes")
	}
	t.Parallel()
	_, versions := testenv.Sid(t)
	t.Log(versions)
	nothingRan := regexp.MustCompile(`results of a test job$|it is computing wrongly$`)
	for _, card := range slices.Concat(arcs, radeons) {
		t.Run(card, func(t *testing.T) {
			t.Parallel()
			for _, a := range algo.All() {
				if verdict := firstVerdict(t, card, a.Name); !nothingRan.MatchString(verdict) {
					t.Errorf("%s: %s", a.Name, verdict)
				}
			}
			again := underDriver(t, card, os.Args[0], "-test.v", "-test.run=^TestDefaultsDoNotSpillHere$")
			again.Env = append(again.Env, "ADIT_TEST_SPILLS=1")
			out := run(t, again)
			t.Log(out)
			wantText(t, out, "--- PASS")
		})
	}
}

// TestDefaultsDoNotSpillHere is the part of the test above that must load the driver. It finds the miner's programs in its cache.
func TestDefaultsDoNotSpillHere(t *testing.T) {
	if os.Getenv("ADIT_TEST_SPILLS") == "" {
		return
	}
	device := testenv.Device(t)
	context, err := cl.NewContext(device)
	check(t, err)
	defer context.Release()
	mostLocal := device.LocalBytes
	if device.Architecture().Family == cl.Alchemist {
		// It rounds any more up to 64 KiB, and then has room for half as many work-groups.
		mostLocal = 32 << 10
	}
	for _, a := range algo.All() {
		plan, err := a.Plan(&device.DeviceInfo, nil, 0)
		check(t, err)
		for _, source := range plan.Programs {
			program, err := context.BuildCached(filepath.Join(os.Getenv("XDG_CACHE_HOME"), "adit", "programs"), source.Source, source.Options)
			check(t, err)
			takes, err := program.Footprint()
			program.Release()
			check(t, err)
			t.Logf("%s, %s: %+v", a.Name, source.Name, takes)
			// KawPow's groups are large enough to make up for it.
			if takes.Spilled > 0 || takes.Local > mostLocal && a.Dataset == nil {
				t.Errorf("%s, %s: it spills, or has more than %d bytes of local memory", a.Name, source.Name, mostLocal)
			}
		}
	}
}

// llvmpipe shares all but its last stage with radeonsi, and executes what it compiles.
func TestRusticlPassesTheSelfTest(t *testing.T) {
	if testing.Short() {
		t.Skip("it compiles every hash")
	}
	t.Parallel()
	for _, a := range algo.All() {
		// KawPow's own tests run its kernels for cards here; those for a processor would take minutes.
		if a.Protocol.N > 100 || a.Dataset != nil {
			continue
		}
		t.Run(a.Name, func(t *testing.T) {
			out := run(t, underDriver(t, "llvmpipe", builtMiner(t), "selftest", "-a", a.Name))
			if !regexp.MustCompile(`llvmpipe.* lanes subgroup(?s:.*) ok\n`).MatchString(out) || strings.Contains(out, "falling back") {
				t.Errorf("the first choice did not pass:\n%s", out)
			}
		})
	}
}
