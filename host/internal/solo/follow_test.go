package solo

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"adit/host/internal/work"
)

func TestTheTipIsFollowedByWhitelistedCallsThatHoldNoThread(t *testing.T) {
	node := newFakeNode(t, "Bitcoin regtest")
	m := newMiner(t, node.URL, nil).start()
	m.jobAt(1)
	eventually(t, "questions for the tip", func() bool { return node.count("getblockchaininfo") > 5 || node.count("longpoll") > 0 })
	node.with(func() { node.extend(shownHash{1}) })
	m.expect(m.submit(m.jobAt(2), 0), work.Accepted)
	m.jobAt(3)
	node.with(func() {
		allowed := []string{"getblocktemplate", "proposal", "submitblock", "junk", "getblockhash", "getblockchaininfo", "getnetworkinfo", "validateaddress"}
		for method := range node.calls {
			if !slices.Contains(allowed, method) {
				t.Errorf("the node was asked by %s", method)
			}
		}
		if fetched := node.calls["getblocktemplate"]; fetched > 4 {
			t.Errorf("%d templates were fetched for three tips", fetched)
		}
	})
}

func TestTemplatesAreRefreshedOnTheSameTip(t *testing.T) {
	node := newFakeNode(t, "Bitcoin regtest")
	m := newMiner(t, node.URL, nil)
	m.timing.refresh = time.Millisecond
	m.start()
	eventually(t, "refreshes", func() bool { return node.count("getblocktemplate") > 5 })
	if job := m.jobAt(1); node.count("proposal") != 1 || job.Clean {
		t.Errorf("%d proposals, clean: %v", node.count("proposal"), job.Clean)
	}
}

func TestANodeThatDoesNotNameItsTipIsAskedForTemplates(t *testing.T) {
	node := newFakeNode(t, "Bitcoin regtest")
	node.answers["getblockchaininfo"] = &rpcError{codeMethodNotFound, "Method not found"}
	m := newMiner(t, node.URL, nil)
	m.timing.poll = 5 * time.Millisecond
	m.start().jobAt(1)
	node.with(func() { node.extend(shownHash{1}) })
	m.jobAt(2)
}

// Zebra answers a wrong login by closing the connection.
func TestHangingUpIsNamedAsAWrongLogin(t *testing.T) {
	node := newFakeNode(t, "Bitcoin regtest")
	node.setDown(true)
	m := newMiner(t, node.URL, nil)
	m.timing.login = 50 * time.Millisecond
	const advice = "as Zebra does at a wrong login; give the file .cookie"
	if err := m.start().outcome(); !strings.Contains(fmt.Sprint(err), advice) || !strings.Contains(m.said(), advice) {
		t.Errorf("Run gave %v, after:\n%s", err, m.said())
	}
}

func TestDevicesIdleInALongOutage(t *testing.T) {
	node := newFakeNode(t, "Bitcoin regtest")
	m := newMiner(t, node.URL, nil)
	m.timing.outage = 20 * time.Millisecond
	m.start().jobAt(1)
	// Once it has mined, not even a refused login ends the run.
	node.with(func() { node.pass = "changed" })
	node.CloseClientConnections()
	eventually(t, "idling", func() bool { return m.current() == nil && strings.Contains(m.said(), "refused the login") })
	node.with(func() { node.pass = password })
	m.jobAt(1)
}

func TestANodeThatIsNotReadyIsWaitedFor(t *testing.T) {
	node := newFakeNode(t, "Bitcoin regtest")
	node.answers["getblocktemplate"] = &rpcError{-10, "Bitcoin Core is in initial sync"}
	m := newMiner(t, node.URL, nil).start()
	eventually(t, "retries", func() bool { return node.count("getblocktemplate") > 3 })
	node.with(func() { delete(node.answers, "getblocktemplate") })
	if m.jobAt(1); strings.Count(m.said(), "initial sync") != 1 {
		t.Errorf("the reason should be logged once:\n%s", m.said())
	}
}

func TestAProposalSpoiledByANewBlockIsMadeAgain(t *testing.T) {
	node := newFakeNode(t, "Bitcoin regtest")
	node.before = func(method string) {
		if delete(node.answers, "proposal"); method == "proposal" && len(node.ids) == 1 {
			node.answers["proposal"] = "bad-prevblk"
			node.extend(shownHash{1})
		}
	}
	newMiner(t, node.URL, nil).start().jobAt(2)
}

func TestTheCookieIsReadAnewAndAsSaved(t *testing.T) {
	node := newFakeNode(t, "Bitcoin regtest")
	cookie := filepath.Join(t.TempDir(), ".cookie")
	m := newMiner(t, node.URL, func(c *Config) { c.CookieFile = cookie }).start()
	eventually(t, "a word on the missing cookie", func() bool { return strings.Contains(m.said(), "no cookie") })
	for i, format := range []string{"__cookie__:%s", "\ufeff__cookie__:%s\r\n"} {
		pass := fmt.Sprint("secret", i)
		node.with(func() { node.pass = pass })
		if err := os.WriteFile(cookie+"~", fmt.Appendf(nil, format, pass), 0o600); err != nil || os.Rename(cookie+"~", cookie) != nil {
			t.Fatal(err)
		}
		m.expect(m.submit(m.jobAt(i+1), 0), work.Accepted)
	}
	if strings.Contains(m.said(), "secret") {
		t.Errorf("the cookie was shown:\n%s", m.said())
	}
}

func TestNoPasswordOrPathIsShown(t *testing.T) {
	node := newFakeNode(t, "Bitcoin regtest")
	node.pass = "secret@1"
	m := newMiner(t, " "+strings.Replace(node.URL, "http", "HTTP", 1)+"/secret-key\r", func(c *Config) { c.Pass = node.pass }).start()
	m.jobAt(1)
	node.setDown(true)
	eventually(t, "a warning", func() bool { return strings.Contains(m.said(), "trying again") })
	if strings.Contains(m.said(), "secret") {
		t.Errorf("the login was shown:\n%s", m.said())
	}
}

func TestAnswersThatAreNotANodes(t *testing.T) {
	var followed atomic.Bool
	for want, serve := range map[string]http.HandlerFunc{
		"(HTTP 200) is not JSON-RPC": func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>") },
		"(HTTP 307) is not JSON-RPC": func(w http.ResponseWriter, r *http.Request) {
			followed.CompareAndSwap(false, r.URL.Path == "/moved")
			http.Redirect(w, r, "/moved", http.StatusTemporaryRedirect)
		},
		"is not JSON-RPC":        func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, strings.Repeat("[", 1<<20)) },
		"limit of 500000 values": func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, strings.Repeat("{},", 1<<20)) },
		"limit of 32 MiB": func(w http.ResponseWriter, _ *http.Request) {
			for err := error(nil); err == nil; {
				_, err = io.WriteString(w, strings.Repeat(" ", 1<<16))
			}
		},
	} {
		server := httptest.NewServer(serve)
		m := newMiner(t, server.URL, nil)
		m.timing.firstRetry = time.Hour
		m.start()
		eventually(t, want, func() bool { return strings.Contains(m.said(), want) })
		if err := m.stop(); err != nil || followed.Load() {
			t.Errorf("Run gave %v; a redirect was followed: %v", err, followed.Load())
		}
		server.Close()
	}
}
