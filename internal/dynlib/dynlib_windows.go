package dynlib

import "golang.org/x/sys/windows"

// A Library stays loaded until the program ends.
type Library windows.Handle

// Open looks in System32 alone, so that a file beside the miner cannot stand in for the system's.
func Open(_, name string) (Library, error) {
	library, err := windows.LoadLibraryEx(name, 0, windows.LOAD_LIBRARY_SEARCH_SYSTEM32)
	return Library(library), err
}

// Symbol gives the address of a function.
func (l Library) Symbol(name string) (uintptr, error) {
	return windows.GetProcAddress(windows.Handle(l), name)
}
