package stratum

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"adit/host/internal/work"
)

func newMemory(t *testing.T) *Memory {
	return &Memory{Path: filepath.Join(t.TempDir(), "adit", "pools.json")}
}

func TestPersonalizationIsFound(t *testing.T) {
	for _, c := range []struct {
		algorithm, personal string
		rejects             int
	}{{"144_5", "BgoldPoW", 0}, {"144_5", "BitcoinZ", 2}, {"144_5", "sngemPoW", 6}, {"192_7", "ZcashPoW", 2}} {
		for _, rate := range []float64{0.01, 1, 100} {
			memory := newMemory(t)
			for _, rejects := range []int{c.rejects, 0} {
				pool, backup := &simPool{personal: c.personal, quiet: true, replies: pong}, new(simPool)
				(&world{algorithm: c.algorithm, rate: rate, config: Config{AutoPersonal: true, Memory: memory}, pools: []*simPool{pool, backup}}).run(t, func(w *world) {
					w.await(time.Duration(40/min(rate, 10))*time.Second, "ten shares", func() bool { return pool.accepted >= 10 })
					if pool.refused != rejects || w.verdicts[work.Probe] != rejects || len(pool.connections) != 1 || len(backup.connections) > 0 {
						t.Errorf("%s at %v a second: %d rejects, want %d", c.personal, rate, pool.refused, rejects)
					}
					w.expectLog(true, fmt.Sprintf("accepts %q", c.personal))
				})
			}
		}
	}
}

var pong = map[string]string{"mining.ping": `{"id":%s,"result":"pong"}`}

func TestPersonalizationStays(t *testing.T) {
	for name, c := range map[string]struct {
		config       Config
		accepts      bool
		fault, cause string
	}{
		"after an accepted share": {Config{AutoPersonal: true}, true, callsInvalid, "the fault is likely its own"},
		"at low difficulty":       {Config{AutoPersonal: true}, false, callsWeak, "check that -a equihash144_5"},
		"if the user named it":    {Config{}, false, callsInvalid, `the personalization "BgoldPoW" is likely not this coin's`},
	} {
		pool := new(simPool)
		(&world{algorithm: "144_5", config: c.config, pools: []*simPool{pool}}).run(t, func(w *world) {
			if c.accepts {
				w.pass(time.Minute)
			}
			pool.setFault(c.fault)
			for range 300 {
				if w.pass(time.Second); w.job != nil && string(w.job.Personal[:]) != "BgoldPoW" {
					t.Fatalf("%s: the personalization became %q", name, w.job.Personal)
				}
			}
			if !strings.HasPrefix(w.advice, c.cause) && !strings.HasSuffix(w.advice, c.cause) || !strings.Contains(w.status.Problem, w.advice) {
				t.Errorf("%s: the advice is %q, and the status %+v", name, w.advice, w.status)
			}
		})
	}
}

func TestSearchGoesOnOnceAFaultyPoolRecovers(t *testing.T) {
	pool := &simPool{personal: "ZcashPoW", fault: callsInvalid}
	(&world{algorithm: "144_5", config: Config{AutoPersonal: true}, pools: []*simPool{pool}}).run(t, func(w *world) {
		w.await(time.Minute, "the diagnosis", func() bool { return strings.Contains(w.status.Problem, "no personalization that Adit knows") })
		pool.setFault("")
		w.await(5*time.Minute, "shares", func() bool { return pool.accepted > 10 })
	})
}

func TestMultiplierIsFoundOnceAndRemembered(t *testing.T) {
	simulatesHours(t)
	for _, c := range []struct {
		algorithm string
		pool      simPool
	}{
		{"keccak", simPool{multiplier: 128}}, {"keccak", simPool{multiplier: 256}},
		{"groestl", simPool{multiplier: 256}}, {"groestl", simPool{multiplier: 4096}},
		{"myr-gr", simPool{multiplier: 1}}, {"myr-gr", simPool{multiplier: 256}}, {"myr-gr", simPool{multiplier: 4096}},
		{"heavy", simPool{multiplier: 1}}, {"heavy", simPool{multiplier: 65536}},
		{"groestl", simPool{multiplier: 4096, loginDifficulty: 2}},
		{"keccak", simPool{multiplier: 256, difficulty: 0.1, loginDifficulty: 1, grace: true}},
	} {
		t.Run(fmt.Sprint(c.algorithm, " ", c.pool.multiplier), func(t *testing.T) {
			memory := newMemory(t)
			for _, probes := range []int{1, 0} {
				pool := new(c.pool)
				pool.quiet, pool.replies = true, pong
				(&world{algorithm: c.algorithm, config: Config{Pass: "hunter2", Memory: memory}, pools: []*simPool{pool}}).run(t, func(w *world) {
					if w.pass(5 * time.Minute); pool.refused != probes || w.verdicts[work.Probe] != probes || w.verdicts[work.Stale] > 0 {
						t.Errorf("the pool refused %d shares, want %d", pool.refused, probes)
					}
					w.expectLog(probes > 0, fmt.Sprintf("multiplier is %v", pool.multiplier))
					if probes > 0 {
						w.expectFullCredit(pool, 0)
					}
				})
			}
			if saved, err := os.ReadFile(memory.Path); err != nil || !strings.Contains(string(saved), `"format": 1`) ||
				strings.Contains(string(saved), "hunter2") || strings.Contains(string(saved), "WALLET") {
				t.Errorf("%v:\n%s", err, saved)
			}
		})
	}
}

