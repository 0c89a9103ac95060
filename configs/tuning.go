// Package configs holds example rigs, files for monitoring, and the tuning database that is built into
// the program. It imports nothing else of the project.
package configs

import (
	_ "embed"
	"fmt"
	"path"
	"slices"
	"sync"

	"github.com/BurntSushi/toml"
)

//go:embed tuning.toml
var tuningText string

// A Database is tuning.toml, whose first lines say what its three tables are for.
type Database struct {
	Architectures []Row `toml:"architecture"`
	Defaults      []Row `toml:"default"`
	Entries       []Row `toml:"entry"`
}

// Tuning gives the database. Its tests have read it, so it has no error to give.
var Tuning = sync.OnceValue(func() (d Database) {
	if _, err := toml.Decode(tuningText, &d); err != nil {
		panic(err)
	}
	return d
})

// Facts describe an algorithm on a card. Each is a string or an int.
type Facts map[string]any

// A Row is what holds where its conditions do.
type Row struct {
	// Conditions are by the name of a fact: patterns of which a string must match one, or an int's least and most.
	Conditions map[string][]any

	Name, Basis, Note string
	Knobs             map[string]string
	Variants          []string
	Has               Facts
}

// UnmarshalTOML takes each key that is no field's name for a condition.
func (r *Row) UnmarshalTOML(table any) error {
	*r = Row{Conditions: map[string][]any{}, Knobs: map[string]string{}, Has: Facts{}}
	texts := map[string]*string{"name": &r.Name, "basis": &r.Basis, "note": &r.Note}
	for key, value := range table.(map[string]any) {
		list, isList := value.([]any)
		if !isList {
			list = []any{value}
		}
		switch {
		case texts[key] != nil:
			*texts[key] = value.(string)
		case key == "knobs":
			for knob, setting := range value.(map[string]any) {
				r.Knobs[knob] = fmt.Sprint(setting)
			}
		case key == "has":
			for fact, number := range value.(map[string]any) {
				r.Has[fact] = int(number.(int64))
			}
		case key == "variants":
			for _, variant := range list {
				r.Variants = append(r.Variants, variant.(string))
			}
		default:
			r.Conditions[key] = list
		}
	}
	return nil
}

// Measured says whether an entry was found on the card itself.
func (r Row) Measured() bool { return r.Basis == "measured" }

// Select gives the rows whose conditions all hold, in their order. None holds of a fact that is not given.
func (f Facts) Select(rows []Row) []Row {
	return slices.DeleteFunc(slices.Clone(rows), func(r Row) bool {
		for name, condition := range r.Conditions {
			if !meets(f[name], condition) {
				return true
			}
		}
		return false
	})
}

func meets(fact any, condition []any) bool {
	if n, isNumber := fact.(int); isNumber {
		return condition[0].(int64) <= int64(n) && int64(n) <= condition[len(condition)-1].(int64)
	}
	word, isWord := fact.(string)
	return isWord && slices.ContainsFunc(condition, func(pattern any) bool {
		matched, _ := path.Match(pattern.(string), word)
		return matched
	})
}
