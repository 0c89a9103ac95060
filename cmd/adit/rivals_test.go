package main

import (
	"math/rand/v2"
	"os"
	"strings"
	"sync"
	"testing"
)

// app is only read.
var app = sync.OnceValue(newApp)

// translated gives the line as cli gets it, or else "CHANGE" and the corrected line.
func translated(words ...string) string {
	l, err := readLine(app(), append([]string{"adit"}, words...))
	if err == nil {
		return strings.Join(l.words()[1:], " ")
	}
	if _, corrected, found := strings.Cut(err.Error(), ":\n  adit"); found {
		return "CHANGE" + corrected
	}
	return err.Error()
}

func TestRivalsFlags(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.WriteFile("ZER", nil, 0o600); err != nil {
		t.Fatal(err)
	}
	for typed, want := range map[string]string{
		// lolMiner
		"-c BTG -p a.test:1 -u W --pass X --tls off --tstop 0": "--coin=BTG -o=a.test:1 -u=W --pass=X --tstop=0",
		"--pool a.test --port 1 --user W --worker r --tls 0":   "--pool=a.test:1 --user=W.r",
		"-p a.test:1 -u W --tls ON -p b.test:2 -u V --tls 0":   "-o=stratum+ssl://a.test:1 -u=W -o=b.test:2 -u=V",
		"--pool a.test;b.test --port 1;2 --tls 1":              "--pool=stratum+ssl://a.test:1 --pool=stratum+ssl://b.test:2",
		"--devices 10:0,3:0 --devicesbypcie":                   "CHANGE --devices 0a:00.0,03:00.0",
		"--pl 120,120 --cclk 1500,* --moff -500 --nocolor on":  "CHANGE --nocolor=on",
		"--list-devices -a 144_5":                              "CHANGE devices",
		// GMiner
		"--server a.test --port 1 --ssl 1 -d 0 2":      "-o=stratum+ssl://a.test:1 -d=0,2",
		"-s localhost -n 1 -u W -w 0 -t 80 80 -c 0":    "CHANGE -o localhost:1 -u W --temp-limit 80",
		"-s a.test:1 --pl 70 -i 90 90 -l my.log --pec": "CHANGE -o a.test:1 --log-file my.log",
		"-s a.test:1 --ssl 1 -s b.test:2":              "CHANGE -o stratum+ssl://a.test:1 -o b.test:2",
		// miniZ, SRBMiner, BzMiner and Rigel
		"--par=144,5 --url=ssl://W:x@a.test:1 --worker=r --amd": "-a=144,5 --url=ssl://W.r:x@a.test:1 -d=amd",
		"--nvidia -cd 0 1": "CHANGE -d 0,1",
		"--algorithm groestl --pool a.test:1!b.test:2 --wallet W --password -x --tls false": "-a=groestl --pool=a.test:1 --pool=b.test:2 -u=W --pass=-x",
		"--disable-cpu --disable-gpu-amd --gpu-id 0,1 --disable-gpu-intel":                  "-d=0,1,!amd,!intel",
		"-a btg -p a.test:1 b.test:2 -w W -r rig --pool_password s --nvidia 0 --amd 1":      "--coin=btg -o=a.test:1 -o=b.test:2 -u=W.rig --pass=s -d=!nvidia",
		"--disable 1:0 12:0":                       "CHANGE -d '!01:00.0,!0c:00.0'",
		"-o [1]stratum+tcp://a.test:1 -u W -w rig": "-o=stratum+tcp://a.test:1 -u=W.rig",
		"--temp-limit tc[60-70]tm[105-115] --pl 170 --lock-cclock 1920 --api-port 5000 -t 2": "CHANGE --temp-limit 70 --power-limit 170 --max-core-clock 1920 --api 5000",

		// A login for each pool.
		"--pool a.test:1,b.test:2 --wallet W --password X!Y":         "--pool=a.test:1,b.test:2 -u=W --pass=X --pass=Y",
		"--pool a.test:1!b.test:2 --wallet W!V --password c=A,d=1!x": "--pool=a.test:1 --pool=b.test:2 -u=W -u=V --pass=c=A,d=1 --pass=x",
		"--pool a.test:1,b.test:2 --wallet W,V --password c=A,d=1":   "--pool=a.test:1,b.test:2 -u=W -u=V --pass=c=A,d=1",
		"--pool a.test;b.test --port 1;2 --user W;V --pass X;Y":      "--pool=a.test:1 --pool=b.test:2 --user=W --user=V --pass=X --pass=Y",
		"-w W V -p a.test:1 b.test:2 -r rig":                         "-u=W.rig -u=V.rig -o=a.test:1 -o=b.test:2",
		"-o a.test:1,b.test:2 -u W -p X!Y":                           "-o=a.test:1,b.test:2 -u=W -p=X!Y",
		"-o a.test:1 -u W,V":                                         "-o=a.test:1 -u=W,V",
		"-o a.test:1 -o b.test:2 -u W.rig;d=1":                       "-o=a.test:1 -o=b.test:2 -u=W.rig;d=1",

		// What Adit's own flags mean stays.
		"-o a.test:1 -p b.test:2":           "-o=a.test:1 -p=b.test:2",
		"-c rig.toml -p b.test:2":           "-c=rig.toml -p=b.test:2",
		"-c ZER -a keccak":                  "-c=ZER -a=keccak",
		"bench --json f --profile":          "bench --json=f --profile",
		"report a.json --html b -- -c":      "report --html=b -- a.json -c",
		"-o stratum+ssl://a.test:1 --tls 0": "-o=stratum+ssl://a.test:1",

		// Nothing is lost unseen.
		"-c rig.toml --tls on":     "CHANGE -c rig.toml",
		"-c rig.toml -w rig":       "CHANGE -c rig.toml",
		"--disable-gpu-amd 0":      "CHANGE",
		"-o a.test:1 --port 2":     "CHANGE -o a.test:1",
		"-o a.test:1 --tls maybe":  "CHANGE -o a.test:1",
		"-u W.one --worker two":    "CHANGE -u W.one",
		"-u W.one --worker one":    "-u=W.one",
		"--wallet --pool a.test:1": "CHANGE --pool a.test:1",
		"-u --password x":          "-u needs a value; `adit --help` lists the options",
		"-R 1 -u it's$(me)\x1b[2J": `CHANGE -u 'it'\''s$(me)[2J'`,
	} {
		if got := translated(strings.Fields(typed)...); got != want {
			t.Errorf("%s\n got %s\nwant %s", typed, got, want)
		}
	}
}