func TestNoProbeWithoutAChoice(t *testing.T) {
	for algorithm, factor := range map[string]float64{"sha256d": 0, "keccakc": 0, "jha": 0, "200_9": 0, "keccak": 1} {
		pool, memory := &simPool{quiet: true}, newMemory(t)
		(&world{algorithm: algorithm, config: Config{AutoPersonal: true, DiffFactor: factor, Memory: memory}, pools: []*simPool{pool}}).run(t, func(w *world) {
			w.pass(time.Minute)
			if _, err := os.Stat(memory.Path); err == nil || pool.refused > 0 || pool.accepted == 0 {
				t.Errorf("%s: %d shares were refused, or the file was written", algorithm, pool.refused)
			}
		})
	}
}

func TestPoolThatSaysTrueToAnythingKeepsTheLowestMultiplier(t *testing.T) {
	memory := newMemory(t)
	for _, probed := range []bool{true, false} {
		pool := &simPool{fault: saysTrue}
		(&world{algorithm: "myr-gr", config: Config{Memory: memory}, pools: []*simPool{pool}}).run(t, func(w *world) {
			if w.pass(time.Minute); w.job.Target != work.TargetFromDifficulty(1, 1) || pool.accepted > 100 {
				t.Errorf("the target is %x, and %d shares were sent", w.job.Target, pool.accepted)
			}
			w.expectLog(probed, "accepts even a share that is too weak")
		})
	}
}

func TestRejectsCallAMultiplierIntoDoubt(t *testing.T) {
	for _, c := range []struct {
		algorithm string
		was, is   float64
	}{{"keccak", 256, 128}, {"myr-gr", 4096, 1}, {"myr-gr", 4096, 256}} {
		memory := newMemory(t)
		for run, multiplier := range []float64{c.was, c.is, c.is} {
			pool := &simPool{multiplier: multiplier, quiet: true, replies: pong}
			(&world{algorithm: c.algorithm, config: Config{Memory: memory}, pools: []*simPool{pool}}).run(t, func(w *world) {
				if w.pass(10 * time.Minute); run == 2 && pool.refused > 0 || pool.refused > 50 {
					t.Errorf("%+v, run %d: %d shares were refused", c, run, pool.refused)
				}
				if run == 1 {
					w.expectFullCredit(pool, 0)
				}
			})
		}
	}
}

// A pool's own fault, at whatever moment, must leave no wrong answer behind.
func TestFaultsDoNotMisleadTheSearch(t *testing.T) {
	simulatesHours(t)
	for fault, words := range shareFaults {
		for _, served := range []time.Duration{0, time.Minute} {
			t.Run(fmt.Sprint(words, " after ", served), func(t *testing.T) {
				pool := &simPool{multiplier: 4096, quiet: true, replies: pong}
				(&world{algorithm: "groestl", pools: []*simPool{pool}}).run(t, func(w *world) {
					if served > 0 {
						w.pass(served)
					}
					pool.setFault(fault)
					w.pass(10 * time.Minute)
					pool.setFault("")
					if w.pass(5 * time.Minute); w.verdicts[work.Probe] > 5 {
						t.Errorf("%d probes were refused", w.verdicts[work.Probe])
					}
					w.expectFullCredit(pool, 0)
				})
			})
		}
	}
}

func TestOneVagueRefusalSettlesNothing(t *testing.T) {
	for _, accepting := range []bool{true, false} {
		config := Config{Protocol: &work.Protocol{Multiplier: 128, HigherMultipliers: []float64{256}}}
		m := newMultiplierSearch(&config)
		if accepting {
			m.learnFromShare(accepted)
		}
		if m.learnFromProbe(invalid, false); m.found || m.probe(1) != 0 {
			t.Fatalf("after a refusal: %+v", m)
		}
		if m.learnFromShare(accepted); m.found || m.probe(1) != 2 {
			t.Fatalf("after the next share: %+v", m)
		}
		// The fault has passed. This pool gives no reason for refusing the control share either.
		m.learnFromProbe(accepted, false)
		if m.learnFromProbe(invalid, false); m.found || m.factor != 2 {
			t.Fatalf("after the control share: %+v", m)
		}
		m.learnFromShare(accepted)
		if m.learnFromProbe(invalid, false); !m.found || m.factor != 2 {
			t.Errorf("after its repeat: %+v", m)
		}
	}
}

