package stratum

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/sirupsen/logrus/hooks/test"
	"go.uber.org/goleak"

	"adit/host/internal/work"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// deadline is for what must happen. It is only ever reached by a test that fails.
const deadline = time.Minute

var (
	equihash144 = &work.Protocol{Algorithm: "equihash144_5", Dialect: work.Zcash, N: 144, K: 5, Personal: work.Personal([]byte("BgoldPoW"))}
	sha256d     = &work.Protocol{Algorithm: "sha256d", Multiplier: 1, CoinbaseHash: work.SHA256d, BranchHash: work.SHA256d}
	heavy       = &work.Protocol{Algorithm: "heavy", Multiplier: 1, CoinbaseHash: work.SHA256d, BranchHash: work.SHA256d, Votes: true}
)

// A scene is a running Client, its sink, and a pool whose every line the test writes.
type scene struct {
	*testing.T
	client   *Client
	listener net.Listener
	logs     *test.Hook
	stop     context.CancelFunc
	ended    chan error
	jobs     chan *work.Job

	mu       sync.Mutex
	statuses []work.Status
}

func listen(t *testing.T) net.Listener {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	return listener
}

func portOf(listener net.Listener) string {
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	return port
}

// newScene starts a client that retries at once and otherwise waits for ever, unless adjusted.
// PORT in the URL stands for the pool's.
func newScene(t *testing.T, config Config, adjust ...func(*Client)) *scene {
	t.Helper()
	s := &scene{T: t, listener: listen(t), ended: make(chan error, 1), jobs: make(chan *work.Job, 10000)}
	config.URL = strings.Replace(cmp.Or(config.URL, "127.0.0.1:PORT"), "PORT", portOf(s.listener), 1)
	config.Protocol = cmp.Or(config.Protocol, equihash144)
	config.User = cmp.Or(config.User, "WALLET.rig")
	config.Log, s.logs = test.NewNullLogger()

	var err error
	if s.client, err = New(config); err != nil {
		t.Fatal(err)
	}
	const ever, soon = time.Hour, 5 * time.Millisecond
	s.client.patience = patience{
		dial: ever, firstJob: ever, silence: ever, quiet: ever, login: ever, verdict: ever, betterJob: ever, window: ever, healthy: ever,
		farewell: soon, firstRetry: soon, lastRetry: soon, tick: soon,
	}
	for _, do := range adjust {
		do(s.client)
	}
	var ctx context.Context
	var running sync.WaitGroup
	ctx, s.stop = context.WithCancel(context.Background())
	running.Go(func() { s.ended <- s.client.Run(ctx, s) })
	t.Cleanup(func() { s.stop(); running.Wait() })
	return s
}

func (s *scene) SetJob(job *work.Job) { s.jobs <- job }

func (s *scene) SetStatus(status work.Status) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.statuses = append(s.statuses, status)
}

func await[T any](t *testing.T, what string, from <-chan T) (got T) {
	t.Helper()
	select {
	case got = <-from:
	case <-time.After(deadline):
		t.Fatalf("no %s came", what)
	}
	return got
}

// job gives the next job, passing over times without one.
func (s *scene) job() *work.Job {
	s.Helper()
	for {
		if job := await(s.T, "job", s.jobs); job != nil {
			return job
		}
	}
}

func (s *scene) expectIdle() {
	s.Helper()
	if job := await(s.T, "end of work", s.jobs); job != nil {
		s.Fatalf("the job %s came where the devices should idle", job.ID)
	}
}

// shown is all that a user could have seen.
func (s *scene) shown() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	text := fmt.Sprintf("%+v\n", s.statuses)
	for _, entry := range s.logs.AllEntries() {
		text += fmt.Sprintln(entry.Level, entry.Message, entry.Data)
	}
	return text
}

func (s *scene) expectShown(text string) {
	s.Helper()
	for end := time.Now().Add(deadline); !strings.Contains(s.shown(), text); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(end) {
			s.Fatalf("the user never saw %q, only:\n%s", text, s.shown())
		}
	}
}

func (s *scene) expectEnd() {
	s.Helper()
	if err := await(s.T, "end of Run", s.ended); err != nil {
		s.Fatal(err)
	}
}

// expectFailure waits for Run to give up.
func (s *scene) expectFailure(text string) {
	s.Helper()
	if err := await(s.T, "end of Run", s.ended); err == nil || !strings.Contains(err.Error(), text) {
		s.Fatalf("Run ended with %v, want %q", err, text)
	}
}

// submit makes a share of a position. Only a pool could tell that it does not meet the target.
func (s *scene) submit(job *work.Job, position uint64) <-chan work.Verdict {
	header := job.HeaderAt(s.client.config.Protocol, position)
	return s.submitShare(work.Share{Job: job, Position: position, Header: header, Solution: make([]byte, 100)})
}

