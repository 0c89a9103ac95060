package demopool

import (
	"context"
	"io"
	"sync"
	"testing"
	"time"

	"github.com/sirupsen/logrus"
	"go.uber.org/goleak"

	"adit/host/internal/algo"
	"adit/host/internal/hash/equihash"
	"adit/host/internal/hash/progpow"
	"adit/host/internal/search"
	"adit/host/internal/stratum"
	"adit/host/internal/work"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// A bench is a pool and a real client of it, with plain Go in place of a device.
type bench struct {
	*testing.T
	algorithm *search.Algorithm
	pool      *Pool
	client    *stratum.Client
	jobs      chan *work.Job
}

func (b *bench) SetStatus(work.Status) {}

func (b *bench) SetJob(job *work.Job) {
	if job != nil {
		b.jobs <- job
	}
}

func newBench(t *testing.T, name string, config Config) *bench {
	t.Helper()
	algorithm, err := algo.Lookup(name)
	if err != nil {
		t.Fatal(err)
	}
	if config.Algorithm = algorithm; algorithm.Dataset != nil && testing.Short() {
		t.Skip("under the race detector a light cache takes many seconds")
	}
	b := &bench{T: t, algorithm: algorithm, jobs: make(chan *work.Job, 10000)}
	if b.pool, err = Start(config); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(b.pool.Close)

	log := logrus.New()
	log.SetOutput(io.Discard)
	b.client, err = stratum.New(stratum.Config{
		Protocol: &algorithm.Protocol, URL: b.pool.URL(), User: "demo", AutoPersonal: true, DiffFactor: 1, Vote: 0x123, Log: log,
	})
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() {
		if err := b.client.Run(ctx, b); err != nil {
			t.Error(err)
		}
	})
	t.Cleanup(func() { cancel(); running.Wait() })
	return b
}

func (b *bench) nextJob() *work.Job {
	b.Helper()
	select {
	case job := <-b.jobs:
		return job
	case <-time.After(time.Minute):
		b.Fatal("no job")
		return nil
	}
}

var firstCaches = map[*progpow.Params]func() *progpow.Cache{
	&progpow.KawPow:  sync.OnceValue(func() *progpow.Cache { return progpow.NewCache(progpow.KawPow.Epoch(0)) }),
	&progpow.FiroPoW: sync.OnceValue(func() *progpow.Cache { return progpow.NewCache(progpow.FiroPoW.Epoch(0)) }),
}

// find gives the first result from a position on that meets the target, or that does not.
func (b *bench) find(job *work.Job, position uint64, winning bool) work.Share {
	p := &b.algorithm.Protocol
	for ; ; position++ {
		header, solutions := job.HeaderAt(p, position), [][]byte{nil}
		switch p.Dialect {
		case work.Zcash:
			solutions = equihash.Params{N: p.N, K: p.K}.Solve(header, job.Personal)
		case work.KawPow:
			params := map[string]*progpow.Params{"kawpow": &progpow.KawPow, "firopow": &progpow.FiroPoW}[p.Algorithm]
			mix := params.Mix(firstCaches[params](), params.PeriodAt(job.Height), [32]byte(header), work.KawPowNonce(header))
			solutions[0] = mix[:]
		}
		for _, solution := range solutions {
			if hash := b.algorithm.Hash(header, solution); job.Target.MetBy(hash) == winning {
				return work.Share{Job: job, Position: position, Header: header, Solution: solution, Hash: hash}
			}
		}
	}
}

func (b *bench) expect(share work.Share, want work.Verdict) {
	b.Helper()
	verdict := make(chan work.Verdict, 1)
	b.client.Submit(share, func(v work.Verdict) { verdict <- v })
	if got := <-verdict; got.Outcome != want.Outcome || got.Reason != want.Reason {
		b.Errorf("the verdict is %+v, want %+v", got, want)
	}
}

var accepted = work.Verdict{Outcome: work.Accepted}

func rejected(reason string) work.Verdict {
	return work.Verdict{Outcome: work.Rejected, Reason: reason}
}

