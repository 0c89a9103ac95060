//go:build linux

package acceptance

import (
	"debug/buildinfo"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"adit/host"
	"adit/internal/testenv"
	"adit/internal/wholefile"
)

var release = once("scripts/release", func() []string { return []string{filepath.Join(scratch, "release")} })

// released gives the path of one file of a release. VERSION in its name stands for the version.
func released(t *testing.T, name string) string {
	t.Helper()
	testenv.Extra(t, "bin/nfpm")
	testenv.Tool(t, "zip")
	release(t)
	return filepath.Join(scratch, "release", strings.ReplaceAll(name, "VERSION", host.Version))
}

// untar gives the one folder that an archive holds.
func untar(t *testing.T, archive string) string {
	t.Helper()
	tar := outside(t, "tar", "-xzf", archive)
	run(t, tar)
	return only(t, tar.Dir+"/*")
}

func only(t *testing.T, pattern string) string {
	t.Helper()
	names, err := filepath.Glob(pattern)
	if err != nil || len(names) != 1 {
		t.Fatalf("%s matches %q: %v", pattern, names, err)
	}
	return names[0]
}

// minesTheDemo runs a miner to three accepted shares. Only that limit or a signal ends it with status 0.
func minesTheDemo(t *testing.T, miner *exec.Cmd) {
	t.Helper()
	miner.Args = append(miner.Args, "--demo", "-a", cheap, "--shares-limit", "3")
	wantText(t, run(t, miner), "accepted")
}

func TestReleaseIsWholeAndSummed(t *testing.T) {
	t.Parallel()
	sums := outside(t, "sha256sum", "--check", "SHA256SUMS")
	sums.Dir = released(t, "")
	checked := strings.ReplaceAll(run(t, sums), host.Version, "V")
	wantText(t, checked, "adit_V_linux_amd64.tar.gz: OK", "adit_V_linux_arm64.tar.gz: OK", "adit_V_windows_amd64.zip: OK",
		"adit_V_amd64.deb: OK", "adit_V_arm64.deb: OK", "adit-V-1.x86_64.rpm: OK", "adit-V-1.aarch64.rpm: OK", "adit-V.tar.gz: OK")
	arm, err := buildinfo.ReadFile(untar(t, released(t, "adit_VERSION_linux_arm64.tar.gz")) + "/adit")
	check(t, err)
	wantText(t, arm.String(), "GOARCH=arm64")
}

func TestTarball(t *testing.T) {
	t.Parallel()
	folder := untar(t, released(t, "adit_VERSION_linux_amd64.tar.gz"))
	minesTheDemo(t, outside(t, folder+"/adit"))

	built, err := buildinfo.ReadFile(folder + "/adit")
	check(t, err)
	wantText(t, built.String(), "GOAMD64=v1", "CGO_ENABLED=0", "\ndep\t")
	licences, err := os.ReadFile(folder + "/THIRD-PARTY-LICENSES.txt")
	check(t, err)
	for _, module := range built.Deps {
		wantText(t, string(licences), "===== "+module.Path+"@"+module.Version)
	}
}

func TestDeb(t *testing.T) {
	t.Parallel()
	root := t.TempDir()
	check(t, os.MkdirAll(root+"/var/lib/dpkg", 0o755))
	run(t, outside(t, testenv.Tool(t, "dpkg"), "--root", root, "--log", root+"/log", "--force-depends,not-root,bad-path",
		"--install", released(t, "adit_VERSION_amd64.deb")))
	minesTheDemo(t, outside(t, root+"/usr/bin/adit"))
	for _, unit := range []string{"adit.service", "adit-limits.socket", "adit-limits@.service"} {
		only(t, root+"/usr/lib/systemd/system/"+unit)
	}
	only(t, root+"/usr/share/doc/adit/THIRD-PARTY-LICENSES.txt")
	// With no script of its own and nothing in /etc but its folder, the package cannot enable the unit.
	if scripts, _ := filepath.Glob(root + "/var/lib/dpkg/info/adit.p*"); len(scripts) > 0 {
		t.Errorf("the package runs %q", scripts)
	}
	only(t, root+"/etc/*")
}

