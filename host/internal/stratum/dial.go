package stratum

import (
	"context"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/hex"
	"errors"
	"fmt"
	"net"
	"os"
	"strings"

	"golang.org/x/net/proxy"
)

// A dialer opens connections: directly or through a proxy, plain or under TLS.
type dialer struct {
	transport proxy.ContextDialer
	// via names the proxy in errors.
	via string
	// pin is the SHA-256 of the one certificate to accept. If nil, roots must vouch for it.
	pin *[sha256.Size]byte
	// roots is nil for the system's.
	roots *x509.CertPool
}

func newDialer(config *Config, pool address) (d dialer, err error) {
	d.transport = &net.Dialer{}
	if config.Proxy != "" {
		if d.transport, d.via, err = parseProxy(config.Proxy); err != nil {
			return d, fmt.Errorf("the proxy's URL %w; write socks5://HOST:PORT or socks5://USER:PASSWORD@HOST:PORT", err)
		}
	}
	if config.Fingerprint == "" {
		return d, nil
	}
	if !pool.tls {
		return d, fmt.Errorf("%s has a TLS fingerprint but no TLS; write stratum+ssl://%s", pool, pool.hostPort())
	}
	pin, err := hex.DecodeString(strings.Join(strings.Fields(strings.ReplaceAll(config.Fingerprint, ":", "")), ""))
	if err != nil || len(pin) != sha256.Size {
		return d, fmt.Errorf("the TLS fingerprint of %s must be the certificate's SHA-256: 64 hex digits, with or without colons", pool)
	}
	d.pin = (*[sha256.Size]byte)(pin)
	return d, nil
}

func parseProxy(text string) (transport proxy.ContextDialer, via string, err error) {
	u, at, err := parseURL(text, "socks5")
	if err != nil {
		return nil, "", err
	}
	if u.Scheme != "socks5" && u.Scheme != "socks5h" {
		return nil, "", fmt.Errorf("has the scheme %q, and only SOCKS5 is spoken", u.Scheme)
	}
	socks, err := proxy.FromURL(u, &net.Dialer{})
	transport, ok := socks.(proxy.ContextDialer)
	if err != nil || !ok {
		return nil, "", errors.New("cannot be used")
	}
	return transport, " through the proxy " + at.hostPort(), nil
}

func (d *dialer) dial(ctx context.Context, to address) (net.Conn, error) {
	conn, err := d.transport.DialContext(ctx, "tcp", to.hostPort())
	if err != nil {
		return nil, fmt.Errorf("cannot connect%s: %w", d.via, cause(err))
	}
	if !to.tls {
		return conn, nil
	}
	secure := tls.Client(conn, d.tlsConfig(to.host))
	if err := secure.HandshakeContext(ctx); err != nil {
		_ = conn.Close()
		return nil, explainTLS(err)
	}
	return secure, nil
}

func (d *dialer) tlsConfig(host string) *tls.Config {
	config := &tls.Config{ServerName: host, RootCAs: d.roots, MinVersion: tls.VersionTLS12}
	if d.pin != nil {
		config.InsecureSkipVerify = true // VerifyConnection makes a stricter check in its place.
		config.VerifyConnection = func(state tls.ConnectionState) error {
			if got := sha256.Sum256(state.PeerCertificates[0].Raw); got != *d.pin {
				return refuse("the pool's certificate has the fingerprint %x, not the pinned one", got)
			}
			return nil
		}
	}
	return config
}

func explainTLS(err error) error {
	var untrusted *tls.CertificateVerificationError
	switch {
	case errors.As(err, &untrusted):
		return refuse("the pool's certificate is not trusted (%.120v); if the pool confirms it, use --tls-fingerprint %x",
			untrusted.Err, sha256.Sum256(untrusted.UnverifiedCertificates[0].Raw))
	case errors.As(err, new(refusal)):
		return err
	default:
		return noReply{fmt.Errorf("TLS failed (%w)", cause(err)), "if this port has no TLS, write stratum+tcp://"}
	}
}

// cause drops the addresses that package net puts before an error. One of them is a port that
// differs every time, and would make the same failure look new.
func cause(err error) error {
	for op := (*net.OpError)(nil); errors.As(err, &op) && op.Err != nil; {
		err = op.Err
	}
	if call, is := errors.AsType[*os.SyscallError](err); is {
		return call.Err
	}
	return err
}
