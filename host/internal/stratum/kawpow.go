package stratum

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math"
	"slices"
	"time"

	"adit/host/internal/work"
)

const kawpowNonceSize = work.KawPowHeaderSize - work.KawPowNonceOffset

// kawpow is the dialect of Ravencoin's pools. They send a hash of the header, and each job has its own target.
type kawpow struct {
	config *Config
	// epoch is that of the last job that was taken, if `began`. The changes so far are paid off at `settled`.
	epoch   uint64
	began   bool
	settled time.Time
}

func (k *kawpow) subscribeParams(address) []any { return []any{k.config.Agent} }

func (*kawpow) parseExtranonce(params values, _ *extranonce) (*extranonce, error) {
	return parseNoncePrefix(params.at(0), kawpowNonceSize)
}

func (*kawpow) targetMethod() string { return "" }

func (*kawpow) defaultTarget() *work.Target { return nil }

func (k *kawpow) parseTarget(params values) (work.Target, error) {
	return parseHexTarget(params.at(0), k.config.factor())
}

// parseJob reads [id, header hash, seed, target, clean, height, bits].
func (k *kawpow) parseJob(params values, extranonce extranonce) (*work.Job, error) {
	protocol := k.config.Protocol
	if err := checkDialect(params, protocol); err != nil {
		return nil, err
	}
	var r jobReader
	headerHash, seed := r.bytes(params.at(1), "header hash", 32), work.Hash(r.bytes(params.at(2), "seed", 32))
	if r.err != nil {
		return nil, r.err
	}
	target, err := k.parseTarget(params[3:])
	if err != nil {
		return nil, err
	}
	number, ok := params.at(5).number()
	if !ok || number < 0 || number != math.Trunc(number) {
		return nil, fmt.Errorf("the pool sent a job whose height is not a whole number: %s", params.at(5))
	}
	height := uint64(min(number, 1<<63))
	if err := protocol.Epochs.CheckHeight(height); err != nil {
		return nil, fmt.Errorf("the pool sent a job that cannot be mined: %w", err)
	}
	if err := protocol.Epochs.CheckSeed(height, seed); err != nil {
		return nil, refuse("the pool's job is not for %s: %w", protocol.Algorithm, err)
	}
	if err := k.enter(protocol.Epochs.EpochAt(height)); err != nil {
		return nil, err
	}
	protocol.Epochs.Expect(height)
	nonce := binary.BigEndian.Uint64(slices.Concat(extranonce.prefix, make([]byte, extranonce.free)))
	return &work.Job{
		Header: work.KawPowHeader(headerHash, nonce), Height: height, Epoch: k.epoch, Target: target, Clean: params.at(4).isTrue(), FreeBytes: extranonce.free,
	}, nil
}

// enter allows a few changes of epoch in a row, and then one for each epochChangeTime: each idles the cards while they build a dataset.
func (k *kawpow) enter(epoch uint64) error {
	if k.began && epoch != k.epoch {
		owed := max(time.Until(k.settled), 0) + epochChangeTime
		if owed > epochChangesInARow*epochChangeTime {
			return fmt.Errorf("the pool keeps changing epochs, now from %d to %d; to spare the cards a new dataset each time, "+
				"only one change in %v is followed", k.epoch, epoch, epochChangeTime)
		}
		k.settled = time.Now().Add(owed)
	}
	k.epoch, k.began = epoch, true
	return nil
}

// submitParams puts 0x before each, since most pools cut off two characters unseen.
func (*kawpow) submitParams(share work.Share) []any {
	return []any{
		fmt.Sprintf("0x%016x", work.KawPowNonce(share.Header)),
		"0x" + hex.EncodeToString(share.Header[:work.KawPowNonceOffset]),
		"0x" + hex.EncodeToString(share.Solution),
	}
}
