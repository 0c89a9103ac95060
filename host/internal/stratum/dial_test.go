package stratum

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"strings"
	"testing"
	"time"
)

// certificate makes a self-signed one for an address.
func certificate(t *testing.T, ip string, lifetime time.Duration) tls.Certificate {
	t.Helper()
	public, private, _ := ed25519.GenerateKey(rand.Reader)
	template := &x509.Certificate{IPAddresses: []net.IP{net.ParseIP(ip)}, NotAfter: time.Now().Add(lifetime)}
	der, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	if err != nil {
		t.Fatal(err)
	}
	leaf, err := x509.ParseCertificate(der)
	if err != nil {
		t.Fatal(err)
	}
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: private, Leaf: leaf}
}

func TestTLS(t *testing.T) {
	good, other, expired := certificate(t, "127.0.0.1", time.Hour), certificate(t, "127.0.0.2", time.Hour), certificate(t, "127.0.0.1", -time.Hour)
	fingerprint := func(c tls.Certificate) string { return fmt.Sprintf("%x", sha256.Sum256(c.Leaf.Raw)) }
	for name, c := range map[string]struct {
		served       tls.Certificate
		trusted      bool
		pin, failure string
	}{
		"trusted":           {served: good, trusted: true},
		"pinned":            {served: other, pin: fingerprint(other)},
		"pinned by openssl": {served: good, pin: strings.ReplaceAll(fmt.Sprintf("% X", sha256.Sum256(good.Leaf.Raw)), " ", ":") + "\r\n"},
		"self-signed":       {served: good, failure: "use --tls-fingerprint " + fingerprint(good)},
		"another host's":    {served: other, trusted: true, failure: "valid for 127.0.0.2"},
		"expired":           {served: expired, trusted: true, failure: "expired"},
		"not the pinned":    {served: good, trusted: true, pin: fingerprint(other), failure: fingerprint(good) + ", not the pinned one"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t, Config{URL: "stratum+ssl://127.0.0.1:PORT", Fingerprint: c.pin}, func(client *Client) {
				client.dialer.roots = x509.NewCertPool()
				if c.trusted {
					client.dialer.roots.AddCert(c.served.Leaf)
				}
			})
			listener := tls.NewListener(s.listener, &tls.Config{Certificates: []tls.Certificate{c.served}})
			if c.failure == "" {
				pool := s.acceptOn(listener)
				pool.expectAccepted(pool.start(), 0)
				return
			}
			for range maxRefusals {
				if line, err := s.acceptOn(listener).lines.ReadString('\n'); err == nil {
					t.Fatalf("the client sent %s", line)
				}
			}
			s.expectFailure(c.failure)
		})
	}
}

func TestWrongSchemeIsNamed(t *testing.T) {
	pool := newScene(t, Config{URL: "stratum+tls://127.0.0.1:PORT"}).accept()
	pool.say(setTarget)
	pool.expectShown("if this port has no TLS, write stratum+tcp://")

	pool = newScene(t, Config{}).accept()
	pool.expect("mining.subscribe")
	pool.hangUp()
	pool.expectShown("if this is its TLS port, write stratum+ssl://")
}

// socks plays a proxy's part of RFC 1928 and 1929, and gives the login and the destination.
// The test then plays the pool on the same connection, so no name is ever looked up.
func (p *peer) socks(admit bool) (login, destination string) {
	p.Helper()
	read := func(n int) []byte {
		data := make([]byte, n)
		if _, err := io.ReadFull(p.lines, data); err != nil {
			p.Fatal(err)
		}
		return data
	}
	counted := func() string { return string(read(int(read(1)[0]))) }
	write := func(data ...byte) { _, _ = p.Write(data) }

	read(1)
	counted()
	write(5, 2)
	read(1)
	login = counted() + " " + counted()
	if !admit {
		write(1, 1)
		return login, ""
	}
	write(1, 0)
	if kind := read(4)[3]; kind != 3 {
		p.Fatalf("the proxy got an address of kind %d, not a name", kind)
	}
	destination = fmt.Sprint(counted(), ":", binary.BigEndian.Uint16(read(2)))
	write(5, 0, 0, 1, 0, 0, 0, 0, 0, 0)
	return login, destination
}

func TestProxyResolvesTheName(t *testing.T) {
	proxy := listen(t)
	s := newScene(t, Config{URL: "localhost:PORT", Proxy: "socks5://alice:s%40cret@" + proxy.Addr().String()})
	s.acceptOn(proxy).socks(false)
	s.expectShown("through the proxy " + proxy.Addr().String() + ": username/password authentication failed")

	pool := s.acceptOn(proxy)
	if login, destination := pool.socks(true); login != "alice s@cret" || destination != "localhost:"+portOf(s.listener) {
		t.Errorf("the proxy got the login %q and the destination %q", login, destination)
	}
	pool.expectAccepted(pool.start(), 0)
	if shown := s.shown(); strings.Contains(shown, "alice") || strings.Contains(shown, "cret") {
		t.Errorf("the user saw the proxy's login:\n%s", shown)
	}
}

// The client reaches "localhost" only through the test's proxy, and 127.0.0.1 is the other host.
func TestRedirects(t *testing.T) {
	for _, c := range []struct{ policy, params, want string }{
		{"", ``, "localhost:HOME"},
		{"never", ``, "localhost:HOME"},
		{"", `"LocalHost",AWAY,0`, "localhost:AWAY"},
		{"", `"","AWAY"`, "localhost:AWAY"},
		{"", `"127.0.0.1",AWAY,0`, ""},
		{"never", `"localhost",AWAY,0`, ""},
	} {
		t.Run(c.policy+"["+c.params+"]", func(t *testing.T) {
			proxy := listen(t)
			s := newScene(t, Config{URL: "localhost:PORT", Proxy: "u:p@" + proxy.Addr().String(), Redirect: c.policy})
			ports := strings.NewReplacer("HOME", portOf(s.listener), "AWAY", portOf(listen(t)))
			pool := s.acceptOn(proxy)
			pool.socks(true)
			job := pool.start()
			pool.say(`{"id":1,"method":"client.reconnect","params":[` + ports.Replace(c.params) + `]}`)
			if c.want == "" {
				s.expectShown("refused the pool's redirect")
				pool.expectAccepted(job, 0)
				return
			}
			// After the redirect has had its turn, the client goes back to the user's address.
			for _, want := range []string{c.want, "localhost:HOME"} {
				pool = s.acceptOn(proxy)
				if _, got := pool.socks(true); got != ports.Replace(want) {
					t.Errorf("the client went to %s, want %s", got, ports.Replace(want))
				}
				pool.start()
				pool.hangUp()
			}
		})
	}
}

func TestRedirectToAnotherHostIfAllowed(t *testing.T) {
	away, err := net.Listen("tcp", "127.0.0.2:0")
	if err != nil {
		t.Skip("this system has one loopback address")
	}
	defer func() { _ = away.Close() }()
	s := newScene(t, Config{Redirect: "any"})
	pool := s.accept()
	pool.start()
	asked := time.Now()
	pool.say(notify("client.reconnect", `"127.0.0.2",`+portOf(away)+`,0.2`))
	s.acceptOn(away).start()
	if waited := time.Since(asked); waited < 200*time.Millisecond {
		t.Errorf("the client waited %v, want the pool's 200ms", waited)
	}
}
