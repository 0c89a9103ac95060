package api

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"adit/host/internal/rig"
	"adit/host/internal/sensor"
	"adit/host/internal/work"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// twoCards has one card with every sensor, and one with none and a name that no format may trip over.
func twoCards() *rig.Snapshot {
	now := time.Unix(1_800_000_000, 0).UTC()
	return &rig.Snapshot{
		Time: now, Uptime: 2 * time.Minute, Shares: rig.Shares{Accepted: 9, Rejected: 1, Stale: 2},
		Groups: []rig.Group{{
			Name: rig.DefaultGroup, Pools: 2, Waited: 7 * time.Second, Algorithm: "equihash144_5", Unit: "Sol/s",
			Pool:  work.Status{URL: "stratum+tcp://pool.example:3333", User: "wallet.rig1", Connected: true, Message: "<b>hello</b>"},
			JobID: "1f", Difficulty: 512, Jobs: 4, Rate: 73.75, Shares: rig.Shares{Accepted: 9, Rejected: 1, Stale: 2},
			Devices: []rig.Device{{
				Name: "Arc A770", Algorithm: "equihash144_5", PCI: "0000:0a:00.0", State: rig.Mining, Rate: 72, Invalid: 3,
				Shares: rig.Shares{Accepted: 9, Rejected: 1, Stale: 2},
				Sensors: sensor.Reading{
					Celsius: new(67.5), MemoryCelsius: new(84.0), HotSpotCelsius: new(79.0),
					Watts: new(180.0), FanPercent: new(55.0), FanRPM: new(1480.0), CoreMHz: new(2400.0), MemoryMHz: new(2187.0),
				},
			}, {Index: 3, Algorithm: "equihash144_5", Name: "a;b|c=d\n\"\xff", State: rig.Mining, Rate: 1.75}},
		}},
	}
}

func minerOf(s *rig.Snapshot) Miner {
	return Miner{
		Version: "1.2.3", Name: func() string { return "shed" }, Snapshot: func() *rig.Snapshot { return s },
		History: func(wholeDay bool) (histories []rig.History) {
			for _, g := range s.ByAlgorithm() {
				samples := []rig.Sample{{Time: s.Time, Rates: []float64{70, 1.5}}}
				if wholeDay {
					samples[0].Time = s.Time.Add(-24 * time.Hour)
				}
				histories = append(histories, rig.History{Algorithm: g.Algorithm, Unit: g.Unit, Devices: []int{0, 3}, Samples: samples})
			}
			return histories
		},
	}
}

// serve runs a server on loopback until the test ends, and gives its address.
func serve(t *testing.T, server func(context.Context, net.Listener) error) string {
	t.Helper()
	listener, err := Listen("127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	ended := make(chan error)
	go func() { ended <- server(t.Context(), listener) }()
	t.Cleanup(func() {
		if err := <-ended; err != nil {
			t.Error(err)
		}
	})
	return listener.Addr().String()
}

func ask(t *testing.T, method, address, path, host string) (int, string) {
	t.Helper()
	request, err := http.NewRequest(method, "http://"+address+path, nil)
	if err != nil {
		t.Fatal(err)
	}
	request.Host, request.Close = host, true
	answer, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = answer.Body.Close() }()
	body, err := io.ReadAll(answer.Body)
	if err != nil {
		t.Fatal(err)
	}
	return answer.StatusCode, string(body)
}

