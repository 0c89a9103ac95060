package solo

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/sirupsen/logrus"
	"go.uber.org/goleak"

	"adit/host/internal/algo"
	"adit/host/internal/work"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const (
	patience = 2 * time.Minute
	password = "correct horse"
	// anyoneAddress is regtest's P2WSH of OP_TRUE, which a test can spend without a key.
	anyoneAddress = "bcrt1qft5p2uhsdcdc3l2ua4ap5qqfg4pjaqlp250x7us7a8qqhrxrxfsqseac85"
	anyoneScript  = "00204ae81572f06e1b88fd5ced7a1a000945432e83e1551e6f721ee9c00b8cc33260"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func eventually(t *testing.T, what string, happened func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !happened(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("timed out waiting for %s", what)
		}
	}
}

func named(name string) *network {
	return networks[slices.IndexFunc(networks, func(n *network) bool { return n.String() == name })]
}

func protocolOf(algorithm string) *work.Protocol { return &must(algo.Lookup(algorithm)).Protocol }

type object = map[string]any

// A fakeNode keeps a chain of ids, and takes every block on its tip. Tests change it under its lock.
type fakeNode struct {
	*httptest.Server
	sync.Mutex
	ids   []shownHash
	chain string
	pass  string
	down  bool
	// extra is laid over each template, where nil takes a field away.
	extra object
	// answers replace those of a method, or of "proposal" or a "junk" block. An *rpcError is sent as one, and 403 as the status.
	answers object
	// before hears of each call, by the same names.
	before    func(method string)
	calls     map[string]int
	submitted []json.RawMessage
}

func newFakeNode(t *testing.T, on string) *fakeNode {
	f := &fakeNode{ids: make([]shownHash, 1), pass: password, extra: object{}, answers: object{}, calls: map[string]int{}}
	if err := f.ids[0].UnmarshalText([]byte(named(on).genesis)); err != nil {
		t.Fatal(err)
	}
	f.answers["getnetworkinfo"] = object{"subversion": "/" + named(on).coin.name + ":1.0/"}
	f.chain = named(on).name
	f.Server = httptest.NewServer(f)
	t.Cleanup(f.Close)
	return f
}

func (f *fakeNode) with(change func()) {
	f.Lock()
	defer f.Unlock()
	change()
}

func (f *fakeNode) count(method string) (n int) {
	f.with(func() { n = f.calls[method] })
	return n
}

func (f *fakeNode) setDown(down bool) {
	f.with(func() { f.down = down })
	f.CloseClientConnections()
}

func (f *fakeNode) extend(id shownHash) { f.ids = append(f.ids, id) }

func (f *fakeNode) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var call struct {
		Method string
		Params []json.RawMessage
	}
	body, _ := io.ReadAll(r.Body)
	var asked struct{ Mode, LongPollID string }
	if json.Unmarshal(body, &call) == nil && call.Method == "getblocktemplate" && json.Unmarshal(call.Params[0], &asked) == nil {
		call.Method = map[bool]string{true: "longpoll", false: call.Method}[asked.LongPollID != ""]
		call.Method = map[bool]string{true: "proposal", false: call.Method}[asked.Mode == "proposal"]
	}
	if call.Method == "submitblock" && string(call.Params[0]) == `"00"` {
		call.Method = "junk"
	}
	f.Lock()
	defer f.Unlock()
	if f.down {
		panic(http.ErrAbortHandler)
	}
	if _, pass, _ := r.BasicAuth(); pass != f.pass {
		w.WriteHeader(http.StatusUnauthorized)
		return
	}
	f.calls[call.Method]++
	if f.before != nil {
		f.before(call.Method)
	}
	result, replaced := f.answers[call.Method]
	if !replaced {
		result = f.answer(call.Method, call.Params)
	}
	if result == http.StatusForbidden {
		w.WriteHeader(http.StatusForbidden)
		return
	}
	answer := object{"result": result}
	if failure, ok := result.(*rpcError); ok {
		w.WriteHeader(http.StatusInternalServerError)
		answer = object{"result": nil, "error": failure}
	}
	_ = json.NewEncoder(w).Encode(answer)
}

