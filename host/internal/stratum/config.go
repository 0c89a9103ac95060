package stratum

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"net"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/sirupsen/logrus"

	"adit/host/internal/work"
)

// Config says which pool to mine on, and how. Only Protocol, URL and User are needed.
type Config struct {
	Protocol *work.Protocol
	// URL is host:port, perhaps after stratum+tcp://, stratum+ssl:// or stratum+tls://.
	URL        string
	User, Pass string
	// Agent is the miner's name and version, such as "adit/1.0".
	Agent string

	// Personal is Equihash's personalization; if zero, the algorithm's own. With AutoPersonal it
	// lasts only until a job names another, or the pool proves to want another.
	Personal     work.Personal
	AutoPersonal bool
	// DiffFactor divides the pool's difficulty. With zero, the client finds the pool's multiplier.
	DiffFactor float64
	// Vote is Heavycoin's. It is lowered to the most that a job allows.
	Vote uint16

	// Proxy is a SOCKS5 proxy: socks5://[user:password@]host:port. It resolves the pool's name.
	Proxy string
	// Fingerprint is the SHA-256 of the pool's certificate, in hex. It replaces the usual checks.
	Fingerprint string
	// Redirect says where a pool may send the miner: "same-host" (the default), "any" or "never".
	Redirect string
	// NoExtranonceSubscribe leaves out the request mining.extranonce.subscribe.
	NoExtranonceSubscribe bool
	// Timeout is how long the pool may be silent. Zero means two minutes.
	Timeout time.Duration

	// Memory keeps what is found out about the pool. It may be nil.
	Memory *Memory

	Log logrus.FieldLogger
}

// The values of Config.Redirect.
const (
	redirectSameHost = "same-host"
	redirectAny      = "any"
	redirectNever    = "never"
)

// complete fills in the defaults, checks the rest and gives the pool's address.
func (c *Config) complete() (address, error) {
	address, err := parsePool(c.URL)
	if err != nil {
		return address, err
	}
	c.User = strings.TrimSpace(c.User)
	c.Agent = cmp.Or(c.Agent, "adit")
	c.Redirect = cmp.Or(strings.ToLower(strings.TrimSpace(c.Redirect)), redirectSameHost)
	c.Timeout = cmp.Or(c.Timeout, defaultTimeout)
	switch {
	case c.User == "":
		err = fmt.Errorf("%s has no user; give your wallet address or account with -u", address)
	case len(c.Pass) > maxPasswordBytes:
		err = fmt.Errorf("the password for %s has %d bytes; the limit is %d", address, len(c.Pass), maxPasswordBytes)
	case !positive(c.factor()) || !positive(1/c.factor()):
		err = fmt.Errorf("the difficulty factor is %v; it must be a number above 0", c.DiffFactor)
	case c.Redirect != redirectSameHost && c.Redirect != redirectAny && c.Redirect != redirectNever:
		err = fmt.Errorf("redirect is %q; it must be %s, %s or %s", c.Redirect, redirectSameHost, redirectAny, redirectNever)
	case c.Timeout < 0:
		err = fmt.Errorf("the timeout is %v; it must be above 0", c.Timeout)
	}
	return address, err
}

// factor is the DiffFactor in force.
func (c *Config) factor() float64 { return cmp.Or(c.DiffFactor, 1) }

func positive(x float64) bool { return x > 0 && !math.IsInf(x, 0) }

// An address is where a pool or proxy listens. It holds no login, so it may be shown.
type address struct {
	host string
	port int
	tls  bool
}

func (a address) hostPort() string { return net.JoinHostPort(a.host, strconv.Itoa(a.port)) }

func (a address) String() string {
	if a.tls {
		return "stratum+ssl://" + a.hostPort()
	}
	return "stratum+tcp://" + a.hostPort()
}

func parsePool(text string) (address, error) {
	u, a, err := parseURL(text, "stratum+tcp")
	if err == nil {
		switch u.Scheme {
		case "stratum+tcp", "stratum", "tcp":
		case "stratum+ssl", "stratum+tls", "stratum+tcps", "ssl", "tls":
			a.tls = true
		default:
			err = fmt.Errorf("has the unknown scheme %q", u.Scheme)
		}
	}
	if err != nil {
		return a, fmt.Errorf("the pool's URL %w; write stratum+tcp://HOST:PORT, or stratum+ssl://HOST:PORT for TLS", err)
	}
	return a, nil
}

// parseURL reads [scheme://][login@]host:port. Its errors never quote a login, nor anything that
// a badly escaped login could have spilt into.
func parseURL(text, defaultScheme string) (*url.URL, address, error) {
	text = strings.TrimSpace(text)
	if text == "" {
		return nil, address{}, errors.New("is empty")
	}
	if !strings.Contains(text, "://") {
		text = defaultScheme + "://" + text
	}
	u, err := url.Parse(text)
	if strings.Contains(text, "@") && (err != nil || strings.Contains(u.Path+u.RawQuery+u.Fragment, "@")) {
		return nil, address{}, errors.New("cannot be read (in a login, write / ? # % and space as %2F %3F %23 %25 %20)")
	}
	if err != nil {
		return nil, address{}, errors.New("is not a host and a port number")
	}
	port, err := strconv.ParseUint(u.Port(), 10, 16)
	switch {
	case u.Hostname() == "":
		err = errors.New("has no host")
	case strings.Contains(u.Hostname(), ":") && !strings.HasPrefix(u.Host, "["):
		err = errors.New("has too many colons (an IPv6 address goes in square brackets)")
	case u.Port() == "":
		err = errors.New("has no port")
	case err != nil || port == 0:
		err = errors.New("has a port that is not from 1 to 65535")
	}
	return u, address{host: strings.ToLower(u.Hostname()), port: int(port)}, err
}
