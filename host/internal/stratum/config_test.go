package stratum

import (
	"math"
	"strings"
	"testing"

	"github.com/sirupsen/logrus"
)

func TestURLs(t *testing.T) {
	for url, want := range map[string]string{
		"pool.example:3333":                          "stratum+tcp://pool.example:3333",
		"\t STRATUM+TCP://Pool.Example:3333/\r\n":    "stratum+tcp://pool.example:3333",
		"stratum+tcp://pool.example:3333/#xnsub":     "stratum+tcp://pool.example:3333",
		"stratum+ssl://127.0.0.1:443":                "stratum+ssl://127.0.0.1:443",
		"stratum+tls://[::1]:443":                    "stratum+ssl://[::1]:443",
		"stratum+tcp://me:secret@pool.example:65535": "stratum+tcp://pool.example:65535",
	} {
		if c, err := New(Config{Log: logrus.New(), Protocol: sha256d, URL: url, User: "u"}); err != nil || c.address.String() != want {
			t.Errorf("%q gives %v, want %s", url, err, want)
		}
	}
}

func TestBadConfigs(t *testing.T) {
	const url = "pool.example:3333"
	for want, config := range map[string]Config{
		"is empty":                      {URL: " "},
		"has no port":                   {URL: "stratum+tcp://pool.example"},
		"has no host":                   {URL: ":3333"},
		"not from 1 to 65535":           {URL: "pool.example:70000"},
		"not a host and a port number":  {URL: "pool.example:port"},
		"square brackets":               {URL: "::1:3333"},
		`unknown scheme "stratum2+tcp"`: {URL: "stratum2+tcp://me:secret@" + url},
		"URL cannot be read (in a":      {URL: "me:secret/@" + url},
		"proxy's URL cannot be read":    {URL: url, Proxy: "socks5://secret:1#@localhost:1"},
		"proxy's URL has no port":       {URL: url, Proxy: "socks5://me:secret@localhost"},
		"only SOCKS5":                   {URL: url, Proxy: "http://me:secret@localhost:1"},
		"with -u":                       {URL: url, User: " "},
		"the limit is 4096":             {URL: url, Pass: strings.Repeat("secret", 1000)},
		"factor is -1":                  {URL: url, DiffFactor: -1},
		"factor is NaN":                 {URL: url, DiffFactor: math.NaN()},
		"factor is +Inf":                {URL: url, DiffFactor: math.Inf(1)},
		"same-host, any or never":       {URL: url, Redirect: "yes"},
		"timeout is -1ns":               {URL: url, Timeout: -1},
		"fingerprint but no TLS":        {URL: url, Fingerprint: strings.Repeat("ab", 32)},
		"64 hex digits":                 {URL: "ssl://" + url, Fingerprint: strings.Repeat("ab", 20)},
	} {
		config.Protocol = sha256d
		if config.User == "" {
			config.User = "u"
		}
		if _, err := New(config); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%+v gives the error %v, want %q", config, err, want)
		}
	}
}
