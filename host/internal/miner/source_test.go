package miner

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"adit/host/config"
	"adit/internal/testenv"
)

func TestNodesPasswordGoesToNoPool(t *testing.T) {
	const node, pool = "http://127.0.0.1:1", "127.0.0.1:2"
	for name, c := range map[string]struct {
		pools   []config.Pool
		refused bool
	}{
		"one for both":        {[]config.Pool{{URL: node, Pass: "secret"}, {URL: pool, Pass: "secret"}}, true},
		"the pool first":      {[]config.Pool{{URL: pool, Pass: "secret"}, {URL: " HTTP://127.0.0.1:1", Pass: "secret"}}, true},
		"one each":            {[]config.Pool{{URL: node, Pass: "secret"}, {URL: pool, Pass: "d=1"}}, false},
		"a cookie":            {[]config.Pool{{URL: node, Pass: "d=1", CookieFile: ".cookie"}, {URL: pool, Pass: "d=1"}}, false},
		"two nodes, or pools": {[]config.Pool{{URL: node, Pass: "secret"}, {URL: node, Pass: "secret"}, {URL: pool, Pass: "d=1"}, {URL: pool, Pass: "d=1"}}, false},
		"none":                {[]config.Pool{{URL: node}, {URL: pool}, {URL: node, Pass: "x"}, {URL: pool, Pass: "x"}}, false},
	} {
		if err := keepNodePasswords(c.pools); (err != nil) != c.refused {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestNodesPasswordGoesToNoOtherGroup(t *testing.T) {
	c, err := new(config.Config).Reload("rig.toml", []byte(`algo = "sha256d"
		user = "rpc"
		pass = "secret"
		[[pool]]
		url = "http://127.0.0.1:1"
		[[group]]
		name = "b"
		devices = "1"
		[[group.pool]]
		url = "127.0.0.1:2"
		user = "WALLET"`))
	if err == nil {
		err = minerOf(c).check(c)
	}
	if text := fmt.Sprint(err); !config.IsMistake(err) || !strings.Contains(text, "line 10") || !strings.Contains(text, "would be sent the password of the node") {
		t.Error(err)
	}
}

func TestExampleConfigsHavePoolsToMine(t *testing.T) {
	for _, name := range []string{"bitcoin-gold.toml", "mixed-rig.toml", "solo.toml", "two-coins.toml"} {
		c, err := config.Load(filepath.Join(testenv.Root(), "configs", name), nil)
		if err == nil {
			if err = minerOf(c).check(c); !strings.Contains(fmt.Sprint(err), "the example's WALLET") {
				t.Errorf("%s would be mined as it is: %v", name, err)
			}
			text, _ := os.ReadFile(c.File)
			c, err = c.Reload(name, bytes.ReplaceAll(text, []byte("WALLET"), []byte("mine")))
		}
		if err == nil {
			err = minerOf(c).check(c)
		}
		if err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}
