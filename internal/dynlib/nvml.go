package dynlib

// OpenNVML starts NVIDIA's management library, which has that name on Linux, and binds some of its functions. It fails if
// the library is missing, or its driver is not running.
func OpenNVML(name string, functions map[string]any) bool {
	library, err := Open(name, "nvml.dll")
	if err != nil {
		return false
	}
	var start func() int32
	library.Bind(map[string]any{"nvmlInit_v2": &start})
	library.Bind(functions)
	return start() == 0
}
