package main

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"adit/host/config"
)

// These are the conditions and the rules of the table in rivals.go.

func always(*line, *term) bool { return true }

func both(a, b func(*line, *term) bool) func(*line, *term) bool {
	return func(l *line, t *term) bool { return a(l, t) && b(l, t) }
}

func matches(pattern string) func(*line, *term) bool {
	return func(_ *line, t *term) bool { return regexp.MustCompile(pattern).MatchString(t.value) }
}

// accepted says whether an option of Adit's takes the value.
func accepted(option string) func(*line, *term) bool {
	return func(_ *line, t *term) bool {
		_, err := config.Load("", []config.Setting{{Name: option, Value: t.value}})
		return err == nil
	}
}

func namesOnlyACoin(l *line, t *term) bool { return accepted("coin")(l, t) && !accepted("algo")(l, t) }

func noSuchFile(_ *line, t *term) bool {
	_, err := os.Stat(t.value)
	return os.IsNotExist(err)
}

var address = regexp.MustCompile(`^([\w+]+://)?(\S*@)?([\w.-]+|\[[\w:.]+\]):\d+/?($|[!;,])`)

func isAddress(_ *line, t *term) bool { return address.MatchString(t.value) }

// standsForThePool holds where -p cannot be a password, because nothing else gives a pool to send it to.
func standsForThePool(l *line, t *term) bool {
	others := l.where(func(other *term) bool { return other.is(poolFlags, "c config demo") && other.typed != "p" })
	return others == nil && (isAddress(l, t) || len(l.named("port")) > 0 && strings.Contains(t.value, "."))
}

// standsForTheUser holds where -w cannot be a worker's name, because nothing else gives a user to add it to.
func standsForTheUser(l *line, _ *term) bool {
	return len(l.where(func(t *term) bool {
		return t.is(userFlags, "O userpass c config") && t.typed != "w" || t.is(poolFlags) && strings.Contains(t.value, "@")
	})) == 0
}

// A rule puts a term into Adit's words.
type rule func(*line, *term)

func (l *line) note(t *term, change string) {
	if change = t.dashes + t.typed + ": " + change; !slices.Contains(l.changes, change) {
		l.changes = append(l.changes, change)
	}
}

// means gives a flag another name, which a later row may take up.
func means(flag string) rule {
	return func(l *line, t *term) {
		if !t.hasValue {
			dropped("it needs a value")(l, t)
		}
		t.flag, t.known = flag, hasFlag(l.command, flag)
	}
}

func dropped(why string) rule {
	return func(l *line, t *term) {
		l.note(t, "dropped; "+why)
		l.drop(t)
	}
}

// becomes is for a flag that is near enough to one of Adit's, if that takes its value.
func becomes(flag, difference string) rule {
	return func(l *line, t *term) {
		t.value = strings.Join(slices.Compact(l.takeList(t, isNumber)), ",")
		// Pools and devices are checked later.
		if len(flag) > 1 && (t.value == "" || !accepted(flag)(l, t)) {
			dropped("see "+dashed(flag)+", which does not take this value")(l, t)
			return
		}
		l.note(t, strings.TrimSuffix("is "+dashed(flag)+"; "+difference, "; "))
		means(flag)(l, t)
	}
}

func isCommand(name string) rule {
	return func(l *line, t *term) {
		l.note(t, "run `adit "+name+"`")
		l.terms = []*term{{value: name, isCommand: true}}
	}
}

// kawpowminersPool adds the algorithm, for which that miner has no flag.
func kawpowminersPool(l *line, t *term) {
	means("o")(l, t)
	if l.named("a algo coin c config") == nil {
		l.note(t, "is -o, and Adit must be told the algorithm")
		l.replace(t, own("a", "kawpow"), t)
	}
}

var isNumber = regexp.MustCompile(`^-?\d+$`).MatchString

