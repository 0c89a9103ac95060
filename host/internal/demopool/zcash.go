package demopool

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"

	"adit/host/internal/work"
)

// zcash serves ZIP 301, and names the parameters and personalization in each job as s-nomp does.
type zcash struct {
	protocol *work.Protocol
	personal work.Personal
}

func (z zcash) leastTries(cpu bool) (float64, bool) {
	switch {
	case cpu:
		return 1, true
	case z.protocol.N < 128:
		return 256, false // A GPU solves the small sets by the hundred thousand.
	}
	return 2, false
}

func (zcash) subscribeResult(extranonce []byte) []any {
	return []any{nil, hex.EncodeToString(extranonce)}
}

func (zcash) extranonceParams(extranonce []byte) []any {
	return []any{hex.EncodeToString(extranonce)}
}

func (zcash) targetNotice(tries float64) (string, any, work.Target) {
	target := work.TargetFromWork(tries)
	return "mining.set_target", fmt.Sprintf("%064x", target.Int()), target
}

// fields are version, previous block, merkle root, reserved field, time and bits.
func (zcash) fields(j *job) [][]byte {
	reserved := work.SHA256(j.previous)
	return [][]byte{{4, 0, 0, 0}, j.previous, j.seed, reserved[:], binary.LittleEndian.AppendUint32(nil, j.time), {0xff, 0xff, 0x00, 0x1d}}
}

func (z zcash) jobParams(j *job, clean bool) []any {
	params := []any{j.id}
	for _, field := range z.fields(j) {
		params = append(params, hex.EncodeToString(field))
	}
	return append(params, clean, fmt.Sprintf("%d_%d", z.protocol.N, z.protocol.K), string(z.personal[:]))
}

// rebuild takes time, nonce and the solution with its length.
func (z zcash) rebuild(j *job, params [][]byte) (header, solution []byte, err error) {
	n, k := z.protocol.N, z.protocol.K
	size := (n/(k+1) + 1) << k / 8
	if err := checkSizes(params, 4, 32-len(j.extranonce), len(work.WithLength(make([]byte, size)))); err != nil {
		return nil, nil, err
	}
	solution = params[2][len(params[2])-size:]
	switch {
	case binary.LittleEndian.Uint32(params[0]) != j.time:
		return nil, nil, errors.New("ntime out of range")
	case !bytes.Equal(params[2], work.WithLength(solution)):
		return nil, nil, errors.New("incorrect size of solution")
	}
	return slices.Concat(append(z.fields(j), j.extranonce, params[1])...), solution, nil
}
