package solo

import (
	"encoding/hex"
	"fmt"
	"maps"
	"net/http"
	"strings"
	"testing"

	"github.com/btcsuite/btcd/address/v2/base58"
	"github.com/btcsuite/btcd/address/v2/bech32"

	"adit/host/internal/work"
)

// addressOn makes up an address of a network, whose hash is the bytes 1 to 20.
func addressOn(n *network, prefix string) string {
	body := []byte(prefix + "\x01\x02\x03\x04\x05\x06\x07\x08\x09\x0a\x0b\x0c\x0d\x0e\x0f\x10\x11\x12\x13\x14")
	sum := n.coin.checksum(body)
	return base58.Encode(append(body, sum[:4]...))
}

func witnessAddress(encode func(string, []byte) (string, error), version byte, size int) string {
	return must(encode("bc", append([]byte{version}, must(bech32.ConvertBits(make([]byte, size), 8, 5, true))...)))
}

func TestAddresses(t *testing.T) {
	for _, c := range []struct{ network, address, script string }{
		{"Bitcoin mainnet", "1A1zP1eP5QGefi2DMPTfTL5SLmv7DivfNa", "76a91462e907b15cbf27d5425399ebf6f0fb50ebb88f1888ac"},
		{"Bitcoin mainnet", "BC1QW508D6QEJXTDG4Y5R3ZARVARY0C5XW7KV8F3T4", "0014751e76e8199196d454941c45d1b3a323f1433bd6"},
		{"Bitcoin mainnet", witnessAddress(bech32.EncodeM, 1, 32), "5120" + strings.Repeat("00", 32)},
		{"Bitcoin regtest", anyoneAddress, anyoneScript},
		{"Litecoin regtest", "Qc4hW2P1KxJLDbGCot5A3nVLgj9cD3W9Qi", "a914a9974100aeee974a20cda9a2f545704a0ab54fdc87"},
		{"Groestlcoin mainnet", "FdeDnzHyMSroQWo2uz7GzHQhHEvtZRojCY", "76a9145cf4bbf4780e994891be74d63e53ff2eb366acec88ac"},

		{"Bitcoin mainnet", "1A1zP1eP5QGefi2DMPTfTL5SLmv7DivfNb", ""},
		{"Bitcoin mainnet", "1A1zP1eP5QGefi2DMPTfTL5SLmv7Divfé", ""},
		{"Bitcoin mainnet", witnessAddress(bech32.Encode, 1, 32), ""},
		{"Bitcoin mainnet", witnessAddress(bech32.EncodeM, 0, 20), ""},
		{"Bitcoin mainnet", witnessAddress(bech32.Encode, 0, 21), ""},
		{"Bitcoin mainnet", witnessAddress(bech32.EncodeM, 1, 20), ""},
		{"Bitcoin mainnet", witnessAddress(bech32.EncodeM, 2, 32), ""},
		// The same prefix as its own, under Bitcoin's checksum.
		{"Groestlcoin mainnet", addressOn(named("Bitcoin mainnet"), "\x05"), ""},
	} {
		if got := hex.EncodeToString(named(c.network).decode(c.address)); got != c.script {
			t.Errorf("%s on %s pays %q, want %q", c.address, c.network, got, c.script)
		}
	}
}

func TestAddressesStartAsWalletsShowThem(t *testing.T) {
	for name, want := range map[string][2]string{
		"Bitcoin mainnet": {"1", "3"}, "Bitcoin Gold mainnet": {"G", "A"}, "Groestlcoin mainnet": {"F", "3"}, "Myriad mainnet": {"M", "4"},
		"BitcoinZ mainnet": {"t1", "t3"}, "Zcash mainnet": {"t1", "t3"}, "Zcash testnet": {"tm", "t2"},
	} {
		n := named(name)
		key, script := addressOn(n, n.keyPrefix), addressOn(n, n.scriptPrefixes[0])
		if !strings.HasPrefix(key, want[0]) || !strings.HasPrefix(script, want[1]) || len(n.decode(key)) != 25 || len(n.decode(script)) != 23 {
			t.Errorf("%s: %s pays %x, and %s pays %x", name, key, n.decode(key), script, n.decode(script))
		}
	}
}

