package config

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"adit/host/internal/search"

	"golang.org/x/text/encoding/unicode"
)

// load takes a file's text, and flags as "NAME=VALUE".
func load(t *testing.T, text string, flags ...string) (*Config, error) {
	t.Helper()
	t.Chdir(t.TempDir())
	if err := os.WriteFile("rig.toml", []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	var settings []Setting
	for _, flag := range flags {
		name, value, _ := strings.Cut(flag, "=")
		settings = append(settings, Setting{Name: name, Value: value})
	}
	return Load("rig.toml", settings)
}

func mustLoad(t *testing.T, text string, flags ...string) *Config {
	t.Helper()
	c, err := load(t, text, flags...)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

const clean = `algo = "equihash144_5"
pers = "auto"
devices = "0,intel"
max_memory = "2.5GiB"
time_limit = 90
log_file = 'C:\риг\adit.log'

[[pool]]
url = "stratum+tcp://pool.example:3333"
user = "WALLET.鉱山"
pass = " c=BTG,d=1 "

[[device]]
match = "intel"
algo = "myr-gr"
lanes = "subgroup"

[device.kernel.search]
local_size = 128
`

func TestFileAsPeopleSaveIt(t *testing.T) {
	want := mustLoad(t, clean)
	if want.Algorithm.Name != "equihash144_5" || !want.AutoPersonal || want.MaxMemory != 5<<29 || want.TimeLimit != 90*time.Second ||
		want.LogFile != `C:\риг\adit.log` || !reflect.DeepEqual(want.Devices, []string{"0", "intel"}) ||
		!reflect.DeepEqual(want.Pools, []Pool{{Coin: want.Coin, Place: "rig.toml, line 9, [[pool]] 1", URL: "stratum+tcp://pool.example:3333", User: "WALLET.鉱山", Pass: " c=BTG,d=1 "}}) ||
		!reflect.DeepEqual(want.Entries[0].Knobs, search.Knobs{"lanes": "subgroup", "search.local_size": "128"}) {
		t.Fatalf("the clean file gives %+v", want)
	}
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	if err != nil {
		t.Fatal(err)
	}
	changed := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }
	for name, text := range map[string]string{
		"Windows line ends": changed("\n", "\r\n"),
		"byte-order mark":   "\ufeff" + clean,
		"UTF-16":            utf16,
		"no last line end":  strings.TrimSpace(clean),
		"letter case of keys": changed("algo", "Algo", "[[pool]]", "[[POOL]]", "url", "URL", "[[device]]", "[[Device]]",
			"device.kernel.search", "Device.Kernel.Search", "local_size", "Local_Size"),
		"letter case of values": changed("equihash144_5", "EQUI144_5", "auto", "AUTO", "intel", "Intel", "subgroup", "SubGroup", "GiB", "gib"),
		"stray spaces":          changed("\n", " \t\n  ", `"auto"`, `" auto "`, "0,intel", " 0, intel,", "3333", "3333 ", "2.5G", "2.5 G", `"WALLET`, `" WALLET`),
		"hyphens as in flags":   changed("max_memory", "max-memory", "local_size", "local-size"),
		"numbers in quotes":     changed("90", `"90"`, "128", `"128"`),
		"other forms":           changed("90", `"1m30s"`, `"0,intel"`, `[0, "intel"]`, "[[pool]]", "[pool]", "128", "128.0"),
	} {
		if got, err := load(t, text); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: %v, %+v", name, err, got)
		}
	}
}

