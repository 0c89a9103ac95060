package stratum

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"time"

	"github.com/sirupsen/logrus"
)

// The ids of the requests that a session makes of its own accord. Shares count on from there.
const (
	idSubscribe = 1 + iota
	idAuthorize
	idExtranonce
	idPing
	idTransactions
)

var (
	errHungUp  = errors.New("the pool closed the connection")
	errNoReply = fmt.Errorf("%w without a reply", errHungUp)
)

// A session is one connection. It subscribes, logs in, and then turns notices into jobs
// (notices.go, jobs.go) and shares into verdicts (shares.go), in whatever order the pool's lines come.
type session struct {
	client *Client
	conn   net.Conn
	pool   address
	// sendErr is the first failure to write. It ends the session.
	sendErr error

	subscribed, authorized bool
	// askedExtranonce says that mining.extranonce.subscribe is unanswered, and may yet make the pool hang up.
	askedExtranonce bool
	// pinged says that the pool has been asked for a sign of life, and has given none since.
	pinged bool
	// healthy says that a share was accepted, or that there was work for a good while.
	healthy bool

	opened, lastHeard time.Time
	// Without work, the session ends at jobDue, for the reason `trouble` if there is one.
	jobDue  time.Time
	trouble error

	// notices bounds the lines that no request asked for.
	notices  quota
	badLines int

	jobBook
	shareBook
}

func newSession(client *Client, conn net.Conn, pool address) *session {
	now := time.Now()
	return &session{
		client: client, conn: conn, pool: pool,
		opened: now, lastHeard: now, jobDue: now.Add(client.patience.firstJob),
		notices:   quota{most: maxNoticesPerSecond, period: time.Second},
		shareBook: shareBook{outbox: make(chan submission, maxPendingShares), lastID: idTransactions},
	}
}

// run ends with the connection closed and the reason why.
func (s *session) run(ctx context.Context) error {
	// Once the miner stops, the shares under way have a moment to get their verdicts.
	defer context.AfterFunc(ctx, func() {
		time.AfterFunc(s.client.patience.farewell, func() { _ = s.conn.Close() })
	})()
	lines := make(chan []byte)
	var readErr error
	go func() {
		defer close(lines)
		readErr = readLines(s.conn, lines)
	}()
	defer func() {
		_ = s.conn.Close()
		for range lines {
			continue
		}
	}()
	ticker := time.NewTicker(s.client.patience.tick)
	defer ticker.Stop()

	s.request(idSubscribe, "mining.subscribe", s.client.dialect.subscribeParams(s.pool)...)
	var err error
	for stopping := ctx.Done(); err == nil; err = cmp.Or(err, s.sendErr) {
		outbox, reopens := s.sendable()
		select {
		case line, open := <-lines:
			if !open {
				return s.explainClose(readErr)
			}
			err = s.receive(line)
		case share := <-outbox:
			s.submit(share)
		case <-reopens:
		case <-ticker.C:
			err = s.checkDeadlines(time.Now())
		case <-stopping:
			stopping = nil
		}
		if err == nil {
			s.recalibrate()
		}
		if ctx.Err() != nil && len(s.outbox) == 0 && len(s.pending) == 0 {
			return ctx.Err()
		}
	}
	return err
}

// readLines passes on every line that is not blank, until the connection ends.
func readLines(conn net.Conn, lines chan<- []byte) error {
	scanner := bufio.NewScanner(conn)
	scanner.Buffer(nil, maxLineBytes)
	for scanner.Scan() {
		if line := bytes.TrimSpace(scanner.Bytes()); len(line) > 0 {
			lines <- bytes.Clone(line)
		}
	}
	return scanner.Err()
}

func (s *session) explainClose(err error) error {
	s.client.shy = s.askedExtranonce
	switch {
	case errors.Is(err, bufio.ErrTooLong):
		return fmt.Errorf("the pool sent a line longer than the limit of %d KiB", maxLineBytes>>10)
	case s.trouble != nil && !s.working():
		return s.trouble
	case !s.subscribed && s.pool.tls:
		return noReply{error: errNoReply}
	case !s.subscribed:
		return noReply{errNoReply, "if this is its TLS port, write stratum+ssl://"}
	case !s.authorized:
		return refusedLogin{fmt.Errorf("%w at the login of %s; check the pool's user and password", errHungUp, s.client.config.User)}
	case err != nil:
		return fmt.Errorf("the connection broke: %w", cause(err))
	default:
		return errHungUp
	}
}

