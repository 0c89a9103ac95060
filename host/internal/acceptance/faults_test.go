//go:build linux

package acceptance

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

var (
	faultCount = flag.Int("faults", len(faults), "apply at least this many faults; the first are one of each kind")
	faultTime  = flag.Duration("fault-time", 0, "apply faults for at least this long")
	faultSeed  = flag.Uint64("fault-seed", 1, "the seed of the faults")
	poolFaults = flag.Int("pool-faults", 0, "beside a backup, apply so many faults of the first pool, five minutes apart")
)

// poolTimeout is the miner's --timeout. A longer stall makes it hang up.
const poolTimeout = 3 * time.Second

// An ordeal is the real miner with two workers, mining on the demo pool through a relay.
type ordeal struct {
	*testing.T
	random *rand.Rand
	relay  *relay
	pid    int
	api    string
}

// faults are drawn by weight. Those that take seconds to mend are the rarest.
var faults = []struct {
	name   string
	weight int
	apply  func(*ordeal)
}{
	{"cut", 10, func(o *ordeal) { o.relay.cut() }},
	{"cut within a line", 10, func(o *ordeal) {
		at := o.random.Float64()
		o.tamper(func(line []byte) ([]byte, bool) { return line[:int(at*float64(len(line)))], true })
	}},
	{"short stall", 10, func(o *ordeal) { o.stall(time.Duration(o.random.Int64N(int64(time.Second)))) }},
	{"long stall", 2, func(o *ordeal) { o.stall(poolTimeout + time.Second) }},
	{"split lines", 15, func(o *ordeal) { o.relay.locked(func() { o.relay.splits = 1 + o.random.IntN(4) }) }},
	{"broken line", 10, func(o *ordeal) {
		at := o.random.Float64()
		o.tamper(func(line []byte) ([]byte, bool) { return append(line[:int(at*float64(len(line)-2))], '\n'), false })
	}},
	{"rubbish", 10, func(o *ordeal) {
		rubbish := []string{"\x00\xff\x1b[2J", `{"id":`, "[]", `{"method":"mining.notify","params":[1]}`, strings.Repeat("[", 999), strings.Repeat("a", 1<<20)}
		chosen := rubbish[o.random.IntN(len(rubbish))]
		o.tamper(func(line []byte) ([]byte, bool) { return append([]byte(chosen+"\n"), line...), false })
	}},
	{"new extranonce", 15, func(o *ordeal) { o.relay.pool.NewExtranonce() }},
	{"job flood", 10, func(o *ordeal) { o.flood(10 + o.random.IntN(100)) }},
	{"job flood past the limit", 3, func(o *ordeal) { o.flood(2000) }},
	{"rejected shares", 1, func(o *ordeal) { o.refuse(rejectShares) }},
	{"stale shares", 1, func(o *ordeal) { o.refuse(staleShares) }},
	{"ignored shares", 1, func(o *ordeal) { o.refuse(ignoreShares) }},
	{"refused logins", 1, func(o *ordeal) { o.refuse(refuseLogins) }},
	{"killed worker", 4, func(o *ordeal) { o.harm(syscall.SIGKILL) }},
	{"frozen worker", 1, func(o *ordeal) { o.harm(syscall.SIGSTOP) }},
}

// The long form: go test ./host/internal/acceptance -run Faults -v -timeout 0 -faults 1000 -fault-time 30m
func TestFaultsLoseNoShare(t *testing.T) {
	t.Parallel()
	o, stop := newOrdeal(t)
	o.awaitMining()

	order, applied := o.random.Perm(len(faults)), map[string]int{}
	var usages []usage
	for end := time.Now().Add(*faultTime); len(usages) < *faultCount || time.Now().Before(end); {
		if len(order) == 0 {
			order = o.deal()
		}
		fault := faults[order[0]]
		fault.apply(o)
		o.awaitMining()
		order = order[1:]
		applied[fault.name]++
		if usages = append(usages, o.usage()); len(usages)%50 == 0 {
			t.Logf("%s: %d faults; %+v", time.Now().Format(time.TimeOnly), len(usages), usages[len(usages)-1])
		}
	}
	t.Logf("seed %d: %d faults: %v", *faultSeed, len(usages), applied)
	o.checkFlat(usages)
	o.checkCounts()
	workers := o.workers()
	if status := stop(); status != 0 {
		t.Errorf("the miner's exit status is %d", status)
	}
	for _, pid := range workers {
		if alive(pid) {
			t.Errorf("the worker %d outlived the miner", pid)
		}
	}
}

