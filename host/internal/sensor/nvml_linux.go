package sensor

import "github.com/ebitengine/purego"

const nvmlLibrary = "libnvidia-ml.so.1"

func openLibrary(name string) (uintptr, error) { return purego.Dlopen(name, purego.RTLD_NOW) }

func findSymbol(library uintptr, name string) (uintptr, error) { return purego.Dlsym(library, name) }
