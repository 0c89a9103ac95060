package solo

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strings"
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
	current, err := f.fetch(ctx, on)
	if err == nil {
		// Only a node that has caught up can judge them.
		f.outbox.resendSaved(on.network)
		err = f.propose(ctx, current)
	}
	if err != nil {
		return err
	}
	f.greet(current)

	for {
		f.publish(current)
		if err := f.awaitNews(ctx, current); err != nil {
			return err
		}
		if current, err = f.fetch(ctx, on); err != nil {
			return err
		}
	}
}

// awaitNews returns when the tip has moved, or it is time for fresh transactions.
//
// It asks again and again. A long poll would hold one of the node's few RPC threads, even after its
// miner has gone, and four of those shut out submitblock. Nor may it ask by getbestblockhash, which
// a node's rpcwhitelist need not allow.
func (f *follower) awaitNews(ctx context.Context, current *candidate) error {
	if !work.Sleep(ctx, f.timing.gap) {
		return ctx.Err()
	}
	for began := time.Now(); time.Since(began) < f.timing.refresh; {
		select {
		case <-f.outbox.answered:
			return nil
		case <-time.After(f.timing.tip):
		case <-ctx.Done():
			return ctx.Err()
		}
		var info struct{ BestBlockHash *shownHash }
		switch err := f.ask(ctx, &info, "getblockchaininfo"); {
		case err != nil:
			return err
		case info.BestBlockHash == nil && time.Since(began) >= f.timing.poll, info.BestBlockHash != nil && *info.BestBlockHash != *current.Previous:
			return nil
		}
	}
	return nil
}

// A request is the one parameter of getblocktemplate.
type request struct {
	Mode         string   `json:"mode,omitempty"`
	Capabilities []string `json:"capabilities,omitempty"`
	Rules        []string `json:"rules,omitempty"`
	Data         hexBytes `json:"data,omitempty"`
	WorkID       string   `json:"workid,omitempty"`
}

// noMinerAddress matches what zcashd and Zebra say when they have nobody to pay.
var noMinerAddress = regexp.MustCompile(`miner[ _](address|parameters)`)

// fetch gets a template.
func (n *Node) fetch(ctx context.Context, on *chain) (*candidate, error) {
	// Offered both kinds of coinbase, btcd may choose to pay its own address.
	coinbase := "coinbasevalue"
	if on.coin.nodePays {
		coinbase = "coinbasetxn"
	}
	var t template
	err := n.rpc.call(ctx, &t, "getblocktemplate", request{Capabilities: []string{coinbase, "proposal", "workid"}, Rules: on.coin.rules})
	if answer, ok := errors.AsType[*rpcError](err); ok && on.coin.nodePays && noMinerAddress.MatchString(answer.Message) {
		return nil, refuse("%w; %s", err, on.howToPay("YOUR_ADDRESS"))
	}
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
	now, err := n.fetch(ctx, c.chain)
	if err != nil {
		return err
	}
	if *now.Previous != *c.Previous {
		return errors.New("the chain moved on while a trial block was checked")
	}
	if c.SaplingRoot == nil && strings.Contains(reason, "sapling-root") {
		return refuse("its templates lack the Sapling root (%s); start it with -allowdeprecated=gbt_oldhashes", reason)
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
	status := f.status("")
	status.Connected = true
	f.sink.SetStatus(status)
	log, on := f.config.Log, c.chain
	if !on.coin.nodePays {
		log.Infof("node %s: mining %s from block %d, paying %s", f.rpc.shownURL, on, c.Height, f.config.Address)
		return
	}
	log.Infof("node %s: mining %s from block %d, paying the node's own miner address", f.rpc.shownURL, on, c.Height)
	if on.pay != nil && !bytes.Contains(c.Coinbase.Data, on.pay) {
		log.Warnf("node %s: its blocks do NOT pay --coinbase-addr, since a %s node builds the coinbase; %s",
			f.rpc.shownURL, on.coin.name, on.howToPay(f.config.Address))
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
	f.sink.SetStatus(f.status(err.Error()))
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
