package power

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/sirupsen/logrus/hooks/test"

	"adit/internal/testenv"
)

func TestMain(m *testing.M) {
	ServeIfChild(os.Getenv("RECORDS"))
	m.Run()
}

// A rig has the stand-in of testdata/nvml.c, which the keepers load.
type rig struct {
	*Limiter
	t      *testing.T
	folder string
	log    *test.Hook
}

func newRig(t *testing.T) *rig {
	t.Helper()
	log, hook := test.NewNullLogger()
	r := &rig{&Limiter{Log: log, Records: t.TempDir()}, t, filepath.Dir(testenv.NVML(t, "testdata/nvml.c")), hook}
	t.Setenv("LD_LIBRARY_PATH", r.folder)
	t.Setenv("CARD", r.folder)
	t.Setenv("RECORDS", r.Records)
	t.Setenv("ADIT_LIMITS_SOCKET", r.folder+"/socket")
	r.set("milliwatts", "287500")
	r.set("lock", "0")
	return r
}

func (r *rig) check(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) set(name, value string) { r.check(os.WriteFile(r.folder+"/"+name, []byte(value), 0o600)) }

// hold gives what is logged.
func (r *rig) hold(limits Limits) (said string) {
	r.log.Reset()
	r.Hold("device 0", Card{PCI: address, NVIDIA: true}, limits)
	for _, entry := range r.log.AllEntries() {
		said += entry.Message + "\n"
	}
	return said
}

// await waits until the card has this power limit and clock.
func (r *rig) await(want string) {
	r.t.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(5 * time.Millisecond) {
		milliwatts, _ := os.ReadFile(r.folder + "/milliwatts")
		lock, _ := os.ReadFile(r.folder + "/lock")
		if got := string(milliwatts) + " " + string(lock); got == want {
			return
		} else if time.Now().After(deadline) {
			r.t.Fatalf("the card has %s, want %s", got, want)
		}
	}
}

// serve does what adit-limits.socket does, with the command of its service.
func (r *rig) serve() <-chan *exec.Cmd {
	unit, err := os.ReadFile(filepath.Join(testenv.Root(), "scripts/package/adit-limits@.service"))
	r.check(err)
	_, line, _ := strings.Cut(string(unit), "ExecStart=/usr/bin/adit ")
	line, _, _ = strings.Cut(line, "\n")
	listener, err := net.Listen("unix", socketPath())
	r.check(err)
	r.t.Cleanup(func() { _ = listener.Close() })
	keepers, records := make(chan *exec.Cmd, 8), r.t.TempDir()
	go func() {
		for {
			connection, err := listener.Accept()
			if err != nil {
				return
			}
			socket, _ := connection.(*net.UnixConn).File()
			keeper := exec.Command(os.Args[0], strings.Fields(line)...)
			keeper.Stdin, keeper.Env = socket, append(os.Environ(), "RECORDS="+records)
			_, _, _ = keeper.Start(), socket.Close(), connection.Close()
			keepers <- keeper
		}
	}()
	return keepers
}

func TestNVIDIA(t *testing.T) {
	r := newRig(t)
	wantSaid(t, r.hold(Limits{200, 1500}), "device 0: the power limit is 200 W, down from 288 W", "clock is 1500 MHz, down from no limit")
	r.await("200000 1500")
	if said := r.hold(Limits{200, 1500}); said != "" {
		t.Errorf("it says again: %s", said)
	}
	wantSaid(t, r.hold(Limits{50, 1700}), "is 100 W, down from 288 W; the card allows no less")
	r.await("100000 1700")
	wantSaid(t, r.hold(Limits{340, 1700}), "stays at 288 W")
	r.await("287500 1700")
	r.Close()
	r.await("287500 0")

	r.set("lock", "1400")
	wantSaid(t, r.hold(Limits{CoreMHz: 1600}), "another tool has set this card's clocks")
	r.await("287500 1400")
	r.set("lock", "0")
	r.set("pascal", "1")
	wantSaid(t, r.hold(Limits{CoreMHz: 1600}), "unsupported")
	if left := recorded(r.Records); left != nil {
		t.Error(left)
	}
}

func TestTheServiceLendsItsRightAndOutlivesNoMiner(t *testing.T) {
	r := newRig(t)
	r.set("unprivileged", "1")
	wantSaid(t, r.hold(Limits{Watts: 200}), "systemctl enable --now adit-limits.socket")

	r.set("unprivileged", "0")
	keepers := r.serve()
	wantSaid(t, r.hold(Limits{Watts: 200}), "is 200 W")
	first := <-keepers
	r.check(first.Process.Signal(syscall.SIGTERM))
	r.check(first.Wait())
	r.await("287500 0")
	r.await("200000 0")

	// The miner is killed.
	r.mutex.Lock()
	r.keeper.Close()
	r.keeper = nil
	r.mutex.Unlock()
	r.check((<-keepers).Wait())
	r.await("287500 0")
}

func TestTheNextStartLiftsTheLimitsOfARunThatWasKilledWhole(t *testing.T) {
	r := newRig(t)
	left := &record{
		Format: 1, Boot: bootID(), Card: Card{address, true}, path: r.Records + "/0000_fe_00.0.json",
		Found: map[string]setting{"power limit": {Levels: []int64{310e6}}, "highest core clock": {Levels: []int64{unlimited}}},
	}
	r.check(left.save())
	r.set("lock", "1500")
	wantSaid(t, r.hold(Limits{}), "the power limit is back at 310 W")
	r.await("310000 0")
}
