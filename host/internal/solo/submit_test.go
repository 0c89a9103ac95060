package solo

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"adit/host/internal/work"
)

func TestABlockIsOnDiskBeforeItIsSent(t *testing.T) {
	node := newFakeNode(t, "Bitcoin regtest")
	m := newMiner(t, node.URL, nil)
	onDisk := 0
	node.extra["workid"] = "w7"
	node.before = func(method string) {
		if method == "submitblock" {
			onDisk = m.saved(pending)
		}
	}
	m.expect(m.submit(m.start().jobAt(1), 5<<32|9), work.Accepted)
	node.with(func() {
		if onDisk != 1 || m.saved(pending) != 0 || m.saved("accepted") != 1 {
			t.Errorf("%d pending when sent; then %d pending and %d accepted", onDisk, m.saved(pending), m.saved("accepted"))
		}
		if got := string(node.submitted[1]); got != `{"workid":"w7"}` {
			t.Errorf("the second parameter is %s", got)
		}
	})
}

func TestVerdicts(t *testing.T) {
	for _, c := range []struct {
		answer any
		want   work.Outcome
		state  string
	}{
		{nil, work.Accepted, "accepted"},
		{"duplicate", work.Accepted, "accepted"},
		{"rejected: already have block 1856", work.Accepted, "accepted"},
		{"inconclusive", work.Stale, "stale"},
		{"duplicate-inconclusive", work.Stale, "stale"},
		{"stale-prevblk", work.Stale, "stale"},
		{"duplicate-invalid", work.Rejected, "rejected"},
		{"high-hash\x1b[2J", work.Rejected, "rejected"},
		{false, work.Rejected, "rejected"},
		{&rpcError{codeUndecodable, "Block decode failed"}, work.Rejected, "rejected"},
	} {
		node := newFakeNode(t, "Bitcoin regtest")
		node.answers["submitblock"] = c.answer
		m := newMiner(t, node.URL, nil).start()
		job := m.jobAt(1)
		m.expect(m.submit(job, 0), c.want)
		if m.saved(c.state) != 1 || strings.Contains(m.said(), "x1b") {
			t.Errorf("after %v: %d blocks are %s\n%s", c.answer, m.saved(c.state), c.state, m.said())
		}
		// Only a rejection leaves the height open.
		if c.want != work.Rejected {
			c.want = work.Stale
		}
		m.expect(m.submit(job, 1), c.want)
		if sent := node.count("submitblock"); (sent == 2) != (c.want == work.Rejected) {
			t.Errorf("after %v: %d blocks were sent", c.answer, sent)
		}
	}
}

func TestABlockThatLostTheRaceIsStaleWhateverTheNodeSays(t *testing.T) {
	node := newFakeNode(t, "Bitcoin regtest")
	m := newMiner(t, node.URL, nil).start()
	old := m.jobAt(1)
	node.with(func() { node.extend(shownHash{1}) })
	if !m.jobAt(2).Clean {
		t.Error("the job of a new tip is not clean")
	}
	m.expect(m.submit(old, 0), work.Stale)
	m.expect(m.submit(&work.Job{Header: old.Header}, 0), work.Stale)
}

func TestABlockIsSentUntilTheNodeJudgesIt(t *testing.T) {
	node := newFakeNode(t, "Bitcoin regtest")
	m := newMiner(t, node.URL, nil).start()
	job := m.jobAt(1)
	node.setDown(true)
	verdict := m.submit(job, 0)
	eventually(t, "a failed try", func() bool { return strings.Contains(m.said(), "sent again until it answers") })
	m.expect(m.submit(job, 1), work.Stale)

	node.with(func() { node.answers["submitblock"], node.down = &rpcError{-28, "Loading block index"}, false })
	eventually(t, "tries while the node starts", func() bool { return node.count("submitblock") > 2 })
	node.with(func() { delete(node.answers, "submitblock") })
	m.expect(verdict, work.Accepted)
	m.jobAt(2)
}

func TestABlockWhoseCallKeepsFailingIsRejectedAndKept(t *testing.T) {
	for _, answer := range []any{http.StatusForbidden, &rpcError{-25, "Disk space is too low"}} {
		node := newFakeNode(t, "Bitcoin regtest")
		node.answers["submitblock"] = answer
		m := newMiner(t, node.URL, nil)
		m.timing.outage = 50 * time.Millisecond
		m.expect(m.submit(m.start().jobAt(1), 0), work.Rejected)
		if m.saved("pending") != 1 {
			t.Errorf("after %v the block is not kept:\n%s", answer, m.said())
		}
	}
}

func TestTheNextRunSendsWhatWasLeft(t *testing.T) {
	node := newFakeNode(t, "Bitcoin regtest")
	first := newMiner(t, node.URL, nil).start()
	job := first.jobAt(1)
	node.setDown(true)
	verdict := first.submit(job, 0)
	if err := first.stop(); err != nil || len(verdict) != 1 {
		t.Fatalf("Run gave %v, and %d verdicts by then", err, len(verdict))
	}
	first.expect(verdict, work.Unanswered)

	dir := first.config.BlockDir
	for name, text := range map[string]string{
		"bitcoin-regtest-7-aa.pending.json": `{"format": 2, "data": []}`,
		"bitcoin-regtest-8-bb.pending.json": `{"format": 1, "net`,
		"zcash-mainnet-9-cc.pending.json":   `{"format": 1, "network": "Zcash mainnet", "data": "00"}`,
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	node.setDown(false)
	second := newMiner(t, node.URL, func(c *Config) { c.BlockDir = dir }).start()
	eventually(t, "the saved block", func() bool { return second.saved("accepted") == 1 })
	second.jobAt(2)
	if said := second.said(); node.count("submitblock") != 1 || second.saved(pending) != 3 || !strings.Contains(said, "newer Adit") || !strings.Contains(said, "damaged") {
		t.Errorf("%d sent, %d left\n%s", node.count("submitblock"), second.saved(pending), said)
	}
}

func TestABlockFoundAfterTheEndIsSaved(t *testing.T) {
	node := newFakeNode(t, "Bitcoin regtest")
	m := newMiner(t, node.URL, nil).start()
	job := m.jobAt(1)
	if err := m.stop(); err != nil || m.current() != nil {
		t.Fatalf("Run gave %v, and left the job %v", err, m.current())
	}
	m.expect(m.submit(job, 0), work.Unanswered)
	m.start().jobAt(2)
}

func TestABlockThatCannotBeSavedIsStillSent(t *testing.T) {
	node := newFakeNode(t, "Bitcoin regtest")
	file := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(file, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	m := newMiner(t, node.URL, func(c *Config) { c.BlockDir = file }).start()
	m.expect(m.submit(m.jobAt(1), 0), work.Accepted)
	if !strings.Contains(m.said(), "cannot write") {
		t.Errorf("the log is silent:\n%s", m.said())
	}
}
