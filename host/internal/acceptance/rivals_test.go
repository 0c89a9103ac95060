//go:build linux

package acceptance

import (
	"bufio"
	"cmp"
	"crypto/tls"
	"encoding/json"
	"encoding/pem"
	"flag"
	"io"
	"net"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"adit/host/internal/algo"
	"adit/host/internal/demopool"
	"adit/host/internal/work"
	"adit/internal/testenv"
)

var toAShare = flag.Bool("to-a-share", false, "mine every start line and recipe to an accepted share")

// A standIn is the demo pool behind a door that notes the login, and may speak TLS.
type standIn struct {
	*demopool.Pool
	algorithm, address string
	// certificate is the file that has a miner trust the door.
	certificate string
	// probes is how many shares a miner may spend on finding the pool's multiplier.
	probes    int
	lastLogin atomic.Value
}

func newStandIn(t *testing.T, algorithm, personal string, encrypted bool) *standIn {
	t.Helper()
	a, err := algo.Lookup(algorithm)
	check(t, err)
	config := demopool.Config{Algorithm: a, CPU: true, JobInterval: time.Hour}
	if len(personal) == len(config.Personal) {
		config.Personal = work.Personal([]byte(personal))
	}
	s := &standIn{algorithm: a.Name, probes: len(a.Protocol.HigherMultipliers), certificate: t.TempDir() + "/pool.pem"}
	s.Pool, err = demopool.Start(config)
	check(t, err)
	t.Cleanup(s.Close)
	door, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	t.Cleanup(func() { _ = door.Close() })
	if s.address = door.Addr().String(); encrypted {
		lender := httptest.NewTLSServer(nil)
		lender.Close()
		check(t, os.WriteFile(s.certificate, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw}), 0o600))
		door = tls.NewListener(door, &tls.Config{Certificates: lender.TLS.Certificates})
	}
	go func() {
		for miner, err := door.Accept(); err == nil; miner, err = door.Accept() {
			go s.pass(miner)
		}
	}()
	return s
}

func (s *standIn) pass(miner net.Conn) {
	defer func() { _ = miner.Close() }()
	pool, err := net.Dial("tcp", strings.TrimPrefix(s.URL(), "stratum+tcp://"))
	if err != nil {
		return
	}
	defer func() { _ = pool.Close() }()
	go func() { _, _ = io.Copy(miner, pool) }()
	for lines := bufio.NewScanner(miner); lines.Scan(); {
		var request struct {
			Method string
			Params []string
		}
		if json.Unmarshal(lines.Bytes(), &request) == nil && request.Method == "mining.authorize" {
			s.lastLogin.Store(strings.Join(request.Params, " "))
		}
		_, _ = io.WriteString(pool, lines.Text()+"\n")
	}
}

// login gives the user and the password.
func (s *standIn) login() string {
	login, _ := s.lastLogin.Load().(string)
	return login
}

// command runs a line in a shell.
func (s *standIn) command(t *testing.T, line string) *exec.Cmd {
	t.Helper()
	command := outside(t, "sh", "-c", "exec "+line)
	command.Env = append(command.Env, "SSL_CERT_FILE="+s.certificate, "PATH="+filepath.Dir(builtMiner(t))+":"+os.Getenv("PATH"))
	return command
}

// serves follows a line to an accepted share, or to its first job where a share would take long.
func (s *standIn) serves(t *testing.T, line, login string) {
	t.Helper()
	miner, end := s.command(t, line), "new job"
	if *toAShare || s.algorithm == cheap {
		end = "share accepted"
	}
	pipe, err := miner.StderrPipe()
	check(t, err)
	check(t, miner.Start())
	var log strings.Builder
	for lines := bufio.NewScanner(pipe); !strings.Contains(log.String(), end) && lines.Scan(); {
		log.WriteString(lines.Text() + "\n")
	}
	_, _ = miner.Process.Kill(), miner.Wait()
	wantText(t, log.String(), " "+s.algorithm, end)
	if s.login() != login || s.Counts().Invalid > s.probes {
		t.Errorf("%s: the pool got the login %q, want %q; its counts are %+v", line, s.login(), login, s.Counts())
	}
}

func TestStartLines(t *testing.T) {
	t.Parallel()
	text, err := os.ReadFile("testdata/start-lines.txt")
	check(t, err)
	for _, entry := range strings.Split(strings.TrimSpace(string(text)), "\n\n")[1:] {
		rows := strings.Split(entry, "\n")
		t.Run(rows[0], func(t *testing.T) {
			want := strings.SplitN(rows[2], " ", 5)
			pool := newStandIn(t, want[1], want[2], want[3] == "tls")
			host, port, _ := net.SplitHostPort(pool.address)
			line := "adit " + strings.NewReplacer("HOST", host, "PORT", port, "API", freePort(t)).Replace(rows[1])
			if want[0] == "corrected" {
				refused := pool.command(t, line)
				out, _ := refused.CombinedOutput()
				_, corrected, found := strings.Cut(string(out), ":\n  adit ")
				if !found || refused.ProcessState.ExitCode() != 2 || strings.Contains(string(out), "SECRET") {
					t.Fatalf("%s:\n%s", line, out)
				}
				line = "adit " + strings.ReplaceAll(corrected, "<PASSWORD>", "SECRET")
			}
			pool.serves(t, line, want[4])
		})
	}
}

func TestRecipes(t *testing.T) {
	t.Parallel()
	text, err := os.ReadFile(filepath.Join(testenv.Root(), "docs/pools.md"))
	check(t, err)
	_, section, _ := strings.Cut(string(text), "\n## Recipes")
	section, _, _ = strings.Cut(section, "\n## ")
	recipes := regexp.MustCompile(`(?m)^adit (\S+) (\S+) -o stratum\+(\w+)://(\S+) -u (\S+)(?: -p (\S+))?$`).FindAllStringSubmatch(section, -1)
	if len(recipes) == 0 || len(recipes) != strings.Count(section, "\nadit ") {
		t.Fatalf("%d recipes can be read", len(recipes))
	}
	for _, r := range recipes {
		t.Run(r[4], func(t *testing.T) {
			// A pool that switches between coins names one that is not the algorithm's first.
			algorithm, personal := r[2], "BitcoinZ"
			if r[1] == "--coin" {
				coin, err := algo.LookupCoin(r[2])
				check(t, err)
				algorithm, personal = coin.Algorithm, string(coin.Personal[:])
			}
			pool := newStandIn(t, algorithm, personal, r[3] == "ssl")
			pool.serves(t, strings.Replace(r[0], r[4], pool.address, 1), r[5]+" "+cmp.Or(r[6], "x"))
		})
	}
}