func TestUnitMakesEveryDeviceFileOfNVIDIA(t *testing.T) {
	t.Parallel()
	unit, err := os.ReadFile(filepath.Join(testenv.Root(), "scripts/package/adit.service"))
	check(t, err)
	_, script, _ := strings.Cut(string(unit), "ExecStartPre=-+/bin/sh -c '")
	script, _, _ = strings.Cut(script, "'")
	// The first two changes are systemd's own.
	shell := outside(t, "sh", "-c", strings.NewReplacer("\\\n", " ", "$$", "$", "/proc/driver/nvidia/gpus/", "").Replace(script))
	shell.Env = append(shell.Env, "PATH="+shell.Dir+":"+os.Getenv("PATH"))
	check(t, os.WriteFile(shell.Dir+"/nvidia-modprobe", []byte("#!/bin/sh\necho $*"), 0o700))
	for address, minor := range map[string]string{"0000:01:00.0": "1", "0000:02:00.0": "0"} {
		check(t, wholefile.Write(filepath.Join(shell.Dir, address, "information"), []byte("IRQ: \t\t 55\nDevice Minor: \t "+minor+"\n"), 0o600))
	}
	if calls := run(t, shell); calls != "-c 255\n-c 1\n-c 0\n-u -c 0\n" {
		t.Errorf("nvidia-modprobe is called with:\n%s", calls)
	}
}

func TestRPM(t *testing.T) {
	t.Parallel()
	files := strings.Fields(run(t, outside(t, testenv.Tool(t, "rpm"), "--dbpath", t.TempDir(), "-qlp", released(t, "adit-VERSION-1.x86_64.rpm"))))
	for name, want := range map[string]bool{
		"/usr/bin/adit": true, "/usr/lib/systemd/system/adit.service": true, "/usr/share/doc/adit/THIRD-PARTY-LICENSES.txt": true,
		// To own a folder of the system's would clash with the package that does.
		"/usr": false, "/usr/lib": false, "/usr/lib/systemd/system": false, "/usr/share": false,
	} {
		if slices.Contains(files, name) != want {
			t.Errorf("has %s: %v", name, !want)
		}
	}
}

func TestGoInstallFromAClone(t *testing.T) {
	t.Parallel()
	git := testenv.Tool(t, "git")
	if _, err := os.Stat(filepath.Join(testenv.Root(), ".git")); err != nil {
		testenv.Missing(t, "a git checkout")
	}
	clone, bin := t.TempDir(), t.TempDir()
	run(t, outside(t, git, "clone", "--quiet", "file://"+filepath.Clean(testenv.Root()), clone))
	install := exec.CommandContext(t.Context(), "go", "-C", clone, "install", "./cmd/adit")
	install.Env = append(os.Environ(), "GOBIN="+bin)
	run(t, install)
	check(t, os.RemoveAll(clone))
	minesTheDemo(t, outside(t, bin+"/adit"))
}

func TestWindowsBuildUnderWine(t *testing.T) {
	t.Parallel()
	prefix := testenv.Extra(t, "wine")
	unzip := outside(t, testenv.Tool(t, "unzip"), "-q", released(t, "adit_VERSION_windows_amd64.zip"))
	run(t, unzip)
	folder := only(t, unzip.Dir+"/*")
	wine := func(arguments ...string) *exec.Cmd {
		command := outside(t, testenv.Tool(t, "wine"), arguments...)
		command.Env = append(command.Env, "WINEPREFIX="+prefix, "WINEDEBUG=-all")
		return command
	}
	startsAgainAndMines(t, folder, wine("cmd", "/c", "Z:"+strings.ReplaceAll(folder, "/", `\`)+`\start.bat`))
	// Its exit status depends on the cards of the machine under Wine.
	report, _ := wine(folder+"/adit.exe", "doctor").Output()
	wantText(t, string(report), "Portable Computing Language")
}

// startsAgainAndMines fills in start.bat. The first run fails, because the page's port is taken.
func startsAgainAndMines(t *testing.T, folder string, batch *exec.Cmd) {
	t.Helper()
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	text, err := os.ReadFile(folder + "/start.bat")
	check(t, err)
	pool := newStandIn(t, cheap, "", false)
	check(t, os.WriteFile(folder+"/start.bat", []byte(strings.NewReplacer(
		"COIN=BTG", "COIN=BTC", `"POOL="`, `"POOL=`+pool.address+`"`, `"WALLET="`, `"WALLET=W.rig1"`, "PASSWORD=x", "PASSWORD=rig,c=BTC&more",
		"--api 4067", "--shares-limit 3 --api "+taken.Addr().String(), "SECONDS=30", "SECONDS=2",
	).Replace(string(text))), 0o600))
	check(t, batch.Start())
	eventually(t, func() error {
		_, err := os.Stat(folder + "/restarts.log")
		return err
	})
	check(t, taken.Close())
	check(t, batch.Wait())
	log, err := os.ReadFile(folder + "/adit.log")
	check(t, err)
	wantText(t, string(log), "3 accepted")
	wantText(t, pool.login(), "W.rig1 rig,c=BTC&more")
}
