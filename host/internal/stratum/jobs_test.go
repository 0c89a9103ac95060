package stratum

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"strings"
	"testing"

	"github.com/sirupsen/logrus"

	"adit/host/internal/work"
)

func TestOpeningRequests(t *testing.T) {
	pool := newScene(t, Config{Agent: "adit/1.0", Pass: `c=BTC,d=1 <&> "`}).accept()
	for _, step := range [][2]string{
		{`{"id":1,"method":"mining.subscribe","params":["adit/1.0",null,"127.0.0.1",` + portOf(pool.listener) + `]}`, `{"id":"1","result":["token","01"]}`},
		{`{"id":2,"method":"mining.authorize","params":["WALLET.rig","c=BTC,d=1 <&> \""]}`, "\ufeff" + `{"id":2,"result":true}` + "\r\n\r"},
		{`{"id":3,"method":"mining.extranonce.subscribe","params":[]}`, `{"id":3,"result":false,"error":[20,"Not supported.",null]}`},
	} {
		if got := pool.readLine(); got != step[0] {
			t.Fatalf("the client sent\n%s, want\n%s", got, step[0])
		}
		pool.say(step[1])
	}
	pool.say(setTarget, zcashJob("a", 1, "true"))
	pool.expectAccepted(pool.job(), 0)
}

func TestNoncePrefixOfAnyLength(t *testing.T) {
	for size := range zcashNonceSize {
		prefix := strings.Repeat("A5", size)
		pool := newScene(t, Config{}).accept()
		pool.login(`[null,"` + prefix + `"]`)
		pool.say(setTarget, zcashJob("a", 1, "true"))
		job := pool.job()
		last := job.Space() - 1
		params := pool.expectAccepted(job, last)
		if nonce := hex.EncodeToString(job.HeaderAt(equihash144, last)[work.ZcashNonceOffset:]); nonce != strings.ToLower(prefix)+params[3] {
			t.Errorf("the nonce is %s, but the pool has %s and %s", nonce, prefix, params[3])
		}
	}
}

func TestExtranoncesOfAnySize(t *testing.T) {
	for _, c := range [][2]int{{4, 4}, {5, 3}, {9, 3}, {4, 8}, {0, 2}, {4, 1}, {8, 0}, {maxExtranonceBytes, maxExtranonceBytes}} {
		prefix := strings.Repeat("a5", c[0])
		pool := newScene(t, Config{Protocol: sha256d}).accept()
		pool.login(fmt.Sprintf(`[null,%q,%d]`, prefix, c[1]))
		pool.say(bitcoinJob("a", 1, "true"))
		job := pool.job()
		last := job.Space() - 1
		params := pool.expectAccepted(job, last)
		coinbase := hex.EncodeToString(job.Coinbase.TransactionAt(last))
		if len(params[2]) != 2*c[1] || coinbase != "aa"+prefix+params[2]+"00000001" || params[4] != "ffffffff" {
			t.Errorf("sizes %v: the coinbase is %s, but the pool gets %q", c, coinbase, params)
		}
	}
}

func TestJobBeforeEverythingElse(t *testing.T) {
	pool := newScene(t, Config{}).accept()
	pool.say(zcashJob("old", 1, "true"), zcashJob("early", 2, "true"))
	pool.login(`[null,"0102"]`)
	pool.sync()
	if len(pool.jobs) > 0 {
		t.Fatal("a job came before any target")
	}
	pool.say(setTarget)
	if job := pool.job(); job.ID != "early" || !bytes.HasPrefix(job.Header[work.ZcashNonceOffset:], []byte{1, 2}) {
		t.Errorf("the job is %s, with the header %x", job.ID, job.Header)
	}
}

