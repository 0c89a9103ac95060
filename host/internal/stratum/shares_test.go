package stratum

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"adit/host/internal/work"
)

func TestVerdicts(t *testing.T) {
	pool := newScene(t, Config{}).accept()
	job := pool.start()
	for i, c := range []struct {
		reply          string
		outcome        work.Outcome
		reason, advice string
	}{
		{`"result":false`, work.Rejected, "no reason given", "personalization"},
		{`"result":true,"error":[23,"low"]`, work.Rejected, "low", "check that -a"},
		{`"result":true,"error":null`, work.Accepted, "", ""},
		{`"result":true`, work.Accepted, "", ""},
		{`"result":true,"error":[]`, work.Accepted, "", ""},
		{`"result":null,"error":[22,"duplicate share"]`, work.Rejected, "duplicate share", "seen them before"},
		{`"result":false,"error":[23,"Invalid time rolling",null]`, work.Rejected, "Invalid time rolling", "clock"},
		{`"result":false,"error":[20,"missing or invalid workername"]`, work.Rejected, "missing or invalid workername", "--user"},
		{`"result":false,"error":[25,"Invalid share",null]`, work.Rejected, "Invalid share", "--pers auto"},
		{`"result":false,"error":null,"reject-reason":"Above target 2"`, work.Rejected, "Above target 2", "likely its own"},
		{`"error":{"code":-1,"message":"Low difficulty"}`, work.Rejected, "Low difficulty", "likely its own"},
		{`"error":"Bad\u001b[2J\r\nnonce\u202e"`, work.Rejected, "Bad[2J nonce", ""},
		{`"error":[23]`, work.Rejected, "error [23]", "likely its own"},
		{`"result":"true"`, work.Rejected, "no reason given", ""},
		{`"result":null,"error":[21,"Too late",""]`, work.Stale, "Too late", ""},
		{`"error":{"code":21,"message":"Gone"}`, work.Stale, "Gone", ""},
		{`"error":[-2,"Job '1f' not found",null]`, work.Stale, "Job '1f' not found", ""},
		{`"result":false,"reject-reason":"Stale"`, work.Stale, "Stale", ""},
	} {
		verdict := pool.submit(job, uint64(i))
		pool.say(fmt.Sprintf(`{"id":%s,%s}`, pool.expect("mining.submit").ID, c.reply))
		if got := await(t, "verdict", verdict); got.Outcome != c.outcome || got.Reason != c.reason || !strings.Contains(got.Advice, c.advice) {
			t.Errorf("%s gives %+v, want %d %q", c.reply, got, c.outcome, c.reason)
		}
	}
}

func TestRepliesAreMatchedByID(t *testing.T) {
	pool := newScene(t, Config{}).accept()
	job := pool.start()
	pool.expectAccepted(job, 9)
	first, second := pool.submit(job, 0), pool.submit(job, 1)
	a, b := pool.expect("mining.submit"), pool.expect("mining.submit")
	// A notice is no reply, whatever its id, and a second reply changes nothing.
	pool.say(fmt.Sprintf(`{"id":%s,"method":"mining.set_version_mask","params":["1fffe000"]}`, a.ID), `{"id":999,"result":true}`)
	pool.reply(b, "true")
	pool.reply(b, "false")
	pool.reply(a, "false")
	pool.expectOutcome(first, work.Rejected)
	pool.expectOutcome(second, work.Accepted)
	pool.sync()
}

func TestLargeSharesAreSpacedOut(t *testing.T) {
	pool := newScene(t, Config{}).accept()
	job := pool.start()
	pool.expectAccepted(job, 9)
	for range 8 {
		pool.submitShare(work.Share{Job: job, Header: job.Header, Solution: make([]byte, 1344)})
	}
	for range 4 {
		a, b := pool.expect("mining.submit"), pool.expect("mining.submit")
		pool.sync()
		pool.reply(a, "true")
		pool.reply(b, "true")
	}
}

func TestHeldShareWaitsForNoTick(t *testing.T) {
	pool := newScene(t, Config{}, func(c *Client) { c.patience.window, c.patience.tick = 20*time.Millisecond, time.Hour }).accept()
	job := pool.start()
	for range 8 {
		pool.submitShare(work.Share{Job: job, Header: job.Header, Solution: make([]byte, 1344)})
	}
	for range 8 {
		pool.expect("mining.submit")
	}
}

func TestCutConnectionSettlesEveryShare(t *testing.T) {
	s := newScene(t, Config{})
	pool := s.accept()
	old := pool.start()
	sent := pool.submit(old, 0)
	pool.expect("mining.submit")
	pool.hangUp()
	s.expectIdle()
	s.expectOutcome(sent, work.Unanswered)
	s.expectOutcome(s.submit(old, 1), work.Stale)

	pool = s.accept()
	job := pool.start()
	s.expectOutcome(s.submit(old, 2), work.Stale)
	pool.expectAccepted(job, 2)
}

func TestPoolThatStopsAnsweringIsDropped(t *testing.T) {
	s := newScene(t, Config{}, func(c *Client) { c.patience.verdict = time.Second })
	pool := s.accept()
	job := pool.start()

	// One lost reply is no reason to leave.
	pool.expectAccepted(job, 9)
	lost := pool.submit(job, 0)
	pool.expect("mining.submit")
	pool.expectAccepted(job, 1)
	s.expectOutcome(lost, work.Unanswered)
	pool.sync()

	s.expectOutcome(pool.submit(job, 2), work.Unanswered)
	s.expectShown("the pool has answered no share for 1s")
	s.accept().start()
}

func TestForgottenLoginIsMadeAgain(t *testing.T) {
	s := newScene(t, Config{})
	pool := s.accept()
	verdict := pool.submit(pool.start(), 0)
	pool.say(fmt.Sprintf(`{"id":%s,"result":null,"error":[24,"unauthorized worker",null]}`, pool.expect("mining.submit").ID))
	s.expectOutcome(verdict, work.Rejected)
	s.accept().start()
}

func TestWaitingSharesAreBounded(t *testing.T) {
	pool := newScene(t, Config{}).accept()
	job := pool.start()
	var verdicts []<-chan work.Verdict
	for position := range uint64(maxPendingShares + 100) {
		verdicts = append(verdicts, pool.submit(job, position))
	}
	if got := await(t, "verdict", verdicts[len(verdicts)-1]); got.Outcome != work.Stale || !strings.Contains(got.Reason, "more than 4096 shares") {
		t.Errorf("past the limit the verdict is %+v", got)
	}
	pool.stop()
	pool.expectEnd()
	if i := slices.IndexFunc(verdicts[:len(verdicts)-1], func(v <-chan work.Verdict) bool { return len(v) == 0 }); i >= 0 {
		t.Errorf("share %d has no verdict after Run", i)
	}
}

func TestStoppingWaitsForVerdicts(t *testing.T) {
	pool := newScene(t, Config{}, func(c *Client) { c.patience.farewell = time.Hour }).accept()
	verdict := pool.submit(pool.start(), 0)
	pool.stop()
	r := pool.expect("mining.submit")
	pool.sync()
	pool.reply(r, "true")
	pool.expectOutcome(verdict, work.Accepted)
	pool.expectEnd()
}