func (s *session) checkDeadlines(now time.Time) error {
	wait := &s.client.patience
	switch {
	case !s.working() && now.After(s.jobDue):
		return cmp.Or(s.trouble, fmt.Errorf("the pool sent no %s within %v", s.awaited(), wait.firstJob))
	case now.Sub(s.lastHeard) > wait.silence:
		return fmt.Errorf("the pool has been silent for %v", wait.silence)
	case s.working() && now.Sub(s.lastHeard) > wait.quiet && !s.pinged:
		// Any reply will do, even an error. NOMP ignores the first request, and Miningcore the second.
		s.pinged = true
		s.request(idPing, "mining.ping")
		s.request(idTransactions, "mining.get_transactions")
	case s.working() && now.Sub(s.opened) > wait.healthy:
		s.healthy, s.askedExtranonce = true, false
	}
	return s.expireShares(now)
}

// awaited names what the session lacks for its first job.
func (s *session) awaited() string {
	switch {
	case !s.subscribed:
		return "reply"
	case !s.authorized:
		return "reply to the login"
	case s.waiting != nil:
		return "target"
	default:
		return "job"
	}
}

func (s *session) receive(line []byte) error {
	m, err := parseMessage(line)
	if err != nil {
		return s.skip(line, err)
	}
	s.lastHeard, s.badLines, s.pinged, s.client.answered = time.Now(), 0, false, true
	if m.Method != "" {
		return cmp.Or(s.countNotice(), s.handleNotice(m))
	}
	id, _ := m.ID.whole(s.lastID)
	switch share := s.takePending(id); {
	case share != nil:
		return s.handleVerdict(share, m)
	case id == idSubscribe && !s.subscribed:
		return s.handleSubscribed(m)
	case id == idAuthorize && s.subscribed && !s.authorized:
		return s.handleAuthorized(m)
	case id == idExtranonce:
		// Any answer will do: the request is optional.
		s.askedExtranonce = false
	case id == idPing, id == idTransactions, m.Error.isTrue():
		// A sign of life. NOMP's has no id, and the error `true`.
	case m.failed():
		_, text := m.failure()
		s.complain(fmt.Errorf("the pool reports: %s", text))
	}
	return s.countNotice()
}

// skip passes over a broken line, unless it may have set the target or the extranonce: to mine on
// without that would make every share wrong.
func (s *session) skip(line []byte, err error) error {
	s.badLines++
	mayBeTerms := bytes.Contains(line, []byte("mining.set_")) || s.working() && cutShort(line)
	if mayBeTerms || errors.Is(err, errTooDeep) || s.badLines > maxBadLinesInARow {
		return err
	}
	s.complain(err)
	return s.countNotice()
}

// complain logs a fault that the session can live with, and keeps the first as the likely reason
// should no work come.
func (s *session) complain(err error) {
	s.client.remark(logrus.WarnLevel, "%v", err)
	s.trouble = cmp.Or(s.trouble, err)
}

func (s *session) countNotice() error {
	if !s.notices.allow() {
		return fmt.Errorf("the pool sent more than %d jobs and notices in one second", maxNoticesPerSecond)
	}
	return nil
}

func (s *session) handleSubscribed(m *message) (err error) {
	result := m.Result.list()
	if m.failed() || len(result) == 0 {
		_, text := m.failure()
		return fmt.Errorf("the pool refused the subscription (%s); check --algo and the pool's port", text)
	}
	if s.extranonce, err = s.client.dialect.parseExtranonce(result[1:], nil); err != nil {
		return err
	}
	s.subscribed = true
	s.request(idAuthorize, "mining.authorize", s.client.config.User, s.client.config.Pass)
	return nil
}

func (s *session) handleAuthorized(m *message) error {
	c := s.client
	if m.failed() || m.Result.null() || string(m.Result) == "false" {
		_, text := m.failure()
		return refusedLogin{fmt.Errorf("the pool refused the login of %s (%s); check the pool's user and password", c.config.User, text)}
	}
	s.authorized, c.loginErr = true, nil
	c.log.Infof("logged in as %s", c.config.User)
	c.report(true, "")
	if !c.config.NoExtranonceSubscribe && !c.shy {
		s.askedExtranonce = true
		s.request(idExtranonce, "mining.extranonce.subscribe")
	}
	c.shy = false
	s.issueWaiting()
	return nil
}

// request sends a request and gives its size.
func (s *session) request(id int, method string, params ...any) int {
	return s.send(struct {
		ID     int    `json:"id"`
		Method string `json:"method"`
		Params []any  `json:"params"`
	}{id, method, append([]any{}, params...)})
}

// answer replies to the pool's request, but never to a notice without an id: yiimp would hang up.
func (s *session) answer(to *message, result string) {
	if !to.ID.null() {
		s.send(map[string]any{"id": to.ID, "result": result, "error": nil})
	}
}

func (s *session) send(message any) int {
	var line bytes.Buffer
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false) // Not every pool's parser knows \u escapes, and passwords have & in them.
	err := cmp.Or(encoder.Encode(message), s.conn.SetWriteDeadline(time.Now().Add(s.client.patience.verdict)))
	if err == nil {
		_, err = s.conn.Write(line.Bytes())
	}
	if err != nil && s.sendErr == nil {
		s.sendErr = s.explainClose(err)
	}
	return line.Len()
}
