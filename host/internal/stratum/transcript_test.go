package stratum

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sirupsen/logrus"

	"adit/host/internal/algo"
	"adit/host/internal/search"
	"adit/host/internal/work"
	"adit/internal/testenv"
)

// A transcript is a recorded conversation with real pool software.
type transcript struct {
	Algorithm, Personalization string
	DifficultyMultiplier       float64
	Lines                      []struct{ From, Text string }
	Shares                     []recordedShare
}

type recordedShare struct {
	ID                     int
	Header, Solution, Hash testenv.Hex
	Verdict, Note, Wire    string
}

func transcripts(t testing.TB) map[string]*transcript {
	paths, _ := filepath.Glob(filepath.Join(testenv.Shared(t, "transcripts"), "*.json"))
	all := map[string]*transcript{}
	for _, path := range paths {
		if name := filepath.Base(path); !strings.HasPrefix(name, "solo-") {
			all[name] = new(transcript)
			testenv.ReadShared(t, "transcripts/"+name, all[name])
		}
	}
	return all
}

func TestEveryRecordedLineParses(t *testing.T) {
	for name, tr := range transcripts(t) {
		c, err := New(Config{Log: logrus.New(), Protocol: sha256d, URL: "127.0.0.1:1", User: "u"})
		if strings.HasPrefix(tr.Algorithm, "equihash") {
			p := *equihash144
			_, _ = fmt.Sscanf(tr.Algorithm, "equihash %d,%d", &p.N, &p.K)
			c, err = New(Config{Log: logrus.New(), Protocol: &p, URL: "127.0.0.1:1", User: "u", AutoPersonal: true})
		}
		if err != nil {
			t.Fatal(err)
		}
		c.remarks.most = 0
		for _, line := range tr.Lines {
			m, err := parseMessage([]byte(line.Text))
			switch {
			case err != nil || line.From != "pool":
			case m.Method == "mining.notify":
				_, err = c.dialect.parseJob(m.Params.list(), extranonce{free: 32})
			case m.Method == c.dialect.targetMethod():
				_, err = c.dialect.parseTarget(m.Params.list())
			case m.Result.list() != nil:
				_, err = c.dialect.parseExtranonce(m.Result.list()[1:], nil)
			}
			if err != nil {
				t.Errorf("%s: %.100s: %v", name, line.Text, err)
			}
		}
	}
}

// Each conversation with shares is played to a real Client. It must build the recorded header,
// judge the hash as the pool did, send the recorded words and read the recorded verdict.
func TestTranscriptsReplay(t *testing.T) {
	for name, tr := range transcripts(t) {
		if len(tr.Shares) == 0 || tr.Algorithm == "scrypt" {
			continue
		}
		t.Run(name, func(t *testing.T) {
			algorithm, err := algo.Lookup(tr.Algorithm)
			if err != nil {
				t.Fatal(err)
			}
			config := Config{Protocol: &algorithm.Protocol, AutoPersonal: true, Vote: 0x0123}
			if tr.DifficultyMultiplier != 0 {
				config.DiffFactor = tr.DifficultyMultiplier / algorithm.Protocol.Multiplier
			}
			r := replay{peer: newScene(t, config).accept(), algorithm: algorithm, transcript: tr, jobs: map[string]*work.Job{}}
			r.play()
			if r.replayed == 0 {
				t.Error("no share was replayed")
			}
		})
	}
}

type replay struct {
	*peer
	*transcript
	algorithm *search.Algorithm
	jobs      map[string]*work.Job
	replayed  int
}

// Shares that the recording miner spoilt on purpose, or that use what this client does not.
var notReplayed = []string{
	"last bit of the solution flipped", "solution of another nonce", "whole 32-byte nonce sent",
	"solution sent without its length prefix", "nonce sent in header byte order", "miner used the other coinbase hash",
	"extranonce2 too short", "rolled version bits", "time and nonce big-endian, as other coins send them", "only the nonce big-endian",
}

func (r *replay) play() {
	for _, line := range r.Lines {
		var m request
		if err := json.Unmarshal([]byte(line.Text), &m); err != nil {
			r.Fatal(err)
		}
		switch {
		case line.From == "pool" && m.Method != "":
			r.say(line.Text)
		case m.Method == "mining.subscribe":
			r.answer(r.expect(m.Method), m)
			r.reply(r.expect("mining.authorize"), "true")
			r.expect("mining.extranonce.subscribe")
		case m.Method == "mining.submit":
			share := r.Shares[slices.IndexFunc(r.Shares, func(s recordedShare) bool { return fmt.Sprint(s.ID) == string(m.ID) })]
			if !slices.Contains(notReplayed, share.Note) {
				r.playShare(m, share)
			}
		}
	}
}