func (s *scene) submitShare(share work.Share) <-chan work.Verdict {
	verdict := make(chan work.Verdict, 1)
	s.client.Submit(share, func(v work.Verdict) {
		verdict <- v
		close(verdict) // A second verdict panics.
	})
	return verdict
}

func (s *scene) expectOutcome(verdict <-chan work.Verdict, want work.Outcome) {
	s.Helper()
	if got := await(s.T, "verdict", verdict); got.Outcome != want {
		s.Fatalf("the verdict is %+v, want the outcome %d", got, want)
	}
}

// A peer is the pool's end of one connection.
type peer struct {
	*scene
	net.Conn
	lines *bufio.Reader
}

type request struct {
	ID     json.RawMessage
	Method string
	Params json.RawMessage
}

func (s *scene) accept() *peer {
	s.Helper()
	return s.acceptOn(s.listener)
}

func (s *scene) acceptOn(listener net.Listener) *peer {
	s.Helper()
	defer time.AfterFunc(deadline, func() { _ = listener.Close() }).Stop()
	conn, err := listener.Accept()
	if err == nil {
		err = conn.SetDeadline(time.Now().Add(deadline))
	}
	if err != nil {
		s.Fatalf("the client did not connect: %v\n%s", err, s.shown())
	}
	s.Cleanup(func() { _ = conn.Close() })
	return &peer{s, conn, bufio.NewReader(conn)}
}

// say writes lines. A client that has hung up shows in what the test expects next.
func (p *peer) say(lines ...string) { _, _ = io.WriteString(p.Conn, strings.Join(lines, "\n")+"\n") }

func (p *peer) hangUp() { _ = p.Close() }

func (p *peer) readLine() string {
	p.Helper()
	line, err := p.lines.ReadString('\n')
	if err != nil {
		p.Fatalf("the client said nothing more: %v\n%s", err, p.shown())
	}
	return strings.TrimSuffix(line, "\n")
}

func (p *peer) expect(method string) (r request) {
	p.Helper()
	line := p.readLine()
	if err := json.Unmarshal([]byte(line), &r); err != nil || r.Method != method {
		p.Fatalf("the client sent %s, want %s", line, method)
	}
	return r
}

func (p *peer) expectHangUp() {
	p.Helper()
	if _, err := io.Copy(io.Discard, p.lines); err != nil && !strings.Contains(err.Error(), "reset") {
		p.Fatalf("the client did not hang up: %v", err)
	}
}

// sync returns once the client has dealt with every line so far, and has sent nothing else.
func (p *peer) sync() {
	p.Helper()
	p.say(`{"id":"sync","method":"mining.ping","params":[]}`)
	if line := p.readLine(); line != `{"error":null,"id":"sync","result":"pong"}` {
		p.Fatalf("the client sent %s, want a pong", line)
	}
}

func (p *peer) reply(to request, result string) {
	p.say(fmt.Sprintf(`{"id":%s,"result":%s,"error":null}`, to.ID, result))
}

// login takes the client through subscribe and authorize.
func (p *peer) login(subscribeResult string) {
	p.Helper()
	p.reply(p.expect("mining.subscribe"), subscribeResult)
	p.reply(p.expect("mining.authorize"), "true")
	p.reply(p.expect("mining.extranonce.subscribe"), "true")
}

// start takes the client as far as its first job, in its own dialect.
func (p *peer) start() *work.Job {
	p.Helper()
	if p.client.config.Protocol.Dialect == work.Zcash {
		p.login(`[null,"01020304"]`)
		p.say(setTarget, zcashJob("first", 1, "true"))
	} else {
		p.login(`[[],"01020304",4]`)
		p.say(notify("mining.set_difficulty", "1"), bitcoinJob("first", 1, "true"))
	}
	return p.job()
}

// expectAccepted takes a share from the client to the pool and back, and gives its parameters.
func (p *peer) expectAccepted(job *work.Job, position uint64) (params []string) {
	p.Helper()
	verdict := p.submit(job, position)
	r := p.expect("mining.submit")
	p.reply(r, "true")
	p.expectOutcome(verdict, work.Accepted)
	if err := json.Unmarshal(r.Params, &params); err != nil {
		p.Fatal(err)
	}
	return params
}

var setTarget = notify("mining.set_target", `"7f`+strings.Repeat("ff", 31)+`"`)

func notify(method, params string) string {
	return fmt.Sprintf(`{"id":null,"method":%q,"params":[%s]}`, method, params)
}

// zcashJob writes a job whose work is numbered n. The tail begins with `clean`.
func zcashJob(id string, n int, tail string) string {
	return notify("mining.notify", fmt.Sprintf(`%q,"04000000","%064x","%064x","%064x","28822e6b","ffff001d",%s`, id, 7, n, 0, tail))
}

func bitcoinJob(id string, n int, tail string) string {
	return notify("mining.notify", fmt.Sprintf(`%q,"%064x","aa","%08x",["%064x"],"20000000","1b00ffff","6b2e821b",%s`, id, 7, n, 9, tail))
}
