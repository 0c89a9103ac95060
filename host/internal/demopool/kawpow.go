package demopool

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"time"

	"adit/host/internal/work"
)

// periodTime is how long a KawPow program lasts here. On a real chain that is minutes.
const periodTime = 10 * time.Second

// kawpow serves the dialect of Ravencoin's pools. A job's seed stands for its header's hash.
type kawpow struct{ protocol *work.Protocol }

func (kawpow) leastTries(cpu bool) (float64, bool) {
	if cpu {
		return 16, false
	}
	return 1 << 22, false
}

// prefix is the top of the nonce.
func (kawpow) prefix(extranonce []byte) []byte { return extranonce[:2] }

func (k kawpow) subscribeResult(extranonce []byte) []any {
	return append([]any{nil}, k.extranonceParams(extranonce)...)
}

func (k kawpow) extranonceParams(extranonce []byte) []any {
	return []any{hex.EncodeToString(k.prefix(extranonce))}
}

func (kawpow) targetNotice(tries float64) (string, any, work.Target) {
	return zcash{}.targetNotice(tries)
}

func (k kawpow) jobParams(j *job, clean bool) []any {
	seed := k.protocol.Epochs.SeedAt(j.height)
	return []any{j.id, hex.EncodeToString(j.seed), hex.EncodeToString(seed[:]), fmt.Sprintf("%064x", j.target.Int()), clean, j.height, "1b00ffff"}
}

// rebuild takes nonce, header hash and mix hash.
func (k kawpow) rebuild(j *job, params [][]byte) (header, solution []byte, err error) {
	switch err := checkSizes(params, 8, 32, 32); {
	case err != nil:
		return nil, nil, err
	case !bytes.HasPrefix(params[0], k.prefix(j.extranonce)):
		return nil, nil, errors.New("nonce out of worker range")
	case !bytes.Equal(params[1], j.seed):
		return nil, nil, errors.New("invalid header hash")
	}
	return binary.LittleEndian.AppendUint64(params[1], binary.BigEndian.Uint64(params[0])), params[2], nil
}