func TestMistakesAreNamed(t *testing.T) {
	for _, c := range []struct{ text, flags, want string }{
		{`algoo = "zhash"`, "", `rig.toml, line 1: unknown key "algoo"; did you mean "algo"?`},
		{"[[pools]]\nurl = 'a:1'", "", `unknown key "pools"; did you mean "pool"?`},
		{"[[pool]]\nurl = 'a:1'\n[[pool]]\nurl = 'b:1'\nusr = 'w'", "", `rig.toml, line 5, [[pool]] 2: unknown key "usr"; did you mean "user"?`},
		{"[[pool]]\nuser = 'w'", "", "line 1, [[pool]] 1: it has no url"},
		{"[[pool]]\nurl = 'a:1'\napi = 4067", "", "api holds for the whole rig; move it to the top"},
		{"[[pool]]\nurl = 'a:1'\npass = 1.50", "", "put the value of pass in quotes"},
		{"[[pool]]\nurl = 'a:1'\n[[Pool]]\nurl = 'b:1'", "", "spelt in two ways"},
		{"[pool]\nurl = 'a:1'\n[pool]\nurl = 'b:1'", "", "begin each pool with [[pool]]"},
		{"[[device]]\nlocal_sise = 64", "", `[[device]] 1: unknown key "local_sise"; did you mean "local_size"?`},
		{"[[device]]\nlocal_size = 0", "", `local_size = "0": use a whole number from 1`},
		{"[[device]]\nlanes = 'warp'", "", "takes one of subgroup"},
		{"[[device]]\nalgo = 'sha256d'\nvariant = 'quad'", "", `variant = "quad": sha256d takes one of`},
		{"[[device]]\nalgo = 'groestl'\nkernel.serch.local_size = 64", "", `groestl has no kernel "serch"`},
		{"[[device]]\n[device.kernel]\nlocal_size = 64", "", "name the kernel that local_size is for"},
		{"[[device]]\nmax_memory = '2GiB'", "", "max_memory is no knob of a device"},
		{"[[device]]\n'a.local_size' = 1", "", "unknown key"},
		{"[[device]]\nlocal_size = 0\n[[device]]\nlocal_size = 64", "", "line 2, [[device]] 1: "},
		{"[[device]]\n# local_size = 1\nLocal-Size = 64\n\n[device.kernel.hash]\n'local_size' = 0", "", "line 6, [[device]] 1: "},
		{"[[device]]\n[[device]]\nkernel.hash.local_size = 0", "", "line 3, [[device]] 2: "},
		{"pool = [{url = 'a:1'}, {url = 'b:1', vote = -1}]\n", "", "rig.toml, [[pool]] 2: vote"},
		{"pool = [{url = 'a:1'}]\napi = 'localhost'", "", `rig.toml, line 2: api: "localhost" is no address`},
		{"", "ccminer-api=65536", "is no address"},
		{"", "api=http://127.0.0.1:4067", "is no address"},
		{"local_size = 64", "", "put it under [[device]]"},
		{"algo = zhash", "", "line 1: "},
		{"\nalgo = “zhash”", "", "straight double quotes"},
		{`log_file = "C:\Users\adit.log"`, "", "single quotes"},
		{`log_file = "C:\temp\new.log"`, "", "single quotes"},
		{"user = \"caf\xe9\"", "", "save the file as UTF-8"},
		{"\n\nuser = \"caf\xe9\"\n", "", "line 3: "},
		{"\nalgo = 'zhash\npers = 'auto'", "", "line 2: "},
		{"\nalgo = 'zhash'\nalgo = 'zhash'\n", "", "line 3: "},
		{"algo =\u00a0'zhash'", "", "no-break space"},
		{"algo = 'zhash'\rpers = 'auto'\r", "", "Unix or Windows line ends"},
		{"```toml\nalgo = 'zhash'\n```", "", "remove the ``` lines"},
		{"[[pool]\nurl = 'a:1'", "", "line 1: the line is not valid TOML, at column 7; write a heading as [[pool]]"},
		{"pass = hunter2", "", "line 1: the line is not valid TOML"},
		{`{"algo": "zhash"}`, "", "this is JSON"},
		{"a = " + strings.Repeat("[", 100_000), "", "at most"},
		{strings.Repeat("a.", 100_000) + "a = 1", "", "at most"},
		{"algo = ['zhash']", "", "algo takes one number, or text in quotes"},
		{"", "algo=ethash", `--algo: unknown algorithm "ethash"; Adit mines`},
		{"", "algo=HeavyHash", "heavyhash is another algorithm"},
		{"", "algo=sha256d coin=btg", "--coin: Bitcoin Gold is mined with equihash144_5"},
		{"", "algo=sha256d variant=quad", `sha256d has no variant "quad"`},
		{"pers = 'Bgold'", "", `rig.toml, line 1: pers: a personalization has 8 bytes, and "Bgold" has 5`},
		{"", "pers=BgoldPöW", "has 9"},
		{"", "max-memory=2,5GiB", "is not a size"},
		{"", "max-memory=2560", "with its unit"},
		{"", "time-limit=-1", "not a number of seconds"},
		{"", "diff-factor=0", "above 0"},
		{"", "diff-factor=nan", "above 0"},
		{"", "vote=65536", "from 0 to 65535"},
		{"", "intensity=20,99", `"99" is not a number from 8 to 32`},
		{"", "userpass=wallet", "USER:PASSWORD"},
		{"", "url=a:1 url=b:1 url=c:1 user=u user=v", "--user: given 2 times for 3 pools"},
		{"", "url=a:1 userpass=u:p pass=q", "--pass: it has a second value"},
		{"", "url=u@a:1 user=v", "--user: it has a second value"},
		{"user = 'u'\nuserpass = 'v:p'", "", "line 2: user: it has a second value"},
		{"temp_limit = 70\nmax_temp = 80", "", "temp_limit: it has a second value"},
		{"url = 'a:1'\n[[pool]]\nurl = 'b:1'", "", "line 1: url: beside [[pool]] tables it would not be used"},
		{"", "url=a:1 user=alice pass=pa url=b:1 user=bob", "would be sent to the other's pool too"},
		{"", "url=a:1 user=alice url=b:1 user=bob pass=pb", "would be sent to the other's pool too"},
		{"", "url=alice@a:1 url=b:1 user=bob pass=pb", "would be sent to the other's pool too"},
		{"", "url=alice@a:1 pass=pa url=bob@b:1", "would be sent to the other's pool too"},
		{"", "url=a:1 url=b:1 user=alice pass=pa user=bob", "would be sent to the other's pool too"},
		{"coin = 'BTCZ'\n[[pool]]\nurl = 'a:1'\npers = 'BgoldPoW'", "", `pers: BitcoinZ is mined with "BitcoinZ", not "BgoldPoW"`},
		{"", "url=h1:1,W@h2:2", "may be two pools"},
		{"[[pool]]\nurl = 'a:1'\nuser = 'w'\npass = 'c=BTC'", "url=b:1", "line 4, [[pool]] 1: pass: it is not sent to the pool that -o names; give"},
		{"pass = 'c=BTC'\n[[pool]]\nurl = 'a:1'", "url=b:1 user=v", "line 1: pass: it is not sent"},
		{"url = 'w:secret@a:1'", "url=b:1", "line 1: pass: it is not sent"},
		{"", "algo=sha256d url=a:1 devices=0 algo=keccak url=b:1 devices=1", `--algo: it holds for the whole rig, and is given as both "sha256d" and "keccak"`},
		{"", "url=a:1 coin=btg url=b:1 coin=btcz", "--coin: it holds for the whole rig"},
		{"", "algo=zhash url=a:1 devices=0 url=b:1 devices=1", "--devices: it holds for the whole rig"},
		{"", "algo=sha256d devices=0 algo=keccak devices=1 url=a:1 url=b:1", "it holds for the whole rig"},
		{"coin = 'BTCZ'\npers = 'BgoldPoW'", "", `line 2: pers: BitcoinZ is mined with "BitcoinZ", not "BgoldPoW"`},
	} {
		_, err := load(t, c.text, strings.Fields(c.flags)...)
		if usage := (*Error)(nil); !errors.As(err, &usage) || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "\n") {
			t.Errorf("%.60q with %q: %.200v", c.text, c.flags, err)
		}
	}
	if _, err := Load(filepath.Join(t.TempDir(), "none.toml"), nil); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("a missing file: %v", err)
	}
}

