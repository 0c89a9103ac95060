package config

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"adit/host/internal/search"
	"adit/host/internal/work"
)

// These stand for the user's own in the files that Adit ships and writes.
const (
	exampleURL    = "stratum+tcp://pool.example:3333"
	exampleWallet = "WALLET."
)

// IsExample says whether a pool still has an example's address or wallet.
func (p Pool) IsExample() bool {
	return strings.Contains(p.URL, ".example:") || strings.HasPrefix(p.User, exampleWallet)
}

// PaysNobody says that a real pool would be given the examples' wallet. A proxy on this machine may have its own.
func (p Pool) PaysNobody() bool {
	local := strings.Contains(p.URL, "127.0.0.1:") || strings.Contains(p.URL, "localhost:")
	return strings.HasPrefix(p.User+".", exampleWallet) && !local
}

// A Card is a device that an example has an entry for.
type Card struct {
	Index     int
	Name, PCI string
}

// Example writes a commented file that has the config's coin, devices and pools.
func (c *Config) Example(a *search.Algorithm, cards []Card) (text []byte) {
	add := func(format string, args ...any) { text = fmt.Appendf(text, format+"\n", args...) }
	add(`# Adit's config. Mine with: adit -c FILE    Check it with: adit config check FILE
# A line that begins with # has no effect; remove the # to use it.
# Every option of "adit --help" is also a key here, with _ for -. Flags win over the file.
`)
	if c.coin != nil {
		add("coin = %q", c.coin.Ticker)
	} else {
		add("algo = %q", a.Name)
	}
	if pers := auto; a.Protocol.Personal != (work.Personal{}) && (c.coin == nil || c.pers != "") {
		if !c.AutoPersonal {
			pers = string(c.Personal[:])
		}
		add(`pers = %q  # the 8 letters that set the coin apart, or "auto" for the pool's`, pers)
	}
	if len(c.Devices) > 0 {
		add("devices = %q", strings.Join(c.Devices, ","))
	} else {
		add(`# devices = "0,1"        # numbers from "adit devices", PCI addresses or vendors; otherwise every GPU`)
	}
	add(`# temp_limit = 85        # pause a card at this many degrees Celsius; otherwise 5 under its critical one
# max_memory = "2.5GiB"  # the most to use on each card
# api = "4067"           # a web page at http://127.0.0.1:4067/
# log_file = 'adit.log'

# Adit mines on the first pool. For a backup, which is used while that one fails, copy these four
# lines beneath them and change the url.`)
	pools := c.Pools
	if len(pools) == 0 {
		pools = []Pool{c.poolDefaults}
	}
	for _, pool := range pools {
		add("[[pool]]\nurl = %q\nuser = %q\npass = %q\n", cmp.Or(pool.URL, exampleURL), cmp.Or(pool.User, exampleWallet+"rig1"), cmp.Or(pool.Pass, NoPassword))
	}
	add(`# Adit chooses each card's settings by itself, and you need not set any. An entry below holds for its
# card alone. Settings for the whole rig go at the top of the file.`)
	for _, card := range cards {
		add("\n# [[device]]  # %s\n# match = %q\n# temp_limit = 80", card.Name, cmp.Or(card.PCI, strconv.Itoa(card.Index)))
	}
	return text
}