func TestTargets(t *testing.T) {
	zeros := func(n int) string { return strings.Repeat("0", n) }
	for _, c := range []struct {
		config       Config
		notice, want string
	}{
		{Config{}, notify("mining.set_target", `"7F`+zeros(60)+`"`), "007f" + zeros(60)},
		{Config{}, notify("mining.set_target", `"0x123"`), zeros(61) + "123"},
		{Config{DiffFactor: 0.5}, notify("mining.set_target", `"8`+zeros(63)+`"`), "4" + zeros(63)},
		{Config{DiffFactor: 4}, notify("mining.set_target", `"8`+zeros(63)+`"`), strings.Repeat("f", 64)},
		{Config{Protocol: sha256d}, "", "00000000ffff" + zeros(52)},
		{Config{Protocol: sha256d}, notify("mining.set_difficulty", `0.00390625`), "000000ffff" + zeros(54)},
		{Config{Protocol: sha256d}, notify("mining.set_difficulty", `"16"`), "000000000ffff" + zeros(51)},
		{Config{Protocol: sha256d}, notify("mining.set_difficulty", `1e-30`), strings.Repeat("f", 64)},
		{Config{Protocol: sha256d, DiffFactor: 256}, notify("mining.set_difficulty", `1`), "000000ffff" + zeros(54)},
	} {
		pool := newScene(t, c.config).accept()
		pool.login(`[null,"01",4]`)
		if c.config.Protocol == sha256d {
			pool.say(c.notice, bitcoinJob("a", 1, "true"))
		} else {
			pool.say(c.notice, zcashJob("a", 1, "true"))
		}
		if got := fmt.Sprintf("%064x", pool.job().Target.Int()); got != c.want {
			t.Errorf("%s gives the target %s, want %s", c.notice, got, c.want)
		}
	}
}

func TestFirstDifficultyMendsAJobThatCameBeforeIt(t *testing.T) {
	pool := newScene(t, Config{Protocol: sha256d}).accept()
	pool.login(`[null,"01",4]`)
	pool.say(bitcoinJob("a", 1, "true"), notify("mining.set_difficulty", "8"))
	if first, second := pool.job(), pool.job(); first.Target != work.TargetFromDifficulty(1, 1) || second.Target != work.TargetFromDifficulty(8, 1) {
		t.Errorf("the targets are %x and %x", first.Target, second.Target)
	}
}

func TestChangesApplyFromTheNextJob(t *testing.T) {
	for _, params := range []string{`"bbbb",6`, `"bbbb"`} {
		pool := newScene(t, Config{Protocol: sha256d}).accept()
		old := pool.start()
		pool.say(notify("mining.set_difficulty", "0.5"), notify("mining.set_extranonce", params))
		pool.sync()
		if len(pool.jobs) > 0 {
			t.Fatal("new terms made a new job")
		}
		pool.expectAccepted(old, 0)

		pool.say(bitcoinJob("first", 1, "false"))
		job := pool.job()
		if job.Target != work.TargetFromDifficulty(0.5, 1) || !bytes.HasPrefix(job.Coinbase.Before, []byte{0xaa, 0xbb, 0xbb}) || !job.Clean {
			t.Errorf("the next job is %+v with %+v", job, job.Coinbase)
		}
		pool.expectOutcome(pool.submit(old, 1), work.Stale)
		if got, want := len(pool.expectAccepted(job, 0)[2])/2, map[bool]int{true: 6, false: 4}[strings.HasSuffix(params, "6")]; got != want {
			t.Errorf("after [%s] extranonce2 has %d bytes, want %d", params, got, want)
		}
	}
}

func TestWhichJobsEndTheOthers(t *testing.T) {
	for name, c := range map[string]struct {
		lines []string
		ends  bool
	}{
		"not clean":       {[]string{zcashJob("b", 2, "false")}, false},
		"new target":      {[]string{notify("mining.set_target", `"0f"`), zcashJob("first", 1, "false")}, false},
		"clean":           {[]string{zcashJob("b", 2, "true")}, true},
		"id reused":       {[]string{zcashJob("first", 2, "false")}, true},
		"new nonce start": {[]string{notify("mining.set_extranonce", `"05"`), zcashJob("b", 2, "false")}, true},
	} {
		t.Run(name, func(t *testing.T) {
			pool := newScene(t, Config{}).accept()
			old := pool.start()
			pool.say(c.lines...)
			if job := pool.job(); job.Clean != c.ends || job.Serial == old.Serial {
				t.Errorf("the job is %+v", job)
			}
			if c.ends {
				pool.expectOutcome(pool.submit(old, 0), work.Stale)
			} else if id := pool.expectAccepted(old, 0)[1]; id != "first" {
				t.Errorf("the share names the job %s", id)
			}
		})
	}
}

func TestKeptJobsAreBounded(t *testing.T) {
	for size, want := range map[int]int{100: maxJobs, 128 << 10: 64} {
		c, err := New(Config{Log: logrus.New(), Protocol: sha256d, URL: "127.0.0.1:1", User: "u"})
		if err != nil {
			t.Fatal(err)
		}
		c.sink = new(tape)
		s, coinbase := newSession(c, nil, address{}), &work.Coinbase{After: make([]byte, size)}
		var jobs []*work.Job
		for n := range want + 1 {
			jobs = append(jobs, &work.Job{Coinbase: coinbase})
			s.issue(&issued{job: jobs[n], id: value(fmt.Sprint(n))})
		}
		if len(s.jobs) != want || s.find(jobs[0]) != nil || s.find(jobs[1]) == nil {
			t.Errorf("of jobs of %d bytes a session keeps %d, want the last %d", size, len(s.jobs), want)
		}
	}
}

