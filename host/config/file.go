package config

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strconv"
	"strings"

	"adit/internal/wholefile"

	"github.com/BurntSushi/toml"
)

const (
	maxFileBytes = 256 << 10
	// maxMarks bounds the dots and brackets that can nest: the TOML parser's time and memory grow with
	// the square of the depth.
	maxMarks = 2500
)

// A file is a config file's content, with its keys checked and its values not yet.
type file struct {
	top     []Setting
	pools   [][]Setting
	entries []Entry
}

// A table is a TOML table, and where it stands.
type table struct {
	place  place
	values map[string]any
}

func readFile(path string) (*file, error) {
	top, err := decode(path)
	if err != nil {
		return nil, err
	}
	f := &file{}
	pools, err := top.takeTables("pool")
	if err != nil {
		return nil, err
	}
	for _, pool := range pools {
		settings, err := pool.settings(true)
		if err == nil && lacks("url")(settings) {
			err = Errorf(`%s: it has no url; add one such as url = "stratum+tcp://pool.example:3333"`, pool.place)
		}
		if err := cmp.Or(err, f.addPools(settings)); err != nil {
			return nil, err
		}
	}
	devices, err := top.takeTables("device")
	if err != nil {
		return nil, err
	}
	for _, device := range devices {
		entry, err := readEntry(device)
		if err != nil {
			return nil, err
		}
		f.entries = append(f.entries, entry)
	}
	settings, err := top.settings(false)
	if err != nil {
		return nil, err
	}
	if urls := named(settings, "url"); len(urls) > 0 && len(f.pools) > 0 {
		return nil, urls[0].refuse(errors.New("beside [[pool]] tables it would not be used; give it a [[pool]] of its own, or remove it"))
	}
	f.top = spellOut(slices.DeleteFunc(slices.Clone(settings), is("url"))...)
	return f, cmp.Or(checkAgreement(f.top), f.addPools(settings))
}

// addPools adds a pool for each URL among a table's settings.
func (f *file) addPools(settings []Setting) error {
	others := slices.DeleteFunc(slices.Clone(settings), is("url"))
	for _, list := range named(settings, "url") {
		urls, err := splitURLs(list)
		if err != nil {
			return err
		}
		for _, url := range urls {
			pool := spellOut(append([]Setting{url}, others...)...)
			if err := checkAgreement(pool); err != nil {
				return err
			}
			f.pools = append(f.pools, pool)
		}
	}
	return nil
}

func decode(path string) (table, error) {
	text, err := wholefile.ReadText(path, maxFileBytes)
	if pathErr := (*fs.PathError)(nil); errors.As(err, &pathErr) {
		return table{}, Errorf("%s: %w; `adit config init` writes a config file", path, pathErr.Err)
	}
	marks := bytes.Count(text, []byte(".")) + bytes.Count(text, []byte("[")) + bytes.Count(text, []byte("{"))
	switch {
	case err != nil:
		return table{}, Errorf("%s: %w", path, err)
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
		fix = "give each key once, and begin each pool with [[pool]] and each entry with [[device]]"
	case strings.HasPrefix(line, "```"):
		fix = "remove the ``` lines, which came along from a web page"
	case strings.HasPrefix(strings.TrimSpace(line), "["):
		fix = "write a heading as [[pool]], [[device]] or [device.kernel.NAME], on a line of its own"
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

// takeTables removes [[name]] or [name] from a table, and gives what they hold.
func (t table) takeTables(name string) ([]table, error) {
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
	tables := make([]table, len(items))
	for i, item := range items {
		raw, isTable := item.(map[string]any)
		if !isTable {
			return nil, Errorf("%s: write each %s as a table that begins with [[%s]]", t.place, name, name)
		}
		var err error
		if tables[i], err = newTable(t.place.item(name, i+1), raw); err != nil {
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

// settings reads the top level, which takes every option, or a [[pool]].
func (t table) settings(inPool bool) ([]Setting, error) {
	var settings []Setting
	for _, key := range t.keys() {
		o := lookupOption(strings.ReplaceAll(key, "_", "-"))
		switch {
		case o.Name == "" && !inPool && isKnob(key):
			return nil, Errorf("%s: %s is a knob; put it under [[device]]", t.place.at(key), key)
		case o.Name == "":
			return nil, unknownKey(t.place.at(key), key, append(optionKeys(), "pool", "device"), "`adit --help` lists the options, and each is a key with _ for -")
		case inPool && o.setPool == nil:
			return nil, Errorf("%s: %s holds for the whole rig; move it above the first [[pool]]", t.place.at(key), key)
		}
		value, err := t.text(key)
		if err != nil {
			return nil, err
		}
		if _, quoted := t.values[key].(string); !quoted && (o.Name == "pass" || o.Name == "user") {
			// As a number, 1_000 or 1.50 would reach the pool as other text.
			return nil, Errorf("%s: put the value of %s in quotes", t.place.at(key), key)
		}
		settings = append(settings, Setting{o.Name, value, t.place.at(key).String()})
	}
	return settings, nil
}

func optionKeys() (keys []string) {
	for _, o := range Options {
		keys = append(keys, strings.ReplaceAll(o.Name, "-", "_"))
	}
	return keys
}