func TestEveryAlgorithmIsServed(t *testing.T) {
	for _, algorithm := range algo.All() {
		t.Run(algorithm.Name, func(t *testing.T) {
			b := newBench(t, algorithm.Name, Config{Tries: 4, JobInterval: time.Hour})
			job := b.nextJob()
			if tries := job.Target.Work(); len(job.Header) != algorithm.Protocol.HeaderSize() || tries < 3.99 || tries > 4.01 {
				t.Fatalf("the job has a header of %d bytes, and a share takes %v tries", len(job.Header), tries)
			}
			if algorithm.Protocol.N > 48 {
				return // Too large for the plain solver.
			}
			share := b.find(job, 3<<32, true)
			b.expect(share, accepted)
			b.expect(share, rejected("duplicate share"))
			weak := b.find(job, 0, false)
			weak.Hash = share.Hash // Or the client would not send it.
			b.expect(weak, rejected("low difficulty share"))

			b.pool.NewExtranonce()
			b.expect(b.find(b.nextJob(), 0, true), accepted)
			if got, want := b.pool.Counts(), (Counts{Accepted: 2, Duplicate: 1, Invalid: 1}); got != want {
				t.Errorf("the pool counts %+v, want %+v", got, want)
			}
		})
	}
}

func TestSolutionsAreVerified(t *testing.T) {
	personal := work.Personal([]byte("OtherPoW"))
	b := newBench(t, "equihash48_5", Config{CPU: true, Personal: personal})
	job := b.nextJob()
	if job.Target != work.EasiestTarget() || job.Personal != personal {
		t.Fatalf("the job has the target %x and the personalization %q", job.Target, job.Personal)
	}
	share := b.find(job, 0, true)
	b.expect(share, accepted)

	share.Solution[0] ^= 1
	b.expect(share, rejected("invalid solution: "+b.algorithm.Check(share, true).Error()))
	share.Solution = share.Solution[1:]
	b.expect(share, rejected("a share needs fields of [4 28 37] bytes"))
}

func TestMixHashesAreVerified(t *testing.T) {
	b := newBench(t, "kawpow", Config{Tries: 1, Height: 7})
	job := b.nextJob()
	share := b.find(job, 0, true)
	b.expect(share, accepted)
	share.Solution[0] ^= 1
	if b.expect(share, rejected("invalid solution: its mix hash is wrong")); job.Height != 7 {
		t.Errorf("the height is %d", job.Height)
	}
	share.Header[work.KawPowHeaderSize-1] ^= 1
	b.expect(share, rejected("nonce out of worker range"))
}

func TestRecentJobsTakeShares(t *testing.T) {
	b := newBench(t, "equihash48_5", Config{CPU: true, JobInterval: 50 * time.Millisecond})
	first := b.nextJob()
	for range 3 {
		if job := b.nextJob(); job.Clean {
			t.Error("a timed job ends the ones before it")
		}
	}
	b.expect(b.find(first, 0, true), accepted)
}

func TestPaceFindsAFewSharesASecond(t *testing.T) {
	hash := &search.Algorithm{}
	equihash := &search.Algorithm{Protocol: work.Protocol{Dialect: work.Zcash, N: 144}}
	for _, c := range []struct {
		config Config
		speed  float64
	}{
		{Config{Algorithm: hash}, 1e10},
		{Config{Algorithm: hash}, 2e7},
		{Config{Algorithm: hash, CPU: true}, 3e5},
		{Config{Algorithm: hash, CPU: true}, 5e7},
		{Config{Algorithm: equihash}, 10},
		{Config{Algorithm: equihash}, 3000},
	} {
		p, now := newPool(c.config).newPace(), time.Unix(1, 0)
		// The device speeds up and slows down again, as when a second card comes and goes.
		for _, speed := range []float64{c.speed, c.speed * 50, c.speed} {
			for end := now.Add(time.Minute); now.Before(end); {
				now = now.Add(time.Duration(p.tries / speed * float64(time.Second)))
				p.count(p.tries, now)
				p.adjust(now)
			}
			if rate := speed / p.tries; rate < sharesPerSecond/2 || rate > sharesPerSecond*2 {
				t.Errorf("at %g tries a second there are %.1f shares a second", speed, rate)
			}
		}
	}
}
