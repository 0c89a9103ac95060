//go:build linux

package acceptance

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"adit/host"
	"adit/internal/testenv"
)

// TestHiveOS follows HiveOS's own scripts for a custom miner: they source the manifest and h-config.sh,
// run h-run.sh in its folder, and source h-stats.sh into the agent.
func TestHiveOS(t *testing.T) {
	t.Parallel()
	testenv.Tool(t, "jq")
	testenv.Tool(t, "curl")
	folder, port, log := untar(t, released(t, "adit-VERSION.tar.gz")), freePort(t), t.TempDir()+"/miner/adit"
	pools := "127.0.0.1:" + freePort(t) + "\n" + talkativePool(t) // the first is down
	hive := func(script string) *exec.Cmd {
		command := outside(t, "bash", "-c", script)
		command.Env = append(command.Env, "MINER_DIR="+filepath.Dir(folder), "ADIT_API_PORT="+port, "ADIT_LOG_BASENAME="+log,
			"CUSTOM_ALGO="+cheap, "CUSTOM_URL="+pools, "CUSTOM_TEMPLATE=wallet.rig 1",
			"CUSTOM_PASS=c=BTC,$(false) *", "CUSTOM_USER_CONFIG=--temp-limit '90'\r\n--no-color")
		return command
	}
	var stats *struct {
		HS, Temp, Fan []*float64
		Units         string `json:"hs_units"`
		Buses         []*int `json:"bus_numbers"`
		AR            []int
		Uptime        *int
		Ver, Algo     string
	}
	readStats := func() (khs float64) {
		total, text, _ := strings.Cut(run(t, hive(`source "$MINER_DIR/adit/h-stats.sh"; echo "$khs $stats"`)), " ")
		khs, err := strconv.ParseFloat(total, 64)
		check(t, err)
		check(t, json.Unmarshal([]byte(text), &stats))
		return khs
	}
	if khs := readStats(); khs != 0 || stats != nil {
		t.Errorf("with no miner, khs is %v and stats %+v", khs, stats)
	}

	config := run(t, hive(`. "$MINER_DIR/adit/h-manifest.conf" && . "$MINER_DIR/adit/h-config.sh" && echo "$CUSTOM_VERSION" && cat "$CUSTOM_CONFIG_FILENAME"`))
	wantText(t, config, host.Version+"\n", "\n--user=wallet.rig 1\n--pass=c=BTC,$(false) *\n--temp-limit\n90\n--no-color\n")
	stop := start(t, hive(`cd "$MINER_DIR/adit" && exec "$MINER_DIR/adit/h-run.sh"`))
	var khs float64
	eventually(t, func() error {
		if khs = readStats(); khs == 0 || stats.AR[0] == 0 {
			return fmt.Errorf("no rate or no share in %+v", stats)
		}
		return nil
	})
	if ratio := *stats.HS[0] / 1000 / khs; len(stats.HS) != 1 || ratio < 0.999 || ratio > 1.001 || stats.Units != "hs" {
		t.Errorf("khs is %v, and the device's rate %v %s", khs, *stats.HS[0], stats.Units)
	}
	got := fmt.Sprintln(stats.Temp, stats.Fan, stats.Buses, stats.AR[1:], stats.Uptime != nil, stats.Ver, stats.Algo)
	if got != fmt.Sprintln("[<nil>] [<nil>] [<nil>] [0] true", host.Version, cheap) {
		t.Errorf("stats are %s", got)
	}
	if status := stop(); status != 0 {
		t.Errorf("exit status %d", status)
	}
	only(t, log+".log")
}

func TestHiveOSStatsOfCards(t *testing.T) {
	t.Parallel()
	testenv.Tool(t, "jq")
	testenv.Tool(t, "curl")
	miner := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"version": "1.2.3", "algorithm": "equihash144_5", "uptime_seconds": 61.7,
			"devices": [{"algorithm": "equihash144_5", "rate": 70.5, "pci": "0000:0a:00.0", "celsius": 66.6, "fan_percent": 54.9, "shares": {"accepted": 5, "rejected": 1}},
				{"algorithm": "myr-gr", "rate": 2e8, "pci": "0000:0b:00.0", "shares": {"accepted": 2, "rejected": 0}},
				{"algorithm": "equihash144_5", "rate": 54.5, "pci": "0000:c1:00.0", "celsius": 50, "fan_percent": null, "shares": {"accepted": 4, "rejected": 0}}]}`)
	}))
	defer miner.Close()
	_, port, err := net.SplitHostPort(miner.Listener.Addr().String())
	check(t, err)
	agent := outside(t, "bash", "-c", `source "$0/scripts/hiveos/h-stats.sh"; echo "$khs $stats"`, testenv.Root())
	agent.Env = append(agent.Env, "ADIT_API_PORT="+port)
	wantText(t, run(t, agent), `0.125 {"uptime":61,"ver":"1.2.3","total_khs":0.125,"hs":[70.5,54.5],"hs_units":"hs","temp":[67,50],"fan":[55,null],`+
		`"ar":[9,1],"algo":"equihash 144/5","bus_numbers":[10,193],"total_khs2":200000,"hs2":[200000000],"hs_units2":"hs",`+
		`"temp2":[null],"fan2":[null],"ar2":[2,0],"algo2":"myr-gr","bus_numbers2":[11]}`)
}
