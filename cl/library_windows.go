package cl

import "golang.org/x/sys/windows"

// openLibrary looks in System32 alone, so that a file beside the miner cannot stand in for the loader.
func openLibrary() (uintptr, error) {
	library, err := windows.LoadLibraryEx("OpenCL.dll", 0, windows.LOAD_LIBRARY_SEARCH_SYSTEM32)
	return uintptr(library), err
}

func findSymbol(library uintptr, name string) (uintptr, error) {
	return windows.GetProcAddress(windows.Handle(library), name)
}
