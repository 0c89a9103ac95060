package stratum

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"adit/host/internal/work"
)

var times = flag.Int("times", 1, "make the tests of many faults and of a healthy pool so many times as long")

func simulatesHours(t *testing.T) {
	if testing.Short() {
		t.Skip("simulates many hours")
	}
}

// shareFaults leave a pool talking. Each has the words that the user should see.
var shareFaults = map[string]string{
	callsInvalid: "invalid solution", callsStale: "job not found", callsUnknown: "unauthorized worker", callsWeak: "low difficulty",
	ignoresShares: "answered no share",
}

func TestPoolThatAcceptsNothingIsLeftAndTriedAgain(t *testing.T) {
	simulatesHours(t)
	for fault, words := range shareFaults {
		for _, served := range []time.Duration{0, time.Minute} {
			t.Run(fmt.Sprint(words, " after ", served), func(t *testing.T) {
				first, backup := new(simPool), new(simPool)
				w := &world{algorithm: "144_5", config: Config{AutoPersonal: true}, pools: []*simPool{first, backup}}
				w.run(t, func(w *world) {
					w.pass(served)
					first.setFault(fault)
					w.await(time.Minute, "a share for the backup", func() bool { return backup.accepted > 0 })
					w.await(5*time.Minute, "a failed trial", func() bool { return strings.Contains(w.log(), "after a pause") })
					if w.expectLog(true, words); len(first.connections) < 2 {
						t.Error("the miner did not connect again before it left")
					}

					tried := len(first.connections)
					w.pass(15 * time.Minute)
					shares := 0
					for _, c := range first.connections[tried:] {
						if shares += c.shares; c.shares > 3 {
							t.Errorf("a trial had %d shares", c.shares)
						}
					}
					if shares < 3*2 || shares > 3*5 || w.status.Rejecting {
						t.Errorf("in 15 minutes the pool was tried with %d shares; the status is %+v", shares, w.status)
					}

					first.setFault("")
					first.accepted = 0
					w.await(20*time.Minute, "going back", func() bool { return first.accepted > 10 })
					w.expectFullCredit(first, 2)
					w.expectLog(true, "accepts shares again")
				})
			})
		}
	}
}

func TestPoolThatLosesMostSharesGivesWayToABackup(t *testing.T) {
	first, backup := &simPool{staleChance: 0.85}, new(simPool)
	(&world{rate: 4, pools: []*simPool{first, backup}}).run(t, func(w *world) {
		if w.pass(30 * time.Minute); w.verdicts[work.Accepted] < w.found*9/10 {
			t.Errorf("%d of %d shares were accepted", w.verdicts[work.Accepted], w.found)
		}
		first.staleChance, first.accepted = 0, 0
		w.await(time.Hour, "going back", func() bool { return first.accepted > 200 })
	})
}

func TestLonePoolThatLosesMostSharesIsMinedAndBlamed(t *testing.T) {
	pool := &simPool{staleChance: 0.8}
	(&world{rate: 10, pools: []*simPool{pool}}).run(t, func(w *world) {
		w.await(2*time.Minute, "the diagnosis", func() bool { return w.status.Lossy && strings.Contains(w.status.Problem, "were not accepted") })
		pool.staleChance = 0
		w.await(2*time.Minute, "the recovery", func() bool { return w.status.Problem == "" && !w.status.Lossy })
		w.expectFullCredit(pool, 2)
	})
}

func TestLonePoolThatAcceptsNothing(t *testing.T) {
	pool := &simPool{fault: callsStale}
	(&world{rate: 100, pools: []*simPool{pool}}).run(t, func(w *world) {
		w.await(time.Minute, "a word on it", func() bool { return w.status.Rejecting })
		for range 900 {
			if w.pass(time.Second); !w.status.Rejecting || !strings.Contains(w.status.Problem, "stale (job not found)") {
				t.Fatalf("the status is %+v", w.status)
			}
		}
		var pauses []string
		for i, c := range pool.connections[2:] {
			pauses = append(pauses, c.opened.Sub(pool.connections[i+1].opened).Round(5*time.Second).String())
		}
		if got := strings.Join(pauses, " "); got != "15s 30s 1m0s 2m0s 4m0s 4m0s" || w.job != nil {
			t.Errorf("the pauses were %s, and the devices have the job %v", got, w.job)
		}
		pool.setFault("")
		w.await(5*time.Minute, "health", func() bool { return pool.accepted > 10 && !w.status.Rejecting && w.status.Problem == "" })
	})
}

// Miningcore bans an address once half of more than 50 shares on a connection were bad.
func TestFloodOfRejectsEndsShortOfABan(t *testing.T) {
	pool := &simPool{}
	(&world{rate: 10, pools: []*simPool{pool}}).run(t, func(w *world) {
		w.pass(time.Second)
		pool.setFault(callsInvalid)
		if w.pass(time.Minute); pool.connections[0].shares > 50 {
			t.Errorf("the first connection had %d shares", pool.connections[0].shares)
		}
	})
}

func TestSlowRigSpendsLittleOnTrials(t *testing.T) {
	simulatesHours(t)
	first, backup := &simPool{fault: callsInvalid}, new(simPool)
	(&world{rate: 1.0 / 600, pools: []*simPool{first, backup}}).run(t, func(w *world) {
		if w.pass(24 * time.Hour); backup.accepted < 4*first.refused {
			t.Errorf("in a day the first pool refused %d shares, and the backup accepted %d", first.refused, backup.accepted)
		}
	})
}