// Each fault lasts for two minutes: go test ./host/internal/acceptance -run Income -v -timeout 0 -pool-faults 8
func TestIncomeBesideABackup(t *testing.T) {
	if *poolFaults == 0 {
		t.Skip("only with -pool-faults; package stratum runs the same on a simulated clock")
	}
	t.Parallel()
	first, backup, api := newRelay(t, 0), newRelay(t, 0), freePort(t)
	miner := outside(t, builtMiner(t), "-a", cheap, "-o", first.address(), "-o", backup.address(), "-u", "WALLET.rig", "--api", api)
	miner.Env = append(miner.Env, "POCL_MAX_PTHREAD_COUNT=1")
	start(t, miner)
	for i := range *poolFaults {
		time.Sleep(3 * time.Minute)
		first.setRefusal([]*refusal{rejectShares, staleShares, ignoreShares, refuseLogins}[i%4])
		time.Sleep(2 * time.Minute)
		first.setRefusal(nil)
	}
	var last tally
	check(t, getJSON(api, "/api/v1/summary", &last))
	s := last.Shares
	found := s.Accepted + s.Rejected + s.Stale + s.Unanswered
	t.Logf("%.1f%% were accepted: %+v; the pools: %+v and %+v", 100*float64(s.Accepted)/float64(found), s, first.pool.Counts(), backup.pool.Counts())
	if s.Accepted*10 <= found*9 {
		t.Fail()
	}
}

func newOrdeal(t *testing.T) (o *ordeal, stop func() int) {
	o = &ordeal{T: t, random: rand.New(rand.NewPCG(*faultSeed, 0)), relay: newRelay(t, manyShares), api: freePort(t)}
	miner := outside(t, builtMiner(t), "-a", cheap, "-o", o.relay.address(), "-u", "WALLET.rig",
		"--timeout", fmt.Sprint(poolTimeout.Seconds()), "--stall-limit", "5", "--api", o.api)
	miner.Env = append(miner.Env, "POCL_DEVICES=pthread pthread", "POCL_MAX_PTHREAD_COUNT=1")
	stop = start(t, miner)
	o.pid = miner.Process.Pid
	return o, stop
}

// deal gives every fault as often as its weight says, shuffled.
func (o *ordeal) deal() (order []int) {
	for i, fault := range faults {
		order = append(order, slices.Repeat([]int{i}, fault.weight)...)
	}
	o.random.Shuffle(len(order), func(i, j int) { order[i], order[j] = order[j], order[i] })
	return order
}

func (o *ordeal) tamper(with func([]byte) ([]byte, bool)) {
	o.relay.locked(func() { o.relay.tamper = with })
}

func (o *ordeal) stall(length time.Duration) {
	o.relay.locked(func() { o.relay.stalled = time.Now().Add(length) })
}

// refuse lasts for a few seconds, and now and then for so long that the miner lets the pool rest.
func (o *ordeal) refuse(with *refusal) {
	o.relay.setRefusal(with)
	time.Sleep(time.Duration((0.5 + min(3*o.random.ExpFloat64(), 12)) * float64(time.Second)))
	o.relay.setRefusal(nil)
}

func (o *ordeal) flood(jobs int) {
	for range jobs {
		if o.random.IntN(4) == 0 {
			o.relay.pool.NewBlock()
		} else {
			o.relay.pool.NewJob()
		}
	}
}

// harm signals one of the miner's workers, and waits for the miner to get rid of it.
func (o *ordeal) harm(signal syscall.Signal) {
	workers := o.workers()
	if len(workers) != 2 {
		o.Fatalf("the miner has the children %v, want two workers", workers)
	}
	victim := workers[o.random.IntN(len(workers))]
	check(o.T, syscall.Kill(victim, signal))
	eventually(o.T, func() error {
		if alive(victim) {
			return fmt.Errorf("the worker %d is still there after the signal %q", victim, signal)
		}
		return nil
	})
}

func (o *ordeal) workers() (pids []int) {
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", o.pid))
	for _, list := range lists {
		text, _ := os.ReadFile(list) // A thread may have ended since.
		for field := range strings.FieldsSeq(string(text)) {
			pid, err := strconv.Atoi(field)
			check(o.T, err)
			pids = append(pids, pid)
		}
	}
	slices.Sort(pids)
	return pids
}

func alive(pid int) bool { return syscall.Kill(pid, 0) == nil }

