package solo

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"adit/host/internal/work"
	"adit/internal/wholefile"
)

// Limits on a node's answer. A full Bitcoin block is about 10 MiB of JSON with 150,000 values.
const (
	maxAnswerBytes  = 32 << 20
	maxAnswerValues = 500_000
	maxCookieBytes  = 4096
	callTimeout     = 30 * time.Second
)

// The error codes that Bitcoin Core's relatives and btcd share.
const (
	codeInvalidParameter = -8
	codeNoPeers          = -9
	codeSyncing          = -10
	codeUndecodable      = -22
	codeStarting         = -28
	codeMethodNotFound   = -32601
)

var errHungUp = errors.New("the node closed the connection without an answer")

// An rpcError is a node's own answer to a call that failed.
type rpcError struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
}

func (e *rpcError) Error() string {
	return fmt.Sprintf("%s (error %d)", work.Printable(e.Message), e.Code)
}

// codeOf gives the code of a node's own error, and 0 for any other.
func codeOf(err error) int {
	if answer, ok := errors.AsType[*rpcError](err); ok {
		return answer.Code
	}
	return 0
}

// A client speaks JSON-RPC over HTTP to the one address that the user gave.
type client struct {
	http *http.Client
	url  string
	// shownURL lacks the login, and the path, where hosted nodes keep a key.
	shownURL               string
	user, pass, cookieFile string
	agent                  string
}

// newClient's errors never quote a URL, since one that does not parse may hold a password anywhere.
func newClient(config *Config) (*client, error) {
	c := &client{user: config.User, pass: config.Pass, cookieFile: config.CookieFile, agent: config.Agent}
	address, err := url.Parse(strings.TrimSpace(config.URL))
	if err != nil || !IsURL(config.URL) || address.Hostname() == "" || strings.Contains(address.Path+address.RawQuery+address.Fragment, "@") {
		return nil, errors.New("a node's URL looks like http://127.0.0.1:8332; give a login that holds / ? # or % with --user and --pass")
	}
	address.User = nil
	c.url, c.shownURL = address.String(), address.Scheme+"://"+address.Host

	transport := &http.Transport{IdleConnTimeout: 10 * time.Second, MaxResponseHeaderBytes: 64 << 10}
	if config.Proxy != "" {
		proxy, err := url.Parse(strings.TrimSpace(config.Proxy))
		if err != nil || proxy.Scheme != "socks5" && proxy.Scheme != "socks5h" || proxy.Hostname() == "" {
			return nil, errors.New("--proxy looks like socks5://127.0.0.1:9050 or socks5://USER:PASS@HOST:PORT")
		}
		transport.Proxy = http.ProxyURL(proxy)
	}
	c.http = &http.Client{
		Transport:     transport,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	return c, nil
}

// call decodes a method's result into `result`.
func (c *client) call(ctx context.Context, result any, method string, params ...any) error {
	ctx, cancel := context.WithTimeoutCause(ctx, callTimeout, fmt.Errorf("no answer in %v", callTimeout))
	defer cancel()
	// btcd answers a request without "jsonrpc" with an empty body.
	body, err := json.Marshal(map[string]any{"jsonrpc": "1.0", "id": 1, "method": method, "params": append([]any{}, params...)})
	if err != nil {
		return err
	}
	status, answer, err := c.post(ctx, body)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		if op, ok := errors.AsType[*net.OpError](err); errors.Is(err, io.EOF) || ok && op.Op == "read" {
			return errHungUp
		}
		err = errors.New(work.Printable(failure.Err.Error()))
	}
	if err != nil {
		return err
	}
	if err := c.checkLogin(status); err != nil {
		return err
	}
	if err := decodeAnswer(status, answer, result); err != nil {
		return fmt.Errorf("%s: %w", method, err)
	}
	return nil
}

func (c *client) post(ctx context.Context, body []byte) (status int, answer []byte, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.url, bytes.NewReader(body))
	if err != nil {
		return 0, nil, err
	}
	user, pass, err := c.login()
	if err != nil {
		return 0, nil, err
	}
	request.SetBasicAuth(user, pass)
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", c.agent)
	response, err := c.http.Do(request)
	if err != nil {
		return 0, nil, err
	}
	answer, err = io.ReadAll(io.LimitReader(response.Body, maxAnswerBytes+1))
	return response.StatusCode, answer, errors.Join(err, response.Body.Close())
}

// login reads the cookie anew for each call, so a restart of the node goes unnoticed.
func (c *client) login() (user, pass string, err error) {
	if c.cookieFile == "" {
		return c.user, c.pass, nil
	}
	cookie, err := wholefile.ReadText(c.cookieFile, maxCookieBytes)
	if unread, is := errors.AsType[*fs.PathError](err); is && unread.Op == "read" {
		return "", "", refuse("cannot read the cookie file: %w", err)
	}
	if err != nil {
		return "", "", fmt.Errorf("no cookie (%w); a node writes one while it runs, unless it is set up with a password or no login", err)
	}
	user, pass, found := strings.Cut(strings.TrimSpace(string(cookie)), ":")
	if !found {
		return "", "", fmt.Errorf("%s does not hold USER:PASSWORD; give the file .cookie in the node's data folder", c.cookieFile)
	}
	return user, pass, nil
}

func (c *client) checkLogin(status int) error {
	switch {
	case status == http.StatusUnauthorized && c.cookieFile != "":
		return refuse("the node refused the login in %s; check that the cookie is this node's", c.cookieFile)
	case status == http.StatusUnauthorized:
		return refuse("the node refused the login; give its rpcuser and rpcpassword with --user and --pass, or use --cookie-file")
	case status == http.StatusForbidden:
		return refuse("the node forbids this call; check its rpcallowip and rpcwhitelist")
	default:
		return nil
	}
}

// decodeAnswer looks at the body before the status: Bitcoin Core sends its errors with 404 and 500.
func decodeAnswer(status int, answer []byte, result any) error {
	if len(answer) > maxAnswerBytes {
		return fmt.Errorf("the answer is over the limit of %d MiB", maxAnswerBytes>>20)
	}
	// Decoded, a list of tiny values takes fifty times its size.
	if bytes.Count(answer, []byte(",")) > maxAnswerValues {
		return fmt.Errorf("the answer is over the limit of %d values", maxAnswerValues)
	}
	var envelope struct {
		Result json.RawMessage `json:"result"`
		Error  *rpcError       `json:"error"`
	}
	err := json.Unmarshal(answer, &envelope)
	switch {
	case err == nil && envelope.Error != nil:
		return envelope.Error
	case err != nil || status != http.StatusOK || envelope.Result == nil:
		return fmt.Errorf("the answer (HTTP %d) is not JSON-RPC; check that the URL is a node's RPC port, and http or https as it is set up", status)
	}
	if err := json.Unmarshal(envelope.Result, result); err != nil {
		return fmt.Errorf("unreadable answer: %s", work.Printable(err.Error()))
	}
	return nil
}