func TestAfterAnOutageThePoolIsTakenBackWithinAMinute(t *testing.T) {
	first, backup := new(simPool), new(simPool)
	(&world{rate: 10, pools: []*simPool{first, backup}}).run(t, func(w *world) {
		w.pass(time.Minute)
		// The line goes dead first, so many shares are unanswered.
		first.setFault(ignoresShares)
		w.pass(14 * time.Second)
		first.setFault(isDown)
		w.pass(5 * time.Minute)
		first.setFault("")
		first.accepted = 0
		w.await(time.Minute, "going back", func() bool { return first.accepted > 100 })
	})
}

func TestHealthyPoolIsNeverLeft(t *testing.T) {
	simulatesHours(t)
	for seed := range 12 * uint64(*times) {
		// The rates run evenly, by their logarithm, from ten a second to one in ten minutes.
		rate := 10 / math.Pow(6000, float64(seed%12)/11)
		pool, backup := &simPool{staleChance: 0.02, lag: time.Duration(seed/3%4) * time.Second}, new(simPool)
		algorithm := []string{"sha256d", "144_5", "keccak"}[(seed+seed/12)%3]
		(&world{algorithm: algorithm, config: Config{AutoPersonal: true}, rate: rate, seed: seed, pools: []*simPool{pool, backup}}).run(t, func(w *world) {
			w.pass(max(time.Duration(400/rate)*time.Second, 3*time.Minute))
			if len(pool.connections) != 1 || len(backup.connections) != 0 || pool.refused == 0 || pool.accepted < 300 {
				t.Errorf("seed %d, at %.3g shares a second: %d connections, and %d to the backup; %d accepted and %d refused",
					seed, rate, len(pool.connections), len(backup.connections), pool.accepted, pool.refused)
			}
		})
	}
}

// Each fault lasts for up to four of its five minutes. The world itself holds every find to one verdict.
func TestFaultEveryFiveMinutes(t *testing.T) {
	simulatesHours(t)
	for name, c := range map[string]struct {
		faults []string
		count  int
	}{
		"every kind":     {[]string{callsInvalid, callsStale, callsUnknown, callsWeak, ignoresShares, refusesLogins, isDown}, 40},
		"rejects":        {[]string{callsInvalid}, 10},
		"stale":          {[]string{callsStale}, 10},
		"no answers":     {[]string{ignoresShares}, 10},
		"refused logins": {[]string{refusesLogins}, 10},
	} {
		first, backup, random := new(simPool), new(simPool), rand.New(rand.NewPCG(1, 1))
		(&world{pools: []*simPool{first, backup}}).run(t, func(w *world) {
			for range c.count * *times {
				lasts := time.Duration(random.Int64N(int64(4 * time.Minute)))
				w.pass(5*time.Minute - lasts)
				first.setFault(c.faults[random.IntN(len(c.faults))])
				w.pass(lasts)
				first.setFault("")
			}
			w.pass(time.Minute)
			w.stop()
			w.pass(time.Minute)
			accepted, due := w.verdicts[work.Accepted], 300*float64(c.count**times)
			t.Logf("%s: %.1f%% of the shares found were accepted, and %.1f%% of those due: %v", name, 100*float64(accepted)/float64(w.found), 100*float64(accepted)/due, w.verdicts)
			if credited := first.accepted + backup.accepted; credited < accepted || credited > accepted+w.verdicts[work.Unanswered] || accepted < w.found*9/10 || float64(accepted) < 0.85*due {
				t.Errorf("%s: the pools accepted %d and %d", name, first.accepted, backup.accepted)
			}
		})
	}
}

func TestLoginRefusedAtTheStart(t *testing.T) {
	for _, lasts := range []time.Duration{9 * time.Minute, time.Hour} {
		pool := &simPool{fault: refusesLogins}
		(&world{pools: []*simPool{pool}}).run(t, func(w *world) {
			began := time.Now()
			w.pass(time.Second)
			w.expectLog(true, "backend temporarily unavailable")
			select {
			case <-w.ended:
				if took := time.Since(began); took < 10*time.Minute || took > 11*time.Minute || !strings.Contains(fmt.Sprint(w.err), "refused the login") {
					t.Errorf("after %v: %v", took, w.err)
				}
			case <-time.After(lasts):
				w.locked(func() { pool.fault = "" })
				w.pass(0)
				if w.await(30*time.Second, "a share", func() bool { return pool.accepted > 0 }); lasts > 10*time.Minute {
					t.Error("the miner never gave up")
				}
			}
		})
	}
}

func TestQuietPoolIsAskedBeforeItIsDropped(t *testing.T) {
	for name, replies := range map[string]map[string]string{
		"yiimp":      {"mining.ping": `{"id":%s,"result":"pong","error":null}`, "mining.get_transactions": `{"id":%s,"result":[],"error":null}`},
		"Miningcore": {"mining.ping": `{"id":%s,"result":null,"error":{"code":20,"message":"Unsupported request mining.ping"}}`},
		"NOMP":       {"mining.get_transactions": `{"id":null,"result":[],"error":true}`},
		"a dead one": nil,
	} {
		pool := &simPool{quiet: true, replies: replies}
		(&world{rate: 1e-6, pools: []*simPool{pool}}).run(t, func(w *world) {
			if w.pass(time.Hour); (len(pool.connections) == 1) != (replies != nil) {
				t.Errorf("%s had %d connections", name, len(pool.connections))
			}
			w.expectLog(replies == nil, "warning")
		})
	}
}
