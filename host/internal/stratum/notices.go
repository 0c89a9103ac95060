package stratum

import (
	"cmp"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/sirupsen/logrus"
)

// handleNotice acts on what the pool sends of its own accord. An unknown method is ignored.
func (s *session) handleNotice(m *message) error {
	c, params := s.client, m.Params.list()
	switch m.Method {
	case "mining.notify":
		s.handleJob(params)
	case c.dialect.targetMethod():
		target, err := c.dialect.parseTarget(params)
		if err != nil {
			return err
		}
		s.handleTarget(target)
	case "mining.set_target", "mining.set_difficulty":
		s.handleForeignTarget(m.Method)
	case "mining.set_extranonce":
		extranonce, err := c.dialect.parseExtranonce(params, s.extranonce)
		if err != nil {
			return err
		}
		s.extranonce = extranonce
	case "client.reconnect":
		return s.handleRedirect(params)
	case "client.show_message":
		if text := c.clean(params.at(0).text()); text != c.status.Message {
			c.status.Message = text
			c.remark(logrus.InfoLevel, "the pool says: %s", text)
			c.sink.SetStatus(c.status)
		}
	case "client.get_version":
		s.answer(m, c.config.Agent)
	case "mining.ping":
		s.answer(m, "pong")
	}
	return nil
}

// handleForeignTarget hears the other dialect's way of setting the target. There is no agreed way
// from one to the other, and a guess would lose shares unseen. Miningcore sends both, the foreign
// one first, so it is no fault unless the proper one is missing.
func (s *session) handleForeignTarget(method string) {
	c := s.client
	err := refuse("the pool sends %s, where %s needs %s; check --algo and the pool's port", method, c.config.Protocol.Algorithm, c.dialect.targetMethod())
	switch {
	case s.target != nil, c.dialect.targetMethod() == "":
	case c.dialect.defaultTarget() == nil:
		s.trouble = cmp.Or(s.trouble, err)
	default:
		s.complain(err)
	}
}

// A redirect ends a session, and says where and when the next one starts.
type redirect struct {
	to   address
	wait time.Duration
}

func (r redirect) Error() string { return "the pool asks for a new connection to " + r.to.hostPort() }

// handleRedirect reads [host, port, wait], of which any may be left out. TLS stays as it is.
func (s *session) handleRedirect(params values) error {
	r := redirect{to: s.pool}
	if host := params.at(0).text(); host != "" {
		r.to.host = strings.ToLower(host)
	}
	if port, ok := params.at(1).whole(math.MaxUint16); ok && port > 0 {
		r.to.port = port
	}
	if seconds, ok := params.at(2).number(); ok && seconds > 0 {
		r.wait = time.Duration(min(seconds, maxRedirectWait.Seconds()) * float64(time.Second))
	}
	switch policy := s.client.config.Redirect; {
	case r.to == s.pool, policy == redirectAny, policy == redirectSameHost && r.to.host == s.pool.host:
		return r
	default:
		s.complain(fmt.Errorf("refused the pool's redirect to %s; --redirect %s would allow it", r.to.hostPort(), redirectAny))
		return nil
	}
}
