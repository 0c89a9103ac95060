package config

import (
	"slices"
	"strings"

	"adit/host/internal/algo"
)

// An Option is a flag and, with "_" for "-", a key of the file.
type Option struct {
	Name string
	// Aliases are further flags: short ones, and other miners' names.
	Aliases []string
	// Help shows the value's placeholder in backquotes. An option without one is a switch.
	Help string
	// Group is its heading in the help.
	Group string

	// One of these is set.
	set     func(*Config, string) error
	setPool func(*Pool, string) error
	// setLimit stands beside set, for an option that a [[device]] may have too.
	setLimit func(*Limits, string) error
}

// IsSwitch says whether the flag stands without a value.
func (o *Option) IsSwitch() bool { return !strings.Contains(o.Help, "`") }

var (
	redirects  = []string{"same-host", "any", "never"}
	logFormats = []string{"text", "json"}
)

// Options lists every setting.
var Options = slices.Concat(
	group("Algorithm",
		option("algo a", "the algorithm's `NAME`; 'adit algos' lists them", (*Config).setAlgorithm),
		option("coin", "a coin's `NAME` or ticker: sets the algorithm and the personalization", (*Config).setCoin),
		option("pers", "the 8 characters of `TEXT` that tell one Equihash coin from another, or auto for the pool's", into(parsePersonal, func(c *Config) *string { return &c.pers })),
	),
	group("Devices",
		option("devices d", "comma-separated `LIST` of device numbers, PCI addresses or vendors; '!1' leaves device 1 out", into(parseList, func(c *Config) *[]string { return &c.Devices })),
		option("variant", "use the variant `NAME` of the algorithm, in place of Adit's choice; 'adit algos' lists them", into(parseWord, func(c *Config) *string { return &c.Variant })),
		option("max-memory", "the `SIZE` of memory to use at most on each device, such as 2.5GiB", into(parseSize, func(c *Config) *uint64 { return &c.MaxMemory })),
		option("intensity i", "try 2^`N` nonces at a time (not for Equihash); a list gives each device its own", into(parseIntensity, func(c *Config) *[]float64 { return &c.Intensity })),
		limitOption("temp-limit max-temp tstop", "pause a card at `CELSIUS` until it has cooled (5 under its critical temperature, else 95); 0 is no limit",
			into(parseCelsius, func(l *Limits) **float64 { return &l.TempLimit })),
		limitOption("power-limit", "lower each card's power limit to `WATTS` until Adit ends", into(parseWatts, func(l *Limits) *int64 { return &l.PowerLimit })),
		limitOption("max-core-clock", "lower each card's highest core clock to `MHZ` until Adit ends", into(parseMegahertz, func(l *Limits) *int64 { return &l.MaxCoreClock })),
		option("stall-limit", "restart a device that finishes nothing for `SECONDS` (15)", into(parseSeconds, func(c *Config) *duration { return &c.StallLimit })),
	),
	group("Pools",
		poolOption("url o pool", "a pool's or node's `URL`; repeat it for backup pools", into(parseText, func(p *Pool) *string { return &p.URL })),
		poolOption("user u", "the `USER`, often WALLET.WORKER", into(parseText, func(p *Pool) *string { return &p.User })),
		poolOption("pass p", "the `PASSWORD`, passed on as typed", into(parseVerbatim, func(p *Pool) *string { return &p.Pass })),
		poolOption("userpass O", "both, as `USER:PASSWORD`", refuseUserPass),
		poolOption("diff-factor f", "divide the pool's difficulty by `FACTOR`, and do not search for its multiplier", into(parsePositive, func(p *Pool) *float64 { return &p.DiffFactor })),
		poolOption("vote v", "Heavycoin's block reward `VOTE`", into(parseWhole[uint16], func(p *Pool) *uint16 { return &p.Vote })),
		poolOption("proxy x", "connect through the proxy at `URL`, socks5://[USER:PASSWORD@]HOST:PORT", into(parseText, func(p *Pool) *string { return &p.Proxy })),
		poolOption("tls-fingerprint", "trust the certificate whose SHA-256 is `HEX`, and no other", into(parseText, func(p *Pool) *string { return &p.Fingerprint })),
		poolOption("redirect", "`WHERE` a pool may send the miner: same-host (the default), any or never", into(oneOf(redirects...), func(p *Pool) *string { return &p.Redirect })),
		poolOption("no-extranonce", "turn off extranonce subscription; only if your pool says so", into(parseSwitch, func(p *Pool) *bool { return &p.NoExtranonce })),
		poolOption("timeout T", "drop a pool that is silent for `SECONDS`", into(parseSeconds, func(p *Pool) *duration { return &p.Timeout })),
		poolOption("coinbase-addr", "solo: the `ADDRESS` that found blocks pay", into(parseText, func(p *Pool) *string { return &p.CoinbaseAddress })),
		poolOption("cookie-file", "solo: the node's cookie `FILE`, in place of a user and password", into(parseText, func(p *Pool) *string { return &p.CookieFile })),
		poolOption("block-dir", "solo: the `FOLDER` that keeps found blocks", into(parseText, func(p *Pool) *string { return &p.BlockDir })),
	),
	group("Mining",
		option("demo", "mine on a built-in test pool, which earns nothing", into(parseSwitch, func(c *Config) *bool { return &c.Demo })),
		option("demo-job-interval", "`SECONDS` between the demo pool's jobs (10)", into(parseJobInterval, func(c *Config) *duration { return &c.DemoJobInterval })),
		option("height", "the block `NUMBER` at which KawPow's benchmark or demo begins (4500000)", into(parseHeight, func(c *Config) **uint64 { return &c.Height })),
		option("time-limit", "stop after `SECONDS` of mining; also a benchmark's length", into(parseSeconds, func(c *Config) *duration { return &c.TimeLimit })),
		option("shares-limit", "stop after `N` accepted shares", into(parseWhole[uint64], func(c *Config) *uint64 { return &c.SharesLimit })),
		option("no-tune", "do not tune a new kind of card at its first start", into(parseSwitch, func(c *Config) *bool { return &c.NoTune })),
		option("selftest-interval", "`SECONDS` between self-tests while mining (600)", into(parseSeconds, func(c *Config) *duration { return &c.SelfTestInterval })),
		option("api apiport", "serve the web page, JSON and metrics at `ADDRESS`; a port alone serves only this machine", into(parseAddress, func(c *Config) *string { return &c.API })),
		option("ccminer-api b api-bind", "serve ccminer's monitoring protocol at `ADDRESS`", into(parseAddress, func(c *Config) *string { return &c.CcminerAPI })),
		option("rig-name", "the rig's `NAME` on the web page, in place of the machine's", into(parseText, func(c *Config) *string { return &c.RigName })),
		option("socket", "the `PATH` of the socket for 'adit control'; give each miner on a machine its own", into(parseText, func(c *Config) *string { return &c.Socket })),
	),
	group("Output",
		option("log-file logfile", "also write the log to `FILE`, rotated at 10 MiB", into(parseText, func(c *Config) *string { return &c.LogFile })),
		option("log-format", "the log's `FORMAT`: text or json", into(oneOf(logFormats...), func(c *Config) *string { return &c.LogFormat })),
		option("no-color nocolor", "no colour, even on a terminal", into(parseSwitch, func(c *Config) *bool { return &c.NoColor })),
		option("quiet q", "leave jobs and accepted shares out of the log", into(parseSwitch, func(c *Config) *bool { return &c.Quiet })),
		option("debug D", "log every job, share and delay", into(parseSwitch, func(c *Config) *bool { return &c.Debug })),
	),
)

