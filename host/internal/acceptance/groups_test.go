//go:build linux

package acceptance

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"adit/internal/testenv"
)

// A mixedRig is a running miner with two devices.
type mixedRig struct {
	*testing.T
	miner    *exec.Cmd
	stop     func() int
	api, dir string
}

type groupSeen struct {
	Name, Algorithm, Personalization string
	Shares                           struct{ Accepted int }
	Pool                             struct{ Backup bool }
	Devices                          []int
	Outage                           float64 `json:"outage_seconds"`
}

func groupText(name, devices string, pools ...string) string {
	return fmt.Sprintf("[[group]]\nname = %q\ndevices = %q\n%s", name, devices, strings.Join(pools, ""))
}

// poolText has a long timeout, since some pools send one job and no more.
func poolText(algorithm, address, more string) string {
	return fmt.Sprintf("[[group.pool]]\nalgo = %q\nurl = %q\nuser = 'WALLET.rig'\ntimeout = 3600\n%s\n", algorithm, address, more)
}

func startMixedRig(t *testing.T, config string) *mixedRig {
	t.Helper()
	r := &mixedRig{T: t, api: freePort(t), dir: t.TempDir()}
	r.write(config)
	r.miner = outside(t, builtMiner(t), "-c", r.dir+"/rig.toml", "--api", r.api, "--log-file", r.dir+"/log", "--socket", "socket")
	r.miner.Dir, r.miner.Env = r.dir, append(r.miner.Env, usualCache(t), "POCL_DEVICES=pthread pthread", "POCL_MAX_PTHREAD_COUNT=1")
	r.stop = start(t, r.miner)
	return r
}

func (r *mixedRig) write(config string) {
	check(r.T, os.WriteFile(r.dir+"/rig.toml", []byte(config), 0o600))
}

// control runs `adit control`, which must end with a status.
func (r *mixedRig) control(status int, words ...string) string {
	r.Helper()
	command := exec.Command(r.miner.Path, append([]string{"control", "--socket", "socket"}, words...)...)
	command.Dir = r.dir
	out, _ := command.CombinedOutput()
	if command.ProcessState.ExitCode() != status {
		r.Fatalf("%s: %v\n%s", command, command.ProcessState, out)
	}
	return string(out)
}

func (r *mixedRig) reload(config string) string {
	r.Helper()
	r.write(config)
	return r.control(0, "reload")
}

// awaitShares waits until each group mines its algorithm, and then until each has had more shares accepted.
func (r *mixedRig) awaitShares(algorithms ...string) []groupSeen {
	r.Helper()
	var first, now struct{ Groups []groupSeen }
	eventually(r.T, func() error {
		now.Groups = nil
		if err := getJSON(r.api, "/api/v1/summary", &now); err != nil {
			return err
		}
		if !slices.EqualFunc(now.Groups, algorithms, func(g groupSeen, a string) bool { return g.Algorithm == a }) {
			return fmt.Errorf("the groups are %+v, and should mine %v", now.Groups, algorithms)
		}
		if first.Groups == nil {
			first = now
		}
		if !slices.EqualFunc(now.Groups, first.Groups, func(g, was groupSeen) bool { return g.Shares.Accepted > was.Shares.Accepted+2 }) {
			return fmt.Errorf("too few shares from %+v to %+v", first.Groups, now.Groups)
		}
		return nil
	})
	return now.Groups
}

func (r *mixedRig) goroutines() int {
	metrics, err := get(r.api, "/metrics")
	check(r.T, err)
	return number(string(metrics), `\nadit_goroutines (\d+)`)
}

// number gives the pattern's group in some text, or 0.
func number(text, pattern string) (n int) {
	if match := regexp.MustCompile(pattern).FindStringSubmatch(text); match != nil {
		n, _ = strconv.Atoi(match[1])
	}
	return n
}

// end stops the miner, and gives its log.
func (r *mixedRig) end() string {
	r.Helper()
	if status := r.stop(); status != 0 {
		r.Errorf("the miner's exit status is %d", status)
	}
	log, err := os.ReadFile(r.dir + "/log")
	check(r.T, err)
	return string(log)
}

