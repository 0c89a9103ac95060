package demopool

import (
	"bufio"
	"context"
	"crypto/rand"
	"encoding/json"
	"net"
	"slices"
	"strconv"
	"sync"
	"time"

	"adit/host/internal/work"
)

const (
	// A job takes shares until recentJobs have followed it, or recentSeconds since the first of
	// them: enough for a processor that needs minutes for a nonce.
	recentJobs    = 1024
	recentSeconds = 300

	extranonceSize = 4
	writeTimeout   = 10 * time.Second
)

// The error codes of ZIP 301, which Bitcoin-style pools use too.
const (
	codeOther = 20 + iota
	codeStale
	codeDuplicate
	codeLowDifficulty
	codeUnauthorized
)

// A job is the pool's side of a mining.notify.
type job struct {
	id         string
	extranonce []byte
	previous   []byte
	time       uint32
	height     uint64
	// seed stands in for the block's transactions.
	seed   []byte
	target work.Target
	shares map[work.Hash]bool
}

// A dialect writes a job, and reads a share back into a header.
type dialect interface {
	// leastTries is the first target, and says whether it should stay.
	leastTries(cpu bool) (tries float64, fixed bool)
	subscribeResult(extranonce []byte) []any
	extranonceParams(extranonce []byte) []any
	// targetNotice asks for one hash in `tries`, and gives the very target that the miner will read.
	targetNotice(tries float64) (method string, param any, target work.Target)
	jobParams(j *job, clean bool) []any
	// rebuild takes the parameters of mining.submit that follow the user and the job's id.
	rebuild(j *job, params [][]byte) (header, solution []byte, err error)
}

// A miner is one connection, with a chain of jobs of its own.
type miner struct {
	pool *Pool
	conn net.Conn
	came time.Time

	mu                   sync.Mutex
	loggedIn             bool
	extranonce, previous []byte
	// jobs are those of the present block, oldest first.
	jobs    []*job
	lastJob int64
	target  work.Target
	pace    pace
}

func newMiner(pool *Pool, conn net.Conn) *miner {
	return &miner{pool: pool, conn: conn, came: time.Now(), extranonce: random(extranonceSize), pace: pool.newPace()}
}

// serve answers requests until the miner hangs up or says something that is not JSON.
func (m *miner) serve(ctx context.Context) {
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	m.pool.running.Go(func() { m.keepTime(ctx) })
	for lines := bufio.NewScanner(m.conn); lines.Scan(); {
		var r request
		if json.Unmarshal(lines.Bytes(), &r) != nil {
			return
		}
		m.handle(&r)
	}
}

// keepTime sends jobs and minds the target until ctx ends, and then closes the connection.
func (m *miner) keepTime(ctx context.Context) {
	jobs, checks := time.NewTicker(m.pool.config.JobInterval), time.NewTicker(time.Second)
	defer jobs.Stop()
	defer checks.Stop()
	for {
		select {
		case <-ctx.Done():
			_ = m.conn.Close()
			return
		case <-jobs.C:
			m.ifLoggedIn((*miner).sendJob)
		case <-checks.C:
			m.ifLoggedIn((*miner).retarget)
		}
	}
}

func (m *miner) ifLoggedIn(do func(*miner)) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.loggedIn {
		do(m)
	}
}

type request struct {
	ID     json.RawMessage `json:"id"`
	Method string          `json:"method"`
	Params json.RawMessage `json:"params"`
}

func (m *miner) handle(r *request) {
	m.mu.Lock()
	defer m.mu.Unlock()
	switch r.Method {
	case "mining.subscribe":
		m.reply(r, m.pool.dialect.subscribeResult(m.extranonce), nil)
	case "mining.authorize":
		m.reply(r, true, nil)
		m.loggedIn = true
		m.sendTarget()
		m.startBlock()
	case "mining.extranonce.subscribe":
		m.reply(r, true, nil)
	case "mining.submit":
		rejection := m.judge(r.Params)
		m.pool.update(func() { m.pool.counts.add(rejection) })
		m.reply(r, rejection == nil, rejection)
		m.retarget()
	default:
		m.reply(r, nil, &rejection{codeOther, "not supported"})
	}
}

func (m *miner) changeExtranonce() {
	m.extranonce = random(extranonceSize)
	m.notify("mining.set_extranonce", m.pool.dialect.extranonceParams(m.extranonce)...)
	m.startBlock()
}

func (m *miner) startBlock() {
	m.previous, m.jobs = random(32), nil
	m.sendJob()
}

func (m *miner) sendJob() {
	m.lastJob++
	config := &m.pool.config
	j := &job{
		id: strconv.FormatInt(m.lastJob, 16), extranonce: m.extranonce, previous: m.previous,
		time: uint32(time.Now().Unix()), seed: random(32), target: m.target, shares: map[work.Hash]bool{},
		height: config.Height + config.Algorithm.Protocol.PeriodBlocks*uint64(time.Since(m.came)/periodTime),
	}
	m.notify("mining.notify", m.pool.dialect.jobParams(j, len(m.jobs) == 0)...)
	for len(m.jobs) == recentJobs || len(m.jobs) > 1 && m.jobs[1].time+recentSeconds < j.time {
		m.jobs = slices.Delete(m.jobs, 0, 1)
	}
	m.jobs = append(m.jobs, j)
}

func (m *miner) retarget() {
	if m.pace.adjust(time.Now()) {
		m.sendTarget()
		m.sendJob()
	}
}

func (m *miner) sendTarget() {
	method, param, target := m.pool.dialect.targetNotice(m.pace.tries)
	m.target = target
	m.notify(method, param)
}

func (m *miner) notify(method string, params ...any) {
	m.send(map[string]any{"id": nil, "method": method, "params": params})
}

func (m *miner) reply(to *request, result any, rejected *rejection) {
	reply := map[string]any{"id": to.ID, "result": result, "error": nil}
	if rejected != nil {
		reply["error"] = []any{rejected.code, rejected.text, nil}
	}
	m.send(reply)
}

// send hangs up on a miner that does not listen.
func (m *miner) send(message any) {
	if m.conn.SetWriteDeadline(time.Now().Add(writeTimeout)) != nil || json.NewEncoder(m.conn).Encode(message) != nil {
		_ = m.conn.Close()
	}
}

func random(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.Read(data) // It never fails.
	return data
}
