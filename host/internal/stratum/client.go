// Package stratum takes work from a pool. A Client keeps one pool connected; each connection is a
// session, run by one goroutine; and a dialect, Zcash's (ZIP 301), Bitcoin's or KawPow's, says what the
// messages of a session mean. What the pool does not say, a calibration finds out from its verdicts.
// Of the project it imports only work and wholefile.
package stratum

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/sirupsen/logrus"

	"adit/host/internal/work"
)

// maxRefusals is how often in a row a pool that has never given work may refuse before Run gives up.
const maxRefusals = 3

// A refusal is a failure that points to the user's settings, not to the network.
type refusal struct{ error }

func refuse(format string, args ...any) error { return refusal{fmt.Errorf(format, args...)} }

// A refusedLogin may point to the settings, or to a pool whose database or node is down.
type refusedLogin struct{ error }

// A noReply is a connection that ended before the pool's first word. The hint, if there is one,
// says how to mend the URL's scheme.
type noReply struct {
	error
	hint string
}

// A Client is the work.Source of one pool. Run may be called again once it has returned.
type Client struct {
	config   Config
	address  address
	dialer   dialer
	dialect  dialect
	patience patience
	log      *logrus.Entry
	// password matches the password wherever a pool quotes it. It is nil if that is no secret.
	password *regexp.Regexp

	// These belong to Run's goroutine, and outlast its connections.
	sink   work.Sink
	status work.Status
	// answered says that the pool has spoken Stratum, so the scheme is right; and worked that it has
	// given a job, so the other settings are.
	answered, worked bool
	// loginErr stands from a refused login, the first of which was at loginRefused, to a good one.
	loginErr     error
	loginRefused time.Time
	calibration  *calibration
	// shy leaves mining.extranonce.subscribe out of the next connection: the pool hung up on it.
	shy bool
	// remarks bounds the lines that the pool can put in the log.
	remarks quota

	mu sync.Mutex
	// outbox holds shares on their way to the session. It is nil while there is none.
	outbox chan submission
}

// New checks a Config. It does not connect.
func New(config Config) (*Client, error) {
	address, err := config.complete()
	if err != nil {
		return nil, err
	}
	dialer, err := newDialer(&config, address)
	if err != nil {
		return nil, err
	}
	c := &Client{
		config:   config,
		address:  address,
		dialer:   dialer,
		patience: patienceWithin(config.Timeout),
		log:      config.Log.WithField("pool", address.String()),
		password: passwordPattern(config.Pass),
		remarks:  quota{most: maxRemarksPerMinute, period: time.Minute},
	}
	c.calibration = newCalibration(&c.config, address, c.remark)
	switch config.Protocol.Dialect {
	case work.Bitcoin:
		c.dialect = bitcoin{&c.config}
	case work.Zcash:
		c.dialect = &zcash{config: &c.config, personal: &c.calibration.personal}
	case work.KawPow:
		c.dialect = &kawpow{config: &c.config}
	}
	return c, nil
}

// Run connects, and connects again after every failure. It gives up only on a pool that has never
// given work and keeps refusing: its certificate or the algorithm a few times, or the login for minutes.
func (c *Client) Run(ctx context.Context, sink work.Sink) error {
	c.sink = sink
	c.status = work.Status{URL: c.address.String(), User: c.config.User}
	sink.SetStatus(c.status)
	c.calibration.multiplier.resume()

	delays := backoff.ExponentialBackOff{
		InitialInterval: c.patience.firstRetry, MaxInterval: c.patience.lastRetry, Multiplier: 2, RandomizationFactor: 0.2,
	}
	next, refusals, lastProblem := c.address, 0, ""
	for ctx.Err() == nil {
		healthy, err := c.connect(ctx, next)
		if ctx.Err() != nil {
			break
		}
		err = c.explain(err)
		problem := c.clean(err.Error())
		c.report(false, problem)

		refusals++
		if c.worked || !errors.As(err, new(refusal)) {
			refusals = 0
		}
		if refusals == maxRefusals || !c.worked && errors.Is(err, c.loginErr) && time.Since(c.loginRefused) >= c.patience.login {
			return fmt.Errorf("%s: %s", c.address, problem)
		}
		if healthy {
			delays.Reset()
		}
		// A pool that stays down for a week is worth one line.
		if healthy || problem != lastProblem {
			c.log.Warnf("%s; connecting again", problem)
		}
		lastProblem = problem

		// A redirect holds for one connection, so the user's own address is never lost.
		delay, moved := delays.NextBackOff(), redirect{to: c.address}
		errors.As(err, &moved)
		next = moved.to
		work.Sleep(ctx, max(delay, moved.wait))
	}
	c.report(false, "")
	return nil //nolint:nilerr // For a Source, the end of ctx is no failure.
}

// explain reads the end of a connection in the light of those before it. After a refused login
// Miningcore hangs up on the miner's address for ten seconds, as a port with another scheme would.
func (c *Client) explain(err error) error {
	if errors.As(err, new(refusedLogin)) {
		if c.loginErr == nil {
			c.loginRefused = time.Now()
		}
		c.loginErr = err
	}
	switch silent, ok := errors.AsType[noReply](err); {
	case ok && c.loginErr != nil:
		return c.loginErr
	case ok && !c.answered && silent.hint != "":
		return fmt.Errorf("%w; %s, and if it has just refused a login, wait", err, silent.hint)
	default:
		return err
	}
}

// connect runs one session to its end, and says whether it was of use.
func (c *Client) connect(ctx context.Context, to address) (healthy bool, err error) {
	dialCtx, cancel := context.WithTimeout(ctx, c.patience.dial)
	conn, err := c.dialer.dial(dialCtx, to)
	cancel()
	if err != nil {
		return false, err
	}
	s := newSession(c, conn, to)
	c.setOutbox(s.outbox)
	err = s.run(ctx)
	c.setOutbox(nil)
	c.sink.SetJob(nil)
	if ctx.Err() != nil {
		err = errors.New("the miner left before the verdict")
	}
	s.abandonShares(err)
	return s.healthy, err
}

// Submit queues a share for the connection that its job came from.
func (c *Client) Submit(share work.Share, done func(work.Verdict)) {
	if err := c.enqueue(submission{share, done}); err != nil {
		done(work.Unsent(err.Error()))
	}
}

func (c *Client) enqueue(s submission) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.outbox == nil {
		return errors.New(reasonDisconnected)
	}
	select {
	case c.outbox <- s:
		return nil
	default:
		return fmt.Errorf("more than %d shares are waiting for the pool; ask it for a higher difficulty", maxPendingShares)
	}
}

func (c *Client) setOutbox(outbox chan submission) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.outbox = outbox
}

func (c *Client) report(connected bool, problem string) {
	c.status.Connected, c.status.Problem = connected, problem
	c.sink.SetStatus(c.status)
}

// remark logs something that the pool said or did.
func (c *Client) remark(level logrus.Level, format string, args ...any) {
	if c.remarks.allow() {
		c.log.Log(level, c.clean(fmt.Sprintf(format, args...)))
	}
}

// clean makes text that a pool had a hand in fit to show.
func (c *Client) clean(text string) string {
	if c.password != nil {
		text = c.password.ReplaceAllLiteralString(text, "***")
	}
	return work.Printable(text)
}
