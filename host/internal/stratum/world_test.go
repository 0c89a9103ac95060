package stratum

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sirupsen/logrus/hooks/test"

	"adit/host/internal/algo"
	"adit/host/internal/failover"
	"adit/host/internal/work"
)

const (
	// latency is a line's time from a pool to the miner, and batchTime a find's from its device.
	latency   = 80 * time.Millisecond
	batchTime = 30 * time.Millisecond
)

// A world is real clients under real failover, between simulated pools and a simulated rig, on
// synctest's clock. The rig makes its hashes up, and the pools look them up.
type world struct {
	*testing.T
	algorithm string
	config    Config
	// rate is the shares a second that the first pool's first difficulty is worth. Zero means 1.
	rate  float64
	seed  uint64
	pools []*simPool

	source  work.Source
	dialect dialect
	logs    *test.Hook
	newJob  chan struct{}
	stop    context.CancelFunc
	// ended is closed once err is set.
	ended chan struct{}
	err   error

	// mu guards all below, and the pools.
	mu       sync.Mutex
	random   *rand.Rand
	job      *work.Job
	status   work.Status
	finds    map[string]work.Share
	found    int
	verdicts map[work.Outcome]int
	advice   string
}

// run plays a script beside the world.
func (w *world) run(t *testing.T, script func(w *world)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		w.T, w.random = t, rand.New(rand.NewPCG(w.seed, 1))
		w.newJob, w.ended = make(chan struct{}, 1), make(chan struct{})
		w.finds, w.verdicts = map[string]work.Share{}, map[work.Outcome]int{}
		algorithm, err := algo.Lookup(cmp.Or(w.algorithm, "sha256d"))
		if err != nil {
			t.Fatal(err)
		}
		w.config.Protocol, w.config.User = &algorithm.Protocol, "WALLET.rig"
		w.config.Log, w.logs = test.NewNullLogger()
		var sources []work.Source
		for i, pool := range w.pools {
			w.config.URL = fmt.Sprintf("%c.invalid:1", 'a'+i)
			client, err := New(w.config)
			if err != nil {
				t.Fatal(err)
			}
			pool.world, pool.difficulty = w, cmp.Or(pool.difficulty, 1)
			// A slow rig's days would otherwise be spent in looking at deadlines.
			client.patience.tick = time.Duration(min(max(0.1/cmp.Or(w.rate, 1), 1), 10)) * time.Second
			client.dialer.transport, w.dialect, sources = pool, client.dialect, append(sources, client)
		}
		w.source = failover.New(w.config.Log, sources...)

		var ctx context.Context
		ctx, w.stop = context.WithCancel(t.Context())
		go w.mine(ctx, cmp.Or(w.rate, 1)*w.pools[0].shareWork(w.pools[0].difficulty))
		go func() {
			defer close(w.ended)
			w.err = w.source.Run(ctx, w)
		}()
		defer w.end()
		synctest.Wait()
		script(w)
	})
}

// end stops the miner, and sees that every find has had one verdict.
func (w *world) end() {
	w.stop()
	<-w.ended
	w.pass(time.Minute)
	judged := 0
	for _, n := range w.verdicts {
		judged += n
	}
	if judged != w.found {
		w.Errorf("%d finds have had the verdicts %v", w.found, w.verdicts)
	}
	if w.Failed() {
		w.Logf("the verdicts are %v, and the log:\n%.6000s", w.verdicts, w.log())
	}
}

// pass lets time go by. Until it is called again, the script may read and change what it likes.
func (w *world) pass(d time.Duration) {
	w.locked(func() {})
	time.Sleep(d)
	synctest.Wait()
}

func (w *world) locked(do func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	do()
}

// await lets time pass until something holds, which must be within a limit.
func (w *world) await(limit time.Duration, what string, holds func() bool) {
	w.Helper()
	for began := time.Now(); !holds(); w.pass(limit / 500) {
		if time.Since(began) > limit {
			w.Fatalf("not within %v: %s", limit, what)
		}
	}
}

func (w *world) log() string {
	var text strings.Builder
	for _, entry := range w.logs.AllEntries() {
		fmt.Fprintln(&text, entry.Time.Format(time.TimeOnly), entry.Level, entry.Message)
	}
	return text.String()
}

