package testenv

import "path/filepath"

// Released gives the path of a file that the first release wrote.
func Released(name string) string { return filepath.Join(Root(), "testdata", "0.1.0", name) }
