// Package solo mines on the user's own node, by getblocktemplate (BIPs 22 and 23).
//
// A block takes five steps. The node says which network it is on (identify.go) and sends templates
// (follow.go, template.go). Each becomes a candidate: a block that lacks only its proof of work
// (candidate.go). A share completes one, which goes to disk (store.go) and then to the node until
// it answers (submit.go).
//
// Of the project it may import work, hash/* and wholefile.
package solo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/sirupsen/logrus"

	"adit/host/internal/work"
)

// Config says which node to mine on, and who is paid.
type Config struct {
	Protocol        *work.Protocol
	URL, User, Pass string
	// CookieFile holds the login in place of User and Pass. A node writes a new one at each start.
	CookieFile string
	// Proxy is a SOCKS5 proxy's URL, or empty.
	Proxy string
	Agent string

	// Address is paid for the blocks, unless the node supplies the coinbase.
	Address string
	// Coin, a name such as "Bitcoin Gold", and Personal are what the user asked for, if anything.
	// The node's network settles both, so one that disagrees is refused.
	Coin     string
	Personal work.Personal

	// BlockDir keeps the blocks that are found.
	BlockDir string
	Log      logrus.FieldLogger
}

// timing holds the waits, which tests shorten.
type timing struct {
	// tip is how often the node is asked for its best block. While that stays, refresh is how often a
	// template is fetched; of a node that does not name it, poll is.
	tip, refresh, poll time.Duration
	// login is how long a node that has never given work may hang up on every call.
	login time.Duration
	// gap is the least time between two templates.
	gap time.Duration
	// outage is how long the last job is mined after the node stops answering, and a block is sent to one that refuses the call.
	outage time.Duration
	// firstRetry grows to lastRetry while the node does not answer.
	firstRetry, lastRetry time.Duration
	// farewell is how long a block may still take once mining ends.
	farewell time.Duration
}

// A Node is a work.Source whose shares are blocks. Run may be called again once it has returned.
type Node struct {
	config Config
	rpc    *client
	store  store
	timing timing

	mu sync.Mutex
	// candidates are the last few, oldest first.
	candidates []*candidate
	// outbox is nil while Run is not running.
	outbox *outbox
}

// IsURL says whether an address names a node rather than a pool.
func IsURL(address string) bool {
	address = strings.ToLower(strings.TrimSpace(address))
	return strings.HasPrefix(address, "http://") || strings.HasPrefix(address, "https://")
}

// New checks what can be checked without the node. Its errors are the user's to mend.
func New(config Config) (*Node, error) {
	config.Address = strings.TrimSpace(config.Address)
	if err := config.checkCoin(); err != nil {
		return nil, err
	}
	rpc, err := newClient(&config)
	if err == nil && config.BlockDir == "" {
		err = errors.New("there is no folder for the blocks that are found; name one with --block-dir")
	}
	if err != nil {
		return nil, err
	}
	return &Node{
		config: config, rpc: rpc, store: store{config.BlockDir},
		timing: timing{
			tip: 250 * time.Millisecond, refresh: 20 * time.Second, poll: time.Second, gap: 50 * time.Millisecond,
			outage: 30 * time.Second, login: 10 * time.Minute,
			firstRetry: 250 * time.Millisecond, lastRetry: 4 * time.Second, farewell: 2 * time.Second,
		},
	}, nil
}

// checkCoin sees that some network has the user's algorithm, coin and address.
func (c *Config) checkCoin() error {
	var first error
	for _, n := range networks {
		if n.algorithm != c.Protocol.Algorithm || c.Coin != "" && c.Coin != n.coin.name {
			continue
		}
		_, err := n.payScript(c.Address)
		if err == nil {
			return nil
		}
		first = cmp.Or(first, err)
	}
	return cmp.Or(first, fmt.Errorf("cannot mine %s on a node; %s", cmp.Or(c.Coin, c.Protocol.Algorithm), soloCoins))
}

// warnEvery is how often the log says that the node still does not answer.
const warnEvery = time.Minute

// A refusal is a fault of the settings, which trying again does not mend.
type refusal struct{ error }

func refuse(format string, args ...any) error { return refusal{fmt.Errorf(format, args...)} }

// Run implements work.Source. A refusal ends it only before the first job: a node that has worked
// is waited for, whatever it says meanwhile.
func (n *Node) Run(ctx context.Context, sink work.Sink) error {
	defer n.rpc.http.CloseIdleConnections()
	f := &follower{Node: n, sink: sink, outbox: n.openOutbox(ctx)}
	defer n.closeOutbox()
	defer sink.SetJob(nil)
	defer f.endOutage()

	sink.SetStatus(n.status(""))
	retry, answered := n.timing.backOff(), time.Now()
	for {
		before := f.templates
		err := f.follow(ctx)
		if ctx.Err() != nil {
			return nil
		}
		f.lose(err)
		// A hang-up may also be that of a tunnel or container whose node is still starting.
		if !errors.Is(err, errHungUp) {
			answered = time.Now()
		}
		if _, refused := errors.AsType[refusal](err); (refused || time.Since(answered) > n.timing.login) && !n.hasMined() {
			return fmt.Errorf("node %s: %w", n.rpc.shownURL, err)
		}
		if time.Since(f.warned) > warnEvery {
			f.warned = time.Now()
			n.config.Log.Warnf("node %s: %v; trying again", n.rpc.shownURL, err)
		}
		// A node that gives one template and then fails is not yet well.
		if f.templates > before+1 {
			retry.Reset()
		}
		if !work.Sleep(ctx, retry.NextBackOff()) {
			return nil
		}
	}
}

// status is that of a node that is not connected.
func (n *Node) status(problem string) work.Status {
	return work.Status{URL: n.rpc.shownURL, User: n.config.Address, Solo: true, Problem: problem}
}

func (n *Node) hasMined() bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	return len(n.candidates) > 0
}

func (t *timing) backOff() *backoff.ExponentialBackOff {
	return &backoff.ExponentialBackOff{InitialInterval: t.firstRetry, MaxInterval: t.lastRetry, Multiplier: 2, RandomizationFactor: 0.2}
}
