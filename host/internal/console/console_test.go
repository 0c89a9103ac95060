package console

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sirupsen/logrus"

	"adit/host/internal/rig"
	"adit/host/internal/sensor"
	"adit/host/internal/work"
)

// session runs a console on synctest's clock, which starts at midnight, and closes it.
func session(t *testing.T, screen io.Writer, terminal bool, options Options, use func(*Console, *logrus.Logger)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		var size func() (int, int)
		if terminal {
			size = func() (int, int) { return 100, 24 }
		}
		c, err := open(screen, size, options)
		if err != nil {
			t.Fatal(err)
		}
		use(c, c.Log)
		if err := c.Close(); err != nil {
			t.Error(err)
		}
		close(c.updates)
	})
}

func snapshot() *rig.Snapshot {
	shares := rig.Shares{Accepted: 7, Rejected: 1, Stale: 2}
	return &rig.Snapshot{Shares: shares, Groups: []rig.Group{{
		Name: rig.DefaultGroup, Algorithm: "equihash144_5", Unit: "Sol/s", Pool: work.Status{Connected: true}, Rate: 500, PoolRate: 480, Shares: shares,
		Devices: []rig.Device{
			{Name: "H100", Unit: "Sol/s", State: rig.Mining, Rate: 500, Shares: shares, Sensors: sensor.Reading{Celsius: new(61.0), MemoryCelsius: new(70.0), Watts: new(625.0)}},
			{Index: 1, Name: "A770\x1b]0;x\a", Unit: "Sol/s", State: rig.Compiling, Detail: "2 of 5"},
		},
	}}}
}

func watchFor(d time.Duration) func(*Console, *logrus.Logger) {
	return func(c *Console, logger *logrus.Logger) {
		ctx, cancel := context.WithTimeout(context.Background(), d)
		defer cancel()
		logger.Warn("pool says \x1b[2J\u202ehello\nsecond line")
		logger.Debug("hidden")
		c.Watch(ctx, snapshot)
	}
}

func TestPipeGetsPlainLines(t *testing.T) {
	var screen bytes.Buffer
	session(t, &screen, false, Options{}, watchFor(statusEvery+time.Second))
	const want = `warning: pool says [2Jhello
    second line
device 0: mining, 500.0 Sol/s, 7 accepted, 1 rejected, 2 stale, temperature 61 C, memory 70 C, fan -, power 625 W, 0.800 Sol/J
device 1: compiling (2 of 5), 0 Sol/s, 0 accepted, 0 rejected, 0 stale
total 500.0 Sol/s, at the pool 480.0 Sol/s, 7 accepted, 1 rejected, 2 stale
`
	if got := regexp.MustCompile(`\d\d:\d\d:\d\d `).ReplaceAllString(screen.String(), ""); got != want {
		t.Errorf("the pipe got:\n%s", got)
	}
}

func TestTerminalGetsALiveTableAndTheFileDoesNot(t *testing.T) {
	for _, noColor := range []bool{false, true} {
		var screen bytes.Buffer
		path := filepath.Join(t.TempDir(), "adit.log")
		file, err := os.Create(path)
		if err != nil {
			t.Fatal(err)
		}
		session(t, &screen, true, Options{NoColor: noColor}, func(c *Console, logger *logrus.Logger) {
			c.file = file
			watchFor(statusEvery+redrawEvery/2)(c, logger)
		})
		shown := screen.String()
		const erase = "\x1b[6A\r\x1b[J"
		if strings.Count(shown, "Acc/Rej/Stale") != 20 || strings.Count(shown, erase) != 20 || !strings.HasSuffix(shown, erase) {
			t.Errorf("not every table was drawn and erased:\n%.900q", shown)
		}
		if strings.Contains(shown, "\x1b[33m") == noColor || strings.Contains(shown, "\a") || strings.Contains(shown, "device 0:") {
			t.Errorf("with NoColor %v:\n%.900q", noColor, shown)
		}
		if file, err := os.ReadFile(path); err != nil || bytes.Contains(file, []byte("\x1b")) || !bytes.Contains(file, []byte("device 0: mining")) {
			t.Errorf("%v, the file has:\n%s", err, file)
		}
	}
}

func TestJSONIsOneObjectALineEvenOnATerminal(t *testing.T) {
	var screen bytes.Buffer
	session(t, &screen, true, Options{JSON: true}, watchFor(statusEvery+time.Second))
	var rates []float64
	for line := range strings.Lines(screen.String()) {
		var entry struct {
			Time       time.Time
			Level, Msg string
			Status     struct{ Rate float64 }
		}
		if err := json.Unmarshal([]byte(line), &entry); err != nil || entry.Level == "" || entry.Msg == "" {
			t.Errorf("%v: %s", err, line)
		}
		rates = append(rates, entry.Status.Rate)
	}
	if len(rates) != 4 || rates[1] != 500 {
		t.Errorf("the rates are %v", rates)
	}
}

