package solo

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"adit/host/internal/work"
)

// maxSending is the most blocks that wait for an answer at once. Further ones wait on disk.
const maxSending = 16

// A round is the race for the block after one tip. Only one block can win it, so while one of the
// miner's is on its way or has been taken, others are not sent.
type round struct{ entered bool }

// Submit implements work.Source.
func (n *Node) Submit(share work.Share, done func(work.Verdict)) {
	c, box, reason := n.enter(share.Job)
	if c == nil {
		done(work.Unsent(reason))
		return
	}
	if box == nil {
		done(n.deliver(nil, c, share))
		return
	}
	go func() {
		defer box.sending.Done()
		done(n.deliver(box, c, share))
	}()
}

// enter claims a job's round, and a place in the outbox if there is one. Without a candidate it says why.
func (n *Node) enter(job *work.Job) (*candidate, *outbox, string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	at := slices.IndexFunc(n.candidates, func(c *candidate) bool { return c.job == job })
	if at < 0 {
		return nil, nil, "its template is gone"
	}
	c := n.candidates[at]
	if c.round.entered {
		return nil, nil, fmt.Sprintf("block %d was already found", c.Height)
	}
	c.round.entered = true
	if n.outbox != nil {
		n.outbox.sending.Add(1)
	}
	return c, n.outbox, ""
}

// deliver saves a share's block and, if there is an outbox, sends it.
func (n *Node) deliver(box *outbox, c *candidate, share work.Share) (verdict work.Verdict) {
	defer func() {
		n.mu.Lock()
		defer n.mu.Unlock()
		c.round.entered = verdict.Outcome != work.Rejected
	}()
	data, err := c.block(share.Position, share.Solution)
	if err != nil {
		return work.Verdict{Outcome: work.Rejected, Reason: err.Error()}
	}
	b := &block{Format: blockFormat, Network: c.chain.String(), Height: c.Height, ID: shownHash(share.Hash), WorkID: c.WorkID, Data: data}
	if c.chain.coin.multiAlgorithm {
		b.ID = shownHash(work.SHA256d(share.Header))
	}
	if box != nil {
		box.known.Store(b.ID, true)
	}
	if path, err := n.store.save(b); err != nil {
		n.config.Log.Errorf("found %v, which is lost if Adit stops before the node has it: %v", b, err)
	} else {
		n.config.Log.Infof("found %v; saved as %s", b, path)
	}
	if box == nil {
		return work.Verdict{Outcome: work.Unanswered, Reason: sentLater}
	}
	return box.send(b)
}

const sentLater = "the block is sent again when mining next starts on this network"

// An outbox sends blocks, for one Run and a little longer.
type outbox struct {
	*Node
	ctx     context.Context
	cancel  context.CancelFunc
	sending sync.WaitGroup
	places  chan struct{}
	// known holds the ids of the blocks on their way, so that none is also sent from disk.
	known sync.Map
	// answered says that a block may have moved the tip.
	answered chan struct{}
}

func (n *Node) openOutbox(ctx context.Context) *outbox {
	box := &outbox{Node: n, places: make(chan struct{}, maxSending), answered: make(chan struct{}, 1)}
	box.ctx, box.cancel = context.WithCancel(context.WithoutCancel(ctx))
	n.mu.Lock()
	defer n.mu.Unlock()
	n.outbox = box
	return box
}

func (n *Node) closeOutbox() {
	n.mu.Lock()
	box := n.outbox
	n.outbox = nil
	n.mu.Unlock()

	defer box.cancel()
	defer time.AfterFunc(n.timing.farewell, box.cancel).Stop()
	box.sending.Wait()
}

// resendSaved sends a network's blocks that an earlier run left unanswered. Only Run may call it.
func (box *outbox) resendSaved(on *network) {
	blocks, err := box.store.pending(on)
	if err != nil {
		box.config.Log.Warnf("some saved blocks cannot be sent again: %s", work.Printable(err.Error()))
	}
	for _, b := range blocks {
		if _, known := box.known.LoadOrStore(b.ID, true); !known {
			box.config.Log.Infof("sending %v again: it was saved and never answered", b)
			box.sending.Go(func() { box.send(b) })
		}
	}
}