// At the lowest multiplier this pool would get a share a day, so only probes can show that it is well again.
func TestSearchOutlastsALongFault(t *testing.T) {
	pool := &simPool{multiplier: 65536, fault: callsWeak, quiet: true, replies: pong}
	(&world{algorithm: "heavy", rate: 0.1, pools: []*simPool{pool}}).run(t, func(w *world) {
		if w.pass(time.Hour); pool.refused != 5 {
			t.Errorf("%d probes were refused", pool.refused)
		}
		pool.setFault("")
		w.await(6*time.Hour, "shares", func() bool { return pool.accepted > 10 })
	})
}

func TestTargetOfAHarderPoolIsCorrected(t *testing.T) {
	for seed, c := range []struct {
		algorithm string
		// multiplier is the pool's own, which makes it 2, 3, 4, 4, 16 and 200 times as hard as it states.
		multiplier float64
	}{{"sha256d", 0.5}, {"sha256d", 1.0 / 3}, {"keccak", 32}, {"144_5", 0.25}, {"sha256d", 1.0 / 16}, {"sha256d", 0.005}} {
		pool := &simPool{multiplier: c.multiplier, quiet: true, replies: pong}
		(&world{algorithm: c.algorithm, seed: uint64(seed), pools: []*simPool{pool}}).run(t, func(w *world) {
			w.await(48*time.Hour, "a hundred shares", func() bool { return pool.accepted > 100 })
			w.expectLog(true, "the target is corrected")
			if w.expectFullCredit(pool, 5); strings.Contains(w.advice, "--diff-factor") || strings.Contains(w.advice, "personalization") {
				t.Errorf("the advice is %q", w.advice)
			}

			// Once the pool is as hard as it states, the correction must not hold shares back.
			pool.multiplier = 0
			w.await(time.Hour, "the end of the correction", func() bool { return w.job.Target.Work() < 1.001*pool.shareWork(1) })
		})
	}
}

func TestCorrectionNeedsEvidence(t *testing.T) {
	for name, c := range map[string]struct {
		// Eases above 0 were accepted, and the others refused.
		eases []float64
		want  float64
	}{
		"none accepted":      {[]float64{-.9, -.8, -.7, -.6, -.5, -.4, -.3, -.2, -.1, -.05}, 1},
		"too few refused":    {[]float64{.1, -.9, -.8, -.7, -.6, -.5}, 1},
		"enough":             {[]float64{.1, -.9, -.8, -.7, -.6, -.5, -.4, -.3, -.35}, .3},
		"refused at random":  {[]float64{.5, -.9, -.8, -.7, -.6, -.4, -.95, -.85, -.75}, 1},
		"belied later":       {[]float64{.1, -.9, -.8, -.7, -.6, -.5, -.4, -.3, -.35, .45}, 1},
		"more than 256-fold": {[]float64{.0001, -.9, -.8, -.7, -.6, -.5, -.4, -.3, -.001}, 1.0 / 256},
	} {
		var correction correction
		for _, ease := range c.eases {
			correction.learn(max(ease, -ease), map[bool]answer{true: accepted, false: lowDifficulty}[ease > 0], false)
		}
		if got := correction.limit(); got != c.want {
			t.Errorf("%s: the limit is %v, want %v", name, got, c.want)
		}
	}
}

// Miningcore sends its first job at the subscription, and the difficulty of -p d=N after the login.
func TestHarderDifficultyAppliesAtOnce(t *testing.T) {
	pool := &simPool{loginDifficulty: 64, quiet: true}
	(&world{rate: 64, pools: []*simPool{pool}}).run(t, func(w *world) {
		if w.pass(time.Minute); pool.refused > 0 || pool.accepted < 40 || w.verdicts[work.Stale] > 0 {
			t.Errorf("the pool accepted %d shares, and refused %d", pool.accepted, pool.refused)
		}
	})
}

func TestMemoryThatCannotBeReadIsKept(t *testing.T) {
	const keccak256 = `"pools": [{"pool": "a.invalid:1", "algorithm": "keccak", "multiplier": 256}]}`
	for text, want := range map[string]string{
		"\ufeff" + `{"format": 1,` + "\r\n" + keccak256: "",
		`{"format": 2, ` + keccak256:                    "newer than this Adit's",
		`{"format": 1, "poo`:                            "is damaged",
	} {
		pool, memory := &simPool{multiplier: 256, quiet: true}, &Memory{Path: filepath.Join(t.TempDir(), "pools.json")}
		if err := os.WriteFile(memory.Path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		(&world{algorithm: "keccak", config: Config{Memory: memory}, pools: []*simPool{pool}}).run(t, func(w *world) {
			w.pass(time.Minute)
			w.expectLog(want != "", "multiplier is 256", "warning")
			w.expectLog(true, want)
		})
		if now, _ := os.ReadFile(memory.Path); string(now) != text {
			t.Errorf("%q became %q", text, now)
		}
	}
}
