package config

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/BurntSushi/toml"
)

const (
	maxFileBytes = 256 << 10
	// maxMarks bounds the dots and brackets that can nest: the TOML parser's time and memory grow with
	// the square of the depth.
	maxMarks = 2500
)

// tableNames are those of the tables that a file may have several of.
var tableNames = []string{"pool", "device", "group"}

// A file is a config file's content, with its keys checked and its values not yet.
type file struct {
	section
	groups  []groupTable
	entries []Entry
}

// A section is the top level or a [[group]]: some settings, and the pools beneath them.
type section struct {
	top   []Setting
	pools [][]Setting
	// ownURL says that the pools come from a url among the settings, and not from tables.
	ownURL bool
}

// A level is the kind of table that a setting stands in.
type level int

const (
	atTop level = iota
	inGroup
	inPool
)

func (l level) takes(o Option) bool {
	return l == atTop || o.setPool != nil || slices.Contains(coinOptions, o.Name) || l == inGroup && o.Name == "devices"
}

// A table is a TOML table, and where it stands.
type table struct {
	place  place
	values map[string]any
}

func parseFile(path string, text []byte) (*file, error) {
	top, err := decode(path, text)
	if err != nil {
		return nil, err
	}
	f := &file{}
	if f.entries, err = takeTables(top, "device", readEntry); err != nil {
		return nil, err
	}
	if f.groups, err = takeTables(top, "group", readGroup); err != nil {
		return nil, err
	}
	f.section, err = readSection(top, atTop)
	return f, err
}

func readSection(t table, level level) (s section, err error) {
	tables, err := takeTables(t, "pool", readPool)
	if err != nil {
		return s, err
	}
	settings, err := t.settings(level)
	if err != nil {
		return s, err
	}
	urls := named(settings, "url")
	if s.ownURL = len(urls) > 0; s.ownURL && len(tables) > 0 {
		heading := map[bool]string{false: "[[pool]]", true: "[[group.pool]]"}[level == inGroup]
		return s, urls[0].refuse(fmt.Errorf("beside %s tables it would not be used; give it a %[1]s of its own, or remove it", heading))
	}
	s.top = spellOut(slices.DeleteFunc(slices.Clone(settings), is("url"))...)
	own, err := poolsAmong(slices.DeleteFunc(settings, is(coinOptions...)))
	s.pools = slices.Concat(append(tables, own)...)
	return s, cmp.Or(checkAgreement(s.top), err)
}

func readPool(t table) ([][]Setting, error) {
	settings, err := t.settings(inPool)
	if err != nil {
		return nil, err
	}
	if lacks("url")(settings) {
		return nil, Errorf(`%s: it has no url; add one such as url = "stratum+tcp://pool.example:3333"`, t.place)
	}
	return poolsAmong(settings)
}

// poolsAmong gives a pool for each URL among a table's settings.
func poolsAmong(settings []Setting) (pools [][]Setting, err error) {
	others := slices.DeleteFunc(slices.Clone(settings), is("url"))
	for _, list := range named(settings, "url") {
		urls, err := splitURLs(list)
		if err != nil {
			return nil, err
		}
		for _, url := range urls {
			pool := spellOut(append([]Setting{url}, others...)...)
			if err := checkAgreement(pool); err != nil {
				return nil, err
			}
			pools = append(pools, pool)
		}
	}
	return pools, nil
}

func decode(path string, text []byte) (table, error) {
	marks := bytes.Count(text, []byte(".")) + bytes.Count(text, []byte("[")) + bytes.Count(text, []byte("{"))
	switch {
	case len(text) > maxFileBytes || marks > maxMarks:
		return table{}, Errorf("%s: a config file has at most %d KiB and %d dots and brackets; is this the right file?", path, maxFileBytes>>10, maxMarks)
	case bytes.HasPrefix(bytes.TrimSpace(text), []byte("{")):
		return table{}, Errorf("%s: this is JSON, as other miners use, and Adit reads TOML; `adit config init` writes a file to start from", path)
	}
	var values map[string]any
	meta, err := toml.Decode(string(text), &values)
	if err != nil {
		return table{}, explain(path, text, err)
	}
	return newTable(place{file: path, lines: findLines(string(text), meta.Keys())}, values)
}

