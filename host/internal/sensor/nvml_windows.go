package sensor

import "golang.org/x/sys/windows"

const nvmlLibrary = "nvml.dll"

// openLibrary looks in System32 alone, so that a file beside the miner cannot stand in for the driver's.
func openLibrary(name string) (uintptr, error) {
	library, err := windows.LoadLibraryEx(name, 0, windows.LOAD_LIBRARY_SEARCH_SYSTEM32)
	return uintptr(library), err
}

func findSymbol(library uintptr, name string) (uintptr, error) {
	return windows.GetProcAddress(windows.Handle(library), name)
}
