//go:build linux

package acceptance

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"net"
	"strings"
	"sync"
	"testing"
	"time"

	"adit/host/internal/algo"
	"adit/host/internal/demopool"
)

// A relay stands between the miner and its pool, and can spoil what passes.
type relay struct {
	listener net.Listener
	pool     *demopool.Pool
	running  sync.WaitGroup

	mu sync.Mutex
	// miner is the miner's end of the latest connection.
	miner net.Conn
	// submits counts the shares that the miner has sent.
	submits int
	// refusal, if set, stands in for the pool. rejected and staled count the shares that it has answered.
	refusal          *refusal
	rejected, staled int
	// While down, every connection is cut.
	down bool
	// Until stalled, nothing passes.
	stalled time.Time
	// The next `splits` lines, either way, pass in pieces.
	splits int
	// tamper, if set, has the pool's next line, and says whether the connection is then cut.
	tamper func(line []byte) (sent []byte, cut bool)
}

// A refusal is a fault of the pool itself: it answers a method with an error or, if there is none, not at all.
type refusal struct{ method, failure string }

var (
	rejectShares = &refusal{"mining.submit", `[20,"invalid solution",null]`}
	staleShares  = &refusal{"mining.submit", `[21,"job not found",null]`}
	ignoreShares = &refusal{"mining.submit", ""}
	refuseLogins = &refusal{"mining.authorize", `[20,"backend temporarily unavailable",null]`}
)

// manyShares is a number of hashes that a processor does many times a second.
const manyShares = 1 << 15

// newRelay starts a demo pool, with a job twice a second, and a relay before it. A share takes so many
// hashes or, with 0, as many as give a few a second.
func newRelay(t *testing.T, tries float64) *relay {
	t.Helper()
	return newRelayOf(t, cheap, tries)
}

func newRelayOf(t *testing.T, name string, tries float64) *relay {
	t.Helper()
	algorithm, err := algo.Lookup(name)
	check(t, err)
	pool, err := demopool.Start(demopool.Config{Algorithm: algorithm, JobInterval: 500 * time.Millisecond, CPU: true, Tries: tries})
	check(t, err)
	t.Cleanup(pool.Close)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	r := &relay{listener: listener, pool: pool}
	r.running.Go(func() {
		for miner, err := listener.Accept(); err == nil; miner, err = listener.Accept() {
			r.running.Go(func() { r.serve(miner) })
		}
	})
	t.Cleanup(r.close)
	return r
}

// close returns once everything that the miner sent has been counted.
func (r *relay) close() {
	_ = r.listener.Close()
	r.setDown(true)
	r.running.Wait()
}

func (r *relay) address() string { return r.listener.Addr().String() }

func (r *relay) setDown(down bool) {
	r.locked(func() { r.down = down })
	r.cut()
}

func (r *relay) setRefusal(refusal *refusal) {
	if r.locked(func() { r.refusal = refusal }); refusal == refuseLogins {
		r.cut()
	}
}

// refuses answers a request of the miner's in the pool's place, if the refusal is of its method.
func (r *relay) refuses(miner net.Conn, line []byte) (refused bool) {
	var request struct {
		ID     json.RawMessage
		Method string
	}
	_ = json.Unmarshal(line, &request)
	var failure string
	r.locked(func() {
		if refused = r.refusal != nil && r.refusal.method == request.Method; !refused {
			return
		}
		switch failure = r.refusal.failure; r.refusal {
		case rejectShares:
			r.rejected++
		case staleShares:
			r.staled++
		}
	})
	if failure != "" {
		fmt.Fprintf(miner, `{"id":%s,"result":false,"error":%s}`+"\n", request.ID, failure)
	}
	return refused
}

func (r *relay) locked(do func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	do()
}

func (r *relay) cut() {
	r.locked(func() {
		if r.miner != nil {
			_ = r.miner.Close()
		}
	})
}

func (r *relay) serve(miner net.Conn) {
	var down bool
	r.locked(func() { r.miner, down = miner, r.down })
	defer func() { _ = miner.Close() }()
	if down {
		return
	}
	pool, err := net.Dial("tcp", strings.TrimPrefix(r.pool.URL(), "stratum+tcp://"))
	if err != nil {
		return
	}
	r.running.Go(func() { r.pass(pool, miner, true) })
	r.pass(miner, pool, false)
}

// pass carries lines one way, and closes both ends when either fails.
func (r *relay) pass(from, to net.Conn, fromPool bool) {
	defer func() { _, _ = from.Close(), to.Close() }()
	lines := bufio.NewReader(from)
	for cut := false; !cut; {
		line, err := lines.ReadBytes('\n')
		if err != nil {
			return
		}
		var stalled time.Time
		var split bool
		r.locked(func() {
			r.submits += bytes.Count(line, []byte("mining.submit"))
			stalled, split = r.stalled, r.splits > 0
			r.splits = max(r.splits-1, 0)
			if fromPool && r.tamper != nil {
				line, cut = r.tamper(line)
				r.tamper = nil
			}
		})
		if !fromPool && r.refuses(from, line) {
			continue
		}
		time.Sleep(time.Until(stalled))
		for size := 1; split && size < len(line); size *= 3 {
			_, _ = to.Write(line[:size])
			line = line[size:]
			time.Sleep(time.Millisecond)
		}
		if _, err := to.Write(line); err != nil {
			return
		}
	}
}

// settled says that every fault that was asked for has been applied and is over.
func (r *relay) settled() (settled bool) {
	r.locked(func() { settled = r.tamper == nil && r.splits == 0 && time.Now().After(r.stalled) })
	return settled
}
