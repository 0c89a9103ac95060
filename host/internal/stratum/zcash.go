package stratum

import (
	"encoding/hex"
	"fmt"
	"regexp"
	"slices"

	"adit/host/internal/work"
)

const zcashNonceSize = work.ZcashHeaderSize - work.ZcashNonceOffset

var equihashName = regexp.MustCompile(`^(\d{1,4})[_,](\d{1,2})$`)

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
	return parseNoncePrefix(params.at(0), zcashNonceSize)
}

func (*zcash) targetMethod() string { return "mining.set_target" }

func (*zcash) defaultTarget() *work.Target { return nil }

func (z *zcash) parseTarget(params values) (work.Target, error) {
	return parseHexTarget(params.at(0), z.config.factor())
}

func (z *zcash) parseJob(params values, extranonce extranonce) (*work.Job, error) {
	if err := checkDialect(params, z.config.Protocol); err != nil {
		return nil, err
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
