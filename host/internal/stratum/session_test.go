package stratum

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"adit/host/internal/work"
)

func (p *peer) refuseLogin(reply string) {
	p.Helper()
	p.reply(p.expect("mining.subscribe"), `[null,"01"]`)
	p.expect("mining.authorize")
	p.say(reply)
}

func TestRefusedLogin(t *testing.T) {
	for reply, want := range map[string]string{
		`{"id":2,"result":false,"error":null}`:                        "refused the login of WALLET.rig (no reason given); check the pool's user and password",
		`{"id":2,"result":null,"error":[24,"hunter2 is wrong",null]}`: "refused the login of WALLET.rig (*** is wrong)",
	} {
		s := newScene(t, Config{Pass: "hunter2"}, func(c *Client) { c.patience.login = 0 })
		s.accept().refuseLogin(reply)
		s.expectFailure(want)
	}
}

// After a refused login Miningcore closes each new connection at once, for ten seconds.
func TestShutOutIsNotBlamedOnTLS(t *testing.T) {
	s := newScene(t, Config{})
	s.accept().refuseLogin(`{"id":2,"result":false,"error":{"code":24,"message":"Authorization failed"}}`)
	for range 3 {
		s.accept().hangUp()
	}
	s.accept().start()
	if shown := s.shown(); strings.Contains(shown, "TLS") || strings.Count(shown, "connecting again") != 1 {
		t.Errorf("the user saw:\n%s", shown)
	}
}

func TestErrorFalseIsNoError(t *testing.T) {
	pool := newScene(t, Config{}).accept()
	for _, step := range [][2]string{{"mining.subscribe", `[null,"01"]`}, {"mining.authorize", "true"}, {"mining.extranonce.subscribe", "true"}} {
		pool.say(fmt.Sprintf(`{"id":%s,"result":%s,"error":false}`, pool.expect(step[0]).ID, step[1]))
	}
	pool.say(setTarget, zcashJob("a", 1, "true"))
	verdict := pool.submit(pool.job(), 0)
	pool.say(fmt.Sprintf(`{"id":%s,"result":true,"error":false}`, pool.expect("mining.submit").ID))
	pool.expectOutcome(verdict, work.Accepted)
}

// Miningcore sends an Equihash miner the difficulty of -p d=N, and then the target.
func TestDifficultyBesideATargetDrawsNoWarning(t *testing.T) {
	pool := newScene(t, Config{}).accept()
	pool.login(`[null,"01"]`)
	pool.say(notify("mining.set_difficulty", "8"), setTarget, zcashJob("a", 1, "true"), notify("mining.set_difficulty", "9"))
	if pool.expectAccepted(pool.job(), 0); strings.Contains(pool.shown(), "--algo") {
		t.Errorf("the user saw:\n%s", pool.shown())
	}
}

func TestPasswordIsMaskedHoweverThePoolQuotesIt(t *testing.T) {
	const password = "se\"c\\r/e&t\té😀!"
	pool := newScene(t, Config{Pass: password}).accept()
	pool.start()
	once, _ := json.Marshal(password)
	twice, _ := json.Marshal(string(once))
	pool.say(
		notify("client.show_message", string(once)), notify("client.show_message", `"got `+string(twice[1:])),
		`{"id":null,"error":{"params":[`+string(once)+`]}}`, `bad line `+string(twice), `"se\"c\\r\/e&t\t\u00E9\ud83d\ude00!" is odd`)
	pool.sync()
	if shown := pool.shown(); strings.Contains(shown, "!") || strings.Count(shown, "***") < 5 {
		t.Errorf("the user saw:\n%s", shown)
	}
}

func TestPoolThatOnceWorkedIsNeverGivenUp(t *testing.T) {
	s := newScene(t, Config{}, func(c *Client) { c.patience.login = 0 })
	pool := s.accept()
	pool.start()
	pool.hangUp()
	for range 2 * maxRefusals {
		s.accept().refuseLogin(`{"id":2,"result":false}`)
	}
	s.accept().start()
	if n := strings.Count(s.shown(), "check the pool's user and password; connecting again"); n != 1 {
		t.Errorf("the same failure was logged %d times", n)
	}
}

func TestRetriesBackOff(t *testing.T) {
	s := newScene(t, Config{}, func(c *Client) { c.patience.firstRetry, c.patience.lastRetry = 10*time.Millisecond, time.Hour })
	start := time.Now()
	for range 6 {
		s.accept().hangUp()
	}
	if took, least := time.Since(start), (10+20+40+80+160)*time.Millisecond*7/10; took < least {
		t.Errorf("six attempts took %v, want at least %v", took, least)
	}
}

// Each of these ends a connection, with a reason, and the next connection mines.
func TestFaultsThatEndAConnection(t *testing.T) {
	for want, lines := range map[string][]string{
		"longer than the limit of 256 KiB": {strings.Repeat("a", 2*maxLineBytes)},
		"nested more than 16 deep":         {strings.Repeat("[", 100_000)},
		"not Stratum: HTTP/1.1":            slices.Repeat([]string{"HTTP/1.1 400 Bad Request"}, maxBadLinesInARow+1),
		"more than 300 jobs and notices":   slices.Repeat([]string{zcashJob("first", 1, "true")}, 30*maxNoticesPerSecond),
		`not Stratum: {"id":null,"meth`:    {`{"id":null,"meth`},
		"not Stratum: {":                   {`{"id":null,"method":"mining.set_extranonce","params":[0x1]}`},
		"target is not a hex number":       {notify("mining.set_target", `"-1"`)},
		"nonce prefix has 32 bytes":        {notify("mining.set_extranonce", fmt.Sprintf(`"%064x"`, 1))},
		"nonce prefix is not hex":          {notify("mining.set_extranonce", `"abc"`)},
	} {
		t.Run(want, func(t *testing.T) {
			s := newScene(t, Config{})
			pool := s.accept()
			pool.start()
			pool.say(lines...)
			pool.expectHangUp()
			s.expectIdle()
			s.expectShown(want)
			pool = s.accept()
			pool.expectAccepted(pool.start(), 0)
		})
	}
}