func (w *world) expectLog(has bool, texts ...string) {
	w.Helper()
	for _, text := range texts {
		if strings.Contains(w.log(), text) != has {
			w.Errorf("that the log has %q should be %v", text, has)
		}
	}
}

// expectFullCredit sees that the miner holds back no share that a pool would credit, and sends it few others.
func (w *world) expectFullCredit(p *simPool, mostRefused int) {
	w.Helper()
	p.accepted, p.refused = 0, 0
	w.await(time.Hour, "a hundred shares", func() bool { return p.accepted >= 100 })
	if part := p.shareWork(cmp.Or(p.loginDifficulty, p.difficulty)) / w.job.Target.Work(); part < 0.999 || p.refused > mostRefused {
		w.Errorf("the pool credits %.1f%% of the rate, and refused %d shares", 100*part, p.refused)
	}
}

func (w *world) SetStatus(status work.Status) { w.locked(func() { w.status = status }) }

func (w *world) SetJob(job *work.Job) {
	w.locked(func() { w.job = job })
	select {
	case w.newJob <- struct{}{}:
	default:
	}
}

// mine finds hashes under the job's target, by chance, at so many hashes a second.
func (w *world) mine(ctx context.Context, speed float64) {
	for ctx.Err() == nil {
		var job *work.Job
		var found <-chan time.Time
		w.locked(func() {
			if job = w.job; job != nil {
				found = time.After(time.Duration(w.random.ExpFloat64() * job.Target.Work() / speed * float64(time.Second)))
			}
		})
		select {
		case <-ctx.Done():
		case <-w.newJob:
		case <-found:
			w.find(job)
		}
	}
}

func (w *world) find(job *work.Job) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.found++
	share := work.Share{Job: job, Position: uint64(w.found), Hash: work.Hash(work.TargetFromWork(job.Target.Work() / (1 - w.random.Float64())))}
	share.Header = job.HeaderAt(w.config.Protocol, share.Position)
	key := fmt.Sprint(w.dialect.submitParams(share))
	w.finds[key] = share
	time.AfterFunc(batchTime, func() {
		w.source.Submit(share, func(v work.Verdict) {
			w.locked(func() { w.verdicts[v.Outcome], w.advice = w.verdicts[v.Outcome]+1, cmp.Or(v.Advice, w.advice) })
		})
	})
}

// The faults of a simPool. Any other text is the error that it gives every share.
const (
	ignoresShares = "ignores shares"
	refusesLogins = "refuses logins"
	isDown        = "is down"
	saysTrue      = "says true"
	callsInvalid  = `[20,"invalid solution",null]`
	callsStale    = `[21,"job not found",null]`
	callsWeak     = `[23,"low difficulty share of 0.5",null]`
	callsUnknown  = `[24,"unauthorized worker",null]`
)

// A simPool judges as NOMP and Miningcore do, and names no personalization.
type simPool struct {
	*world
	fault string
	// multiplier and personal are the algorithm's own, if zero.
	difficulty, multiplier float64
	personal               string
	// loginDifficulty replaces the difficulty after the first job, with no new one. With grace, the
	// earlier one still holds too.
	loginDifficulty float64
	grace           bool
	// staleChance is the part of all shares that it calls stale, beside those of earlier blocks.
	staleChance float64
	// lag is how long after a new block it sends the job. quiet sends only the first.
	lag   time.Duration
	quiet bool
	// replies has the line, with %s for the id, that answers a method which is not a miner's daily bread.
	replies map[string]string

	connections       []*simConnection
	accepted, refused int
}

type simConnection struct {
	net.Conn
	opened time.Time
	lines  chan timedLine
	block  int
	shares int
}

type timedLine struct {
	due  time.Time
	text string
}

func (c *simConnection) say(delay time.Duration, text string) {
	c.lines <- timedLine{time.Now().Add(latency + delay), text + "\n"}
}

func (p *simPool) shareWork(difficulty float64) float64 {
	return work.TargetFromDifficulty(difficulty, cmp.Or(p.multiplier, p.config.Protocol.Multiplier, 1)).Work()
}

func (p *simPool) setFault(fault string) {
	if p.fault = fault; (fault == refusesLogins || fault == isDown) && len(p.connections) > 0 {
		_ = p.connections[len(p.connections)-1].Close()
	}
}

