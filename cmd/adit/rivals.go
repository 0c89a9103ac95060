package main

import "slices"

// A rival is a flag of other miners: ccminer, lolMiner, GMiner, miniZ, SRBMiner, BzMiner, Rigel, T-Rex, NBMiner, WildRig, nanominer
// or kawpowminer. One for the algorithm, pool, login or devices is translated without a word where it cannot be mistaken.
// Any other is a change for the user to make, so that no setting is lost unseen.
type rival struct {
	// names has spaces between the flag's names.
	names string
	// when tells the flag's meanings apart. Without it, the row holds unless the command has a flag of that name itself.
	when func(*line, *term) bool
	then rule
}

const (
	seesToIt     = "Adit sees to this itself"
	triesForEver = "Adit tries its pools again for ever, at growing pauses"
	choosesKnobs = "Adit tunes each card itself; see `adit tune`, --max-memory and the knobs that `adit algos` lists"
	logs         = "see --quiet, --debug and --log-format"
	restarts     = "Adit always restarts a worker that fails; see --stall-limit"
)

// rivals is read from the top, so a row sees what those above it have made of the line.
var rivals = []rival{
	// The algorithm.
	{"algorithm algorithm-gpu ag a1 par", nil, means("a")},
	{"a algo", namesOnlyACoin, means("coin")},
	{"c", both(noSuchFile, accepted("coin")), means("coin")},
	{"c", both(noSuchFile, matches(`^[01]$`)), dropped(logs)},

	// The pool.
	{"s", matches(`^\d*$`), dropped(seesToIt)},
	{"s server pool1 o1 url1", nil, means("o")},
	{"p1 l", isAddress, means("o")},
	{"P", isAddress, kawpowminersPool},
	{"p", standsForThePool, means("o")},
	{"o2 url2", nil, becomes("o", "it is a backup pool here; for a second coin, give some cards a [[group]] in a config file")},
	{poolFlags, always, splitPools},
	{"n", matches(`^\d+$`), means("port")},
	{"port", always, intoPools(withPort)},
	{"tls ssl", nil, intoPools(withTLS)},

	// The login.
	{"wallet username w1 u1 u2 user1 user2", nil, means("u")},
	{"password pool_password pool_password1 p1 p2 pass2 password1 password2", nil, means("pass")},
	{"w", matches(`^[01]$`), dropped(restarts)},
	{"w", standsForTheUser, means("u")},
	{"r", matches(`^-?\d*$`), dropped(triesForEver)},
	{"w r r1 rigname", nil, means("worker")},
	{userFlags, always, splitLogins},
	{"worker", always, intoUsers},

	// The devices.
	{"gpu-id opencl-devices", nil, means("d")},
	{"cd cuda-devices", nil, becomes("d", "it counts all cards, so compare the numbers with `adit devices`")},
	{deviceFlags, always, joinDevices},
	{"devicesbypcie", nil, devicesInHex},
	{"enable", nil, chooses("")},
	{"disable", nil, chooses("!")},
	{"amd nvidia intel disable-gpu-amd disable-gpu-nvidia disable-gpu-intel", nil, choosesVendor},
	{"disable-cpu", matches(`^$`), (*line).drop},

	// Heat and power.
	{"t", matches(`^([5-9]\d|1[01]\d)$`), means("templimit")},
	{"temp-limit", matches(`^t[cm]\[`), rigelsTemperatures},
	{"templimit temperature-limit tl gpu-temp-limit gpu-off-temperature max-temperature", nil, becomes("temp-limit", "")},
	{"tstart tmode resume-temp temperature-start ts gpu-temp-resume templimit_mem tm", nil, dropped("--temp-limit goes by the core, and a card resumes by itself once it has cooled")},
	{"pl plimit gpu-powerlimit gpu-plimit0", matches(`^(\d\d|100)$`), dropped("it may be a percentage; give --power-limit in watts")},
	{"pl plimit gpu-powerlimit gpu-plimit0", nil, becomes("power-limit", "")},
	{"cclk lock-cclock lock_cclock gpu-clock gpu-core-clock gpu-cclock0", nil, becomes("max-core-clock", "it is the highest clock, and not a fixed one")},
	{"cclock mclock mclk coff moff mem-clock lock-mclock lock_mclock gpu-core-offset gpu-memory-clock gpu-memory-offset gpu-coffset0 gpu-moffset0 gpu-mclock0 " +
		"cvddc lock-cv lock_voltage mt pstate p2state tlimit keep-clocks no-oc-reset led fan tfan fan-control gpu-fan-speed gpu-fan0", nil,
		dropped("Adit sets only --power-limit and --max-core-clock; use the vendor's tool")},

	// The work on a card.
	{"i intensity", matches(`^(3[3-9]|[4-9]\d|100)\b`), dropped("Adit fits its batches to each card's speed")},
	{"l", matches(`^(auto|[A-Z]?\d+x\d+.*)$`), dropped(choosesKnobs)},
	{"launch-config L lookup-gap texture-cache no-autotune mode keepfree k kernel gpu-intensity gpu-boost gpu-threads ocX oc1 oc2", nil, dropped(choosesKnobs)},
	{"t threads cpu-threads cpu_threads cpu-affinity cpu-priority cuda-schedule no-cl computemode rebuild-defect U G cuda opencl", nil,
		dropped("Adit runs one process for each device that -d chooses")},
	{"dualmode dualpool dualuser dualpass dualtls dualworker dual-algo dual-mode dalgo dserver dport duser dpass dworker dssl a2 w2 worker2", nil,
		dropped("a card mines one algorithm at a time; for a second coin, give some cards a [[group]] in a config file")},

	// The connection.
	{"retries R retry-pause retry-time retrydelay retrylimit max-attempts give-up-limit", nil, dropped(triesForEver)},
	{"scantime no-longpoll no-stratum no-gbt submit-stale send-stale send-stales n-time ethstratum proto protocol nicehash esm keepalive " +
		"dns-over-https socks5-dns strict-ssl", nil, dropped(seesToIt)},
	{"m diff-multiplier diff", nil, dropped("Adit finds a pool's multiplier itself; or use --diff-factor, which divides: a multiplier of 2 is --diff-factor 0.5")},
	{"cert no-strict-ssl", nil, dropped("for a pool that signs its own certificate, use --tls-fingerprint")},
	{"socks5", nil, becomes("proxy", "")},
	{"watchdog no-watchdog disablewatchdog watchdogscript watchdog_mode", nil, dropped(restarts)},
	{"max-rate max-diff resume-diff resume-rate", nil, dropped("Adit has only --time-limit, --shares-limit and --temp-limit")},

	// Monitors and the log.
	{"api-port api-bind-http telemetry webport", nil, becomes("api", "Adit's figures have a form of their own")},
	{"api-enable api-remote api-allow api-groups api-mcast api-read-only apihost", nil,
		dropped("the APIs are read-only; give --api or --ccminer-api a whole address, such as 0.0.0.0:4068")},
	{"l", matches(`^\d+$`), dropped(logs)},
	{"l log-path", nil, becomes("log-file", "")},
	{"log logs S syslog syslog-prefix", nil, dropped("use --log-file FILE; under systemd the journal has the log")},
	{"P protocol-dump log_stratum", nil, dropped("use --debug")},
	{"N statsavg shortstats longstats statsformat hstats vstats digits basecolor color no-colour no-tui compactaccept hide-diff timeprint silence " +
		"max-log-rate hwmonitor pec extra latency gpu-line show-shares shares-detail", nil, dropped(logs)},
	{"B background", nil, dropped("run Adit under systemd, screen or tmux")},
	{"nc", nil, dropped("Adit never writes to a config file")},
	{"json csv profile", nil, dropped("it belongs after `adit bench`; a config is TOML, and is given with --config")},

	// Commands.
	{"n ndevs list-devices list_devices devices-info print-devices", nil, isCommand("devices")},
	{"list-algos list-coins list-algorithms", nil, isCommand("algos")},
	{"cputest", nil, isCommand("selftest")},
}

func isRivalsFlag(name string) bool {
	return slices.ContainsFunc(rivals, func(r rival) bool { return (&term{flag: name}).is(r.names) })
}

func (l *line) translate() {
	for _, r := range rivals {
		for _, t := range l.named(r.names) {
			// A rule may take several terms at once.
			if slices.Contains(l.terms, t) && (r.when == nil && !t.known || r.when != nil && r.when(l, t)) {
				r.then(l, t)
			}
		}
	}
}
