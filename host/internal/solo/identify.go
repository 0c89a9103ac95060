package solo

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"adit/host/internal/work"
)

// A chain is what is settled before mining: the node's network, and how its blocks pay the user.
type chain struct {
	*network
	protocol *work.Protocol
	// pay is the script of the user's address; nil if there is none.
	pay []byte
	// client is the node's name for itself.
	client string
}

// howToPay says how a node that builds the coinbase is told whom to pay.
func (c *chain) howToPay(address string) string {
	if strings.HasPrefix(c.client, "Zebra") {
		return fmt.Sprintf("set miner_address = %q under [mining] in zebrad.toml", address)
	}
	return "start it with -mineraddress=" + address
}

// An identity is what a node says of itself. Nodes differ in what they will tell.
type identity struct {
	genesis string
	info    struct{ Chain string }
	peer    struct{ Subversion string }
}

// identify finds the node's network, and refuses it unless the user's settings agree.
func (n *Node) identify(ctx context.Context) (*chain, error) {
	var id identity
	if err := n.ask(ctx, &id.genesis, "getblockhash", 0); errors.Is(err, errHungUp) {
		return nil, fmt.Errorf("%w, as Zebra does at a wrong login; give the file .cookie in its cookie_dir with --cookie-file", err)
	} else if err != nil {
		return nil, err
	}
	if err := n.ask(ctx, &id.info, "getblockchaininfo"); err != nil {
		return nil, err
	}
	if err := n.ask(ctx, &id.peer, "getnetworkinfo"); err != nil {
		return nil, err
	}
	c := &chain{protocol: n.config.Protocol, client: cmp.Or(work.Printable(strings.Trim(id.peer.Subversion, "/")), "this node")}
	wanted := &n.config
	c.network = id.network(wanted.Coin)
	switch {
	case c.network == nil && id.genesis == "":
		return nil, refuse("%s does not say which coin it serves; name it with --coin", c.client)
	case c.network == nil:
		return nil, refuse("%s serves another coin or network, with the genesis block %s; %s", c.client, work.Printable(id.genesis), soloCoins)
	case wanted.Coin != "" && wanted.Coin != c.coin.name:
		return nil, refuse("it is on %s, not %s; check the URL's port, or change --coin", c, wanted.Coin)
	case wanted.Protocol.Algorithm != c.algorithm:
		return nil, refuse("it is on %s, which is mined with --algo %s, not %s", c, c.algorithm, wanted.Protocol.Algorithm)
	case c.personal != "" && wanted.Personal != work.Personal{} && string(wanted.Personal[:]) != c.personal:
		return nil, refuse("it is on %s, whose personalization is %s; leave out --pers", c, c.personal)
	}
	var err error
	if c.pay, err = c.payScript(wanted.Address); err != nil {
		return nil, refusal{err}
	}
	if err := n.confirmAddress(ctx, c); err != nil {
		return nil, err
	}
	return c, n.confirmSubmission(ctx)
}

// confirmSubmission offers a byte that is no block. A node may give templates and yet forbid submitblock,
// which would otherwise show only when a block is lost.
func (n *Node) confirmSubmission(ctx context.Context) error {
	err := n.rpc.call(ctx, new(json.RawMessage), "submitblock", "00")
	if _, forbidden := errors.AsType[refusal](err); forbidden || codeOf(err) == codeMethodNotFound {
		return refuse("it takes no blocks by submitblock: %w", err)
	}
	return nil
}

// ask calls a method that a node may lack, and then leaves the result as it is.
func (n *Node) ask(ctx context.Context, result any, method string, params ...any) error {
	// btcd's code for a method that it knows and does not implement.
	const codeUnimplemented = -1
	err := n.rpc.call(ctx, result, method, params...)
	if code := codeOf(err); code == codeMethodNotFound || code == codeUnimplemented {
		return nil
	}
	return err
}

// network finds the node's by its genesis block or, if it shows none, takes the user's word for the coin.
func (id *identity) network(coin string) *network {
	// Bitcoin Gold kept Bitcoin's genesis blocks.
	other := bitcoinGold
	if strings.Contains(id.peer.Subversion, bitcoinGold.name) {
		other = bitcoin
	}
	var found *network
	for _, n := range networks {
		fits := n.genesis == id.genesis && n.coin != other
		if id.genesis == "" {
			fits = n.coin.name == coin && strings.HasPrefix(n.name, id.info.Chain)
		}
		// Groestlcoin's testnet and regtest share a genesis block.
		if fits && (found == nil || n.name == id.info.Chain) {
			found = n
		}
	}
	return found
}

// confirmAddress has the node read the address too, since a block that pays a wrong script is valid.
func (n *Node) confirmAddress(ctx context.Context, c *chain) error {
	if c.pay == nil {
		return nil
	}
	reading := struct {
		IsValid      bool
		ScriptPubKey hexBytes
	}{true, c.pay}
	if err := n.ask(ctx, &reading, "validateaddress", n.config.Address); err != nil {
		return err
	}
	if !reading.IsValid || !bytes.Equal(reading.ScriptPubKey, c.pay) {
		return refuse("%s does not take --coinbase-addr %s for an address of %s; take one from its wallet", c.client, n.config.Address, c)
	}
	return nil
}