func (p *simPool) DialContext(context.Context, string, string) (net.Conn, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.fault == isDown {
		return nil, errors.New("connection refused")
	}
	near, far := net.Pipe()
	c := &simConnection{Conn: far, opened: time.Now(), lines: make(chan timedLine, 1<<12)}
	p.connections = append(p.connections, c)
	go p.serve(c)
	return near, nil
}

func (p *simPool) serve(c *simConnection) {
	requests := make(chan request)
	go func() {
		defer close(requests)
		for lines := bufio.NewScanner(c); lines.Scan(); {
			var r request
			_ = json.Unmarshal(lines.Bytes(), &r)
			requests <- r
		}
	}()
	go func() {
		for line := range c.lines {
			time.Sleep(time.Until(line.due))
			_, _ = io.WriteString(c, line.text)
		}
	}()
	defer close(c.lines)
	for blocks := time.Tick(75 * time.Second); ; {
		select {
		case r, open := <-requests:
			if !open {
				return
			}
			p.locked(func() { p.handle(c, r) })
		case <-blocks:
			p.locked(func() {
				if !p.quiet {
					p.sendBlock(c, p.lag)
				}
			})
		}
	}
}

func (p *simPool) sendDifficulty(c *simConnection, difficulty float64) {
	if p.config.Protocol.Dialect == work.Zcash {
		c.say(0, notify("mining.set_target", fmt.Sprintf(`"%064x"`, work.TargetFromDifficulty(difficulty, 1).Int())))
	} else {
		c.say(0, notify("mining.set_difficulty", fmt.Sprint(difficulty)))
	}
}

func (p *simPool) sendBlock(c *simConnection, lag time.Duration) {
	if c.block++; p.config.Protocol.Dialect == work.Zcash {
		c.say(lag, zcashJob(fmt.Sprint(c.block), c.block, "true"))
	} else {
		c.say(lag, bitcoinJob(fmt.Sprint(c.block), c.block, `true,"012c","0400"`))
	}
}

func (p *simPool) handle(c *simConnection, r request) {
	reply := func(result, failure string) {
		c.say(0, fmt.Sprintf(`{"id":%s,"result":%s,"error":%s}`, r.ID, result, failure))
	}
	switch {
	case r.Method == "mining.subscribe":
		reply(`[null,"01020304",4]`, "null")
		p.sendDifficulty(c, p.difficulty)
		p.sendBlock(c, 0)
	case r.Method == "mining.authorize" && p.fault == refusesLogins:
		reply("false", `[20,"backend temporarily unavailable",null]`)
	case r.Method == "mining.authorize":
		if reply("true", "null"); p.loginDifficulty > 0 {
			p.sendDifficulty(c, p.loginDifficulty)
		}
	case r.Method == "mining.submit":
		switch failure := p.judge(c, r); failure {
		case ignoresShares:
		case "", saysTrue:
			p.accepted++
			reply("true", "null")
		default:
			p.refused++
			reply("false", failure)
		}
	case p.replies[r.Method] != "":
		c.say(0, strings.Replace(p.replies[r.Method], "%s", string(r.ID), 1))
	}
}

// judge gives a share's error, if it has one.
func (p *simPool) judge(c *simConnection, r request) string {
	c.shares++
	var params []any
	_ = json.Unmarshal(r.Params, &params)
	key := fmt.Sprint(params[2:])
	share, known := p.finds[key]
	if delete(p.finds, key); !known {
		p.Errorf("a share came twice: %s", r.Params)
	}
	difficulty, worth := cmp.Or(p.loginDifficulty, p.difficulty), work.Target(share.Hash).Work()
	if p.grace && worth < p.shareWork(difficulty) {
		difficulty = p.difficulty
	}
	switch {
	case p.fault != "" && p.fault != refusesLogins && p.fault != isDown:
		return p.fault
	case params[1] != fmt.Sprint(c.block) || p.random.Float64() < p.staleChance:
		return callsStale
	case p.personal != "" && string(share.Job.Personal[:]) != p.personal:
		return callsInvalid
	case worth < 0.99*p.shareWork(difficulty):
		return callsWeak
	}
	return ""
}
