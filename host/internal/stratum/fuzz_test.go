package stratum

import (
	"bytes"
	"encoding/json"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/sirupsen/logrus/hooks/test"

	"adit/host/internal/work"
)

// A tape is a connection that leads nowhere, and the sink of the session on it.
type tape struct {
	net.Conn
	*testing.T
	job *work.Job
}

func (*tape) SetWriteDeadline(time.Time) error { return nil }

func (t *tape) Write(line []byte) (int, error) {
	if !json.Valid(line) || bytes.IndexByte(line, '\n') != len(line)-1 {
		t.Errorf("the client wrote %q", line)
	}
	return len(line), nil
}

func (t *tape) SetJob(job *work.Job) { t.job = job }

func (t *tape) SetStatus(status work.Status) { t.checkText(status.Problem + status.Message) }

func (t *tape) checkText(text string) {
	if strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r >= 0x7f && r < 0xa0 }) {
		t.Errorf("the user would see %q", text)
	}
}

// FuzzSession feeds a session any lines at all, and submits a share after each. Every job must be
// fit to mine, and every share must get one verdict. A session does not dial: its Client does.
func FuzzSession(f *testing.F) {
	const loggedIn = `{"id":1,"result":[null,"0102",4]}` + "\n" + `{"id":2,"result":true}` + "\n"
	for _, lines := range [][]string{
		{setTarget, zcashJob("a", 1, `true,"144_5","BitcoinZ"`), `{"id":6,"result":true}`, notify("mining.set_extranonce", `"05"`), zcashJob("a", 1, "false")},
		{notify("mining.set_difficulty", "0.5"), bitcoinJob("a", 1, `true,"012c","0400"`), `{"id":6,"error":[21,"stale",null]}`},
		{kawpowJob("a", 1, "7500", 7500), `{"id":6,"result":true}`, notify("mining.set_extranonce", `"05"`), kawpowJob("b", 2, "0", 0)},
		{bitcoinJob("a", 1, "true"), `{"id":6,"error":{"code":1,"message":"no"}}`, `{"id":7,"reject-reason":"no"}`},
		{notify("client.show_message", `"\u001b"`), `{"id":[1],"method":"client.get_version"}`, notify("client.reconnect", `"",1,2`)},
	} {
		f.Add(loggedIn + strings.Join(lines, "\n"))
	}
	f.Fuzz(func(t *testing.T, conversation string) {
		for _, protocol := range []*work.Protocol{equihash144, sha256d, heavy, ravencoin} {
			playTape(&tape{T: t}, protocol, conversation)
		}
	})
}

func playTape(t *tape, protocol *work.Protocol, conversation string) {
	log, logs := test.NewNullLogger()
	c, err := New(Config{Protocol: protocol, URL: "127.0.0.1:1", User: "u", AutoPersonal: true, Log: log})
	if err != nil {
		t.Fatal(err)
	}
	c.sink = t
	s, unsettled := newSession(c, t, c.address), 0
	for i, line := range strings.Split(conversation, "\n") {
		if s.receive([]byte(line)) != nil {
			break
		}
		s.recalibrate()
		if job := t.job; job != nil {
			position := uint64(i) % job.Space()
			header := job.HeaderAt(protocol, position)
			if len(header) != protocol.HeaderSize() {
				t.Fatalf("a header has %d bytes", len(header))
			}
			t.checkText(job.ID)
			unsettled++
			s.submit(submission{work.Share{Job: job, Position: position, Header: header}, func(v work.Verdict) {
				unsettled--
				t.checkText(v.Reason)
			}})
		}
	}
	if s.abandonShares(errHungUp); unsettled != 0 {
		t.Errorf("%d shares have no verdict", unsettled)
	}
	for _, entry := range logs.AllEntries() {
		t.checkText(entry.Message)
	}
}

// FuzzURL holds that an address which is shown can be read back, and so has lost any login.
func FuzzURL(f *testing.F) {
	for _, url := range []string{"localhost:1", "stratum+ssl://me:secret@[::1]:443/#x", "tcp://a%20b:1"} {
		f.Add(url)
	}
	f.Fuzz(func(t *testing.T, url string) {
		pool, err := parsePool(url)
		if err != nil {
			return
		}
		if again, err := parsePool(pool.String()); err != nil || again != pool || strings.Contains(pool.String(), "@") {
			t.Errorf("%q is shown as %q, which reads as %v, %v", url, pool, again, err)
		}
	})
}
