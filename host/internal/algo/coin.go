package algo

import (
	"fmt"
	"slices"
	"strings"

	"adit/host/internal/search"
	"adit/host/internal/work"
)

// A Coin names an algorithm and, for Equihash, a personalization.
type Coin struct {
	Name, Ticker string
	// Algorithm is a name that Lookup knows.
	Algorithm string
	Personal  work.Personal
}

var coins = []Coin{
	{"Bitcoin Gold", "BTG", "equihash144_5", work.Personal([]byte("BgoldPoW"))},
	{"BitcoinZ", "BTCZ", "equihash144_5", work.Personal([]byte("BitcoinZ"))},
	{"LitecoinZ", "LTZ", "equihash144_5", work.Personal([]byte("ZcashPoW"))},
	{"SnowGem", "XSG", "equihash144_5", work.Personal([]byte("sngemPoW"))},
	{"Gemlink", "GLINK", "equihash144_5", work.Personal([]byte("sngemPoW"))},
	{"Zero", "ZER", "equihash192_7", work.Personal([]byte("ZERO_PoW"))},
	{"Ycash", "YEC", "equihash192_7", work.Personal([]byte("ZcashPoW"))},
	{"Zclassic", "ZCL", "equihash192_7", work.Personal([]byte("ZcashPoW"))},
	{"Zcash", "ZEC", "equihash200_9", work.Personal([]byte("ZcashPoW"))},
	{Name: "Ravencoin", Ticker: "RVN", Algorithm: "kawpow"},
	{Name: "Neoxa", Ticker: "NEOX", Algorithm: "kawpow"},
	{Name: "Neurai", Ticker: "XNA", Algorithm: "kawpow"},
	{Name: "Firo", Ticker: "FIRO", Algorithm: "firopow"},
	{Name: "Bitcoin", Ticker: "BTC", Algorithm: "sha256d"},
	{Name: "Groestlcoin", Ticker: "GRS", Algorithm: "groestl"},
	{Name: "Myriad", Ticker: "XMY", Algorithm: "myr-gr"},
	{Name: "Verge", Ticker: "XVG", Algorithm: "myr-gr"},
	{Name: "Maxcoin", Ticker: "MAX", Algorithm: "keccak"},
	{Name: "SmartCash", Ticker: "SMART", Algorithm: "keccak"},
	{Name: "Creativecoin", Ticker: "CREA", Algorithm: "keccakc"},
	{Name: "JackpotCoin", Ticker: "JPC", Algorithm: "jha"},
	{Name: "SweepstakeCoin", Ticker: "SWEEP", Algorithm: "jha"},
	{Name: "Heavycoin", Ticker: "HVC", Algorithm: "heavy"},
}

// Coins lists the coins that LookupCoin knows.
func Coins() []Coin { return slices.Clone(coins) }

// LookupCoin finds a coin by its name or ticker. Letter case, spaces and marks do not matter.
func LookupCoin(name string) (Coin, error) {
	var tickers []string
	for _, coin := range coins {
		if search.SameName(name, coin.Name) || search.SameName(name, coin.Ticker) {
			return coin, nil
		}
		tickers = append(tickers, coin.Ticker)
	}
	return Coin{}, fmt.Errorf("unknown coin %q; Adit knows %s; for another, give --algo and --pers", name, strings.Join(tickers, ", "))
}