func (f *fakeNode) answer(method string, params []json.RawMessage) any {
	tip := f.ids[len(f.ids)-1]
	switch method {
	case "getblockchaininfo":
		return object{"chain": f.chain, "bestblockhash": tip}
	case "getblocktemplate":
		template := object{
			"version": 0x20000000, "previousblockhash": tip, "height": len(f.ids), "curtime": 1700000000, "bits": "207fffff",
			"coinbasevalue": 50e8, "weightlimit": 4e6, "longpollid": fmt.Sprint(len(f.ids)), "capabilities": []string{"proposal"},
		}
		maps.Copy(template, f.extra)
		return template
	case "proposal":
		return nil
	case "junk":
		return &rpcError{codeUndecodable, "Block decode failed"}
	case "getblockhash":
		var height int
		if json.Unmarshal(params[0], &height) != nil || height >= len(f.ids) {
			return &rpcError{codeInvalidParameter, "Block height out of range"}
		}
		return f.ids[height]
	case "submitblock":
		f.submitted = params
		var block hexBytes
		if json.Unmarshal(params[0], &block) == nil && bytes.Equal(block[4:36], tip[:]) {
			f.extend(shownHash(work.SHA256d(block[:work.BitcoinHeaderSize])))
		}
		return nil
	default:
		return &rpcError{codeMethodNotFound, "Method not found"}
	}
}

// A miner stands in for the rig: it is the sink, and holds the log.
type miner struct {
	*Node
	t     *testing.T
	stop  func() error
	ended chan struct{}

	lock   sync.Mutex
	job    *work.Job
	status work.Status
	log    bytes.Buffer
}

func (m *miner) locked(f func()) {
	m.lock.Lock()
	defer m.lock.Unlock()
	f()
}

func (m *miner) SetJob(job *work.Job)         { m.locked(func() { m.job = job }) }
func (m *miner) SetStatus(status work.Status) { m.locked(func() { m.status = status }) }

func (m *miner) Write(line []byte) (n int, err error) {
	m.locked(func() { n, err = m.log.Write(line) })
	return n, err
}

// said is all that a user could have seen.
func (m *miner) said() (text string) {
	m.locked(func() { text = fmt.Sprint(m.log.String(), m.status) })
	return text
}

// newMiner makes a miner of sha256d on regtest, whose waits are either very short or endless.
func newMiner(t *testing.T, url string, change func(*Config)) *miner {
	t.Helper()
	m, log := &miner{t: t}, logrus.New()
	log.SetOutput(m)
	config := Config{Protocol: protocolOf("sha256d"), URL: url, User: "u", Pass: password, Address: anyoneAddress, BlockDir: t.TempDir(), Log: log}
	if change != nil {
		change(&config)
	}
	var err error
	if m.Node, err = New(config); err != nil {
		t.Fatal(err)
	}
	const short = time.Millisecond
	m.timing = timing{tip: 5 * short, login: time.Hour, refresh: time.Hour, poll: time.Hour, outage: time.Hour, gap: short, firstRetry: short, lastRetry: 10 * short, farewell: short}
	return m
}

func (m *miner) start() *miner {
	ctx, cancel := context.WithCancel(context.Background())
	ended := make(chan struct{})
	var err error
	go func() {
		defer close(ended)
		err = m.Run(ctx, m)
	}()
	stop := func() error {
		cancel()
		<-ended
		return err
	}
	m.stop, m.ended = stop, ended
	m.t.Cleanup(func() { _ = stop() })
	return m
}

// outcome waits for a first job, and gives nil, or for the end of Run, and gives its error.
func (m *miner) outcome() error {
	m.t.Helper()
	eventually(m.t, "a job or a refusal", func() bool {
		select {
		case <-m.ended:
			return true
		default:
			return m.current() != nil
		}
	})
	return m.stop()
}

func (m *miner) current() (job *work.Job) {
	m.locked(func() { job = m.job })
	return job
}

func (m *miner) jobAt(height int) (job *work.Job) {
	m.t.Helper()
	eventually(m.t, fmt.Sprint("the job of block ", height), func() bool {
		job = m.current()
		return job != nil && job.ID == fmt.Sprint(height)
	})
	return job
}

// submit hands in a position as if it had met the target.
func (m *miner) submit(job *work.Job, position uint64) <-chan work.Verdict {
	verdict := make(chan work.Verdict, 1)
	header := job.HeaderAt(m.config.Protocol, position)
	m.Submit(work.Share{Job: job, Position: position, Header: header, Hash: work.SHA256d(header)}, func(v work.Verdict) { verdict <- v })
	return verdict
}

func (m *miner) expect(verdict <-chan work.Verdict, want work.Outcome) {
	m.t.Helper()
	select {
	case got := <-verdict:
		if got.Outcome != want {
			m.t.Fatalf("verdict %+v, want outcome %d\n%s", got, want, m.said())
		}
	case <-time.After(patience):
		m.t.Fatalf("no verdict\n%s", m.said())
	}
}

func savedIn(dir, state string) []string {
	return must(filepath.Glob(filepath.Join(dir, "*."+state+".json")))
}

func (m *miner) saved(state string) int { return len(savedIn(m.config.BlockDir, state)) }