// send offers a block until the node judges it or the outbox closes. If the node goes on failing the call itself, the block
// counts as rejected, and stays on disk for the next start.
func (box *outbox) send(b *block) work.Verdict {
	defer box.known.Delete(b.ID)
	unanswered := work.Verdict{Outcome: work.Unanswered, Reason: sentLater}
	select {
	case box.places <- struct{}{}:
		defer func() { <-box.places }()
	default:
		return unanswered
	}
	retry, failing := box.timing.backOff(), time.Now()
	for first := true; ; first = false {
		verdict, err := box.offer(b)
		if err == nil {
			box.settle(b, verdict)
			return verdict
		}
		if !failsCall(err) {
			failing = time.Now()
		} else if time.Since(failing) > box.timing.outage {
			box.config.Log.Warnf("%v is refused: %v; %s", b, err, sentLater)
			return work.Verdict{Outcome: work.Rejected, Reason: err.Error()}
		}
		if first {
			box.config.Log.Warnf("node %s: %v; %v is sent again until it answers", box.rpc.shownURL, err, b)
		}
		if !work.Sleep(box.ctx, retry.NextBackOff()) {
			box.config.Log.Warnf("%v has had no answer; %s", b, sentLater)
			return unanswered
		}
	}
}

// failsCall says that an error comes from a node that is up and ready.
func failsCall(err error) bool {
	_, forbidden := errors.AsType[refusal](err)
	return forbidden || !slices.Contains([]int{0, codeNoPeers, codeSyncing, codeStarting}, codeOf(err))
}

// offer sends a block once. An error means that the node has not judged it.
func (box *outbox) offer(b *block) (work.Verdict, error) {
	params := []any{b.Data}
	if b.WorkID != "" {
		params = append(params, map[string]string{"workid": b.WorkID})
	}
	var answer json.RawMessage
	err := box.rpc.call(box.ctx, &answer, "submitblock", params...)
	if code := codeOf(err); code == codeUndecodable || code == codeInvalidParameter {
		return work.Verdict{Outcome: work.Rejected, Reason: err.Error()}, nil
	}
	if err != nil {
		return work.Verdict{}, err
	}

	reason := reasonIn(answer)
	verdict := work.Verdict{Outcome: outcomeOf(reason), Reason: reason}
	// btcd answers a block that lost the race as it does a winner, and "duplicate" hides the first
	// answer. The chain itself tells; a node that will not show it is taken at its word.
	var winner shownHash
	if verdict.Outcome != work.Rejected && box.rpc.call(box.ctx, &winner, "getblockhash", b.Height) == nil {
		verdict = work.Verdict{Outcome: work.Accepted}
		if winner != b.ID {
			verdict = work.Verdict{Outcome: work.Stale, Reason: fmt.Sprintf("another block %d came first", b.Height)}
		}
	}
	return verdict, nil
}

// outcomeOf sorts BIP 22's reasons, and btcd's sentences.
func outcomeOf(reason string) work.Outcome {
	switch {
	case reason == "" || reason == "duplicate" || strings.HasPrefix(reason, "rejected: already have block"):
		return work.Accepted
	case strings.Contains(reason, "inconclusive") || strings.HasPrefix(reason, "stale"):
		return work.Stale
	default:
		return work.Rejected
	}
}

func (box *outbox) settle(b *block, verdict work.Verdict) {
	state := map[work.Outcome]string{work.Accepted: "accepted", work.Stale: "stale", work.Rejected: "rejected"}[verdict.Outcome]
	if verdict.Outcome == work.Accepted {
		box.config.Log.Infof("%v is accepted", b)
	} else {
		box.config.Log.Warnf("%v is %s: %s", b, state, verdict.Reason)
	}
	if err := box.store.mark(b, state); err != nil {
		box.config.Log.Warnf("%v may be sent again: %v", b, err)
	}
	select {
	case box.answered <- struct{}{}:
	default:
	}
}
