package miner

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/sirupsen/logrus"

	"adit/host/config"
	"adit/host/internal/algo"
	"adit/host/internal/demopool"
	"adit/host/internal/failover"
	"adit/host/internal/rig"
	"adit/host/internal/search"
	"adit/host/internal/solo"
	"adit/host/internal/stratum"
	"adit/host/internal/work"
)

// CheckPools checks the pools' settings, and takes those with no algorithm to mine the default one. It does not connect.
func (m *Miner) CheckPools() error {
	fallback, err := algo.Lookup(algo.Default)
	for _, g := range m.Config.Groups() {
		pools := slices.Clone(g.Pools)
		for i := range pools {
			pools[i].Coin.Algorithm = cmp.Or(pools[i].Coin.Algorithm, fallback)
		}
		if err == nil && len(pools) > 0 {
			_, err = m.source(m.Screen.Log, pools)
		}
	}
	return err
}

// source checks the pools' settings and joins them, in order of preference. It does not connect.
func (m *Miner) source(log *logrus.Logger, pools []config.Pool) (work.Source, error) {
	if err := keepNodePasswords(pools); err != nil {
		return nil, err
	}
	memory := &stratum.Memory{Path: config.StatePath(config.PoolsFile)}
	sources := make([]work.Source, len(pools))
	for i, pool := range pools {
		var err error
		if sources[i], err = m.client(log, pool, memory); err != nil {
			if pool.Place != "" {
				err = fmt.Errorf("%s: %w", pool.Place, err)
			} else if len(pools) > 1 {
				err = fmt.Errorf("pool %d: %w", i+1, err)
			}
			return nil, &config.Error{Err: err}
		}
	}
	return failover.New(log, sources...), nil
}

// keepNodePasswords refuses to send a pool the password of a node, as one -p for both would.
func keepNodePasswords(pools []config.Pool) error {
	for i, node := range pools {
		if !solo.IsURL(node.URL) || node.CookieFile != "" || cmp.Or(node.Pass, config.NoPassword) == config.NoPassword {
			continue
		}
		leaks := func(p config.Pool) bool { return !solo.IsURL(p.URL) && p.Pass == node.Pass }
		if at := slices.IndexFunc(pools, leaks); at >= 0 {
			return config.Errorf("pool %d would be sent the password of the node that is pool %d; give each its own user and password, or the node --cookie-file", at+1, i+1)
		}
	}
	return nil
}

func (m *Miner) client(log *logrus.Logger, pool config.Pool, memory *stratum.Memory) (work.Source, error) {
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

// startDemo starts the built-in pool.
func (m *Miner) startDemo(journal *rig.Journal, a *search.Algorithm, onlyCPU bool) (*demopool.Pool, work.Source, error) {
	coin := m.Config.Coin
	coin.Algorithm = a
	pool, err := demopool.Start(demopool.Config{Algorithm: a, Personal: coin.Personal, JobInterval: m.Config.DemoJobInterval, CPU: onlyCPU})
	if err != nil {
		return nil, nil, fmt.Errorf("starting the demo pool: %w", err)
	}
	// With a factor given, no probe is sent.
	source, err := m.source(journal.Logger, []config.Pool{{Coin: coin, URL: pool.URL(), User: "demo", DiffFactor: 1}})
	if err != nil {
		pool.Close()
		return nil, nil, err
	}
	return pool, source, nil
}