func TestRoutes(t *testing.T) {
	address := serve(t, minerOf(twoCards()).ServeWeb)
	for path, c := range map[string]struct{ has, lacks []string }{
		"/":        {has: []string{"<title>Adit</title>"}, lacks: []string{"://"}},
		"/page.js": {has: []string{"api/v1/"}, lacks: []string{"innerHTML"}},
		"/healthz": {has: []string{"ok\n"}},
		"/api/v1/summary": {has: []string{
			`{"version":"1.2.3","time":"2027-01-15T08:00:00Z","uptime_seconds":120,"algorithm":"equihash144_5","unit":"Sol/s","trouble":"","rate":73.75,`,
			`"watts":null,"rate_per_watt":null,"shares":{"accepted":9,"rejected":1,"stale":2,"unanswered":0,"pending":0,"probes":0}`,
			`"pool":{"url":"stratum+tcp://pool.example:3333","user":"wallet.rig1","connected":true,`,
			`"rate":72,"average_rate":0,"rate_per_watt":0.4,`,
			`"celsius":67.5,"memory_celsius":84,"hot_spot_celsius":79,"watts":180,"fan_percent":55,"fan_rpm":1480,"core_mhz":2400,"memory_mhz":2187}`,
			`"celsius":null,"memory_celsius":null,"hot_spot_celsius":null,"watts":null,`, `"events":[]`,
		}, lacks: []string{"<b>"}},
		"/api/v1/history":          {has: []string{`{"unit":"Sol/s","devices":[0,3],"samples":[{"time":"2027-01-15T08:00:00Z","rates":[70,1.5]}],`}},
		"/api/v1/history?span=day": {has: []string{`"time":"2027-01-14T08:00:00Z"`, `"others":[]`}},
		"/metrics": {has: []string{
			`adit_device_rate{algorithm="equihash144_5",device="3",unit="Sol/s"} 1.75`, `adit_shares_total{device="0",outcome="stale"} 2`,
			`adit_device_temperature_celsius{device="0"} 67.5`, `adit_device_fan_ratio{device="0"} 0.55`,
			`adit_device_memory_temperature_celsius{device="0"} 84`, `adit_device_hot_spot_temperature_celsius{device="0"} 79`,
			`adit_device_core_clock_hertz{device="0"} 2.4e+09`, `name="a;b|c=d\n\"?"`, "# TYPE adit_jobs_total counter", "\nadit_healthy 1\n",
		}, lacks: []string{`adit_device_temperature_celsius{device="3"}`, `adit_device_power_watts{device="3"}`, "retry_seconds", "\ngo_"}},
	} {
		status, body := ask(t, http.MethodGet, address, path, "")
		if status != http.StatusOK {
			t.Errorf("%s: status %d", path, status)
		}
		for _, text := range c.has {
			if !strings.Contains(body, text) {
				t.Errorf("%s lacks %s:\n%s", path, text, body)
			}
		}
		for _, text := range c.lacks {
			if strings.Contains(body, text) {
				t.Errorf("%s has %s", path, text)
			}
		}
		if status, _ := ask(t, http.MethodPost, address, path, ""); status != http.StatusMethodNotAllowed {
			t.Errorf("POST %s: status %d", path, status)
		}
	}
}

func TestEverySurfaceNamesTheTrouble(t *testing.T) {
	for want, change := range map[string]func(*rig.Group){
		"not connected to a pool: login refused": func(g *rig.Group) { g.Pool = work.Status{Problem: "login refused"} },
		"the pool accepts no shares: all stale":  func(g *rig.Group) { g.Pool.Rejecting, g.Pool.Problem = true, "all stale" },
		"no device is mining":                    func(g *rig.Group) { g.Devices[0].State, g.Devices[1].State = rig.Paused, rig.SetAside },
		"no GPU was found":                       func(g *rig.Group) { g.OnlyCPU = true },
	} {
		s := twoCards()
		change(&s.Groups[0])
		address := serve(t, minerOf(s).ServeWeb)
		if status, body := ask(t, http.MethodGet, address, "/healthz", ""); status != http.StatusServiceUnavailable || !strings.HasPrefix(body, want) {
			t.Errorf("status %d and %q, want 503 and %q", status, body, want)
		}
		wantBody(t, address, "/api/v1/summary", `"trouble":"`+want)
		wantBody(t, address, "/metrics", "\nadit_healthy 0\n")
		if summary := ccminerSummary(minerOf(s), s); !strings.Contains(summary, "TROUBLE="+want) {
			t.Errorf("ccminer's summary is %s", summary)
		}
	}
}

