//go:build linux

package acceptance

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"adit/internal/testenv"
)

var thirdPartyVerdict = regexp.MustCompile(`\{"verdict":"([^"]*)"`)

// serve starts one of the Node programs around other people's pool code, and gives a way to read
// what it has printed.
func serve(t *testing.T, script string, arguments ...string) (printed func() string) {
	t.Helper()
	testenv.Extra(t, "counterparts/node_modules")
	script = testenv.Extra(t, "counterparts/"+script)
	command := outside(t, testenv.Tool(t, "node"), append([]string{"--no-deprecation", script}, arguments...)...)
	out, err := os.Create(filepath.Join(command.Dir, "out"))
	check(t, err)
	command.Stdout, command.Stderr = out, out
	check(t, errors.Join(command.Start(), out.Close()))
	t.Cleanup(func() { _ = command.Wait() })

	printed = func() string {
		text, err := os.ReadFile(out.Name())
		check(t, err)
		return string(text)
	}
	eventually(t, func() error {
		if text := printed(); !strings.Contains(text, "ready\n") {
			return fmt.Errorf("%s is not ready:\n%s", script, text)
		}
		return nil
	})
	return printed
}

// startDaemon gives the port of a stand-in node, whose blocks are too hard for any share to be one.
func startDaemon(t *testing.T, flags ...string) string {
	t.Helper()
	port := freePort(t)
	serve(t, "standin-daemon.js", append([]string{port}, flags...)...)
	return port
}

// usualCache is the variable for PoCL's own cache, which the tests of the kernels fill with the same programs.
func usualCache(t *testing.T) string {
	t.Helper()
	cache, err := os.UserCacheDir()
	check(t, err)
	return "POCL_CACHE_DIR=" + filepath.Join(cache, "pocl", "kcache")
}

// verdictsOf counts the shares that a third-party pool has accepted, and the others.
func verdictsOf(printed string) (accepted, refused int) {
	for _, verdict := range thirdPartyVerdict.FindAllStringSubmatch(printed, -1) {
		if verdict[1] == "accepted" {
			accepted++
		} else {
			refused++
		}
	}
	return accepted, refused
}

// mineShares runs the miner to so many accepted shares, and gives its log. The pool must have refused
// no share but the probes.
func mineShares(t *testing.T, printed func() string, port string, shares, probes int, flags ...string) string {
	t.Helper()
	flags = append(flags, "-o", "stratum+tcp://127.0.0.1:"+port, "-u", "WALLET.rig", "-p", "x", "--shares-limit", strconv.Itoa(shares))
	// These pools send one job and no more, however long the kernels take to compile.
	miner := outside(t, builtMiner(t), append(flags, "--timeout", "3600")...)
	miner.Env = append(miner.Env, usualCache(t))
	log := run(t, miner)
	if accepted, refused := verdictsOf(printed()); accepted != shares || refused != probes {
		t.Fatalf("the pool accepted %d shares and refused %d, want %d and %d\n%s", accepted, refused, shares, probes, log)
	}
	wantText(t, log, fmt.Sprintf("%d accepted, 0 rejected, 0 stale", shares))
	return log
}

func TestFoundationStratumAcceptsShares(t *testing.T) {
	for _, c := range []struct {
		algorithm string
		// multiplier is the pool's. The miner must find it by a probe, if it knows of several.
		multiplier float64
		probes     int
	}{
		{"sha256d", 1, 0}, {"myr-gr", 1, 1}, {"groestl", 256, 1}, {"keccak", 256, 1}, {"keccakc", 256, 0},
	} {
		t.Run(c.algorithm, func(t *testing.T) {
			// A share takes 65,536 hashes, so no wrong header passes by luck.
			daemon := startDaemon(t)
			port := freePort(t)
			printed := serve(t, "v1-pool.js", c.algorithm, port, daemon, fmt.Sprint(c.multiplier/65536))
			if log := mineShares(t, printed, port, 20, c.probes, "-a", c.algorithm); c.probes > 0 {
				wantText(t, log, fmt.Sprintf("multiplier is %v ", c.multiplier), "1 spent on probing")
			}
		})
	}
}