func TestSettingsRefusedAtOnce(t *testing.T) {
	gold := named("Bitcoin Gold mainnet")
	for want, change := range map[string]func(*Config){
		"give --coinbase-addr": func(c *Config) { c.Address = " " },
		"mistyped":             func(c *Config) { c.Address = strings.Repeat("z", 1<<20) },
		"of Bitcoin Gold mainnet, not of Bitcoin ma": func(c *Config) { c.Address = addressOn(gold, gold.keyPrefix) },
		"cannot mine Ycash on a node":                func(c *Config) { c.Coin, c.Protocol = "Ycash", protocolOf("192_7") },
		"cannot mine equihash192_7 on a node":        func(c *Config) { c.Protocol = protocolOf("192_7") },
		"looks like http://":                         func(c *Config) { c.URL = "http://u:secret#1@127.0.0.1:1" },
		"holds / ? # or %":                           func(c *Config) { c.URL = "http://u:12/secret@127.0.0.1:1" },
		"looks like socks5://":                       func(c *Config) { c.Proxy = "socks5://u:secret%@127.0.0.1:1" },
	} {
		config := Config{Protocol: protocolOf("sha256d"), URL: "http://127.0.0.1:1", Address: anyoneAddress}
		change(&config)
		if _, err := New(config); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") || len(err.Error()) > 1000 {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// fakeOf gives a node that serves a network's kind of template, and the settings that suit it.
func fakeOf(t *testing.T, n *network) (*fakeNode, func(*Config)) {
	node := newFakeNode(t, n.String())
	switch {
	case n.coin.nodePays:
		node.extra = object{"coinbasevalue": nil, "coinbasetxn": object{"data": "0400"}, "finalsaplingroothash": shownHash{7}}
	case n.coin.multiAlgorithm:
		node.extra["version"] = 0x5a0404
	}
	return node, func(c *Config) { c.Protocol, c.Address = protocolOf(n.algorithm), addressOn(n, n.keyPrefix) }
}

func TestEveryNetworkIsKnownByItsNode(t *testing.T) {
	for _, n := range networks {
		node, settings := fakeOf(t, n)
		m := newMiner(t, node.URL, settings).start()
		if job := m.jobAt(1); strings.Trim(string(job.Personal[:]), "\x00") != n.personal || !strings.Contains(m.said(), fmt.Sprintf("mining %s from", n)) {
			t.Errorf("%s: personalization %q\n%s", n, job.Personal, m.said())
		}
		if warned := strings.Contains(m.said(), "do NOT pay"); warned != n.coin.nodePays {
			t.Errorf("%s: warned of an unpaid address: %v", n, warned)
		}
	}
}

var zebra = object{"subversion": "/Zebra:3.0.0/"}

func TestZebraIsNotToldAFlagOfZcashd(t *testing.T) {
	node, settings := fakeOf(t, named("Zcash mainnet"))
	node.answers["getnetworkinfo"] = zebra
	m := newMiner(t, node.URL, settings).start()
	if m.jobAt(1); !strings.Contains(m.said(), "zebrad.toml") || strings.Contains(m.said(), "-mineraddress") {
		t.Errorf("the user saw:\n%s", m.said())
	}
}

func TestZcashdSixBeforeNU5GivesOnlyTheHistoryRoot(t *testing.T) {
	node, settings := fakeOf(t, named("Zcash regtest"))
	root := shownHash{9}
	node.extra["finalsaplingroothash"], node.extra["defaultroots"] = nil, object{"chainhistoryroot": root}
	if header := newMiner(t, node.URL, settings).start().jobAt(1).Header; shownHash(header[work.RootOffset+len(root):]) != root {
		t.Errorf("the header is %x", header)
	}
}

func TestNodesRefusedBeforeMining(t *testing.T) {
	missing := &rpcError{codeMethodNotFound, "Method not found"}
	for _, c := range []struct {
		network        string
		answers, extra object
		change         func(*Config)
		want           string
	}{
		{network: "Bitcoin regtest", change: func(c *Config) { c.Pass = "wrong" }, want: "refused the login"},
		{network: "Bitcoin mainnet", change: func(c *Config) { c.Address = anyoneAddress }, want: "of Bitcoin regtest, not of Bitcoin mainnet"},
		{network: "Bitcoin Gold mainnet", change: func(c *Config) { c.Address = "" }, want: "give --coinbase-addr"},
		{network: "Bitcoin Gold mainnet", change: func(c *Config) { c.Protocol, c.Address = protocolOf("sha256d"), anyoneAddress }, want: "--algo equihash144_5"},
		{network: "BitcoinZ mainnet", change: func(c *Config) { c.Personal = work.Personal([]byte("BgoldPoW")) }, want: "personalization is BitcoinZ"},
		{network: "Litecoin regtest", change: func(c *Config) { c.Coin = "Bitcoin" }, want: "on Litecoin regtest, not Bitcoin"},
		{network: "Bitcoin mainnet", answers: object{"getblockhash": shownHash{1}, "getnetworkinfo": object{"subversion": "/Dash Core:20/"}}, want: "Dash Core:20 serves another coin"},
		{network: "Bitcoin mainnet", answers: object{"getnetworkinfo": object{"subversion": "/Bitcoin Cash Node:27/"}}, extra: object{"weightlimit": nil}, want: "Bitcoin Cash Node:27 serves a fork"},
		{network: "Bitcoin mainnet", answers: object{"getblockhash": missing}, want: "name it with --coin"},
		{network: "Bitcoin mainnet", answers: object{"getblockhash": missing}, change: func(c *Config) { c.Coin = "Bitcoin" }},
		{network: "Bitcoin mainnet", answers: object{"junk": http.StatusForbidden}, want: "takes no blocks by submitblock: the node forbids"},
		{network: "Bitcoin mainnet", answers: object{"junk": missing}, want: "takes no blocks"},
		{network: "Bitcoin mainnet", answers: object{"validateaddress": object{"isvalid": false}}, want: "does not take --coinbase-addr"},
		{network: "Bitcoin mainnet", answers: object{"validateaddress": object{"isvalid": true, "scriptPubKey": "51"}}, want: "does not take --coinbase-addr"},
		{network: "Bitcoin mainnet", answers: object{"proposal": "bad-cb-minerfund"}, want: "(bad-cb-minerfund)"},
		{network: "Bitcoin mainnet", answers: object{"proposal": object{"reject-reason": "bad-txns"}}, want: "(bad-txns)"},
		{network: "Bitcoin mainnet", answers: object{"proposal": &rpcError{codeUndecodable, "Block decode failed"}}, want: "Block decode failed"},
		{network: "Bitcoin mainnet", answers: object{"proposal": object{"workid": "new"}}},
		{network: "Bitcoin mainnet", answers: object{"proposal": "never asked"}, extra: object{"capabilities": nil}},
		{network: "Bitcoin mainnet", extra: object{"rules": []string{"csv", "!segwit", "!signet"}}, want: `the rule "signet"`},
		{network: "Myriad mainnet", extra: object{"version": 0x5a0204}, want: "-algo=groestl"},
		{network: "Bitcoin Gold regtest", extra: object{"equihashn": 48, "equihashk": 5}, want: "needs Equihash 48,5"},
		{network: "Zcash mainnet", answers: object{"getblocktemplate": &rpcError{codeMethodNotFound, "-mineraddress not set"}}, want: "-mineraddress"},
		{network: "Zcash mainnet", answers: object{
			"getnetworkinfo": zebra, "getblocktemplate": &rpcError{0, "miner parameters are required for get_block_template"},
		}, want: "miner_address"},
		{
			network: "Zcash regtest", answers: object{"proposal": "bad-sapling-root-in-block"},
			extra: object{"finalsaplingroothash": nil, "defaultroots": object{"chainhistoryroot": shownHash{}}}, want: "-allowdeprecated=gbt_oldhashes",
		},
	} {
		node, settings := fakeOf(t, named(c.network))
		maps.Copy(node.answers, c.answers)
		maps.Copy(node.extra, c.extra)
		err := newMiner(t, node.URL, func(config *Config) {
			if settings(config); c.change != nil {
				c.change(config)
			}
		}).start().outcome()
		if (err == nil) != (c.want == "") || !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%s with %v %v: got %v, want %q", c.network, c.answers, c.extra, err, c.want)
		}
	}
}