func wantBody(t *testing.T, address, path, text string) {
	t.Helper()
	if _, body := ask(t, http.MethodGet, address, path, ""); !strings.Contains(body, text) {
		t.Errorf("%s lacks %s:\n%s", path, text, body)
	}
}

func TestCardThatIsSetAsideShowsItsNextTry(t *testing.T) {
	s := twoCards()
	d := &s.Groups[0].Devices[1]
	d.State, d.RetryIn = rig.SetAside, 42*time.Second
	address := serve(t, minerOf(s).ServeWeb)
	wantBody(t, address, "/api/v1/summary", `"retry_seconds":42,`)
	wantBody(t, address, "/metrics", `adit_device_retry_seconds{device="3"} 42`)
}

func TestRatesOfTwoAlgorithmsAreNeverAdded(t *testing.T) {
	s := twoCards()
	for i, name := range []string{"hashes", "more"} {
		g := s.Groups[0]
		if g.Name, g.Rate, g.Pool.Backup, g.Outage = name, 5e9, true, time.Minute; i == 0 {
			g.Algorithm, g.Unit = "myr-gr", "H/s"
		} else {
			g.Rate = 10
		}
		g.Devices = []rig.Device{{Index: 4 + i, Group: name, Algorithm: g.Algorithm, Unit: g.Unit, State: rig.Mining, Rate: g.Rate}}
		s.Groups = append(s.Groups, g)
	}
	address := serve(t, minerOf(s).ServeWeb)
	wantBody(t, address, "/api/v1/summary", `"algorithm":"equihash144_5","unit":"Sol/s","trouble":"","rate":83.75,`)
	wantBody(t, address, "/api/v1/summary", `{"name":"hashes","coin":"","personalization":"","algorithm":"myr-gr","unit":"H/s","trouble":"","rate":5000000000,`)
	wantBody(t, address, "/api/v1/summary", `"backup":true},"outage_seconds":60,"devices":[4]}`)
	wantBody(t, address, "/api/v1/history", `"others":[{"unit":"H/s",`)
	wantBody(t, address, "/metrics", `adit_rate{algorithm="myr-gr",group="hashes",unit="H/s"} 5e+09`)
	wantBody(t, address, "/metrics", `adit_pool_backup{group="default"} 0`)
	if summary := ccminerSummary(minerOf(s), s); !strings.Contains(summary, ";HS=83.75;TROUBLE=;ALGO2=myr-gr;KHS2=5000000.00;HS2=5000000000.00|") {
		t.Errorf("ccminer's summary is %s", summary)
	}

	s.Groups[1].Pool = work.Status{}
	wantBody(t, address, "/healthz", "group hashes: not connected to a pool")
	s.Groups[1].Devices[0].PausedByOwner = true
	wantBody(t, address, "/healthz", "ok")
}

// Each client has had its answer and keeps its connection.
func TestIdleClientsHoldUpNobody(t *testing.T) {
	address := serve(t, minerOf(twoCards()).ServeWeb)
	var clients []net.Conn
	check := func(conn net.Conn) error {
		fmt.Fprint(conn, "GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n")
		answer, err := http.ReadResponse(bufio.NewReader(conn), nil)
		if err != nil {
			return err
		}
		return answer.Body.Close()
	}
	for range maxConnections + 1 {
		conn, err := net.Dial("tcp", address)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = conn.Close() })
		// The server would drop an idle client after 30 s.
		if err := errors.Join(conn.SetDeadline(time.Now().Add(25*time.Second)), check(conn)); err != nil {
			t.Fatal(err)
		}
		clients = append(clients, conn)
	}
	if oldest, next := check(clients[0]), check(clients[1]); oldest == nil || next != nil {
		t.Errorf("only the oldest should have been closed: it gives %v, and the next %v", oldest, next)
	}
}

