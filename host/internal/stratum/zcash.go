package stratum

import (
	"encoding/hex"
	"fmt"
	"math/big"
	"regexp"
	"slices"

	"adit/host/internal/work"
)

const zcashNonceSize = work.ZcashHeaderSize - work.ZcashNonceOffset

var (
	equihashName = regexp.MustCompile(`^(\d{1,4})[_,](\d{1,2})$`)
	targetDigits = regexp.MustCompile(`^(?:0x)?([0-9a-fA-F]{1,64})$`)
)

// zcash is the dialect of ZIP 301. Every field is in header order.
//
// The ZIP has miners ignore a job whose version is not 4. Bitcoin Gold's is not, so here the
// version and the reserved field are opaque.
type zcash struct {
	config   *Config
	personal *personalSearch
}

func (z *zcash) subscribeParams(pool address) []any {
	return []any{z.config.Agent, nil, pool.host, pool.port}
}

func (*zcash) parseExtranonce(params values, _ *extranonce) (*extranonce, error) {
	prefix, err := params.at(0).hex()
	if err != nil {
		return nil, fmt.Errorf("the pool's nonce prefix %w", err)
	}
	if len(prefix) >= zcashNonceSize {
		return nil, fmt.Errorf("the pool's nonce prefix has %d bytes, and at most %d leave the miner any", len(prefix), zcashNonceSize-1)
	}
	return &extranonce{prefix, zcashNonceSize - len(prefix)}, nil
}

func (*zcash) targetMethod() string { return "mining.set_target" }

func (*zcash) defaultTarget() *work.Target { return nil }

// parseTarget reads a number, not 32 bytes: some pools leave out leading zeros.
func (z *zcash) parseTarget(params values) (work.Target, error) {
	target := new(big.Int)
	if digits := targetDigits.FindStringSubmatch(params.at(0).text()); digits != nil {
		target.SetString(digits[1], 16)
	}
	if target.Sign() == 0 {
		return work.Target{}, fmt.Errorf("the pool's target is not a hex number from 1 to 2^256 - 1: %s", params.at(0))
	}
	return work.TargetFromInt(target).Times(z.config.factor()), nil
}

func (z *zcash) parseJob(params values, extranonce extranonce) (*work.Job, error) {
	if params.at(4).list() != nil {
		return nil, refuse("the pool sends Bitcoin-style jobs, not %s; check --algo and the pool's port", z.config.Protocol.Algorithm)
	}
	if err := z.checkAlgorithm(params.at(8).text()); err != nil {
		return nil, err
	}
	var r jobReader
	header := slices.Concat(
		r.bytes(params.at(1), "version", 4),
		r.bytes(params.at(2), "previous block", 32),
		r.bytes(params.at(3), "merkle root", 32),
		r.bytes(params.at(4), "reserved field", 32),
		r.bytes(params.at(5), "time", 4),
		r.bytes(params.at(6), "bits", 4),
		extranonce.prefix,
		make([]byte, extranonce.free),
	)
	if r.err != nil {
		return nil, r.err
	}
	if err := z.personal.hearName(params.at(9).text()); err != nil {
		return nil, err
	}
	return &work.Job{Header: header, Clean: params.at(7).isTrue(), FreeBytes: extranonce.free}, nil
}

// checkAlgorithm compares a job's "N_K", where it has one, with the algorithm being mined.
func (z *zcash) checkAlgorithm(name string) error {
	p, nk := z.config.Protocol, equihashName.FindStringSubmatch(name)
	if nk == nil || nk[1] == fmt.Sprint(p.N) && nk[2] == fmt.Sprint(p.K) {
		return nil
	}
	return refuse("the pool sends jobs for Equihash %[1]s,%[2]s, not %[3]s; use -a equihash%[1]s_%[2]s if `adit algos` lists it, or else another pool",
		nk[1], nk[2], p.Algorithm)
}

func (*zcash) submitParams(share work.Share) []any {
	return []any{
		hex.EncodeToString(share.Header[work.ZcashTimeOffset:][:4]),
		hex.EncodeToString(share.Header[work.ZcashHeaderSize-share.Job.FreeBytes:]),
		hex.EncodeToString(work.WithLength(share.Solution)),
	}
}
