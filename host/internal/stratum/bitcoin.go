package stratum

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"slices"

	"adit/host/internal/work"
)

// bitcoin is the dialect of Stratum v1. Its numbers are big-endian, the reverse of header order.
type bitcoin struct{ config *Config }

func (b bitcoin) subscribeParams(address) []any { return []any{b.config.Agent} }

func (b bitcoin) parseExtranonce(params values, old *extranonce) (*extranonce, error) {
	prefix, err := params.at(0).hex()
	if err != nil {
		return nil, fmt.Errorf("the pool's extranonce %w", err)
	}
	free, ok := params.at(1).whole(maxExtranonceBytes)
	if params.at(1).null() {
		if old == nil {
			return nil, refuse("the pool gives no extranonce size, like an Equihash or KawPow pool and unlike one for %s; check --algo and the pool's port",
				b.config.Protocol.Algorithm)
		}
		free, ok = old.free, true
	}
	if !ok || len(prefix) > maxExtranonceBytes {
		return nil, fmt.Errorf("the pool's extranonce has parts of %d and %s bytes; each must have 0 to %d", len(prefix), params.at(1), maxExtranonceBytes)
	}
	return &extranonce{prefix, free}, nil
}

func (bitcoin) targetMethod() string { return "mining.set_difficulty" }

func (b bitcoin) defaultTarget() *work.Target {
	target := b.targetOf(1)
	return &target
}

func (b bitcoin) parseTarget(params values) (work.Target, error) {
	difficulty, ok := params.at(0).number()
	if !ok || !positive(difficulty/b.config.factor()) {
		return work.Target{}, fmt.Errorf("the pool's difficulty is not a number above 0: %s", params.at(0))
	}
	return b.targetOf(difficulty), nil
}

func (b bitcoin) targetOf(difficulty float64) work.Target {
	return work.TargetFromDifficulty(difficulty/b.config.factor(), b.config.Protocol.Multiplier)
}

func (b bitcoin) parseJob(params values, extranonce extranonce) (*work.Job, error) {
	branch := params.at(4).list()
	switch err := checkDialect(params, b.config.Protocol); {
	case err != nil:
		return nil, err
	case branch == nil && !params.at(4).null():
		return nil, refuse("the pool's job has no merkle branch, so it is not for %s; check --algo and the pool's port", b.config.Protocol.Algorithm)
	case len(branch) > maxBranches:
		return nil, fmt.Errorf("the pool sent a job with %d merkle branches; the limit is %d", len(branch), maxBranches)
	case b.config.Protocol.Votes && len(params) < 11:
		return nil, refuse("the pool's job has no reward and vote limit, so it is not Heavycoin's; check --algo and the pool's port")
	}

	var r jobReader
	previous := r.bytes(params.at(1), "previous block", 32)
	for word := range slices.Chunk(previous, 4) {
		slices.Reverse(word)
	}
	header := slices.Concat(
		reversed(r.bytes(params.at(5), "version", 4)),
		previous,
		make([]byte, len(work.Hash{})),
		reversed(r.bytes(params.at(7), "time", 4)),
		reversed(r.bytes(params.at(6), "bits", 4)),
		make([]byte, 4),
	)
	if b.config.Protocol.Votes {
		vote := min(b.config.Vote, binary.BigEndian.Uint16(r.bytes(params.at(10), "vote limit", 2)))
		header = append(binary.LittleEndian.AppendUint16(header, vote), reversed(r.bytes(params.at(9), "reward", 2))...)
	}
	coinbase := &work.Coinbase{
		Before:         append(r.bytes(params.at(2), "coinbase", anySize), extranonce.prefix...),
		ExtranonceSize: extranonce.free,
		After:          r.bytes(params.at(3), "coinbase", anySize),
	}
	for _, sibling := range branch {
		coinbase.Branch = append(coinbase.Branch, work.Hash(r.bytes(sibling, "merkle branch", 32)))
	}
	if r.err != nil {
		return nil, r.err
	}
	return &work.Job{Header: header, Clean: params.at(8).isTrue(), Coinbase: coinbase}, nil
}

func (b bitcoin) submitParams(share work.Share) []any {
	extranonce := hex.EncodeToString(share.Job.Coinbase.ExtranonceAt(share.Position))
	time, nonce := share.Header[work.BitcoinTimeOffset:][:4], share.Header[work.BitcoinNonceOffset:][:4]
	if b.config.Protocol.Votes {
		// Heavycoin's pool wants time and nonce in header order, and yet the vote big-endian.
		vote := reversed(share.Header[work.BitcoinHeaderSize:][:2])
		return []any{extranonce, hex.EncodeToString(time), hex.EncodeToString(nonce), hex.EncodeToString(vote)}
	}
	return []any{extranonce, hex.EncodeToString(reversed(time)), hex.EncodeToString(reversed(nonce))}
}

func reversed(data []byte) []byte {
	data = slices.Clone(data)
	slices.Reverse(data)
	return data
}
