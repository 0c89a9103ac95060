package main

import (
	"os"
	"strings"
	"syscall"
	"testing"
)

func TestACardIsHeldToItsPowerLimitWhileItWorks(t *testing.T) {
	t.Parallel()
	c := newCard(t)
	c.set("milliwatts", 187500)
	c.set("rig.toml", "power_limit = 160\n[[device]]\nmatch = 'nvidia'\npower_limit = '140 W'\n")
	want := func(milliwatts string) {
		t.Helper()
		if got := string(must(os.ReadFile(c.path("milliwatts")))); got != milliwatts {
			t.Errorf("the limit is %s mW, want %s", got, milliwatts)
		}
	}
	m := c.run(append(strings.Fields("--demo --no-tune -a sha256d --time-limit 60 -c"), c.path("rig.toml"), "--socket", c.path("socket"))...).start()
	c.awaitLaunches(1)
	want("140000")
	m.await("device 0: the power limit is 140 W, down from 188 W")
	for _, step := range [][2]string{{"", "187500"}, {"power_limit = 120", "120000"}} {
		c.set("rig.toml", step[0])
		if out, err := adit(t, "control", "reload", "--socket", c.path("socket")).CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
		want(step[1])
	}
	// This also waits for the miner's children.
	_ = m.end(syscall.SIGKILL)
	want("187500")

	m = c.run("selftest", "-a", "sha256d", "--power-limit", "100").start()
	m.await("the power limit is 100 W")
	m.await("the power limit is back at 188 W")
	m.finish()
	want("187500")
}