// explain names the place and the likely fix. The parser's own message quotes the text, which may be a password.
func explain(path string, text []byte, err error) error {
	var parse toml.ParseError
	if !errors.As(err, &parse) {
		return Errorf("%s: %w", path, err)
	}
	// The parser's own number is that of the next line, if the fault is a line's end.
	number := bytes.Count(text[:min(max(parse.Position.Start, 0), len(text))], []byte("\n"))
	line := strings.Split(string(text), "\n")[number]
	fix := `write key = "text", with straight double quotes`
	switch {
	case strings.Contains(parse.Message, "UTF-8"), strings.Contains(parse.Message, "NULL"):
		fix = "save the file as UTF-8"
	case strings.Contains(parse.Message, "0x0d"):
		fix = "save the file with Unix or Windows line ends"
	case strings.Contains(line, "\u00a0"):
		fix = "the line has a no-break space, as text from a web page may; type it again"
	case strings.Contains(parse.Message, "already"):
		fix = "give each key once, and begin each pool with [[pool]], each group with [[group]] and each entry with [[device]]"
	case strings.HasPrefix(line, "```"):
		fix = "remove the ``` lines, which came along from a web page"
	case strings.HasPrefix(strings.TrimSpace(line), "["):
		fix = "write a heading as [[pool]], [[group]], [[group.pool]], [[device]] or [device.kernel.NAME], on a line of its own"
	case strings.Contains(line, `\`):
		fix = `put text with a \ in 'single quotes'`
	}
	return Errorf("%s, line %d: the line is not valid TOML, at column %d; %s", path, number+1, parse.Position.Col, fix)
}

// newTable brings keys to one spelling.
func newTable(place place, raw map[string]any) (table, error) {
	t := table{place, map[string]any{}}
	for _, key := range slices.Sorted(maps.Keys(raw)) {
		name := keyName(key)
		earlier, twice := t.values[name]
		if twice {
			// [[Pool]] beside [[pool]] would lose their order, which matters.
			if _, isList := earlier.([]map[string]any); isList {
				return t, Errorf("%s: [[%s]] is spelt in two ways; write each in lower case", place, name)
			}
			return t, Errorf("%s: %s is given twice, in two spellings; keep one", place.at(name), name)
		}
		t.values[name] = raw[key]
	}
	return t, nil
}

func (t table) keys() []string { return slices.Sorted(maps.Keys(t.values)) }

// takeTables removes [[name]] or [name] from a table, and reads each.
func takeTables[T any](t table, name string, read func(table) (T, error)) ([]T, error) {
	var items []any
	switch value := t.values[name].(type) {
	case map[string]any:
		items = []any{value}
	case []map[string]any:
		for _, item := range value {
			items = append(items, item)
		}
	case []any:
		items = value
	default:
		return nil, nil
	}
	delete(t.values, name)
	tables := make([]T, len(items))
	for i, item := range items {
		raw, isTable := item.(map[string]any)
		if !isTable {
			return nil, Errorf("%s: write each %s as a table that begins with [[%s]]", t.place, name, name)
		}
		inner, err := newTable(t.place.item(name, i+1), raw)
		if err == nil {
			tables[i], err = read(inner)
		}
		if err != nil {
			return nil, err
		}
	}
	return tables, nil
}

// text gives a key's value as a flag would have it.
func (t table) text(key string) (string, error) {
	items, isList := t.values[key].([]any)
	if !isList || key != "devices" && key != "intensity" {
		items = []any{t.values[key]}
	}
	words := make([]string, len(items))
	for i, item := range items {
		switch value := item.(type) {
		case string, int64, bool:
			words[i] = fmt.Sprint(value)
		case float64:
			words[i] = strconv.FormatFloat(value, 'f', -1, 64)
		default:
			return "", Errorf("%s: %s takes one number, or text in quotes", t.place.at(key), key)
		}
	}
	return strings.Join(words, ","), nil
}

// settings reads the keys of a table that is no [[device]].
func (t table) settings(level level) ([]Setting, error) {
	var settings []Setting
	for _, key := range t.keys() {
		o, at := optionOfKey(key), t.place.at(key)
		switch {
		case o.Name == "" && (isKnob(key) || key == "enabled"), o.setLimit != nil && level == inGroup:
			return nil, Errorf("%s: %s is a setting of a device; put it under [[device]]", at, key)
		case key == "device" && level == inGroup:
			return nil, Errorf(`%s: list a group's cards as in devices = "0,1", and give their settings under [[device]]`, at)
		case o.Name == "":
			return nil, unknownKey(at, key, append(optionKeys(level.takes), tableNames...), "`adit --help` lists the options, and each is a key with _ for -")
		case !level.takes(o) && o.Name == "devices":
			return nil, Errorf("%s: a pool has no devices; move the line up to its [[group]], or to the top of the file", at)
		case !level.takes(o):
			return nil, Errorf("%s: %s holds for the whole rig; move it to the top of the file", at, key)
		}
		value, err := t.text(key)
		if err != nil {
			return nil, err
		}
		if _, quoted := t.values[key].(string); !quoted && (o.Name == "pass" || o.Name == "user") {
			// As a number, 1_000 or 1.50 would reach the pool as other text.
			return nil, Errorf("%s: put the value of %s in quotes", at, key)
		}
		settings = append(settings, Setting{o.Name, value, at.String()})
	}
	return settings, nil
}

func optionKeys(wanted func(Option) bool) (keys []string) {
	for _, o := range Options {
		if wanted(o) {
			keys = append(keys, strings.ReplaceAll(o.Name, "-", "_"))
		}
	}
	return keys
}
