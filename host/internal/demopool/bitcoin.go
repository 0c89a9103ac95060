package demopool

import (
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"

	"adit/host/internal/work"
)

// What every Bitcoin-style job has in common.
const (
	blockVersion    = 0x20000000
	blockBits       = 0x1b00ffff
	extranonce2Size = 4
	heavyReward     = 300
	heavyVoteLimit  = 1024
)

// bitcoin serves Stratum v1, with the additions of Heavycoin's pool where the header has votes.
type bitcoin struct{ protocol *work.Protocol }

func (bitcoin) leastTries(cpu bool) (float64, bool) {
	if cpu {
		return 1 << 16, false
	}
	return 1 << 22, false
}

func (b bitcoin) subscribeResult(extranonce []byte) []any {
	return append([]any{[][]string{{"mining.notify", "demo"}}}, b.extranonceParams(extranonce)...)
}

func (bitcoin) extranonceParams(extranonce []byte) []any {
	return []any{hex.EncodeToString(extranonce), extranonce2Size}
}

func (b bitcoin) targetNotice(tries float64) (string, any, work.Target) {
	difficulty := tries * b.protocol.Multiplier / (1 << 32)
	return "mining.set_difficulty", difficulty, work.TargetFromDifficulty(difficulty, b.protocol.Multiplier)
}

// transactions makes up the two halves of a coinbase and a merkle branch.
func (bitcoin) transactions(j *job) (before, after []byte, branch []work.Hash) {
	return j.seed[:20], j.seed[20:], []work.Hash{work.SHA256(j.seed), work.SHA256d(j.seed)}
}

func (b bitcoin) jobParams(j *job, clean bool) []any {
	previous := ""
	for word := range slices.Chunk(j.previous, 4) {
		previous += fmt.Sprintf("%08x", binary.LittleEndian.Uint32(word))
	}
	before, after, branch := b.transactions(j)
	var siblings []string
	for _, sibling := range branch {
		siblings = append(siblings, hex.EncodeToString(sibling[:]))
	}
	params := []any{
		j.id, previous, hex.EncodeToString(before), hex.EncodeToString(after), siblings,
		fmt.Sprintf("%08x", blockVersion), fmt.Sprintf("%08x", blockBits), fmt.Sprintf("%08x", j.time), clean,
	}
	if b.protocol.Votes {
		params = append(params, fmt.Sprintf("%04x", heavyReward), fmt.Sprintf("%04x", heavyVoteLimit))
	}
	return params
}

// rebuild takes extranonce2, time, nonce and, for Heavycoin, the vote.
func (b bitcoin) rebuild(j *job, params [][]byte) (header, solution []byte, err error) {
	sizes, order := []int{extranonce2Size, 4, 4}, binary.ByteOrder(binary.BigEndian)
	if b.protocol.Votes {
		sizes, order = append(sizes, 2), binary.LittleEndian
	}
	if err := checkSizes(params, sizes...); err != nil {
		return nil, nil, err
	}
	if order.Uint32(params[1]) != j.time {
		return nil, nil, errors.New("ntime out of range")
	}
	before, after, branch := b.transactions(j)
	root := b.protocol.CoinbaseHash(slices.Concat(before, j.extranonce, params[0], after))
	for _, sibling := range branch {
		root = b.protocol.BranchHash(slices.Concat(root[:], sibling[:]))
	}
	le := binary.LittleEndian
	header = slices.Concat(le.AppendUint32(nil, blockVersion), j.previous, root[:])
	for _, word := range []uint32{j.time, blockBits, order.Uint32(params[2])} {
		header = le.AppendUint32(header, word)
	}
	if b.protocol.Votes {
		vote := binary.BigEndian.Uint16(params[3])
		if vote > heavyVoteLimit {
			return nil, nil, errors.New("vote above the limit")
		}
		header = le.AppendUint16(le.AppendUint16(header, vote), heavyReward)
	}
	return header, nil, nil
}
