package solo

import (
	"bytes"
	"crypto/rand"
	"errors"
	"maps"
	"slices"

	"github.com/btcsuite/btcd/txscript/v2"
	"github.com/btcsuite/btcd/wire/v2"

	"adit/host/internal/work"
)

// The coinbase's input script is the height, the node's own data, and one push of a tag and the
// extranonce. The tag is random, so no two jobs or rigs search the same headers.
const (
	maxCoinbaseScript = 100
	tagSize           = 8
	extranonceSize    = 4
)

// commitmentPrefix starts the output script that commits to a block's witnesses (BIP 141).
var commitmentPrefix = []byte{txscript.OP_RETURN, txscript.OP_DATA_36, 0xaa, 0x21, 0xa9, 0xed}

// newCoinbase builds the transaction that pays the user, with an extranonce of zero.
func newCoinbase(t *template, pay []byte, ids, witnessIDs []work.Hash) (*wire.MsgTx, error) {
	script, err := inputScript(t)
	if err != nil {
		return nil, err
	}
	// The lock time and sequence are those that BIP 54 asks for, and are valid without it.
	input := &wire.TxIn{PreviousOutPoint: wire.OutPoint{Index: wire.MaxPrevOutIndex}, SignatureScript: script, Sequence: wire.MaxTxInSequenceNum - 1}
	tx := &wire.MsgTx{Version: 1, TxIn: []*wire.TxIn{input}, LockTime: t.Height - 1}
	tx.AddTxOut(wire.NewTxOut(*t.CoinbaseValue, pay))

	// Old nodes offer a commitment before segwit is active, when a witness would spoil the block.
	active := slices.Contains(t.Rules, "!segwit") || slices.Contains(t.Rules, "segwit")
	if slices.Equal(ids, witnessIDs) && (len(t.Commitment) == 0 || !active) {
		return tx, nil
	}
	var reserved work.Hash
	hash := join(rootOf(work.Hash{}, witnessIDs), reserved)
	commitment := slices.Concat(commitmentPrefix, hash[:])
	if !bytes.HasSuffix(commitment, t.Commitment) {
		return nil, errors.New("the template's witness commitment is not that of its transactions")
	}
	tx.AddTxOut(wire.NewTxOut(0, commitment))
	input.Witness = wire.TxWitness{reserved[:]}
	return tx, nil
}

func inputScript(t *template) ([]byte, error) {
	script, err := txscript.NewScriptBuilder().AddInt64(int64(t.Height)).Script() // BIP 34
	if err != nil {
		return nil, err
	}
	push := make([]byte, 1+tagSize+extranonceSize)
	push[0] = tagSize + extranonceSize
	fillRandom(push[1 : 1+tagSize])
	for _, key := range slices.Sorted(maps.Keys(t.CoinbaseAux)) {
		if aux := t.CoinbaseAux[key]; len(script)+len(aux)+len(push) <= maxCoinbaseScript {
			script = append(script, aux...)
		}
	}
	return append(script, push...), nil
}

// withGap gives a coinbase as it is hashed, without its witness, split around the extranonce.
func withGap(tx *wire.MsgTx) (*work.Coinbase, error) {
	var plain bytes.Buffer
	if err := tx.SerializeNoWitness(&plain); err != nil {
		return nil, err
	}
	// The version, the count of inputs, the outpoint and the script's length come before the script.
	const scriptOffset = 4 + 1 + 36 + 1
	raw, end := plain.Bytes(), scriptOffset+len(tx.TxIn[0].SignatureScript)
	return &work.Coinbase{Before: raw[:end-extranonceSize], ExtranonceSize: extranonceSize, After: raw[end:]}, nil
}

func fillRandom(b []byte) {
	_, _ = rand.Read(b) // documented never to fail
}
