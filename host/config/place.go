package config

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/BurntSushi/toml"
)

// A place is where a table stands in a file.
type place struct {
	file string
	// heading is such as "[[pool]] 2", and empty at the top.
	heading string
	// path is the table's key in lines, such as "pool.2".
	path  string
	lines map[string]int
}

// String names the file, the line and the table.
func (p place) String() string {
	words := []string{p.file}
	if line := p.lines[p.path]; line > 0 {
		words = append(words, fmt.Sprintf("line %d", line))
	}
	if p.heading != "" {
		words = append(words, p.heading)
	}
	return strings.Join(words, ", ")
}

// at gives the place of a key, or of a table within the table.
func (p place) at(keys ...string) place {
	for _, key := range keys {
		p.path = strings.TrimPrefix(p.path+"."+keyName(key), ".")
	}
	return p
}

// item gives the place of the nth [[name]].
func (p place) item(name string, n int) place {
	if p.heading == "" {
		p.heading = fmt.Sprintf("[[%s]] %d", name, n)
	} else {
		p.heading += fmt.Sprintf(", %s %d", name, n)
	}
	return p.at(name, strconv.Itoa(n))
}

// keyName brings a key to one spelling: lower case, with "_" between words.
func keyName(key string) string { return strings.ReplaceAll(fold(key), "-", "_") }

// definition matches the part of a line that names keys: a table's heading, or what stands before "=".
var definition = regexp.MustCompile(`^\s*(?:\[+([^\]]*)\]|([^#=]*)=)`)

// findLines gives the line of each key by its path. The parser gives the keys' order, but for a key
// that several tables have, only the last one's line. A key in an inline table is not found.
func findLines(text string, keys []toml.Key) map[string]int {
	found, counts := map[string]int{}, map[string]int{}
	next := 0
	for number, line := range strings.Split(text, "\n") {
		match := definition.FindStringSubmatch(line)
		if match == nil {
			continue
		}
		written := match[1] + match[2]
		name := strings.Trim(written[strings.LastIndex(written, ".")+1:], " \t\"'")
		skipped := slices.IndexFunc(keys[next:], func(key toml.Key) bool { return key[len(key)-1] == name })
		if skipped < 0 {
			continue
		}
		key := keys[next+skipped]
		next += skipped + 1
		var p place
		for i, part := range key {
			if p = p.at(part); slices.Contains(tableNames, keyName(part)) {
				if i == len(key)-1 {
					counts[p.path]++
				}
				p = p.at(strconv.Itoa(counts[p.path]))
			}
		}
		if found[p.path] == 0 {
			found[p.path] = number + 1
		}
	}
	return found
}
