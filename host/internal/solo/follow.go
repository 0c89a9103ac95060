package solo

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"adit/host/internal/work"
)

// keptCandidates is how many jobs back a share can still become a block.
const keptCandidates = 16

// A follower keeps a sink supplied with the node's newest template, for one Run.
type follower struct {
	*Node
	sink   work.Sink
	outbox *outbox

	// templates counts those that became jobs.
	templates int
	// outage idles the devices unless a template comes first. It is nil while the node answers.
	outage *time.Timer
	idled  chan struct{}
	warned time.Time
}

// follow runs until something fails.
func (f *follower) follow(ctx context.Context) error {
	on, err := f.identify(ctx)
	if err != nil {
		return err
	}
	current, err := f.fetch(ctx, on, "")
	if err == nil {
		// Only a node that has caught up can judge them.
		f.outbox.resendSaved(on.network)
		err = f.propose(ctx, current)
	}
	if err != nil {
		return err
	}
	f.greet(current)

	// The long poll stays open until the node answers or the tip moves: Bitcoin Core keeps one of
	// its few threads on a poll that was given up.
	var poll *longPoll
	defer func() { poll.stop() }()
	for {
		f.publish(current)
		if !sleep(ctx, f.timing.gap) {
			return ctx.Err()
		}
		if poll == nil && current.longPolls() {
			poll = f.startLongPoll(ctx, current)
		}
		next, err := f.next(ctx, current, poll)
		if err != nil {
			return err
		}
		if poll != nil && (poll.ended || *next.Previous != *current.Previous) {
			poll.stop()
			poll = nil
		}
		current = next
	}
}

// next waits for the long poll, or asks anew: for fresh transactions, and to see that the node lives.
func (f *follower) next(ctx context.Context, current *candidate, poll *longPoll) (*candidate, error) {
	wait, nudged := f.timing.poll, f.outbox.answered
	var answered <-chan struct{}
	if poll != nil {
		wait, nudged, answered = f.timing.refresh, nil, poll.done
	}
	select {
	case <-answered:
		poll.ended = true
		return poll.candidate, poll.err
	case <-nudged:
	case <-time.After(wait):
	case <-ctx.Done():
	}
	return f.fetch(ctx, current.chain, "")
}

// A longPoll is a request that the node answers once it has a better template.
type longPoll struct {
	cancel context.CancelFunc
	// done is closed when candidate and err are set, and ended is set once they have been taken.
	done      chan struct{}
	candidate *candidate
	err       error
	ended     bool
}

func (f *follower) startLongPoll(ctx context.Context, current *candidate) *longPoll {
	ctx, cancel := context.WithCancel(ctx)
	p := &longPoll{cancel: cancel, done: make(chan struct{})}
	go func() {
		defer close(p.done)
		p.candidate, p.err = f.fetch(ctx, current.chain, current.LongPollID)
		// A node that answers with no news does not hold polls, and must not be asked without pause.
		if p.err == nil && p.candidate.LongPollID == current.LongPollID && *p.candidate.Previous == *current.Previous {
			sleep(ctx, f.timing.poll)
		}
	}()
	return p
}

func (p *longPoll) stop() {
	if p != nil {
		p.cancel()
		<-p.done
	}
}

// A request is the one parameter of getblocktemplate.
type request struct {
	Mode         string   `json:"mode,omitempty"`
	Capabilities []string `json:"capabilities,omitempty"`
	Rules        []string `json:"rules,omitempty"`
	LongPollID   string   `json:"longpollid,omitempty"`
	Data         hexBytes `json:"data,omitempty"`
	WorkID       string   `json:"workid,omitempty"`
}

// fetch gets a template: at once, or with a long poll's id, when there is news.
func (n *Node) fetch(ctx context.Context, on *chain, longPollID string) (*candidate, error) {
	// Offered both kinds of coinbase, btcd may choose to pay its own address.
	coinbase := "coinbasevalue"
	if on.coin.nodePays {
		coinbase = "coinbasetxn"
	}
	call := n.rpc.call
	if longPollID != "" {
		call = n.rpc.await
	}
	var t template
	err := call(ctx, &t, "getblocktemplate", request{
		Capabilities: []string{coinbase, "longpoll", "proposal", "workid"}, Rules: on.coin.rules, LongPollID: longPollID,
	})
	if code := codeOf(err); code == codeMethodNotFound || code == codeInvalidParameter {
		return nil, refusal{err}
	}
	if err != nil {
		return nil, err
	}
	return newCandidate(&t, on)
}