func TestTwoGroupsMineOnThirdPartyPoolsAndOneIsMoved(t *testing.T) {
	daemon, ports := startDaemon(t), []string{freePort(t), freePort(t), freePort(t)}
	pools := []func() string{
		serve(t, "zip301-pool.js", "48_5", "OtherPoW", ports[0], daemon, "03"+strings.Repeat("f", 62)),
		serve(t, "v1-pool.js", "sha256d", ports[1], daemon, fmt.Sprint(1.0/65536)),
		serve(t, "v1-pool.js", "keccakc", ports[2], daemon, fmt.Sprint(256.0/65536)),
	}
	stays := groupText("stays", "0", poolText("48_5", "127.0.0.1:"+ports[0], "pers = 'OtherPoW'"))
	r := startMixedRig(t, stays+groupText("moves", "1", poolText("sha256d", "127.0.0.1:"+ports[1], "")))
	if groups := r.awaitShares("equihash48_5", "sha256d"); groups[0].Personalization != "OtherPoW" || !slices.Equal(groups[1].Devices, []int{1}) {
		t.Errorf("the groups are %+v", groups)
	}
	workers := testenv.Children(r.miner.Process)

	r.write(stays + groupText("moves", "0,1", poolText("keccakc", "127.0.0.1:"+ports[2], "")))
	wantText(t, r.control(2, "reload"), `is in both group "stays" and group "moves"`)
	r.awaitShares("equihash48_5", "sha256d")

	moved := "# Every line has moved.\n" + groupText("moves", "1", poolText("keccakc", "127.0.0.1:"+ports[2], "")) + stays
	wantText(t, r.reload(moved), `group "moves" (device 1): Adit`, `mines equihash48_5 with the personalization "OtherPoW"`)
	r.awaitShares("keccakc", "equihash48_5")
	if now := testenv.Children(r.miner.Process); len(now) != 2 || slices.Contains(workers, now[0]) == slices.Contains(workers, now[1]) {
		t.Errorf("one of the workers %v should be left among %v", workers, now)
	}
	wantText(t, r.control(0, "pause", "Moves"), "paused device 1")
	if now := testenv.Children(r.miner.Process); len(now) != 1 || !slices.Contains(workers, now[0]) {
		t.Errorf("after the pause the workers are %v, and were %v at first", now, workers)
	}
	wantText(t, r.control(0, "status"), "paused (by its owner)", "group stays: ")

	log := r.end()
	if logins := strings.Count(log, "logged in as WALLET.rig group=stays"); logins != 1 {
		t.Errorf("the group that stayed logged in %d times", logins)
	}
	for i, mined := range []string{"stays mined equihash48_5", "moves mined sha256d", "moves mined keccakc"} {
		accepted, refused := verdictsOf(pools[i]())
		if counted := number(log, mined+`.* Shares: (\d+) accepted, 0 rejected`); accepted == 0 || counted != accepted || refused > 0 {
			t.Errorf("%s: the pool accepted %d shares and refused %d, and the miner counts %d", mined, accepted, refused, counted)
		}
	}
}

func TestReloadsPausesAndPoolFaultsLoseNoCountAndLeakNothing(t *testing.T) {
	t.Parallel()
	algorithms := []string{cheap, cheap, "keccakc", "keccakc"}
	var relays []*relay
	var pools []string
	for _, algorithm := range algorithms {
		relay := newRelayOf(t, algorithm, manyShares/2)
		relays, pools = append(relays, relay), append(pools, poolText(algorithm, relay.address(), "diff_factor = 1"))
	}
	home := groupText("a", "0", pools[0], pools[2]) + groupText("b", "1", pools[3])
	r := startMixedRig(t, home)
	r.awaitShares(cheap, "keccakc")
	goroutines := r.goroutines()

	relays[0].setDown(true)
	if a := r.awaitShares("keccakc", "keccakc")[0]; !a.Pool.Backup || a.Outage < 2 {
		t.Errorf("on its backup, which has another algorithm, the group is %+v", a)
	}
	relays[0].setDown(false)

	random := rand.New(rand.NewPCG(20, 0))
	for range 200 {
		order := random.Perm(len(pools))
		switch pool := relays[order[0]]; random.IntN(10) {
		case 0:
			r.reload(groupText("a", "0,1", pools[order[0]], pools[order[1]]))
		case 1:
			r.reload(groupText("a", "1", pools[0], pools[order[0]]) + groupText("c", "0", pools[3]))
		case 2, 3:
			r.reload(groupText("a", "0", pools[order[0]/2], pools[order[1]]) + groupText("b", "1", pools[3]))
		case 4:
			r.write(home + "[[group")
			r.control(2, "reload")
		case 5:
			r.control(0, "pause", strconv.Itoa(random.IntN(2)))
		case 6, 7:
			r.control(0, "resume")
		case 8:
			pool.cut()
		case 9:
			pool.setRefusal([]*refusal{nil, nil, rejectShares, staleShares}[random.IntN(4)])
		}
		time.Sleep(time.Duration(random.IntN(60)) * time.Millisecond)
	}

	for _, relay := range relays {
		relay.setRefusal(nil)
	}
	// Under new names the groups have no pool that must first win back their trust.
	r.reload(groupText("x", "0", pools[0], pools[2]) + groupText("y", "1", pools[3]))
	r.control(0, "resume")
	r.awaitShares(cheap, "keccakc")
	eventually(t, func() error {
		if now, children := r.goroutines(), testenv.Children(r.miner.Process); now > goroutines || len(children) != 2 {
			return fmt.Errorf("%d goroutines, of %d at first, and the workers %v", now, goroutines, children)
		}
		return nil
	})

	_, total, _ := strings.Cut(r.end(), "In all, ")
	counted := func(outcome string) int { return number(total, `(\d+) `+outcome) }
	var sent, accepted, rejected, wrong int
	for _, relay := range relays {
		relay.close()
		counts := relay.pool.Counts()
		sent, accepted, rejected, wrong = sent+relay.submits, accepted+counts.Accepted, rejected+relay.rejected, wrong+counts.Duplicate+counts.Invalid
	}
	// Only a verdict that was on its way when a connection was cut may be missing, and its share counts as unanswered.
	missing := accepted - counted("accepted") + rejected - counted("rejected")
	if accepted < counted("accepted") || rejected < counted("rejected") || missing > counted("unanswered") || wrong > 0 ||
		sent > counted("accepted")+counted("rejected")+counted("stale")+counted("unanswered") {
		t.Errorf("of %d shares the pools accepted %d, rejected %d and found %d wrong; the miner says %s", sent, accepted, rejected, wrong, total)
	}
	t.Logf("%d sent; %s", sent, total)
}