func TestNoCorrectionShowsAPassword(t *testing.T) {
	for _, login := range []string{
		"-p hunter", "--pass=hunter", "--password hunter", "--pool_password -hunter", "-O W:hunter", "-O hunter", "-u W.rig:hunter", "-p my hunter",
		"-phunter", "--passwordhunter", "-o W:hunter@a.test:1", "-P stratum://W:hun@ter@a.test:1", "--url=ssl://W:/hunter@a.test:1", "--socks5 me:hunter@a.test:1",
		"-o https://a.test:1/hunter", "http://rpc:hunter@a.test:1", "--dualpass -hunter", "--api-key=hunter", "-p1 hunter", "-o a.test:1 -p hunter:1",
	} {
		_, err := readLine(app(), strings.Fields("adit -R 1 -q "+login))
		if err == nil || strings.Contains(err.Error(), "hun") {
			t.Errorf("%s: %v", login, err)
		}
	}
}

// Whatever is typed, the corrected line needs no second correction.
func TestACorrectedLineStands(t *testing.T) {
	var flags []string
	for _, r := range rivals {
		flags = append(flags, strings.Fields(r.names)...)
	}
	values := strings.Fields("0 1 80 1500 -5 on BTG keccak a.test a.test:1 W W.rig 1:0 0,1")
	random := rand.New(rand.NewPCG(3, 4))
	for range 300 {
		var words []string
		for range 1 + random.IntN(6) {
			words = append(words, dashed(flags[random.IntN(len(flags))]), values[random.IntN(len(values))])
		}
		if corrected, found := strings.CutPrefix(translated(words...), "CHANGE"); found {
			if again := translated(strings.Fields(strings.ReplaceAll(corrected, "'", ""))...); strings.HasPrefix(again, "CHANGE") || strings.Contains(again, "unknown") {
				t.Errorf("%q\n%s\n%s", words, corrected, again)
			}
		}
	}
}