func TestJobThatChangesNothingIsNotIssuedAgain(t *testing.T) {
	pool := newScene(t, Config{}).accept()
	job := pool.start()
	pool.say(zcashJob("first", 1, "true"))
	pool.sync()
	pool.expectAccepted(job, 0)

	pool.say(zcashJob("second", 1, "true"))
	if id := pool.job().ID; id != "second" {
		t.Errorf("the next job is %q", id)
	}
}

func TestPersonalization(t *testing.T) {
	tails := []string{`true`, `true,"144_5","BitcoinZ"`, `true,null,null`, `true,false,"sngemPoW"`, `true,"144_5"`}
	for _, c := range []struct {
		config Config
		want   string
		shown  string
	}{
		{Config{AutoPersonal: true}, "BgoldPoW BitcoinZ BitcoinZ sngemPoW sngemPoW", `personalization is "BitcoinZ"`},
		{Config{AutoPersonal: true, Personal: work.Personal([]byte("CandyPoW"))}, "CandyPoW BitcoinZ BitcoinZ sngemPoW sngemPoW", ""},
		{Config{Personal: work.Personal([]byte("CandyPoW"))}, "CandyPoW CandyPoW CandyPoW CandyPoW CandyPoW", "use --pers auto"},
	} {
		pool := newScene(t, c.config).accept()
		pool.login(`[null,"01"]`)
		var got []string
		for i, tail := range tails {
			pool.say(setTarget, zcashJob("a", i, tail))
			got = append(got, string(pool.job().Personal[:]))
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("the jobs have %v, want %s", got, c.want)
		}
		pool.expectShown(c.shown)
	}
}

func TestVoteIsKeptWithinTheJobsLimit(t *testing.T) {
	pool := newScene(t, Config{Protocol: heavy, Vote: 512}).accept()
	pool.login(`[null,"01",4]`)
	for limit, want := range map[string]string{"0400": "0200", "0008": "0008", "0000": "0000"} {
		pool.say(bitcoinJob(limit, 1, `true,"012c","`+limit+`"`))
		if got := pool.expectAccepted(pool.job(), 0)[5]; got != want {
			t.Errorf("under the limit %s the vote is %s, want %s", limit, got, want)
		}
	}
}

func TestJobThatCannotBeMinedIdlesTheDevices(t *testing.T) {
	good, bitcoin := zcashJob("a", 1, "true"), bitcoinJob("a", 1, "true")
	branch := fmt.Sprintf(`"%064x"`, 9)
	for _, c := range []struct {
		protocol    *work.Protocol
		line, shown string
	}{
		{equihash144, zcashJob("a", 1, `true,"192_7","ZERO_PoW"`), "Equihash 192,7, not equihash144_5; use -a equihash192_7"},
		{equihash144, zcashJob("a", 1, `true,"144_5","short"`), `"short" is not 8 bytes`},
		{equihash144, bitcoin, "Bitcoin-style jobs, not equihash144_5"},
		{equihash144, strings.Replace(good, `"04000000"`, `"0400"`, 1), "version has 2 bytes, not 4"},
		{equihash144, strings.Replace(good, `"ffff001d"`, `486604799`, 1), "bits is not hex"},
		{equihash144, zcashJob(strings.Repeat("a", maxJobIDBytes), 1, "true"), "longer than 256 bytes"},
		{equihash144, notify("mining.notify", ""), "no id"},
		{sha256d, good, "Equihash jobs, not sha256d"},
		{sha256d, strings.Replace(bitcoin, `"aa"`, `"a"`, 1), "coinbase is not hex"},
		{sha256d, strings.Replace(bitcoin, branch, `"00"`, 1), "merkle branch has 1 bytes, not 32"},
		{sha256d, strings.Replace(bitcoin, branch, strings.Repeat(branch+",", maxBranches)+branch, 1), "33 merkle branches; the limit is 32"},
	} {
		t.Run(c.shown, func(t *testing.T) {
			pool := newScene(t, Config{Protocol: c.protocol, AutoPersonal: true}).accept()
			pool.start()
			pool.say(c.line)
			pool.expectIdle()
			pool.expectShown(c.shown)

			pool.say(map[*work.Protocol]string{equihash144: good, sha256d: bitcoin}[c.protocol])
			pool.expectAccepted(pool.job(), 0)
		})
	}
}
