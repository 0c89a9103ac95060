// Package dynlib loads the system's libraries at run time, without cgo. It imports nothing of the project.
package dynlib

import "github.com/ebitengine/purego"

// A Library stays loaded until the program ends.
type Library uintptr

// Open takes a library's names on Linux and on Windows. Its symbols serve the libraries that it loads in turn.
func Open(name, _ string) (Library, error) {
	library, err := purego.Dlopen(name, purego.RTLD_NOW|purego.RTLD_GLOBAL)
	return Library(library), err
}

// Symbol gives the address of a function.
func (l Library) Symbol(name string) (uintptr, error) { return purego.Dlsym(uintptr(l), name) }