func group(g string, options ...Option) []Option {
	for i := range options {
		options[i].Group = g
	}
	return options
}

// option takes the name and its aliases, with spaces between.
func option(names, help string, set func(*Config, string) error) Option {
	words := strings.Fields(names)
	return Option{Name: words[0], Aliases: words[1:], Help: help, set: set}
}

func poolOption(names, help string, set func(*Pool, string) error) Option {
	o := option(names, help, nil)
	o.setPool = set
	return o
}

func limitOption(names, help string, set func(*Limits, string) error) Option {
	o := option(names, help, func(c *Config, text string) error { return set(&c.Limits, text) })
	o.setLimit = set
	return o
}

// into joins a parser to the field that it fills.
func into[S, T any](parse func(string) (T, error), field func(*S) *T) func(*S, string) error {
	return func(settings *S, text string) (err error) {
		*field(settings), err = parse(text)
		return err
	}
}

// lookupOption finds an option by its name or a long alias. It gives the zero Option if there is none.
func lookupOption(name string) Option {
	for _, o := range Options {
		if o.Name == name || len(name) > 1 && slices.Contains(o.Aliases, name) {
			return o
		}
	}
	return Option{}
}

// optionOfKey is lookupOption for a key of the file.
func optionOfKey(key string) Option { return lookupOption(strings.ReplaceAll(key, "_", "-")) }

// Suggestions lists usual values of a flag, for a shell to offer.
func Suggestions(flag string) (values []string) {
	switch flag {
	case "a", "algo":
		for _, a := range algo.All() {
			values = append(values, a.Name)
		}
	case "variant":
		for _, a := range algo.All() {
			values = append(values, a.Variants...)
		}
	case "coin":
		for _, coin := range algo.Coins() {
			values = append(values, coin.Ticker)
		}
	case "d", "devices":
		values = []string{"intel", "amd", "nvidia", "cpu"}
	case "pers":
		values = []string{auto}
	case "log-format":
		values = logFormats
	case "redirect":
		values = redirects
	}
	return slices.Compact(slices.Sorted(slices.Values(values)))
}
