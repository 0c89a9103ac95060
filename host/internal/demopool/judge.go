package demopool

import (
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"adit/host/internal/work"
)

// A rejection is why a share or request is refused.
type rejection struct {
	code int
	text string
}

// judge checks the parameters of a mining.submit, and gives nil for a good share.
func (m *miner) judge(raw json.RawMessage) *rejection {
	if !m.loggedIn {
		return &rejection{codeUnauthorized, "unauthorized worker"}
	}
	var params []string
	if json.Unmarshal(raw, &params) != nil || len(params) < 2 {
		return &rejection{codeOther, "the parameters are not a list of strings"}
	}
	at := slices.IndexFunc(m.jobs, func(j *job) bool { return j.id == params[1] })
	if at < 0 {
		return &rejection{codeStale, "job not found"}
	}
	j, algorithm := m.jobs[at], m.pool.config.Algorithm

	var fields [][]byte
	for _, param := range params[2:] {
		field, err := hex.DecodeString(strings.TrimPrefix(param, "0x"))
		if err != nil {
			return &rejection{codeOther, "a parameter is not hex"}
		}
		fields = append(fields, field)
	}
	header, solution, err := m.pool.dialect.rebuild(j, fields)
	if err != nil {
		return &rejection{codeOther, err.Error()}
	}
	// Whether the share meets its own target is another question, with another code.
	anyTarget, hash := &work.Job{Personal: m.pool.config.Personal, Height: j.height, Target: work.EasiestTarget()}, algorithm.Hash(header, solution)
	switch err := algorithm.Check(work.Share{Job: anyTarget, Header: header, Solution: solution, Hash: hash}, true); {
	case err != nil:
		return &rejection{codeOther, "invalid solution: " + err.Error()}
	case !j.target.MetBy(hash):
		return &rejection{codeLowDifficulty, "low difficulty share"}
	case j.shares[hash]:
		return &rejection{codeDuplicate, "duplicate share"}
	}
	j.shares[hash] = true
	m.pace.count(j.target.Work(), time.Now())
	return nil
}

// checkSizes says whether a share has the fields that it should, each with its number of bytes.
func checkSizes(fields [][]byte, sizes ...int) error {
	if !slices.EqualFunc(fields, sizes, func(field []byte, size int) bool { return len(field) == size }) {
		return fmt.Errorf("a share needs fields of %v bytes", sizes)
	}
	return nil
}

func (c *Counts) add(r *rejection) {
	switch {
	case r == nil:
		c.Accepted++
	case r.code == codeStale:
		c.Stale++
	case r.code == codeDuplicate:
		c.Duplicate++
	default:
		c.Invalid++
	}
}