func TestBlockedScreenStopsNothing(t *testing.T) {
	screen := &gate{}
	session(t, screen, false, Options{}, func(_ *Console, logger *logrus.Logger) {
		screen.open = make(chan struct{})
		for range 2 * maxWaiting {
			logger.Info("line")
		}
		close(screen.open)
		synctest.Wait()
	})
	if !strings.Contains(screen.String(), "lines were dropped") {
		t.Error("the loss of lines was not reported")
	}
}

func TestBlockedScreenIsWaitedForOnlyOnce(t *testing.T) {
	screen := &gate{}
	session(t, screen, false, Options{}, func(c *Console, logger *logrus.Logger) {
		screen.open = make(chan struct{})
		defer close(screen.open)
		logger.Info("line")
		began := time.Now()
		c.follow(nil)()
		if err := errors.Join(c.Summary(io.Discard, snapshot()), c.Close()); err != nil || time.Since(began) != flushTime {
			t.Errorf("the end took %v: %v", time.Since(began), err)
		}
	})
}

func TestEveryViewSaysThatTheRigEarnsNothing(t *testing.T) {
	s := snapshot()
	s.Groups[0].Pool.Rejecting, s.Groups[0].Pool.Problem = true, "all were stale"
	var summary bytes.Buffer
	session(t, io.Discard, false, Options{}, func(c *Console, _ *logrus.Logger) { _ = c.Summary(&summary, s) })
	for _, view := range []string{liveTable(s, false), statusLines(s)[2].Message, summary.String()} {
		if !strings.Contains(view, "the pool accepts no shares: all were stale") {
			t.Errorf("the trouble is not in:\n%s", view)
		}
	}
}

func TestEachGroupHasItsOwnLines(t *testing.T) {
	s := snapshot()
	s.Groups = append(s.Groups, rig.Group{
		Name: "arc", Algorithm: "myr-gr", Unit: "H/s", Rate: 2e9, Pool: work.Status{URL: "b:1", Backup: true}, Difficulty: 2, Outage: time.Minute,
		Devices: []rig.Device{{Index: 2, Group: "arc", Unit: "H/s", Rate: 2e9, Down: 3 * time.Second}},
	})
	s.Outage, s.Totals = time.Minute, []rig.Total{{Group: "default", Unit: "Sol/s"}, {Group: "arc", Algorithm: "myr-gr", Unit: "H/s", AverageRate: 1e9}}
	var summary bytes.Buffer
	session(t, io.Discard, false, Options{}, func(c *Console, _ *logrus.Logger) { _ = c.Summary(&summary, s) })
	all := Status(s) + summary.String()
	for _, want := range []string{
		"\ngroup default: 500.0 Sol/s, ", "\ngroup arc: 2.000 GH/s, ", "1m0s lost to outages, the backup b:1, ", "\nGroup arc mined myr-gr at 1.000 GH/s; ",
		"7 accepted, 1 rejected, 2 stale. Time lost to outages: 1m0s without a working pool, 3s to faults of device 2.\n",
	} {
		if !strings.Contains(all, want) {
			t.Errorf("no %q in:\n%s", want, all)
		}
	}
}

// A gate takes no writes until it is open.
type gate struct {
	bytes.Buffer
	open chan struct{}
}

func (g *gate) Write(p []byte) (int, error) {
	<-g.open
	return g.Buffer.Write(p)
}

func TestLogFileRotates(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "журнал")
	c, err := open(io.Discard, nil, Options{File: filepath.Join(dir, "adit.log")})
	if err != nil {
		t.Fatal(err)
	}
	for range 11 * logFileMiB {
		c.record(newEntry(logrus.InfoLevel, nil, "%100000d", 0))
	}
	if files, _ := os.ReadDir(dir); c.Close() != nil || len(files) != 2 {
		t.Errorf("the folder has %v", files)
	}
	if _, err := open(io.Discard, nil, Options{File: dir}); err == nil {
		t.Error("a folder was taken for a log file")
	}
}

func TestRate(t *testing.T) {
	for want, got := range map[string]string{
		"7.612 GH/s": Rate(7.6123e9, "H/s"), "950.0 MH/s": Rate(950e6, "H/s"), "0 H/s": Rate(0, "H/s"),
		"2900 Sol/s": Rate(2900, "Sol/s"), "0.154 Sol/s": Rate(2.0/13, "Sol/s"), "-": PerWatt(1, nil, "H/s"), "2.000 MH/J": PerWatt(1e9, new(500.0), "H/s"),
	} {
		if got != want {
			t.Errorf("%s, not %s", got, want)
		}
	}
}