func TestNoErrorQuotesAPassword(t *testing.T) {
	for _, c := range []struct{ text, flags string }{
		{`pool = [{url = "a:1", pass = hunter}]`, ""},
		{"pool = [\n{url = 'a:1', pass = 123456789012345678901234hunter},\n]", ""},
		{`"pass" = hunter`, ""},
		{"pasword = hunter", ""},
		{"api = 'http://rpc:hunter@127.0.0.1:1'", ""},
		{"", "algo=rpc:hunter@127.0.0.1:1"},
		{"", "coin=http://rpc:/hunter@127.0.0.1:1"},
	} {
		if _, err := load(t, c.text, strings.Fields(c.flags)...); err == nil || strings.Contains(err.Error(), "hunter") {
			t.Errorf("%q with %q: %v", c.text, c.flags, err)
		}
	}
}

func TestAlgorithmAndPersonalization(t *testing.T) {
	for _, c := range []struct {
		text, flags, algorithm, personal string
		auto                             bool
	}{
		{"", "algo=144,5", "equihash144_5", "BgoldPoW", true},
		{"", "algo=zhash pers=BitcoinZ", "equihash144_5", "BitcoinZ", false},
		{"", "coin=Ycash", "equihash192_7", "ZcashPoW", false},
		{"", "pers=AUTO coin=btcz", "equihash144_5", "BitcoinZ", true},
		{"", "algo=zhash url=a:1 algo=144,5 url=b:1", "equihash144_5", "BgoldPoW", true},
		{"", "algo=sha256d url=a:1 url=b:1 algo=zhash", "equihash144_5", "BgoldPoW", true},
		{"", "coin=btcz pers=BitcoinZ", "equihash144_5", "BitcoinZ", false},
		{"", "coin=AUTO192_7", "equihash192_7", "ZERO_PoW", true},
		{"coin = 'BTCZ'", "algo=zhash", "equihash144_5", "BitcoinZ", false},
		{"coin = 'BTCZ'", "algo=equihash", "equihash200_9", "ZcashPoW", true},
		{"coin = 'BTCZ'", "pers=sngemPoW", "equihash144_5", "sngemPoW", false},
		{"algo = 'zhash'\npers = 'BitcoinZ'", "coin=zer", "equihash192_7", "ZERO_PoW", false},
	} {
		got := mustLoad(t, c.text, strings.Fields(c.flags)...)
		if personal := got.PersonalFor(got.Algorithm); got.Algorithm.Name != c.algorithm || string(personal[:]) != c.personal || got.AutoPersonal != c.auto {
			t.Errorf("%q with %q: %s, %s, auto %v", c.text, c.flags, got.Algorithm.Name, personal, got.AutoPersonal)
		}
	}
}

