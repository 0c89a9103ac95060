package dynlib

import (
	"reflect"

	"github.com/ebitengine/purego"
)

// Absent is the status of a function that the library lacks.
const Absent int32 = -1

// Bind sets each function, which is given by its symbol and must return an int32 status. One that the library lacks
// returns Absent, so that the others can still be used.
func (l Library) Bind(functions map[string]any) {
	for symbol, function := range functions {
		if address, err := l.Symbol(symbol); err == nil {
			purego.RegisterFunc(function, address)
			continue
		}
		f := reflect.ValueOf(function).Elem()
		f.Set(reflect.MakeFunc(f.Type(), func([]reflect.Value) []reflect.Value { return []reflect.Value{reflect.ValueOf(Absent)} }))
	}
}