// splitPools takes BzMiner's spaces and SRBMiner's "!" between pools, and drops Rigel's number of the algorithm. It splits the
// lists that Adit takes itself only where later rules must get at each pool.
func splitPools(l *line, t *term) {
	marks := "!"
	if len(l.named("port n tls ssl")) > 0 {
		marks = "!;,"
	}
	var pools []string
	for _, list := range l.takeList(t, func(word string) bool { return t.typed[0] == 'p' && address.MatchString(word) }) {
		urls := []string{strings.TrimPrefix(list, "[1]")}
		if !strings.Contains(list, "@") && strings.Trim(list, marks) != "" {
			urls = splitList(urls[0], marks)
		}
		pools = append(pools, urls...)
	}
	l.split(t, pools)
}

func splitList(list, marks string) []string {
	return strings.FieldsFunc(list, func(r rune) bool { return strings.ContainsRune(marks, r) })
}

// splitLogins takes a list with a user for each pool, as SRBMiner, lolMiner and BzMiner have it. No wallet holds a list's marks.
// A password may, so it is taken for a list only beside such users, or SRBMiner's --wallet.
func splitLogins(l *line, t *term) {
	var pools []string
	for _, pool := range l.named(poolFlags) {
		pools = append(pools, splitList(pool.value, "!;,")...)
	}
	// Some pools take options after the user. Beside Adit's own -o A -o B, the user stays as it is typed.
	ownFlags := t.typed == "u" && len(l.where(func(pool *term) bool { return pool.typed == "o" })) == len(pools)
	if len(pools) < 2 || len(l.named(userFlags)) > 1 || ownFlags {
		return
	}
	// With more or fewer users than pools, the config refuses the line.
	if users := splitList(strings.Join(l.takeList(t, func(string) bool { return t.typed == "w" }), ","), "!;,"); len(users) > 1 {
		l.split(t, users)
	} else if t.typed != "wallet" {
		return
	}
	// Commas part one pool's options, as in c=BTC,d=8.
	if given := l.named(passFlags); len(given) == 1 && len(splitList(given[0].value, "!;")) == len(pools) {
		l.split(given[0], splitList(given[0].value, "!;"))
	}
}

// deal takes all of a flag's values out of the line, and works them into other terms: one into all, or one into each. Otherwise a
// value goes to the term before it, for the user to confirm. `into` says whether it could.
func (l *line) deal(flags, takers []*term, advice string, into func(taker *term, value string) bool) {
	var values []string
	for _, t := range flags {
		values = append(values, strings.Split(strings.NewReplacer(";", ",", "!", ",").Replace(t.value), ",")...)
	}
	at := func(t *term) int { return slices.Index(l.terms, t) }
	done := len(takers) > 0 || into(&term{}, values[0])
	for i, taker := range takers {
		switch {
		case len(values) == len(takers):
			done = into(taker, values[i]) && done
		case len(values) == 1 && (at(flags[0]) < at(takers[0]) || at(flags[0]) > at(takers[len(takers)-1]) && !l.standApart(takers)):
			done = into(taker, values[0]) && done
		default:
			l.note(flags[0], "it is not given once for each pool, so see that it went to the right ones")
			if next := slices.IndexFunc(flags, func(t *term) bool { return at(t) > at(taker) }); next >= 0 && (i+1 == len(takers) || at(flags[next]) < at(takers[i+1])) {
				done = into(taker, flags[next].value) && done
			}
		}
	}
	if !done {
		l.note(flags[0], "dropped; "+advice)
	}
	for _, t := range flags {
		l.replace(t)
	}
}

// standApart says that other flags stand between these, which reads as a block of settings for each.
func (l *line) standApart(terms []*term) bool {
	return slices.Index(l.terms, terms[len(terms)-1])-slices.Index(l.terms, terms[0]) >= len(terms)
}

func intoPools(change func(pool *term, value string) bool) rule {
	return func(l *line, t *term) {
		flags := l.named("tls ssl")
		if t.is("port") {
			flags = l.named("port")
		}
		l.deal(flags, l.named(poolFlags), "write it into the pool's address, as in HOST:PORT or stratum+ssl://HOST:PORT", change)
	}
}

func withPort(pool *term, port string) bool {
	host := strings.TrimSuffix(pool.value, "/")
	if address.MatchString(host) || host == "" || !isNumber(port) {
		return strings.HasSuffix(host, ":"+port)
	}
	pool.value = host + ":" + port
	return true
}