func TestPools(t *testing.T) {
	const two = "proxy = 'p'\n[[pool]]\nurl = 'a'\nuser = 'u'\npass = 'secret'\n[[pool]]\nurl = 'b'\nuser = 'v'\nproxy = ''"
	for _, c := range []struct {
		text, flags string
		want        []Pool
	}{
		{"", "user=u", []Pool{}},
		{"url = 'a'\nuser = 'u'", "", []Pool{{URL: "a", User: "u"}}},
		{"", "user=u url=a url=b pass=c=BTG,d=1", []Pool{{URL: "a", User: "u", Pass: "c=BTG,d=1"}, {URL: "b", User: "u", Pass: "c=BTG,d=1"}}},
		{"", "url=a userpass=u:p:q url=b userpass=v:", []Pool{{URL: "a", User: "u", Pass: "p:q"}, {URL: "b", User: "v"}}},
		{two, "", []Pool{{URL: "a", User: "u", Pass: "secret", Proxy: "p"}, {URL: "b", User: "v"}}},
		{two, "user=w diff-factor=256", []Pool{{URL: "a", User: "w", Pass: "secret", Proxy: "p", DiffFactor: 256}, {URL: "b", User: "w", DiffFactor: 256}}},
		{two, "url=b", []Pool{{URL: "b", User: "v"}}},
		{two, "url=A", []Pool{{URL: "A", User: "u", Pass: "secret", Proxy: "p"}}},
		{two, "url=c pass=x", []Pool{{URL: "c", User: "u", Pass: "x", Proxy: "p"}}},
		{two, "url=c cookie-file=f", []Pool{{URL: "c", User: "u", Proxy: "p", CookieFile: "f"}}},
		{two, "url=w:q@c:1", []Pool{{URL: "c:1", User: "w", Pass: "q", Proxy: "p"}}},
		{"url = 'a'\nuser = 'u'\npass = 'x'", "url=c", []Pool{{URL: "c", User: "u"}}},
		{"user = 'u'\npass = 'p'", "url=c", []Pool{{URL: "c", User: "u", Pass: "p"}}},

		// Each login stays with its pool, in whichever form it is given.
		{"", "url=a user=alice pass=pa url=b userpass=bob:pb", []Pool{{URL: "a", User: "alice", Pass: "pa"}, {URL: "b", User: "bob", Pass: "pb"}}},
		{"", "url=a userpass=alice:pa url=b user=bob pass=pb", []Pool{{URL: "a", User: "alice", Pass: "pa"}, {URL: "b", User: "bob", Pass: "pb"}}},
		{"", "url=a user=alice url=b userpass=bob:pb", []Pool{{URL: "a", User: "alice"}, {URL: "b", User: "bob", Pass: "pb"}}},
		{"", "url=tcp://alice:p%2Fa@a:1 url=b user=bob pass=pb", []Pool{{URL: "tcp://a:1", User: "alice", Pass: "p/a"}, {URL: "b", User: "bob", Pass: "pb"}}},
		{"user = 'all'\n[[pool]]\nurl = 'own@a:1'\n[[pool]]\nurl = 'b'", "", []Pool{{URL: "a:1", User: "own"}, {URL: "b", User: "all"}}},
		{"", "pass=p url=a user=u url=b user=v", []Pool{{URL: "a", User: "u", Pass: "p"}, {URL: "b", User: "v", Pass: "p"}}},
		{"", "url=a url=b user=u user=v pass=p", []Pool{{URL: "a", User: "u", Pass: "p"}, {URL: "b", User: "v", Pass: "p"}}},
		{"", "url=a user=u url=b user=v pass=x", []Pool{{URL: "a", User: "u", Pass: "x"}, {URL: "b", User: "v", Pass: "x"}}},

		// A list of URLs.
		{"", "url=W@h1:1,W@h2:2,V@h3:3 pass=rig,c=USDC", []Pool{
			{URL: "h1:1", User: "W", Pass: "rig,c=USDC"}, {URL: "h2:2", User: "W", Pass: "rig,c=USDC"}, {URL: "h3:3", User: "V", Pass: "rig,c=USDC"},
		}},
		{"", "url=W:c=BTC,d=1@h1:1;ssl://W@[::1]:2,", []Pool{{URL: "h1:1", User: "W", Pass: "c=BTC,d=1"}, {URL: "ssl://[::1]:2", User: "W"}}},
		{"[[pool]]\nurl = 'a:1, b:2'\nuser = 'u'", "", []Pool{{URL: "a:1", User: "u"}, {URL: "b:2", User: "u"}}},
		{"", "url=me@mail.example:1234@a:1", []Pool{{URL: "a:1", User: "me@mail.example", Pass: "1234"}}},
	} {
		got := mustLoad(t, c.text, strings.Fields(c.flags)...).Pools
		for i := range got {
			got[i].Place, got[i].Coin = "", Coin{}
		}
		if !reflect.DeepEqual(got, c.want) {
			t.Errorf("%q with %q: %+v", c.text, c.flags, got)
		}
	}
}

func TestListeningAddresses(t *testing.T) {
	for typed, want := range map[string]string{
		"4067": "127.0.0.1:4067", ":4067": "127.0.0.1:4067", "0.0.0.0:4067": "0.0.0.0:4067", "[::1]:0": "[::1]:0", "0": "", "": "",
	} {
		if c := mustLoad(t, "api = 1", "api="+typed, "ccminer-api= "+typed+" "); c.API != want || c.CcminerAPI != want {
			t.Errorf("%q gives %q and %q", typed, c.API, c.CcminerAPI)
		}
	}
}

func TestEveryOptionIsInTheManual(t *testing.T) {
	manual, err := os.ReadFile("../../docs/commands.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, o := range Options {
		if !strings.Contains(string(manual), "`--"+o.Name) {
			t.Errorf("docs/commands.md lacks --%s", o.Name)
		}
	}
}
