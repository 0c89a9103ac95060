package host

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/sirupsen/logrus"

	"adit/host/config"
	"adit/host/internal/algo"
	"adit/host/internal/demopool"
	"adit/host/internal/failover"
	"adit/host/internal/solo"
	"adit/host/internal/stratum"
	"adit/host/internal/work"
)

// source checks the pools' settings and joins them, in order of preference. It does not connect.
func (h *Host) source(a *algo.Algorithm, pools []config.Pool) (work.Source, error) {
	if err := keepNodePasswords(pools); err != nil {
		return nil, err
	}
	memory := &stratum.Memory{Path: statePath("pools.json")}
	sources := make([]work.Source, len(pools))
	for i, pool := range pools {
		var err error
		if sources[i], err = h.client(a, pool, memory); err != nil {
			if pool.Place != "" {
				err = fmt.Errorf("%s: %w", pool.Place, err)
			} else if len(pools) > 1 {
				err = fmt.Errorf("pool %d: %w", i+1, err)
			}
			return nil, &config.Error{Err: err}
		}
	}
	return failover.New(logrus.StandardLogger(), sources...), nil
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

func (h *Host) client(a *algo.Algorithm, pool config.Pool, memory *stratum.Memory) (work.Source, error) {
	if solo.IsURL(pool.URL) {
		return solo.New(solo.Config{
			Protocol: &a.Protocol, URL: pool.URL, User: pool.User, Pass: pool.Pass, CookieFile: pool.CookieFile, Proxy: pool.Proxy, Agent: "adit/" + Version,
			Address: pool.CoinbaseAddress, Coin: h.config.Coin, Personal: h.config.FixedPersonal,
			BlockDir: cmp.Or(pool.BlockDir, statePath("blocks")), Log: logrus.StandardLogger(),
		})
	}
	return stratum.New(stratum.Config{
		Protocol: &a.Protocol, URL: pool.URL, User: pool.User, Pass: cmp.Or(pool.Pass, config.NoPassword), Agent: "adit/" + Version,
		Personal: h.config.Personal, AutoPersonal: h.config.AutoPersonal, DiffFactor: pool.DiffFactor, Vote: pool.Vote,
		Proxy: pool.Proxy, Fingerprint: pool.Fingerprint, Redirect: pool.Redirect,
		NoExtranonceSubscribe: pool.NoExtranonce, Timeout: pool.Timeout, Memory: memory, Log: logrus.StandardLogger(),
	})
}

// startDemo starts the built-in pool.
func (h *Host) startDemo(m *machine, a *algo.Algorithm) (*demopool.Pool, work.Source, error) {
	pool, err := demopool.Start(demopool.Config{Algorithm: a, Personal: h.config.Personal, JobInterval: h.config.DemoJobInterval, CPU: m.onlyCPU()})
	if err != nil {
		return nil, nil, fmt.Errorf("starting the demo pool: %w", err)
	}
	// With a factor given, no probe is sent.
	source, err := h.source(a, []config.Pool{{URL: pool.URL(), User: "demo", DiffFactor: 1}})
	if err != nil {
		pool.Close()
		return nil, nil, err
	}
	return pool, source, nil
}
