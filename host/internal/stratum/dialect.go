package stratum

import (
	"fmt"
	"math/big"
	"regexp"

	"adit/host/internal/work"
)

// A dialect reads and writes the parameters in which the kinds of Stratum differ.
type dialect interface {
	subscribeParams(pool address) []any
	// parseExtranonce reads mining.set_extranonce, or the reply to mining.subscribe from its second item on.
	parseExtranonce(params values, old *extranonce) (*extranonce, error)
	// targetMethod is the notice that parseTarget reads. If it is empty, parseJob fills in the Target, and no notice is heeded.
	targetMethod() string
	parseTarget(params values) (work.Target, error)
	// defaultTarget holds until the pool names one. If nil, jobs wait for that.
	defaultTarget() *work.Target
	// parseJob reads mining.notify, and fills in all of a job but its ID, Serial, Target and Personal.
	parseJob(params values, extranonce extranonce) (*work.Job, error)
	// submitParams follow the user and the job's id.
	submitParams(share work.Share) []any
}

// An extranonce is the bytes that the pool fixes for this miner, and how many the miner adds.
type extranonce struct {
	prefix []byte
	free   int
}

// checkDialect refuses a job that is plainly another dialect's.
func checkDialect(params values, protocol *work.Protocol) error {
	dialect, name := protocol.Dialect, ""
	switch {
	case params.at(4).list() != nil:
		dialect, name = work.Bitcoin, "Bitcoin-style"
	case params.at(4).isTrue():
		dialect, name = work.KawPow, "KawPow"
	case params.at(7).isTrue():
		dialect, name = work.Zcash, "Equihash"
	}
	if dialect != protocol.Dialect {
		return refuse("the pool sends %s jobs, not %s; check --algo and the pool's port", name, protocol.Algorithm)
	}
	return nil
}

// parseNoncePrefix reads the part that a pool fixes of a nonce of so many bytes.
func parseNoncePrefix(v value, size int) (*extranonce, error) {
	prefix, err := v.hex()
	if err != nil {
		return nil, fmt.Errorf("the pool's nonce prefix %w", err)
	}
	if len(prefix) >= size {
		return nil, fmt.Errorf("the pool's nonce prefix has %d bytes, and at most %d leave the miner any", len(prefix), size-1)
	}
	return &extranonce{prefix, size - len(prefix)}, nil
}

var targetDigits = regexp.MustCompile(`^(?:0x)?([0-9a-fA-F]{1,64})$`)

// parseHexTarget reads a number, not 32 bytes: some pools leave out leading zeros.
func parseHexTarget(v value, factor float64) (work.Target, error) {
	target := new(big.Int)
	if digits := targetDigits.FindStringSubmatch(v.text()); digits != nil {
		target.SetString(digits[1], 16)
	}
	if target.Sign() == 0 {
		return work.Target{}, fmt.Errorf("the pool's target is not a hex number from 1 to 2^256 - 1: %s", v)
	}
	return work.TargetFromInt(target).Times(factor), nil
}
