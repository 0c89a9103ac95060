package doctor

import (
	"cmp"
	"strings"

	"adit/cl"
)

// A vendor is a maker of cards, and what its cards need on Linux.
type vendor struct {
	id   uint32
	name string
	// kernelDrivers are those under which OpenCL can reach a card.
	kernelDrivers []string
	// libraries are patterns for the OpenCL driver: bare names are on the library path.
	libraries []string
	icd       string
	runtime   packageNames
	// source is where the driver comes from, on any system.
	source string
	// mesaDriver is the name by which Rusticl is told to offer the cards, if it can mine on them.
	mesaDriver string
	// hiders are environment variables that can hide cards.
	hiders []string
}

var (
	intel = &vendor{
		id: cl.VendorIntel, name: "Intel", kernelDrivers: []string{"i915", "xe"}, icd: "intel.icd", mesaDriver: "iris",
		libraries: []string{
			"/usr/lib*/intel-opencl/libigdrcl.so", "/usr/lib/*/intel-opencl/libigdrcl.so", "/usr/local/lib*/intel-opencl/libigdrcl.so",
		},
		runtime: packageNames{apt: "intel-opencl-icd", dnf: "intel-compute-runtime", pacman: "intel-compute-runtime", zypper: "intel-opencl"},
		source:  "Intel's graphics compute runtime, from github.com/intel/compute-runtime",
		hiders:  []string{"ZE_AFFINITY_MASK"},
	}
	amd = &vendor{
		id: cl.VendorAMD, name: "AMD", kernelDrivers: []string{"amdgpu"}, icd: "amdocl64.icd", mesaDriver: "radeonsi",
		libraries: []string{
			"libamdocl64.so", "/opt/rocm*/lib/libamdocl64.so", "/opt/rocm*/opencl/lib/libamdocl64.so", "/opt/amdgpu-pro/lib/*/libamdocl*64.so",
		},
		runtime: packageNames{dnf: "rocm-opencl", pacman: "rocm-opencl-runtime"},
		source:  "ROCm's OpenCL runtime, with AMD's installer: sudo amdgpu-install --usecase=opencl",
		hiders:  []string{"ROCR_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL"},
	}
	nvidia = &vendor{
		id: cl.VendorNVIDIA, name: "NVIDIA", kernelDrivers: []string{"nvidia"}, icd: "nvidia.icd",
		libraries: []string{"libnvidia-opencl.so.1"},
		runtime:   packageNames{pacman: "opencl-nvidia"},
		source: "NVIDIA's driver with its OpenCL part (Debian: nvidia-opencl-icd; Ubuntu: sudo ubuntu-drivers install; " +
			"a container: NVIDIA_DRIVER_CAPABILITIES=compute,utility)",
		hiders: []string{"CUDA_VISIBLE_DEVICES"},
	}
	vendors = []*vendor{intel, amd, nvidia}
)

// vendorOf is nil for a maker whose cards the miner does not know.
func vendorOf(id uint32) *vendor {
	for _, v := range vendors {
		if v.id == id {
			return v
		}
	}
	return nil
}

// packageNames are one package's names in each family of systems. An empty one is not packaged there.
type packageNames struct{ apt, dnf, pacman, zypper string }

var (
	loaderPackage = packageNames{apt: "ocl-icd-libopencl1", dnf: "ocl-icd", pacman: "ocl-icd", zypper: "libOpenCL1"}
	mesaPackage   = packageNames{apt: "mesa-opencl-icd", dnf: "mesa-libOpenCL", pacman: "opencl-mesa", zypper: "Mesa-libRusticlOpenCL"}
	poclPackage   = packageNames{apt: "pocl-opencl-icd", dnf: "pocl", pacman: "pocl", zypper: "pocl"}
)

// installCommand is empty where this system has no such package, or no package manager that we know.
func (m *machine) installCommand(p packageNames) string {
	for _, manager := range []struct{ program, verb, name string }{
		{"apt", "install", p.apt}, {"dnf", "install", p.dnf}, {"pacman", "-S", p.pacman}, {"zypper", "install", p.zypper},
	} {
		if manager.name != "" && m.exists("/usr/bin/"+manager.program) {
			return "sudo " + manager.program + " " + manager.verb + " " + manager.name
		}
	}
	return ""
}

func (m *machine) install(p packageNames) string {
	if command := m.installCommand(p); command != "" {
		return command
	}
	return "install the package that Debian calls " + p.apt
}

// installOwnRuntime says how to get the vendor's own OpenCL driver.
func (m *machine) installOwnRuntime(v *vendor) string {
	return cmp.Or(m.runtimeCommand(v), "install "+v.source)
}

// installRuntime names Rusticl as well, where the system has no package of the vendor's driver.
func (m *machine) installRuntime(v *vendor) string {
	if m.runtimeCommand(v) != "" || v.mesaDriver == "" {
		return m.installOwnRuntime(v)
	}
	return m.installOwnRuntime(v) + "\nor else " + m.enableRusticl(v)
}

func (m *machine) runtimeCommand(v *vendor) string {
	if v == intel && strings.Contains(m.text("/etc/os-release"), "VERSION_CODENAME=trixie") {
		return "" // Debian 13 has no intel-opencl-icd.
	}
	return m.installCommand(v.runtime)
}

const rusticlLibrary = "libRusticlOpenCL.so.1"

func (m *machine) offersRusticl(v *vendor) bool {
	return m.findLibrary(rusticlLibrary) != "" && strings.Contains(m.getenv("RUSTICL_ENABLE"), v.mesaDriver)
}

// enableRusticl gives the steps that are still to be taken.
func (m *machine) enableRusticl(v *vendor) string {
	steps := []string{"use Rusticl, the OpenCL of Mesa 23.1 and later (Debian 12 has that in its backports)"}
	if m.findLibrary(rusticlLibrary) == "" {
		steps = append(steps, m.install(mesaPackage))
	}
	if !strings.Contains(m.getenv("RUSTICL_ENABLE"), v.mesaDriver) {
		setting := "RUSTICL_ENABLE=" + v.mesaDriver
		steps = append(steps, "export "+setting, "for the service: sudo systemctl edit adit, and under [Service] write Environment="+setting)
	}
	return strings.Join(steps, "\n")
}
