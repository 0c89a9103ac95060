// Package demopool is a small real Stratum server on loopback, for --demo and for tests. It serves
// any algorithm, and judges each share on a header that it builds itself from the miner's words:
// it shares no protocol code with package stratum. It may import search and work.
package demopool

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net"
	"slices"
	"sync"
	"time"

	"adit/host/internal/search"
	"adit/host/internal/work"
)

const defaultJobInterval = 10 * time.Second

// Config says what a Pool serves.
type Config struct {
	Algorithm *search.Algorithm
	// Personal is Equihash's personalization; if zero, the algorithm's own.
	Personal work.Personal
	// JobInterval is the time between jobs. Zero means ten seconds.
	JobInterval time.Duration
	// Height is that of a miner's first job, where jobs have one. It rises by a period every ten seconds.
	Height uint64
	// CPU says that the miner has no GPU. Then every Equihash solution is a share.
	CPU bool
	// Tries fixes the hashes or solutions that a share takes. If zero, the target follows each
	// miner's speed so that it finds a few shares a second.
	Tries float64
}

// Counts are the verdicts that a Pool has given.
type Counts struct {
	Accepted, Stale, Duplicate, Invalid int
}

// A Pool is a running server. It lets any user in.
type Pool struct {
	config   Config
	dialect  dialect
	listener net.Listener
	stop     context.CancelFunc
	running  sync.WaitGroup

	mu     sync.Mutex
	miners map[*miner]bool
	counts Counts
}

func newPool(config Config) *Pool {
	protocol := &config.Algorithm.Protocol
	config.Personal = cmp.Or(config.Personal, protocol.Personal)
	config.JobInterval = cmp.Or(config.JobInterval, defaultJobInterval)
	p := &Pool{config: config, dialect: bitcoin{protocol}, miners: map[*miner]bool{}}
	switch protocol.Dialect {
	case work.Zcash:
		p.dialect = zcash{protocol, config.Personal}
	case work.KawPow:
		p.dialect = kawpow{protocol}
	}
	return p
}

// Start listens on a free port of 127.0.0.1.
func Start(config Config) (*Pool, error) {
	ctx, stop := context.WithCancel(context.Background())
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		stop()
		return nil, fmt.Errorf("cannot listen on loopback: %w", err)
	}
	p := newPool(config)
	p.listener, p.stop = listener, stop
	p.running.Go(func() { p.accept(ctx) })
	return p, nil
}

// URL is where a miner finds the pool.
func (p *Pool) URL() string { return "stratum+tcp://" + p.listener.Addr().String() }

// Counts gives the verdicts so far.
func (p *Pool) Counts() Counts {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.counts
}

// NewJob sends every miner a job of the same block, out of turn.
func (p *Pool) NewJob() { p.eachMiner((*miner).sendJob) }

// NewBlock sends every miner a clean job. Shares of earlier ones are stale.
func (p *Pool) NewBlock() { p.eachMiner((*miner).startBlock) }

// NewExtranonce gives every miner another extranonce, and a clean job that uses it.
func (p *Pool) NewExtranonce() { p.eachMiner((*miner).changeExtranonce) }

// Close hangs up on every miner, and returns when nothing of the pool is left running.
func (p *Pool) Close() {
	p.stop()
	_ = p.listener.Close()
	p.running.Wait()
}

func (p *Pool) accept(ctx context.Context) {
	for {
		conn, err := p.listener.Accept()
		if err != nil {
			return
		}
		m := newMiner(p, conn)
		p.update(func() { p.miners[m] = true })
		p.running.Go(func() {
			m.serve(ctx)
			p.update(func() { delete(p.miners, m) })
		})
	}
}

func (p *Pool) update(change func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	change()
}

func (p *Pool) eachMiner(do func(*miner)) {
	p.mu.Lock()
	miners := slices.Collect(maps.Keys(p.miners))
	p.mu.Unlock()
	for _, m := range miners {
		m.ifLoggedIn(do)
	}
}
