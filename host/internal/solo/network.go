package solo

import (
	"github.com/btcsuite/btcd/chaincfg/v2"

	"adit/host/internal/hash/groestl"
	"adit/host/internal/work"
)

// soloCoins ends each refusal of a coin.
const soloCoins = "solo mining covers Bitcoin, Groestlcoin, Myriad, Bitcoin Gold, BitcoinZ and Zcash, so use a pool for others"

// A coin holds the rules that its networks share.
type coin struct {
	name string
	// rules are named in each request for a template (BIP 9).
	rules []string
	// checksum gives the hash whose first four bytes end a Base58 address.
	checksum func([]byte) work.Hash
	// nodePays marks coins whose consensus dictates much of the coinbase, so that the node builds it.
	nodePays bool
	// multiAlgorithm marks Myriad, whose version names a block's algorithm and whose block ids are
	// SHA-256d whatever that is.
	multiAlgorithm bool
}

var (
	segwit = []string{"segwit"}

	bitcoin     = &coin{name: "Bitcoin", rules: segwit, checksum: work.SHA256d}
	litecoin    = &coin{name: "Litecoin", rules: []string{"segwit", "mweb"}, checksum: work.SHA256d}
	groestlcoin = &coin{name: "Groestlcoin", rules: segwit, checksum: doubleGroestl}
	myriad      = &coin{name: "Myriad", rules: segwit, checksum: work.SHA256d, multiAlgorithm: true}
	bitcoinGold = &coin{name: "Bitcoin Gold", rules: segwit, checksum: work.SHA256d}
	bitcoinZ    = &coin{name: "BitcoinZ", checksum: work.SHA256d, nodePays: true}
	zcash       = &coin{name: "Zcash", checksum: work.SHA256d, nodePays: true}
)

func doubleGroestl(data []byte) work.Hash {
	inner := groestl.Sum512(data)
	outer := groestl.Sum512(inner[:])
	return work.Hash(outer[:32])
}

// The usual names of a coin's networks. Nodes say "main" and "test" for the first two.
const (
	mainnet = "mainnet"
	testnet = "testnet"
	regtest = "regtest"
)

// A network is one chain of a coin.
type network struct {
	coin *coin
	name string
	// algorithm and personal are its proof of work.
	algorithm, personal string
	// keyPrefix and scriptPrefixes begin the bytes of Base58 addresses, and hrp the text of bech32 ones.
	keyPrefix      string
	scriptPrefixes []string
	hrp            string
	// genesis is the id of block 0, as nodes show it.
	genesis string
}

func (n *network) String() string { return n.coin.name + " " + n.name }

// networks lists a coin's mainnet first.
var networks = []*network{
	{bitcoinGold, mainnet, "equihash144_5", "BgoldPoW", "\x26", []string{"\x17"}, "btg", chaincfg.MainNetParams.GenesisHash.String()},
	{bitcoinGold, testnet, "equihash144_5", "BgoldPoW", "\x6f", []string{"\xc4"}, "tbtg", "00000000e0781ebe24b91eedc293adfea2f557b53ec379e78959de3853e6f9f6"},
	{bitcoinGold, regtest, "equihash96_5", "BgoldPoW", "\x6f", []string{"\xc4"}, "btgrt", chaincfg.RegressionNetParams.GenesisHash.String()},

	bitcoinNetwork(&chaincfg.MainNetParams),
	bitcoinNetwork(&chaincfg.TestNet3Params),
	bitcoinNetwork(&chaincfg.TestNet4Params),
	bitcoinNetwork(&chaincfg.RegressionNetParams),
	bitcoinNetwork(&chaincfg.SimNetParams),

	// Litecoin's proof of work is scrypt, but on regtest every other header meets it by chance.
	// That makes litecoind a test of Bitcoin Core's getblocktemplate.
	{litecoin, regtest, "sha256d", "", "\x6f", []string{"\x3a", "\xc4"}, "rltc", "530827f38f93b43ed12af0b3ad25a288dc02ed74d6d7857862df51fc56c416f9"},

	{groestlcoin, mainnet, "groestl", "", "\x24", []string{"\x05"}, "grs", "00000ac5927c594d49cc0bdb81759d0da8297eb614683d3acb62f0703b639023"},
	{groestlcoin, testnet, "groestl", "", "\x6f", []string{"\xc4"}, "tgrs", "000000ffbb50fc9898cdd36ec163e6ba23230164c0052a28876255b7dcf2cd36"},
	{groestlcoin, "testnet4", "groestl", "", "\x6f", []string{"\xc4"}, "tgrs", "000000519399f41322d7a8c24bfdc409aa13a80160b43a57668c2ad62802fa5c"},
	{groestlcoin, regtest, "groestl", "", "\x6f", []string{"\xc4"}, "grsrt", "000000ffbb50fc9898cdd36ec163e6ba23230164c0052a28876255b7dcf2cd36"},

	{myriad, mainnet, "myr-gr", "", "\x32", []string{"\x09"}, "my", "00000ffde4c020b5938441a0ea3d314bf619eff0b38f32f78f7583cffa1ea485"},
	{myriad, testnet, "myr-gr", "", "\x58", []string{"\xbc"}, "tm", "0000017ce2a79c8bddafbbe47c004aa92b20678c354b34085f62b762084b9788"},
	{myriad, regtest, "myr-gr", "", "\x6f", []string{"\xc4"}, "bcrt", "63b92987ddc93808aa33dddc80b3e52948bdfffaf2420bf4cd9c5137b54ea37c"},

	{bitcoinZ, mainnet, "equihash144_5", "BitcoinZ", "\x1c\xb8", []string{"\x1c\xbd"}, "", "f499ee3d498b4298ac6a64205b8addb7c43197e2a660229be65db8a4534d75c1"},
	{bitcoinZ, testnet, "equihash144_5", "BitcoinZ", "\x1d\x25", []string{"\x1c\xba"}, "", "198659d06394e6d6b822495cd03dfe154987b48bfb83c137b18a2c62914b55f4"},
	{bitcoinZ, regtest, "equihash48_5", "ZcashPoW", "\x1d\x25", []string{"\x1c\xba"}, "", "7ca88ae305f04699bfa1823ec37ebd6c5873a7a9951a77edaa80eeeb6f136ac8"},

	{zcash, mainnet, "equihash200_9", "ZcashPoW", "\x1c\xb8", []string{"\x1c\xbd"}, "", "00040fe8ec8471911baa1db1266ea15dd06b4a8a5c453883c000b031973dce08"},
	{zcash, testnet, "equihash200_9", "ZcashPoW", "\x1d\x25", []string{"\x1c\xba"}, "", "05a60a92d99d85997cce3b87616c089f6124d7342af37106edc76126334a2c38"},
	{zcash, regtest, "equihash48_5", "ZcashPoW", "\x1d\x25", []string{"\x1c\xba"}, "", "029f11d80ef9765602235e1bc9727e3eb6ba20839319f761fee920d63401e327"},
}

func bitcoinNetwork(p *chaincfg.Params) *network {
	return &network{
		coin: bitcoin, name: p.Name, algorithm: "sha256d", genesis: p.GenesisHash.String(),
		keyPrefix: string([]byte{p.PubKeyHashAddrID}), scriptPrefixes: []string{string([]byte{p.ScriptHashAddrID})}, hrp: p.Bech32HRPSegwit,
	}
}