// propose has the node check all of a block but its proof of work, if it can (BIP 23).
func (n *Node) propose(ctx context.Context, c *candidate) error {
	if !slices.Contains(c.Capabilities, "proposal") {
		return nil
	}
	block, err := c.proposal()
	if err != nil {
		return err
	}
	var answer json.RawMessage
	err = n.rpc.call(ctx, &answer, "getblocktemplate", request{Mode: "proposal", Data: block, Rules: c.chain.coin.rules, WorkID: c.WorkID})
	reason := reasonIn(answer)
	switch {
	case codeOf(err) == codeUndecodable:
		reason = err.Error()
	case err != nil || reason == "":
		return err
	}
	// A block that came in meanwhile spoils any proposal, and each node has its own words for that.
	now, err := n.fetch(ctx, c.chain, "")
	if err != nil {
		return err
	}
	if *now.Previous != *c.Previous {
		return errors.New("the chain moved on while a trial block was checked")
	}
	return refuse("it refuses the %s blocks that Adit would mine (%s); update Adit or use a pool", c.chain, reason)
}

// reasonIn reads the result of a proposal or of submitblock. It is empty for a good block.
func reasonIn(answer json.RawMessage) string {
	var reason string
	var delta struct {
		Reason string `json:"reject-reason"`
	}
	switch {
	case json.Unmarshal(answer, &reason) == nil:
	case json.Unmarshal(answer, &delta) == nil:
		reason = delta.Reason
	case string(answer) != "true":
		reason = string(answer)
	}
	return work.Printable(reason)
}

// greet ends an outage, and says what is about to be mined.
func (f *follower) greet(c *candidate) {
	f.endOutage()
	f.warned = time.Time{}
	f.sink.SetStatus(work.Status{URL: f.rpc.shownURL, User: f.config.Address, Connected: true})
	log, on := f.config.Log, c.chain
	if !on.coin.nodePays {
		log.Infof("node %s: mining %s from block %d, paying %s", f.rpc.shownURL, on, c.Height, f.config.Address)
		return
	}
	log.Infof("node %s: mining %s from block %d, paying the node's own miner address", f.rpc.shownURL, on, c.Height)
	if on.pay != nil && !bytes.Contains(c.Coinbase.Data, on.pay) {
		log.Warnf("node %s: its blocks do NOT pay --coinbase-addr, since a %s node builds the coinbase; start it with -mineraddress=%s",
			f.rpc.shownURL, on.coin.name, f.config.Address)
	}
}

// publish hands out a candidate's job. Shares of earlier jobs on the same tip are still blocks.
func (f *follower) publish(c *candidate) {
	f.mu.Lock()
	if last := len(f.candidates) - 1; last >= 0 && *f.candidates[last].Previous == *c.Previous {
		c.round = f.candidates[last].round
	} else {
		c.round, c.job.Clean = &round{}, true
	}
	f.candidates = append(slices.Delete(f.candidates, 0, max(0, len(f.candidates)+1-keptCandidates)), c)
	f.mu.Unlock()
	f.templates++
	f.sink.SetJob(c.job)
}

// lose reports a failure. The last job goes on for a while: a block found meanwhile is kept, and
// is likely still good when the node is back.
func (f *follower) lose(err error) {
	f.sink.SetStatus(work.Status{URL: f.rpc.shownURL, User: f.config.Address, Problem: err.Error()})
	if f.outage == nil {
		idled := make(chan struct{})
		f.idled, f.outage = idled, time.AfterFunc(f.timing.outage, func() {
			f.sink.SetJob(nil)
			close(idled)
		})
	}
}

// endOutage sees to it that the timer's nil job cannot come after the next job.
func (f *follower) endOutage() {
	if f.outage != nil && !f.outage.Stop() {
		<-f.idled
	}
	f.outage = nil
}
