package config

import (
	"fmt"
	"strings"
	"testing"
)

// describe gives a line for each pool of each group.
func describe(c *Config) string {
	var lines []string
	for _, g := range c.Groups() {
		for _, p := range g.Pools {
			personal := strings.TrimRight(string(p.Coin.Personal[:]), "\x00")
			lines = append(lines, strings.Join(strings.Fields(fmt.Sprintln(g.Name, g.Devices, p.Coin.Algorithm.Name, personal, p.URL, p.User, p.Pass, p.Proxy)), " "))
		}
	}
	return strings.Join(lines, "\n")
}

func TestGroups(t *testing.T) {
	const arc = "[[group]]\nname = 'arc'\ndevices = 'intel,!2'\n"
	for name, c := range map[string]struct{ text, flags, want string }{
		"the top level is one more group": {
			"coin = 'BTG'\n[[pool]]\nurl = 'a:1'\n" + arc + "algo = 'groestl'\n[[group.pool]]\nurl = 'b:1'", "",
			"default [] equihash144_5 BgoldPoW a:1\narc [intel !2] groestl b:1",
		},
		"a top level with no pool only lends": {
			"coin = 'BTG'\nuser = 'me'\n" + arc + "[[group.pool]]\nurl = 'b:1'", "", "arc [intel !2] equihash144_5 BgoldPoW b:1 me",
		},
		"a login beside a URL stays with it": {
			"algo = 'groestl'\nurl = 'a:1'\nuser = 'me'\npass = 'secret'\nproxy = 'socks5://p:1'\n" + arc + "url = 'b:1'", "",
			"default [] groestl a:1 me secret socks5://p:1\narc [intel !2] groestl b:1 socks5://p:1",
		},
		"and so does one among the flags": {
			arc + "algo = 'groestl'\nurl = 'b:1'\nuser = 'own'", "algo=sha256d url=a:1 user=me pass=secret",
			"default [] sha256d a:1 me secret\narc [intel !2] groestl b:1 own",
		},
		"a backup names its own coin": {
			arc + "coin = 'BTG'\nuser = 'me'\n[[group.pool]]\nurl = 'a:1'\n[[group.pool]]\nurl = 'b:1'\nalgo = 'myr-gr'\n[[group.pool]]\nurl = 'c:1'\nalgo = '144_5'\npers = 'BitcoinZ'", "",
			"arc [intel !2] equihash144_5 BgoldPoW a:1 me\narc [intel !2] myr-gr b:1 me\narc [intel !2] equihash144_5 BitcoinZ c:1 me",
		},
		"also with no group": {
			"coin = 'BTG'\n[[pool]]\nurl = 'a:1'\n[[pool]]\nurl = 'b:1'\nalgo = 'myr-gr'", "", "default [] equihash144_5 BgoldPoW a:1\ndefault [] myr-gr b:1",
		},
		"as people type it": {
			"[[Group]]\r\nName = ' Arc 1 '\r\nDevices = [0, 'AMD']\r\nALGO = 'Groestl'\r\n[[Group.Pool]]\r\nURL = 'b:1'\r\n", "", "Arc 1 [0 amd] groestl b:1",
		},
	} {
		if got := describe(mustLoad(t, c.text, strings.Fields(c.flags)...)); got != c.want {
			t.Errorf("%s:\n%s", name, got)
		}
	}
}

func TestMistakesInGroupsAreNamed(t *testing.T) {
	const arc = "[[group]]\nname = 'arc'\ndevices = '0'\n"
	for text, want := range map[string]string{
		"[[group]]\ndevices = '0'":                       "line 1, [[group]] 1: it has no name",
		"[[group]]\nname = 'arc'":                        "it has no devices",
		"[[group]]\nname = 'a,b'\ndevices = '0'":         "line 2, [[group]] 1: a name has up to 32",
		arc + strings.Replace(arc, "arc", "ARC", 1):      `line 4, [[group]] 2: "ARC" is also the name of the group of rig.toml, line 1`,
		arc + "api = 4067":                               "api holds for the whole rig",
		arc + "temp_limit = 80":                          "put it under [[device]]",
		arc + "algo = 'all'":                             "mines one algorithm, not all",
		arc + "coin = 'BTG'\nalgo = 'groestl'":           "is mined with equihash144_5",
		arc + "[[group.pool]]\nurl = 'a:1'\nusr = 'w'":   `line 6, [[group]] 1, pool 1: unknown key "usr"; did you mean "user"?`,
		arc + "url = 'a:1'\n[[group.pool]]\nurl = 'b:1'": "beside [[group.pool]] tables",
		"[[device]]\nenabled = 'perhaps'":                "line 2, [[device]] 1",
		"[[device]]\ntemp_limit = 'hot'":                 "line 2, [[device]] 1",
	} {
		if _, err := load(t, text); !IsMistake(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v", text, err)
		}
	}
}

func TestDevicesLimitLiesBetweenTheFilesAndTheFlags(t *testing.T) {
	const text = "temp_limit = 80\n[[device]]\nmatch = '1'\ntemp_limit = 70"
	for _, c := range []struct {
		flags, device string
		want          float64
	}{{"", "0", 80}, {"", "1", 70}, {"temp-limit=60", "1", 60}} {
		limits := mustLoad(t, text, strings.Fields(c.flags)...).LimitsFor(func(pattern string) bool { return pattern == c.device }, nil)
		if *limits.TempLimit != c.want {
			t.Errorf("device %s with %q: %v", c.device, c.flags, *limits.TempLimit)
		}
	}
}

func TestATypedLoginReplacesNoneAmongSeveralGroups(t *testing.T) {
	const first = "[[group]]\nname = 'a'\ndevices = '0'\nurl = 'a:1'\n"
	const second = "[[group]]\nname = 'b'\ndevices = '1'\n[[group.pool]]\nurl = 'b:1'\nuser = 'own'\n"
	if _, err := load(t, first+second, "user=me"); !IsMistake(err) || !strings.Contains(err.Error(), `group "b" has its own`) {
		t.Error(err)
	}
	if pools := mustLoad(t, second, "user=me").AllPools(); pools[0].User != "me" {
		t.Errorf("a lone group has %+v", pools)
	}
}