// The pool works out each mix hash again with Ravencoin's own code. A share takes 17 hashes.
func TestFoundationStratumAcceptsKawPowShares(t *testing.T) {
	daemon, port := startDaemon(t, "--height", "1000"), freePort(t)
	mineShares(t, serve(t, "v1-pool.js", "kawpow", port, daemon, "4e-9"), port, 20, 0, "--coin", "RVN")
}

// The server is a small one of our own, but its verdict is that of zcashd's and Bitcoin Gold's verifiers.
func TestThirdPartyVerifiersAcceptSolutions(t *testing.T) {
	for _, c := range []struct {
		set, personal string
		// The target's first digit lets in half of all solutions, or all.
		digit  string
		shares int
		flags  []string
	}{
		{"48_5", "OtherPoW", "7", 20, []string{"-a", "48_5", "--pers", "auto"}},
		{"200_9", "ZcashPoW", "f", 4, []string{"--coin", "ZEC"}},
		{"144_5", "BgoldPoW", "f", 1, []string{"--coin", "Bitcoin Gold"}},
	} {
		t.Run(c.set, func(t *testing.T) {
			daemon := startDaemon(t)
			port := freePort(t)
			printed := serve(t, "zip301-pool.js", c.set, c.personal, port, daemon, c.digit+strings.Repeat("f", 63))
			mineShares(t, printed, port, c.shares, 0, c.flags...)
		})
	}
}

func TestFailoverAndReturn(t *testing.T) {
	t.Parallel()
	first, backup, log := newRelay(t, manyShares), newRelay(t, manyShares), filepath.Join(t.TempDir(), "log")
	miner := outside(t, builtMiner(t), "-a", cheap, "-o", first.address(), "-o", backup.address(), "-u", "WALLET.rig", "-p", "hunter2",
		"--debug", "--log-file", log)
	miner.Env = append(miner.Env, "POCL_MAX_PTHREAD_COUNT=1")
	stop := start(t, miner)
	awaitShare := func(r *relay) {
		before := r.pool.Counts().Accepted
		eventually(t, func() error {
			if r.pool.Counts().Accepted == before {
				return fmt.Errorf("no share reaches %s", r.address())
			}
			return nil
		})
	}
	awaitShare(first)
	first.setDown(true)
	awaitShare(backup)
	first.setDown(false)
	awaitShare(first)
	if status := stop(); status != 0 {
		t.Errorf("the miner's exit status is %d", status)
	}

	text, err := os.ReadFile(log)
	check(t, err)
	wantText(t, string(text), "switching to stratum+tcp://"+backup.address(), "going back to stratum+tcp://"+first.address(), " 0 rejected")
	if strings.Contains(string(text), "hunter2") {
		t.Errorf("the log has the password:\n%s", text)
	}
}

// wantTrouble waits for the health check to fail with these words.
func wantTrouble(t *testing.T, api, words string) {
	t.Helper()
	eventually(t, func() error {
		if _, err := get(api, "/healthz"); !strings.Contains(fmt.Sprint(err), words) {
			return fmt.Errorf("the health check gives %s, want %q", fmt.Sprint(err), words)
		}
		return nil
	})
}

func TestRigThatEarnsNothingIsNotHealthy(t *testing.T) {
	t.Parallel()
	pool, api := newRelay(t, manyShares), freePort(t)
	pool.setRefusal(refuseLogins)
	miner := outside(t, builtMiner(t), "-a", cheap, "-o", pool.address(), "-u", "WALLET.rig", "--api", api)
	miner.Env = append(miner.Env, "POCL_MAX_PTHREAD_COUNT=1")
	start(t, miner)
	wantTrouble(t, api, "backend temporarily unavailable")
	pool.setRefusal(nil)
	wantTrouble(t, api, "no GPU was found")
	pool.setRefusal(rejectShares)
	wantTrouble(t, api, "were not accepted, and the last was rejected (invalid solution)")
}
