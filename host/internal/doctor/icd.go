package doctor

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"adit/cl"
)

const icdFolder = "/etc/OpenCL/vendors"

// An entry tells the loader of one OpenCL driver. Its place is an .icd file, or an environment variable.
type entry struct{ place, library string }

// Libraries lists the OpenCL drivers that the loader will try. On Windows, where it cannot be told to leave any out, it is empty.
func Libraries() (libraries []string) {
	m := thisMachine()
	for _, n := range m.icdEntries() {
		libraries = append(libraries, n.library)
	}
	return libraries
}

// Only gives the environment in which the loader tries one library alone. ocl-icd heeds the first variable.
// Khronos' loader finds no folder there, and heeds the second.
func Only(library string) []string {
	return []string{"OCL_ICD_VENDORS=" + library, "OCL_ICD_FILENAMES=" + library}
}

// icdEntries lists what the loader will try.
func (m *machine) icdEntries() []entry {
	if m.windows {
		return nil
	}
	var entries []entry
	for library := range strings.SplitSeq(m.getenv("OCL_ICD_FILENAMES"), ":") {
		if library != "" && m.loaderTakesFilenames() {
			entries = append(entries, entry{"OCL_ICD_FILENAMES", library})
		}
	}
	source := cmp.Or(m.getenv("OCL_ICD_VENDORS"), m.getenv("OPENCL_VENDOR_PATH"), icdFolder)
	pattern := source + "/*.icd"
	switch {
	case strings.HasSuffix(source, ".icd") && !strings.Contains(source, "/"):
		pattern = icdFolder + "/" + source
	case strings.HasSuffix(source, ".icd"):
		pattern = source
	case strings.Contains(path.Base(source), ".so"):
		return append(entries, entry{"OCL_ICD_VENDORS", source})
	}
	for _, file := range m.glob(pattern) {
		library, _, _ := strings.Cut(m.text(file), "\n")
		entries = append(entries, entry{file, library})
	}
	return entries
}

// loaderTakesFilenames is true of Khronos' loader. ocl-icd 2.3.1, which Debian 12 has, ignores the variable.
func (m *machine) loaderTakesFilenames() bool {
	return strings.Contains(m.text(m.findLibrary("libOpenCL.so.1")), "OCL_ICD_FILENAMES")
}

func (n entry) belongsTo(v *vendor) bool {
	return slices.ContainsFunc(v.libraries, func(pattern string) bool {
		matches, _ := path.Match(path.Base(pattern)+"*", path.Base(n.library))
		return matches
	})
}

// checkRuntime looks for a vendor's OpenCL driver and the entry that names it, and says whether it found a fault.
func (e *exam) checkRuntime(subject string, v *vendor) bool {
	if slices.ContainsFunc(e.entries, func(n entry) bool { return n.belongsTo(v) && e.findLibrary(n.library) != "" }) {
		return false
	}
	library := e.findLibrary(v.libraries...)
	if library == "" {
		e.add(fault, subject, v.name+"'s OpenCL driver is not installed", e.installRuntime(v))
		return true
	}
	for _, variable := range []string{"OCL_ICD_VENDORS", "OPENCL_VENDOR_PATH"} {
		if value := e.getenv(variable); value != "" && path.Clean(value) != icdFolder && e.exists(icdFolder+"/"+v.icd) {
			e.add(fault, subject, fmt.Sprintf("%s=%q keeps the loader from %s/%s", variable, value, icdFolder, v.icd), "unset "+variable)
			return true
		}
	}
	// The bare name of a library on the library path outlasts a driver's updates.
	name := library
	if e.findLibrary(path.Base(library)) == library {
		name = path.Base(library)
	}
	variable := "OCL_ICD_VENDORS"
	if e.loaderTakesFilenames() {
		variable = "OCL_ICD_FILENAMES"
	}
	e.add(fault, subject, fmt.Sprintf("%s is installed, but the .icd entry that tells OpenCL of it is missing", library),
		fmt.Sprintf("sudo mkdir -p %[1]s && echo %[2]s | sudo tee %[1]s/%[3]s\nor, without root: export %[4]s=%[2]s", icdFolder, name, v.icd, variable))
	return true
}

// checkDrivers reports entries that lead nowhere, and drivers that fail, crash or hang.
func (e *exam) checkDrivers() {
	for _, n := range e.entries {
		if e.findLibrary(n.library) == "" {
			e.add(note, n.place, fmt.Sprintf("it names %q, which is not there", n.library), "install that driver again, or remove the entry")
		}
	}
	if len(e.Problems) == 0 {
		return
	}
	// One bad driver can take the whole list with it, so each is tried alone.
	faults := e.report.Faults()
	var sound cl.Listing
	for _, n := range e.entries {
		alone := e.List(Only(n.library)...)
		sound.Devices = append(sound.Devices, alone.Devices...)
		if len(alone.Problems) == 0 {
			continue
		}
		switchOff := "take it out of " + n.place
		if path.IsAbs(n.place) {
			switchOff = fmt.Sprintf("sudo mv %[1]s %[1]s.off", n.place)
		}
		e.add(fault, "the driver "+n.library, strings.Join(alone.Problems, "; "),
			"restart the machine, then install the driver again; the other drivers' cards mine meanwhile\nto switch it off: "+switchOff)
	}
	if e.report.Faults() == faults {
		e.add(fault, "OpenCL", strings.Join(e.Problems, "; "), "restart the machine, then install the graphics driver again")
	} else if len(e.Devices) == 0 {
		e.Devices = sound.Devices
	}
}
