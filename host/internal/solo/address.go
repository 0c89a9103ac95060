package solo

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/btcsuite/btcd/address/v2/base58"
	"github.com/btcsuite/btcd/address/v2/bech32"
	"github.com/btcsuite/btcd/txscript/v2"

	"adit/host/internal/work"
)

const (
	// maxAddress is bech32's limit; Base58 addresses are shorter.
	maxAddress   = 90
	keyHashSize  = 20
	checksumSize = 4
)

// payScript gives the output script that pays an address, or says whose address it is instead.
// Where the node builds the coinbase there need be no address, and then there is no script.
func (n *network) payScript(address string) ([]byte, error) {
	if address == "" {
		if n.coin.nodePays {
			return nil, nil
		}
		return nil, errors.New("mining on a node needs an address to pay: give --coinbase-addr")
	}
	if script := n.decode(address); script != nil {
		return script, nil
	}
	shown := work.Printable(address)
	if owner := ownerOf(address, n.coin); owner != nil {
		return nil, fmt.Errorf("--coinbase-addr %s is an address of %s, not of %s; take one from that network's wallet", shown, owner, n)
	}
	return nil, fmt.Errorf("--coinbase-addr %q is not an address that a %s block can pay: it is mistyped, shielded or of another coin", shown, n.coin.name)
}

// ownerOf guesses an address's network. Test networks share prefixes, so the expected coin's come
// first, and then Bitcoin's, from which the others took them.
func ownerOf(address string, expected *coin) *network {
	for _, c := range []*coin{expected, bitcoin, nil} {
		at := slices.IndexFunc(networks, func(n *network) bool { return (c == nil || n.coin == c) && n.decode(address) != nil })
		if at >= 0 {
			return networks[at]
		}
	}
	return nil
}

// decode gives the script that pays an address of this network, and nil for any other text.
func (n *network) decode(address string) []byte {
	if len(address) > maxAddress {
		return nil
	}
	if script := n.decodeWitness(address); script != nil {
		return script
	}
	return n.decodeBase58(address)
}

func (n *network) decodeBase58(address string) []byte {
	raw := base58.Decode(address)
	if len(raw) != len(n.keyPrefix)+keyHashSize+checksumSize {
		return nil
	}
	body, checksum := raw[:len(raw)-checksumSize], raw[len(raw)-checksumSize:]
	if sum := n.coin.checksum(body); !bytes.HasPrefix(sum[:], checksum) {
		return nil
	}
	prefix, hash := string(body[:len(n.keyPrefix)]), body[len(n.keyPrefix):]
	switch {
	case prefix == n.keyPrefix:
		return slices.Concat([]byte{txscript.OP_DUP, txscript.OP_HASH160, txscript.OP_DATA_20}, hash,
			[]byte{txscript.OP_EQUALVERIFY, txscript.OP_CHECKSIG})
	case slices.Contains(n.scriptPrefixes, prefix):
		return slices.Concat([]byte{txscript.OP_HASH160, txscript.OP_DATA_20}, hash, []byte{txscript.OP_EQUAL})
	default:
		return nil
	}
}

// decodeWitness takes the three kinds that BIPs 141 and 341 protect. Anyone could spend what is
// paid to another version or length.
func (n *network) decodeWitness(address string) []byte {
	hrp, data, encoding, err := bech32.DecodeGeneric(address)
	if err != nil || hrp != n.hrp || len(data) == 0 {
		return nil
	}
	program, err := bech32.ConvertBits(data[1:], 5, 8, false)
	switch version, size := data[0], len(program); {
	case err != nil:
		return nil
	case version == 0 && encoding == bech32.Version0 && (size == 20 || size == 32):
		return append([]byte{txscript.OP_0, byte(size)}, program...)
	case version == 1 && encoding == bech32.VersionM && size == 32:
		return append([]byte{txscript.OP_1, byte(size)}, program...)
	default:
		return nil
	}
}
