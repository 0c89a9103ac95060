//go:build linux

package acceptance

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"adit/host/internal/algo"
	"adit/host/internal/api"
	"adit/host/internal/demopool"
	"adit/host/internal/rig"
	"adit/host/internal/work"
	"adit/internal/testenv"
)

const markup = `<img src=x onerror="document.title='run'"><b>fee is 1%</b>`

// talkativePool is the demo pool, behind a relay that adds a message after each job.
func talkativePool(t *testing.T) (address string) {
	t.Helper()
	algorithm, err := algo.Lookup(cheap)
	check(t, err)
	pool, err := demopool.Start(demopool.Config{Algorithm: algorithm, CPU: true})
	check(t, err)
	t.Cleanup(pool.Close)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for miner, err := listener.Accept(); err == nil; miner, err = listener.Accept() {
			if server, err := net.Dial("tcp", strings.TrimPrefix(pool.URL(), "stratum+tcp://")); err == nil {
				go func() { _, _ = io.Copy(server, miner); _ = server.Close() }()
				for lines := bufio.NewScanner(server); lines.Scan(); {
					fmt.Fprintln(miner, lines.Text())
					if strings.Contains(lines.Text(), "mining.notify") {
						fmt.Fprintf(miner, `{"id":null,"method":"client.show_message","params":[%q]}`+"\n", markup)
					}
				}
			}
			_ = miner.Close()
		}
	}()
	return listener.Addr().String()
}

func openBrowser(t *testing.T) context.Context {
	t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(testenv.Tool(t, "chromium")), chromedp.DisableGPU, chromedp.WSURLReadTimeout(patience),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox)
	}
	ctx, closeProgram := chromedp.NewExecAllocator(t.Context(), options...)
	t.Cleanup(closeProgram)
	ctx, closeTab := chromedp.NewContext(ctx)
	t.Cleanup(closeTab)
	return ctx
}

// onPage opens a miner's page, and gives a wait for an expression to hold there. In it, text(selector)
// is what a part of the page says.
func onPage(browser context.Context, t *testing.T, port string) (until func(condition string)) {
	t.Helper()
	eventually(t, func() error { _, err := get(port, "/"); return err })
	check(t, chromedp.Do(browser, chromedp.Navigate("http://127.0.0.1:"+port)))
	return func(condition string) {
		t.Helper()
		eventually(t, func() error {
			const prelude = `var text = (selector) => document.querySelector(selector)?.textContent ?? "";`
			if holds, err := chromedp.Run(browser, chromedp.Evaluate[bool](prelude+condition)); err != nil || holds {
				return err
			}
			return fmt.Errorf("never true: %s", condition)
		})
	}
}

// serveSnapshot serves the page of a rig that has mined each algorithm at half its present rate for a day.
func serveSnapshot(t *testing.T, groups ...rig.Group) (port string) {
	t.Helper()
	port = freePort(t)
	listener, err := api.Listen("127.0.0.1:" + port)
	check(t, err)
	for _, g := range groups {
		for i := range g.Devices {
			g.Devices[i].Group, g.Devices[i].Algorithm, g.Devices[i].Unit = g.Name, g.Algorithm, g.Unit
		}
	}
	s := &rig.Snapshot{Time: time.Now(), Groups: groups}
	history := func(wholeDay bool) (histories []rig.History) {
		began := s.Time.Add(-map[bool]time.Duration{false: time.Hour, true: 24 * time.Hour}[wholeDay])
		for _, g := range groups {
			histories = append(histories, rig.History{
				Algorithm: g.Algorithm, Unit: g.Unit, Devices: []int{g.Devices[0].Index}, Samples: []rig.Sample{{Time: began, Rates: []float64{g.Rate / 2}}},
			})
		}
		return histories
	}
	miner := api.Miner{Name: func() string { return "shed" }, Snapshot: func() *rig.Snapshot { return s }, History: history}
	go func() { _ = miner.ServeWeb(t.Context(), listener) }()
	return port
}