// answer gives the client the pool's reply to a recorded request, and says whether there was one.
func (r *replay) answer(sent, recorded request) bool {
	for _, line := range r.Lines {
		var reply map[string]json.RawMessage
		if line.From == "pool" && json.Unmarshal([]byte(line.Text), &reply) == nil && bytes.Equal(reply["id"], recorded.ID) {
			reply["id"] = sent.ID
			text, _ := json.Marshal(reply)
			r.say(string(text))
			return true
		}
	}
	return false
}

func (r *replay) playShare(recorded request, want recordedShare) {
	r.sync()
	for len(r.scene.jobs) > 0 {
		job := r.job()
		r.jobs[job.ID] = job
	}
	share := r.rebuild(value(recorded.Params).list(), want)
	r.checkHash(share, want)
	r.replayed++

	// The client would hold back a hash that is too high, and the verdict on it is wanted here.
	share.Hash = work.Hash{}
	verdict := r.submitShare(share)
	if want.Note == "share for the previous block" {
		r.expectOutcome(verdict, work.Stale)
		return
	}
	sent := r.expect("mining.submit")
	if !bytes.Equal(sent.Params, recorded.Params) {
		r.Errorf("share %d is sent as\n%s, want\n%s", want.ID, sent.Params, recorded.Params)
	}
	switch {
	case !r.answer(sent, recorded):
	case want.Verdict == "accepted" || want.Wire != "":
		r.expectOutcome(verdict, work.Accepted)
	default:
		if got := await(r.T, "verdict", verdict); got.Outcome != work.Rejected || "rejected: "+got.Reason != want.Verdict {
			r.Errorf("share %d has the verdict %+v, want %q", want.ID, got, want.Verdict)
		}
	}
}

// rebuild finds the position that a recorded submit names.
func (r *replay) rebuild(params values, want recordedShare) work.Share {
	p, job := &r.algorithm.Protocol, r.jobs[params[1].text()]
	share := work.Share{Job: job, Solution: want.Solution}
	if p.Dialect == work.Zcash {
		nonce, _ := params[3].hex()
		share.Position = binary.LittleEndian.Uint64(nonce)
	} else {
		extranonce, _ := params[2].hex()
		nonce := binary.LittleEndian.Uint32(want.Header[work.BitcoinNonceOffset:])
		share.Position = uint64(binary.BigEndian.Uint32(extranonce))<<32 | uint64(nonce)
	}
	share.Header = job.HeaderAt(p, share.Position)
	if !bytes.Equal(share.Header, want.Header) {
		r.Fatalf("share %d has the header\n%x, want\n%x", want.ID, share.Header, []byte(want.Header))
	}
	share.Hash = r.algorithm.Hash(share.Header, share.Solution)
	return share
}

func (r *replay) checkHash(share work.Share, want recordedShare) {
	if got := reversed(share.Hash[:]); want.Hash != nil && !bytes.Equal(got, want.Hash) {
		r.Errorf("share %d has the hash %x, want %x", want.ID, got, []byte(want.Hash))
	}
	tooHigh := strings.Contains(want.Note, "above the target") || strings.Contains(strings.ToLower(want.Verdict), "low difficulty")
	if share.Job.Target.MetBy(share.Hash) == tooHigh {
		r.Errorf("share %d (%s) is on the wrong side of the target", want.ID, want.Verdict)
	}
	// A hash's Check would refuse the share that is too high.
	if err := r.algorithm.Check(share, true); err != nil && (share.Solution != nil || !tooHigh) {
		r.Errorf("share %d: %v", want.ID, err)
	}
}

func TestRecordedJobOfAnotherAlgorithmIsRefusedByName(t *testing.T) {
	var flux transcript
	testenv.ReadShared(t, "transcripts/public-flux-ten-fields.json", &flux)
	s := newScene(t, Config{}, func(c *Client) { c.patience.betterJob = 0 })
	for range maxRefusals {
		pool := s.accept()
		pool.login(`[null,"01"]`)
		pool.say(setTarget, flux.Lines[0].Text)
	}
	s.expectFailure("jobs for Equihash 125,4, not equihash144_5")
}