// withTLS never takes the encryption off an address that asks for it.
func withTLS(pool *term, value string) bool {
	switch strings.ToLower(value) {
	case "off", "0", "false", "no":
		return true
	case "on", "1", "true", "yes", "":
		if scheme, rest, found := strings.Cut(pool.value, "://"); pool.value == "" || strings.EqualFold(scheme, "http") {
			return false
		} else if !found {
			pool.value = "stratum+ssl://" + pool.value
		} else if !strings.EqualFold(scheme, "https") {
			pool.value = "stratum+ssl://" + rest
		}
		return true
	}
	return false
}

// userInURL keeps a URL up to the end of its user, and the rest.
var userInURL = regexp.MustCompile(`^((?:[\w+]+://)?[^:@]+)((?::.*)?@.*)$`)

func intoUsers(l *line, _ *term) {
	users := l.where(func(t *term) bool { return t.is(userFlags) || t.is(poolFlags) && userInURL.MatchString(t.value) })
	l.deal(l.named("worker"), users, "the worker's name is the end of the user, as in WALLET.WORKER", func(t *term, worker string) bool {
		user, rest := t.value, ""
		if t.is(poolFlags) {
			parts := userInURL.FindStringSubmatch(t.value)
			user, rest = parts[1], parts[2]
		}
		if user == "" || worker == "" || strings.Contains(user, ".") {
			return strings.HasSuffix(user, "."+worker)
		}
		t.value = user + "." + worker + rest
		return true
	})
}

func joinDevices(l *line, t *term) { t.value = strings.Join(l.takeList(t, isNumber), ",") }

// addDevices joins the last -d, since a second one would replace it.
func (l *line) addDevices(t *term, patterns string) {
	if given := l.named(deviceFlags); len(given) > 0 {
		given[len(given)-1].value += "," + patterns
		l.replace(t)
	} else {
		l.replace(t, own("d", patterns))
	}
}

// choosesVendor takes miniZ's --amd, BzMiner's --amd 0 and --amd 1, and SRBMiner's --disable-gpu-amd.
func choosesVendor(l *line, t *term) {
	switch vendor, disabled := strings.CutPrefix(t.flag, "disable-gpu-"); {
	case disabled && !t.hasValue || !disabled && t.value == "0":
		l.addDevices(t, "!"+vendor)
	case !disabled && t.value == "1":
		l.replace(t)
	case t.hasValue || len(l.where(func(d *term) bool { return d.is(deviceFlags) && d.typed != "" })) > 0:
		dropped("-d takes a vendor's name, or the numbers that `adit devices` shows")(l, t)
	default:
		l.addDevices(t, vendor)
	}
}

var decimalAddress = regexp.MustCompile(`\d+:\d+`)

// inHex rewrites the PCI addresses in a list, which lolMiner and BzMiner have in decimal.
func inHex(list string) string {
	return decimalAddress.ReplaceAllStringFunc(list, func(address string) string {
		bus, device, _ := strings.Cut(address, ":")
		b, _ := strconv.Atoi(bus)
		d, _ := strconv.Atoi(device)
		return fmt.Sprintf("%02x:%02x.0", b, d)
	})
}

const comparePCI = "-d takes PCI addresses in hex; compare them with `adit devices`"

func devicesInHex(l *line, t *term) {
	for _, d := range l.named(deviceFlags) {
		d.value = inHex(d.value)
	}
	dropped(comparePCI)(l, t)
}

func chooses(prefix string) rule {
	return func(l *line, t *term) {
		l.note(t, comparePCI)
		list := l.takeList(t, func(word string) bool { return isNumber(word) || decimalAddress.MatchString(word) })
		l.addDevices(t, inHex(prefix+strings.Join(list, ","+prefix)))
	}
}

var coreRange = regexp.MustCompile(`tc\[\d+-(\d+)\]`)

// rigelsTemperatures takes the upper end of the core's range in tc[60-70]tm[105-115].
func rigelsTemperatures(l *line, t *term) {
	t.value = append(coreRange.FindStringSubmatch(t.value), "", "")[1]
	becomes("temp-limit", "it takes one number, for the core")(l, t)
}