func TestBadTermsOfABitcoinPool(t *testing.T) {
	for line, want := range map[string]string{
		notify("mining.set_difficulty", `0`):            "not a number above 0: 0",
		notify("mining.set_difficulty", `-1`):           "not a number above 0: -1",
		notify("mining.set_difficulty", `"NaN"`):        `not a number above 0: "NaN"`,
		notify("mining.set_difficulty", `1e999`):        "not a number above 0: 1e999",
		notify("mining.set_extranonce", `"01",1e12`):    "each must have 0 to 64",
		notify("mining.set_extranonce", `"01",-1`):      "each must have 0 to 64",
		notify("mining.set_extranonce", `"01",2.5`):     "each must have 0 to 64",
		`{"id":1,"result":[null,"01020304"]}`:           "like an Equihash or KawPow pool",
		`{"id":1,"result":null,"error":[20,"No room"]}`: "refused the subscription (No room)",
	} {
		pool := newScene(t, Config{Protocol: sha256d}).accept()
		pool.say(line)
		pool.expectShown(want)
	}
}

func TestNoiseIsPassedOver(t *testing.T) {
	pool := newScene(t, Config{}).accept()
	job := pool.start()
	for range 5 {
		pool.say("", "null", "[]", "{}", "\x00\xff", `{"method":7}`, `{not JSON`,
			`{"id":9,"method":"client.get_stats","params":null}`, notify("client.get_version", ""),
			notify("client.show_message", `"`+strings.Repeat(`[\"`, 100)+`"`))
	}
	for _, b := range []byte(zcashJob("split", 2, "false") + "\r\n") {
		_, _ = pool.Write([]byte{b})
	}
	pool.expectAccepted(job, 0)
	if id := pool.job().ID; id != "split" {
		t.Errorf("the job after the noise is %q", id)
	}
	if n := len(pool.logs.AllEntries()); n > maxRemarksPerMinute+1 {
		t.Errorf("the noise made %d lines of log", n)
	}
}

func TestSilence(t *testing.T) {
	subscribed := func(p *peer) { p.reply(p.expect("mining.subscribe"), `[null,"01"]`) }
	for want, script := range map[string]func(*peer){
		"sent no reply within":       func(*peer) {},
		"sent no reply to the login": subscribed,
		"sent no job":                func(p *peer) { p.login(`[null,"01"]`) },
		"sent no target":             func(p *peer) { p.login(`[null,"01"]`); p.say(zcashJob("a", 1, "true")) },
		"silent for 3s":              func(p *peer) { p.start() },
		"Problem:the pool sends mining.set_difficulty, where equihash144_5 needs mining.set_target": func(p *peer) {
			p.login(`[null,"01"]`)
			p.say(notify("mining.set_difficulty", "8"), zcashJob("a", 1, "true"))
		},
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			s := newScene(t, Config{}, func(c *Client) { c.patience.firstJob, c.patience.silence = 2*time.Second, 3*time.Second })
			script(s.accept())
			s.expectShown(want)
			s.accept()
		})
	}
}

func TestPoolsRequestsAreAnsweredWithTheirOwnID(t *testing.T) {
	pool := newScene(t, Config{Agent: "adit/1.0"}).accept()
	pool.start()
	for _, id := range []string{`1289739`, `"text-id"`, `18446744073709551617`, `0`} {
		pool.say(`{"id": ` + id + `, "method": "client.get_version", "params": null}`)
		if got, want := pool.readLine(), `{"error":null,"id":`+id+`,"result":"adit/1.0"}`; got != want {
			t.Errorf("the answer is %s, want %s", got, want)
		}
	}
}

func TestPoolsTextStaysText(t *testing.T) {
	pool := newScene(t, Config{Pass: "hunter2"}).accept()
	pool.start()
	pool.say(notify("client.show_message", `"\u001b]0;owned\u0007 one\ntwo\u009b hunter2"`), "\x1b[2J hunter2",
		strings.Replace(zcashJob("ID", 2, "true"), "ID", `a\u001bb`, 1))
	job := pool.job()
	if sent := pool.expectAccepted(job, 0)[1]; job.ID != "ab" || sent != "a\x1bb" {
		t.Errorf("the job is shown as %q and sent as %q", job.ID, sent)
	}
	pool.expectShown("Message:]0;owned one two ***}")
	if shown := pool.shown(); strings.ContainsAny(shown, "\x1b\a\u009b") || strings.Contains(shown, "hunter2") {
		t.Errorf("the user saw %q", shown)
	}
}

func TestExtranonceSubscribeIsOptional(t *testing.T) {
	expectNone := func(pool *peer) {
		pool.reply(pool.expect("mining.subscribe"), `[null,"01"]`)
		pool.reply(pool.expect("mining.authorize"), "true")
		pool.sync()
	}
	expectNone(newScene(t, Config{NoExtranonceSubscribe: true}).accept())

	// A pool that hangs up on the request is spared it once.
	s := newScene(t, Config{})
	pool := s.accept()
	pool.reply(pool.expect("mining.subscribe"), `[null,"01"]`)
	pool.reply(pool.expect("mining.authorize"), "true")
	pool.expect("mining.extranonce.subscribe")
	pool.hangUp()
	pool = s.accept()
	expectNone(pool)
	pool.hangUp()
	s.accept().start()
}