func TestPageOfRigsAsTheyMayBe(t *testing.T) {
	t.Parallel()
	browser := openBrowser(t)
	until := onPage(browser, t, serveSnapshot(t, rig.Group{
		Name: rig.DefaultGroup, Pool: work.Status{Connected: true, Rejecting: true, Problem: "all were stale"},
		Devices: []rig.Device{{State: rig.Mining}, {State: rig.SetAside, Detail: "wrong results", RetryIn: 4 * time.Minute}, {State: rig.Testing}},
	}))
	until(`text("#status.error") == "earning nothing" && text("#trouble") == "the pool accepts no shares: all were stale"`)
	until(`text("#groups tbody").includes("wrong results; tried again in 4 min")`)

	until = onPage(browser, t, serveSnapshot(t, rig.Group{
		Name: "arc", Algorithm: "myr-gr", Unit: "H/s", Rate: 2e8, Pool: work.Status{Connected: true, Backup: true}, Outage: 3 * time.Minute,
		Devices: []rig.Device{{State: rig.Mining, Rate: 2e8}},
	}, rig.Group{
		Name: "green", Algorithm: "equihash144_5", Unit: "Sol/s", Rate: 70, Pool: work.Status{Connected: true},
		Devices: []rig.Device{{Index: 1, State: rig.Mining, Rate: 70}},
	}))
	until(`text("h1") == "shed" && document.title.startsWith("shed") && text("#status") == "mining"`)
	until(`text("#rate").replaceAll("\u00a0", " ") == "200.0 MH/smyr-gr70.00 Sol/sequihash144_5"`)
	until(`text("#groups > :first-child .name") == "arc" && text("#groups > :first-child dl").includes("Lost to outages3 min")`)
	until(`[...document.querySelectorAll(".backup")].map((mark) => mark.checkVisibility()).join() == "true,false"`)
	until(`document.querySelectorAll("#charts polyline").length == 2 && !text("#charts").includes(" h")`)
	until(`document.querySelector("#span [value=day]").click(), text("#charts").includes("−24 h")`)
	check(t, chromedp.Do(browser, chromedp.EmulateViewport(360, 740)))
	until(`innerWidth == 360 && document.documentElement.scrollWidth <= 360`)
}

func TestPageOfARunningMiner(t *testing.T) {
	t.Parallel()
	browser, port := openBrowser(t), freePort(t)
	stop := start(t, outside(t, builtMiner(t), "-a", cheap, "-o", talkativePool(t), "-u", "wallet.rig1", "-p", "hunter2", "-d", "cpu", "--api", port))
	eventually(t, func() error { _, err := get(port, "/healthz"); return err })
	until := onPage(browser, t, port)
	until(`text("#status") == "mining" && parseFloat(text("#rate")) > 0 && text("#rate .figure").endsWith("H/s") && parseInt(text("#accepted")) > 0`)
	until(`window.before = {rate: text("#rate"), accepted: text("#accepted")}, true`)
	until(`text("#rate") != before.rate`)
	until(`text("#accepted") != before.accepted`)
	until(`document.querySelector("#charts polyline")?.points.length > 1`)
	until(`text("#groups tbody").includes("mining") && text("#power") == "–"`)
	until(fmt.Sprintf(`text("#groups dl").includes(%[1]q) && text("#events").includes(%[1]q)`, markup))
	until(`!document.querySelector("main img, main b")`)

	check(t, chromedp.Do(browser, chromedp.EmulateViewport(360, 740)))
	until(`innerWidth == 360 && document.documentElement.scrollWidth <= 360`)

	for _, path := range []string{"/api/v1/summary", "/metrics"} {
		if body, err := get(port, path); err != nil || strings.Contains(string(body), "hunter2") {
			t.Errorf("%s shows the password, or fails: %v", path, err)
		}
	}
	if status := stop(); status != 0 {
		t.Errorf("exit status %d", status)
	}
	until(`text("#status") == "offline"`)
}
