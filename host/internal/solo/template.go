package solo

import (
	"cmp"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strings"

	"adit/host/internal/work"
)

// hexBytes are bytes that JSON holds as hex.
type hexBytes []byte

func (h hexBytes) MarshalText() ([]byte, error) { return hex.AppendEncode(nil, h), nil }

func (h *hexBytes) UnmarshalText(text []byte) (err error) {
	*h, err = hex.AppendDecode(nil, text)
	return err
}

// A shownHash is a hash in header order that JSON holds reversed, as nodes show it. It is zero
// where a template leaves it out.
type shownHash work.Hash

func (h shownHash) String() string {
	slices.Reverse(h[:])
	return hex.EncodeToString(h[:])
}

func (h shownHash) MarshalText() ([]byte, error) { return []byte(h.String()), nil }

func (h *shownHash) UnmarshalText(text []byte) error {
	if len(text) != 2*len(h) {
		return fmt.Errorf("a hash has %d digits, not %d", len(text), 2*len(h))
	}
	_, err := hex.Decode(h[:], text)
	slices.Reverse(h[:])
	return err
}

// A template is the result of getblocktemplate: the fields of BIPs 9, 22, 23 and 145, and then
// those of the Equihash coins.
type template struct {
	Version      int32         `json:"version"`
	Previous     *shownHash    `json:"previousblockhash"`
	Height       uint32        `json:"height"`
	Time         uint32        `json:"curtime"`
	Bits         hexBytes      `json:"bits"`
	Target       shownHash     `json:"target"`
	Transactions []transaction `json:"transactions"`

	CoinbaseValue *int64              `json:"coinbasevalue"`
	CoinbaseAux   map[string]hexBytes `json:"coinbaseaux"`
	Coinbase      *transaction        `json:"coinbasetxn"`
	// Commitment is a whole output script from Bitcoin Core, and only the hash that ends it from btcd.
	Commitment  hexBytes `json:"default_witness_commitment"`
	WeightLimit int64    `json:"weightlimit"`

	Rules        []string `json:"rules"`
	Capabilities []string `json:"capabilities"`
	WorkID       string   `json:"workid"`

	EquihashN   int        `json:"equihashn"`
	EquihashK   int        `json:"equihashk"`
	SaplingRoot *shownHash `json:"finalsaplingroothash"`
	MerkleRoot  shownHash  `json:"merkleroot"`
	Roots       struct {
		MerkleRoot  shownHash  `json:"merkleroot"`
		Commitments *shownHash `json:"blockcommitmentshash"`
		History     *shownHash `json:"chainhistoryroot"`
	} `json:"defaultroots"`
}

// A transaction has an ID only from nodes that know segwit; its Hash then covers the witness.
type transaction struct {
	Data hexBytes  `json:"data"`
	ID   shownHash `json:"txid"`
	Hash shownHash `json:"hash"`
}

// check sees that a template has what a block of this chain needs, and asks nothing that the miner
// does not understand.
func (t *template) check(c *chain) error {
	for _, rule := range t.Rules {
		if name, binding := strings.CutPrefix(rule, "!"); binding && !slices.Contains(c.coin.rules, name) {
			return refuse("its blocks must follow the rule %q, which Adit does not know; update Adit or use a pool", work.Printable(name))
		}
	}
	lacks := func(field string) error { return fmt.Errorf("the template has no usable %q", field) }
	switch {
	case t.Previous == nil:
		return lacks("previousblockhash")
	case t.Height == 0:
		return lacks("height")
	case t.Time == 0:
		return lacks("curtime")
	case t.Version <= 0:
		return lacks("version")
	case len(t.Bits) != 4 || t.target() == work.Target{}:
		return lacks("bits")
	case slices.ContainsFunc(t.Transactions, func(tx transaction) bool { return len(tx.Data) == 0 }):
		return errors.New(`a transaction of the template has no "data"`)
	case c.coin.nodePays && (t.Coinbase == nil || len(t.Coinbase.Data) == 0):
		return lacks("coinbasetxn")
	case c.coin.nodePays && t.reserved() == nil:
		return lacks("finalsaplingroothash")
	case !c.coin.nodePays && (t.CoinbaseValue == nil || *t.CoinbaseValue < 0):
		return lacks("coinbasevalue")
	}
	return t.checkCoin(c)
}

// checkCoin catches what a genesis block does not tell: forks, and a node's own settings.
func (t *template) checkCoin(c *chain) error {
	const myriadAlgorithm, myriadGroestl = 7 << 9, 2 << 9
	switch {
	case t.EquihashN != 0 && (t.EquihashN != c.protocol.N || t.EquihashK != c.protocol.K):
		return refuse("block %d needs Equihash %d,%d, not %s; check --algo, and that the node has caught up",
			t.Height, t.EquihashN, t.EquihashK, c.protocol.Algorithm)
	case c.coin.multiAlgorithm && t.Version&myriadAlgorithm != myriadGroestl:
		return refuse("its blocks are for another of %s's algorithms; start it with -algo=groestl", c.coin.name)
	case c.coin == bitcoin && c.name == mainnet && t.WeightLimit == 0:
		return refuse("%s serves a fork of Bitcoin without segwit; %s", c.client, soloCoins)
	default:
		return nil
	}
}

// reserved is the header's fourth field, for a node that builds the coinbase. Before NU5, as on its
// regtest, zcashd 6 gives only the history root: the field itself since Heartwood, and unchecked
// before Sapling.
func (t *template) reserved() *shownHash {
	return cmp.Or(t.Roots.Commitments, t.SaplingRoot, t.Roots.History)
}

// target is the template's own or, since BIP 22 has none, the one that its bits stand for.
func (t *template) target() work.Target {
	if t.Target != (shownHash{}) {
		return work.Target(t.Target)
	}
	mantissa := big.NewInt(int64(binary.BigEndian.Uint32(t.Bits) & 0x7fffff))
	return work.TargetFromInt(mantissa.Rsh(mantissa.Lsh(mantissa, 8*uint(t.Bits[0])), 24))
}