type verdicts struct{ Accepted, Rejected, Stale, Unanswered, Pending int }

type tally struct {
	Shares  verdicts
	Devices []struct {
		State             string
		Shares            verdicts
		Invalid, Restarts int
	}
}

// awaitMining waits for the fault to pass, and then for a share of each device to be accepted.
func (o *ordeal) awaitMining() {
	var before *tally
	eventually(o.T, func() error {
		now, settled := new(tally), o.relay.settled()
		if err := getJSON(o.api, "/api/v1/summary", now); err != nil {
			return err
		}
		if before == nil && settled && len(now.Devices) == 2 {
			before = now
		}
		for i := range 2 {
			if before == nil || now.Devices[i].State != "mining" || now.Devices[i].Shares.Accepted == before.Devices[i].Shares.Accepted {
				return fmt.Errorf("mining has not resumed: %+v", now)
			}
		}
		return nil
	})
}

// checkCounts takes the pool away, so that the counts stand still, and sets the three parties' side by side.
func (o *ordeal) checkCounts() {
	o.relay.close()
	o.relay.pool.Close()
	var last tally
	eventually(o.T, func() error {
		check(o.T, getJSON(o.api, "/api/v1/summary", &last))
		if last.Shares.Pending != 0 || last.Devices[0].State != "idle" || last.Devices[1].State != "idle" {
			return fmt.Errorf("without a pool the devices should idle, with a verdict on every share: %+v", last)
		}
		return nil
	})
	miner, pool, sent := last.Shares, o.relay.pool.Counts(), o.relay.submits
	o.Logf("the miner: %+v; the relay: %d shares; the pool: %+v", last, sent, pool)

	if pool.Duplicate+pool.Invalid+last.Devices[0].Invalid+last.Devices[1].Invalid > 0 {
		o.Error("there were duplicate or invalid shares")
	}
	if rejected := o.relay.rejected; rejected < miner.Rejected || rejected > miner.Rejected+miner.Unanswered {
		o.Errorf("the relay's %d rejects are not between the miner's rejected, and rejected plus unanswered", rejected)
	}
	if pool.Accepted < miner.Accepted || pool.Accepted > miner.Accepted+miner.Unanswered {
		o.Error("the pool's count is not between the miner's accepted, and accepted plus unanswered")
	}
	// A share that was sent was accepted, rejected, refused as stale by the pool, or left unanswered.
	if judged := miner.Accepted + miner.Rejected; sent < judged || sent > judged+min(miner.Stale, pool.Stale+o.relay.staled)+miner.Unanswered {
		o.Error("the miner's verdicts do not add up to the shares that it sent")
	}
}

// A usage is what the miner and its workers hold at one moment, in the order of `resources`.
type usage [3]int

var resources = [len(usage{})]struct {
	name  string
	slack int
}{{"KiB of memory", 48 << 10}, {"open files", 4}, {"goroutines", 4}}

var (
	residentKiB = regexp.MustCompile(`VmRSS:\s*(\d+)`)
	goroutines  = regexp.MustCompile(`(?m)^adit_goroutines (\d+)`)
)

func (o *ordeal) usage() (u usage) {
	number := func(pattern *regexp.Regexp, text []byte, err error) int {
		check(o.T, err)
		match := pattern.FindSubmatch(text)
		if match == nil {
			o.Fatalf("no %v in\n%s", pattern, text)
		}
		n, err := strconv.Atoi(string(match[1]))
		check(o.T, err)
		return n
	}
	for _, pid := range append(o.workers(), o.pid) {
		status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
		u[0] += number(residentKiB, status, err)
		files, err := os.ReadDir(fmt.Sprintf("/proc/%d/fd", pid))
		check(o.T, err)
		u[1] += len(files)
	}
	metrics, err := get(o.api, "/metrics")
	u[2] = number(goroutines, metrics, err)
	return u
}

// checkFlat compares the median of the run's first third with that of its last.
func (o *ordeal) checkFlat(usages []usage) {
	third := len(usages) / 3
	for i, resource := range resources {
		median := func(part []usage) int {
			return slices.SortedFunc(slices.Values(part), func(a, b usage) int { return a[i] - b[i] })[len(part)/2][i]
		}
		first, last := median(usages[:third]), median(usages[len(usages)-third:])
		o.Logf("%s: from %d to %d", resource.name, first, last)
		if last > first+resource.slack {
			o.Errorf("the miner's %s have grown", resource.name)
		}
	}
}