// The unit's lines are run as systemd runs them: it opens the standard input, and leaves a command with "+" its own rights.
func TestUnitStartsAndReloadsWithAConfigThatTheMinerMayNotRead(t *testing.T) {
	t.Parallel()
	unit, err := os.ReadFile(filepath.Join(testenv.Root(), "scripts/package/adit.service"))
	check(t, err)
	// Another user must be able to get there, as to no folder of a test's own.
	root, err := os.MkdirTemp("/tmp", "adit-unit-") //nolint:usetesting // as said above
	check(t, errors.Join(err, os.Chmod(root, 0o777)))
	t.Cleanup(func() { _ = os.RemoveAll(root) })
	run(t, outside(t, "install", builtMiner(t), root))
	line := func(key string) []string {
		_, value, _ := strings.Cut(string(unit), "\n"+key)
		value, _, _ = strings.Cut(value, "\n")
		return strings.Fields(strings.NewReplacer("/usr/bin", root, "/etc/adit", root, "/run/adit", root).Replace(value))
	}
	command := func(words []string) *exec.Cmd { return outside(t, words[0], words[1:]...) }
	path, api := line("StandardInput=file:")[0], freePort(t)
	write := func(name string) {
		check(t, errors.Join(os.RemoveAll(path), os.WriteFile(path, fmt.Appendf(nil, "demo = true\nalgo = %q\napi = %s\nrig_name = %q", cheap, api, name), 0o600)))
	}
	wantName := func(name string) {
		eventually(t, func() error {
			var summary struct{ Name string }
			if err := getJSON(api, "/api/v1/summary", &summary); err != nil || summary.Name != name {
				return fmt.Errorf("the rig is named %q, not %q: %w", summary.Name, name, err)
			}
			return nil
		})
	}

	write("first")
	miner := command(line("ExecStart="))
	input, err := os.Open(path)
	check(t, errors.Join(err, os.Chmod(path, 0)))
	defer func() { _ = input.Close() }()
	miner.Stdin, miner.Dir, miner.Env = input, root, append(miner.Env, "HOME="+root, "XDG_CONFIG_HOME="+root, "XDG_CACHE_HOME="+root, "POCL_CACHE_DIR="+root)
	if os.Geteuid() == 0 {
		miner.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}
	}
	start(t, miner)
	wantName("first")
	eventually(t, func() error {
		return command([]string{miner.Path, "control", "pause", "--socket", root + "/control.sock"}).Run()
	})
	out, _ := command([]string{miner.Path, "control", "reload", "--socket", root + "/control.sock"}).CombinedOutput()
	wantText(t, string(out), "use `systemctl reload adit`")

	write("second")
	run(t, command(line("ExecReload=+")))
	wantName("second")
}
