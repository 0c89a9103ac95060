package main

import (
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"adit/host/config"
)

// foreignFlags says what to do about those flags of ccminer and lolMiner that Adit does not share.
var foreignFlags = []struct{ names, advice string }{
	{"r retries R retry-pause retrydelay retrylimit max-attempts", "drop it: Adit tries its pools again for ever, at growing pauses"},
	{"s scantime no-longpoll no-stratum no-gbt submit-stale n-time ethstratum dns-over-https socks5-dns", "drop it: Adit sees to this itself"},
	{"t threads cpu-affinity cpu-priority cuda-schedule no-cl computemode rebuild-defect", "drop it: Adit runs one process for each device that -d chooses"},
	{"l launch-config L lookup-gap texture-cache no-autotune mode keepfree", "drop it: see `adit tune`, --max-memory and the knobs that `adit algos` lists"},
	{"m diff-multiplier diff", "use --diff-factor, which divides: a multiplier of 2 is --diff-factor 0.5"},
	{"gpu-clock mem-clock pstate plimit tlimit keep-clocks led cclk mclk coff moff fan pl no-oc-reset", "drop it: Adit changes no clocks, power limits or fans; use the vendor's tool"},
	{"tstart tmode resume-temp", "drop it: with --temp-limit a card resumes by itself once it has cooled"},
	{"max-rate max-diff resume-diff resume-rate", "drop it: Adit has only --time-limit, --shares-limit and --temp-limit"},
	{"N statsavg shortstats longstats statsformat hstats vstats digits basecolor compactaccept hide-diff timeprint silence max-log-rate hwmonitor", "drop it: see --quiet, --debug and --log-format"},
	{"P protocol protocol-dump", "use --debug"},
	{"log S syslog syslog-prefix", "use --log-file FILE; under systemd the journal has the log"},
	{"B background", "drop it: run Adit under systemd, screen or tmux"},
	{"n ndevs list-devices", "run `adit devices`"},
	{"list-algos list-coins", "run `adit algos`"},
	{"devicesbypcie", "drop it: -d takes PCI addresses as they are, in hex, such as 03:00.0"},
	{"api-remote api-allow api-groups api-mcast apihost", "drop it: the APIs are read-only; give --api or --ccminer-api a whole address, such as 0.0.0.0:4068"},
	{"tls", "drop it, and for TLS begin the pool's URL with stratum+ssl://"},
	{"cert", "use --tls-fingerprint with the certificate's SHA-256"},
	{"port", "put the port into the pool's URL, as in --pool HOST:PORT"},
	{"worker", "put the worker's name into the user, as in --user WALLET.WORKER"},
	{"socks5", "use --proxy socks5://HOST:PORT"},
	{"watchdog", "drop it: Adit always restarts a worker that fails; see --stall-limit"},
	{"dualmode dualpool dualuser dualpass dualtls dualworker", "drop it: Adit mines one algorithm at a time"},
	{"json csv profile", "it belongs after `adit bench`; a config is TOML, and is given with --config"},
	{"cputest", "run `adit selftest`"},
}

// explainUsage says what the flag parser refused, and the likely fix. It quotes no more of a word than
// can be an option's name: the rest may be a password.
func explainUsage(c *cli.Context, err error, _ bool) error {
	if name, found := strings.CutPrefix(err.Error(), "flag needs an argument: -"); found {
		return config.Errorf("%s needs a value; %s", dashed(name), helpHint(c))
	}
	if strings.HasPrefix(err.Error(), "bad flag syntax") {
		return config.Errorf("an option has too many dashes, or no name; %s", helpHint(c))
	}
	name, found := strings.CutPrefix(err.Error(), "flag provided but not defined: -")
	if !found {
		return config.Errorf("%w; %s", err, helpHint(c))
	}
	for _, foreign := range foreignFlags {
		if slices.Contains(strings.Fields(foreign.names), name) {
			return config.Errorf("`%s` has no %s; %s", c.Command.HelpName, dashed(name), foreign.advice)
		}
	}
	if flag := joinedFlag(c.Command, name); flag != "" {
		return config.Errorf("unknown option %s...; put a space between %[1]s and its value", dashed(flag))
	}
	if plain := optionName.FindString(name); plain != name {
		return config.Errorf("unknown option %s...; %s", dashed(plain), helpHint(c))
	}
	var names []string
	for _, flag := range c.Command.Flags {
		names = append(names, flag.Names()...)
	}
	if near := config.Closest(name, names); len(near) > 1 {
		return config.Errorf("unknown option %s; did you mean %s?", dashed(name), dashed(near))
	}
	return config.Errorf("unknown option %s; %s", dashed(name), helpHint(c))
}

var optionName = regexp.MustCompile(`^[A-Za-z_-]*`)

// joinedFlag gives the flag that an unknown one begins with, as -pSECRET does, or "".
func joinedFlag(command *cli.Command, name string) string {
	for _, flag := range []string{"pass", "userpass"} {
		if strings.HasPrefix(name, flag) {
			return flag
		}
	}
	long := slices.ContainsFunc(os.Args, func(word string) bool { return strings.HasPrefix(word, "--"+name) })
	if !long && takesValue(command, name[:1]) {
		return name[:1]
	}
	return ""
}

func helpHint(c *cli.Context) string { return "`" + c.Command.HelpName + " --help` lists the options" }

func dashed(name string) string {
	if len(name) == 1 {
		return "-" + name
	}
	return "--" + name
}

// strayArgument does not quote a word that may be a password, or a URL that holds one.
func strayArgument(c *cli.Context, word string) error {
	if strings.IndexAny(word, "–—−") == 0 {
		return config.Errorf("%.2s... begins with a long dash, as text from a web page may; type - or -- in its place", word)
	}
	if len(word) > 1 && hasFlag(c.Command, word) {
		return config.Errorf("stray argument %q; did you mean %s?", word, dashed(word))
	}
	if strings.ContainsAny(word, ":@=") {
		return config.Errorf("a URL or a login stands without its option; put -o before a URL, -u before a user and -p before a password")
	}
	const fix = "a value follows its option, in quotes if it has spaces"
	if flag := loginFlagBefore(word); flag != "" {
		return config.Errorf("a stray word follows the value of %s; %s", flag, fix)
	}
	var commands []string
	for _, command := range c.Command.Subcommands {
		commands = append(commands, command.Name)
	}
	if near := config.Closest(word, commands); near != "" {
		return config.Errorf("unknown command %q; did you mean %q?", word, near)
	}
	return config.Errorf("stray argument %q; %s; %s", word, fix, helpHint(c))
}

var loginFlag = regexp.MustCompile(`^(--?(?:[upoOx]|user|pass|userpass|url|pool|proxy))(=|$)`)

// loginFlagBefore gives the flag of a pool's login whose value a word was typed after, or "".
func loginFlagBefore(word string) string {
	for i, typed := range os.Args {
		if match := loginFlag.FindStringSubmatch(typed); match != nil {
			if after := i + 2 - len(match[2]); after < len(os.Args) && os.Args[after] == word {
				return match[1]
			}
		}
	}
	return ""
}
