package miner

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/sirupsen/logrus"

	"adit/host/config"
	"adit/host/internal/algo"
	"adit/host/internal/demopool"
	"adit/host/internal/solo"
	"adit/host/internal/stratum"
	"adit/host/internal/work"
)

// CheckPools checks the pools' settings, and takes those with no algorithm to mine the default one. It does not connect.
func (m *Miner) CheckPools() error { return m.checkPools(m.Config) }

func (m *Miner) checkPools(c *config.Config) error {
	if err := keepNodePasswords(c.AllPools()); err != nil {
		return err
	}
	for _, g := range c.Groups() {
		for i, pool := range g.Pools {
			pool.Coin = orDefault(pool.Coin)
			switch _, err := m.client(m.Screen.Log, pool, nil); {
			case err == nil:
			case pool.Place != "":
				return config.Errorf("%s: %w", pool.Place, err)
			case len(g.Pools) > 1:
				return config.Errorf("pool %d: %w", i+1, err)
			default:
				return &config.Error{Err: err}
			}
		}
	}
	return nil
}

// inGroup names a [[group]] before its error.
func inGroup(g config.Group, err error) error {
	if g.Place == "" {
		return err
	}
	return fmt.Errorf("%s: %v: %w", g.Place, &g, err)
}

func orDefault(coin config.Coin) config.Coin {
	if coin.Algorithm == nil {
		// The default is among the algorithms.
		coin.Algorithm, _ = algo.Lookup(algo.Default)
	}
	return coin
}

// keepNodePasswords refuses to send a pool the password of a node, as one -p for both would, or one at the top of a file.
func keepNodePasswords(pools []config.Pool) error {
	name := func(i int) string {
		if pools[i].Place != "" {
			return "the pool of " + pools[i].Place
		}
		return fmt.Sprint("pool ", i+1)
	}
	for i, node := range pools {
		if !solo.IsURL(node.URL) || node.CookieFile != "" || cmp.Or(node.Pass, config.NoPassword) == config.NoPassword {
			continue
		}
		leaks := func(p config.Pool) bool { return !solo.IsURL(p.URL) && p.Pass == node.Pass }
		if at := slices.IndexFunc(pools, leaks); at >= 0 {
			return config.Errorf("%s would be sent the password of the node that is %s; give each its own user and password, or the node --cookie-file", name(at), name(i))
		}
	}
	return nil
}

func (m *Miner) client(log logrus.FieldLogger, pool config.Pool, memory *stratum.Memory) (work.Source, error) {
	coin, agent := pool.Coin, "adit/"+m.Version
	if solo.IsURL(pool.URL) {
		return solo.New(solo.Config{
			Protocol: &coin.Algorithm.Protocol, URL: pool.URL, User: pool.User, Pass: pool.Pass, CookieFile: pool.CookieFile, Proxy: pool.Proxy, Agent: agent,
			Address: pool.CoinbaseAddress, Coin: coin.Name, Personal: coin.FixedPersonal,
			BlockDir: cmp.Or(pool.BlockDir, config.StatePath(config.BlocksDir)), Log: log,
		})
	}
	return stratum.New(stratum.Config{
		Protocol: &coin.Algorithm.Protocol, URL: pool.URL, User: pool.User, Pass: cmp.Or(pool.Pass, config.NoPassword), Agent: agent,
		Personal: coin.Personal, AutoPersonal: coin.AutoPersonal, DiffFactor: pool.DiffFactor, Vote: pool.Vote,
		Proxy: pool.Proxy, Fingerprint: pool.Fingerprint, Redirect: pool.Redirect,
		NoExtranonceSubscribe: pool.NoExtranonce, Timeout: pool.Timeout, Memory: memory, Log: log,
	})
}

// A recipe is all that a source is made from. While it stays the same, so does the source's connection.
type recipe struct {
	pool config.Pool
	// demo is zero for any other pool.
	demo demopool.Config
}

// A source is a pool of a group's list. It names its coin in each status, so that the cards can follow it.
type source struct {
	work.Source
	recipe
}

func (s *source) Run(ctx context.Context, sink work.Sink) error {
	return s.Source.Run(ctx, coinSink{sink, s.pool.Coin})
}

type coinSink struct {
	work.Sink
	coin config.Coin
}

func (s coinSink) SetStatus(status work.Status) {
	status.Algorithm, status.Coin = s.coin.Algorithm.Name, s.coin.Name
	s.Sink.SetStatus(status)
}