func TestForeignHostIsRefusedOnLoopbackOnly(t *testing.T) {
	miner := minerOf(twoCards())
	address := serve(t, miner.ServeWeb)
	for host, want := range map[string]int{
		"localhost": 200, "LocalHost.:4067": 200, "127.0.0.1:4067": 200, "[::1]:4067": 200,
		"rig.example": 403, "localhost.rig.example:4067": 403, "127.0.0.1.rig.example": 403,
	} {
		if status, _ := ask(t, http.MethodGet, address, "/api/v1/summary", host); status != want {
			t.Errorf("Host %s: status %d, want %d", host, status, want)
		}
	}
	answer := httptest.NewRecorder()
	guard(miner.routes(), false).ServeHTTP(answer, httptest.NewRequest(http.MethodGet, "http://rig.example/healthz", nil))
	if answer.Code != http.StatusOK {
		t.Errorf("off loopback: status %d", answer.Code)
	}
}

func TestATakenPortIsNamed(t *testing.T) {
	taken := serve(t, minerOf(&rig.Snapshot{}).ServeCcminer)
	if _, err := Listen(taken); err == nil || !strings.Contains(err.Error(), "another port") {
		t.Error(err)
	}
}

func TestCcminerProtocol(t *testing.T) {
	const (
		summary = "NAME=adit;VER=1.2.3;API=1.9;ALGO=equihash144_5;GPUS=2;KHS=0.07;SOLV=0;ACC=9;REJ=1;ACCMN=4.500;DIFF=512.000000;" +
			"NETKHS=0;POOLS=2;WAIT=7;UPTIME=120;TS=1800000000;HS=73.75;TROUBLE=|"
		threads = "GPU=0;BUS=10;CARD=Arc A770;TEMP=67.5;POWER=180000;FAN=55;RPM=1480;GPUF=2400;MEMF=2187;KHS=0.07;KHW=0.00040;" +
			"ACC=9;REJ=1;HWF=3;HS=72.00;ALGO=equihash144_5|" +
			"GPU=3;BUS=-1;CARD=a b c d \"\ufffd;TEMP=;POWER=;FAN=;RPM=;GPUF=;MEMF=;KHS=0.00;KHW=;ACC=0;REJ=0;HWF=0;HS=1.75;ALGO=equihash144_5|"
		pool = "POOL=pool.example:3333;ALGO=equihash144_5;URL=stratum+tcp://pool.example:3333;USER=wallet.rig1;SOLV=0;ACC=9;REJ=1;" +
			"STALE=2;JOB=1f;DIFF=512.000000;WAIT=7;UPTIME=120|"
	)
	address := serve(t, minerOf(twoCards()).ServeCcminer)
	dial := func() net.Conn {
		conn, err := net.Dial("tcp", address)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = conn.Close() })
		return conn
	}
	dial() // a client that says nothing holds up nobody
	for _, c := range []struct {
		pieces []string
		want   string
	}{
		{[]string{"summary"}, summary}, {[]string{"SUMMARY\r\n"}, summary}, {[]string{"sum", "mary|"}, summary},
		{[]string{"threads\n"}, threads}, {[]string{"pool|0|"}, pool},
		{[]string{"quit"}, ""}, {[]string{"sum\n"}, ""}, {[]string{strings.Repeat(" ", maxCommand)}, ""},
	} {
		conn := dial()
		for _, piece := range c.pieces {
			if _, err := io.WriteString(conn, piece); err != nil {
				t.Fatal(err)
			}
			time.Sleep(10 * time.Millisecond)
		}
		if got, err := io.ReadAll(conn); err != nil || string(got) != c.want+"\x00" {
			t.Errorf("%.20q: %v, and\n%q, want\n%q", c.pieces, err, got, c.want+"\x00")
		}
	}
}
