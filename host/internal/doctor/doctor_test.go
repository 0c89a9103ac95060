package doctor

import (
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"adit/cl"
)

// A testRig is a Debian machine that a case sets up and then breaks.
type testRig struct {
	files   fstest.MapFS
	env     map[string]string
	locked  []string
	listing cl.Listing
	// alone is what each driver's library lists when it is the only one.
	alone map[string]cl.Listing
}

func (r *testRig) write(name, text string) {
	r.files[name[1:]] = &fstest.MapFile{Data: []byte(text + "\n")}
}

func (r *testRig) remove(names ...string) {
	for _, name := range names {
		if r.files[name[1:]] == nil {
			panic("no " + name)
		}
		delete(r.files, name[1:])
	}
}

// plug adds a device as sysfs-pci describes one: a link from the bus to its folder in the device tree.
func (r *testRig) plug(address string, class, vendor, model int, driver string, aperture uint64) string {
	dir := "/sys/devices/pci0000:00/" + address
	r.files["sys/bus/pci/devices/"+address] = &fstest.MapFile{Mode: fs.ModeSymlink, Data: []byte("../../../devices/pci0000:00/" + address)}
	r.write(dir+"/class", fmt.Sprintf("0x%06x", class))
	r.write(dir+"/vendor", fmt.Sprintf("0x%04x", vendor))
	r.write(dir+"/device", fmt.Sprintf("0x%04x", model))
	const unused = "0x0000000000000000 0x0000000000000000 0x0000000000000000\n"
	r.write(dir+"/resource", "0x00000000fb000000 0x00000000fbffffff 0x0000000000140204\n"+unused+
		fmt.Sprintf("0x0000006000000000 0x%016x 0x000000000014220c\n", 0x6000000000+aperture-1)+strings.Repeat(unused, 6)+
		"0x0000007000000000 0x00000077ffffffff 0x000000000014220c") // a window of the virtual functions
	delete(r.files, dir[1:]+"/driver")
	if driver != "" {
		r.files[dir[1:]+"/driver"] = &fstest.MapFile{Mode: fs.ModeSymlink, Data: []byte("../../../bus/pci/drivers/" + driver)}
	}
	return dir
}

const polarisAddress = "0000:0e:00.0"

// plugPolaris adds an RX 580, and gives it as Mesa would list it.
func (r *testRig) plugPolaris() cl.DeviceInfo {
	r.plug(polarisAddress, 0x030000, 0x1002, 0x67df, "amdgpu", 256<<20)
	return cl.DeviceInfo{Name: "AMD Radeon RX 580 Series (radeonsi, polaris10, ACO, DRM 3.61, 6.12.9)", VendorID: 0x1002, GPU: true, MemoryBytes: 8 << 30}
}

func (r *testRig) list(d cl.DeviceInfo, platform, address string) {
	d.Platform, d.PCI = platform, address
	r.listing.Devices = append(r.listing.Devices, d)
}

func (r *testRig) unlist(vendor uint32) {
	r.listing.Devices = slices.DeleteFunc(r.listing.Devices, func(d cl.DeviceInfo) bool { return d.VendorID == vendor })
}

const (
	arcLibrary    = "/usr/lib/x86_64-linux-gnu/intel-opencl/libigdrcl.so"
	amdLibrary    = "/opt/rocm-6.2.0/lib/libamdocl64.so"
	nvidiaLibrary = "/usr/lib/x86_64-linux-gnu/nvidia/current/libnvidia-opencl.so.1"
)

var (
	arc     = cl.DeviceInfo{Name: "Intel(R) Arc(TM) A770 Graphics", VendorID: 0x8086, PCI: "0000:03:00.0", GPU: true, MemoryBytes: 16 << 30}
	radeon  = cl.DeviceInfo{Name: "gfx1030", Board: "AMD Radeon RX 6800", VendorID: 0x1002, PCI: "0000:06:00.0", GPU: true, MemoryBytes: 16 << 30}
	geforce = cl.DeviceInfo{Name: "NVIDIA GeForce RTX 3060", VendorID: 0x10de, PCI: "0000:0a:00.0", GPU: true, MemoryBytes: 12 << 30}
	pocl    = cl.DeviceInfo{Name: "pthread-skylake", VendorID: 0x8086, MemoryBytes: 8 << 30}
)

// soundRig has one working card of each vendor.
func soundRig() *testRig {
	r := &testRig{files: fstest.MapFS{}, env: map[string]string{}, listing: cl.Listing{Devices: []cl.DeviceInfo{arc, radeon, geforce}}}
	r.write(r.plug(arc.PCI, 0x030000, 0x8086, 0x56a0, "i915", 16<<30)+"/drm/renderD128/dev", "226:128")
	r.write(r.plug(radeon.PCI, 0x030000, 0x1002, 0x73bf, "amdgpu", 256<<20)+"/drm/renderD129/dev", "226:129")
	r.plug(geforce.PCI, 0x030200, 0x10de, 0x2504, "nvidia", 256<<20)
	r.plug("0000:0a:00.1", 0x040300, 0x10de, 0x228e, "snd_hda_intel", 1<<14)
	r.plug("0000:0c:00.0", 0x030000, 0x1a03, 0x2000, "ast", 1<<24)
	for _, name := range []string{
		"/usr/bin/apt", "/dev/dri/renderD128", "/dev/dri/renderD129", "/dev/kfd", "/dev/nvidiactl", "/dev/nvidia-uvm", "/dev/nvidia0",
		arcLibrary, amdLibrary, nvidiaLibrary,
	} {
		r.write(name, "")
	}
	r.write("/proc/sys/kernel/osrelease", "6.1.0-28-amd64")
	r.write("/proc/driver/nvidia/gpus/0000:0a:00.0/information", "Model: \t\t NVIDIA GeForce RTX 3060\nDevice Minor: \t 0\nGPU Excluded:\t No")
	r.write("/etc/ld.so.cache", "glibc-ld.so.cache1.1\x00\x03/usr/lib/libz.so.1\x00"+nvidiaLibrary+"\x00")
	r.write(icdFolder+"/intel.icd", arcLibrary)
	r.write(icdFolder+"/amdocl64_60200_66.icd", amdLibrary)
	r.write(icdFolder+"/nvidia.icd", "libnvidia-opencl.so.1")
	return r
}

// empty leaves a machine with no bus and no driver, which lists these devices.
func (r *testRig) empty(devices ...cl.DeviceInfo) {
	r.files, r.listing.Devices = fstest.MapFS{}, devices
	r.write("/usr/bin/dnf", "")
}

func (r *testRig) openCL() OpenCL {
	return OpenCL{
		List: func(env ...string) cl.Listing {
			if len(env) == 0 {
				return r.listing
			}
			return r.alone[strings.TrimPrefix(env[0], "OCL_ICD_VENDORS=")]
		},
		Needs: func(d *cl.DeviceInfo) []Need {
			return slices.DeleteFunc([]Need{{"main", 2 << 30, true}, {"large", 4 << 30, false}}, func(n Need) bool { return n.Bytes <= d.MemoryBytes })
		},
	}
}

func TestDiagnoses(t *testing.T) {
	for _, c := range []struct {
		name   string
		change func(*testRig)
		faults int
		says   []string
	}{
		{"a sound rig", func(*testRig) {}, 0, []string{"0000:03:00.0 Intel(R) Arc", "0000:06:00.0 AMD Radeon RX 6800", "12 GiB"}},
		{"a driver that gives no address", func(r *testRig) { r.listing.Devices[1].PCI = "" }, 0, nil},
		{"no loader", func(r *testRig) { r.listing = cl.Listing{NoLoader: true} }, 1, []string{"sudo apt install ocl-icd-libopencl1"}},
		{"no Intel runtime", func(r *testRig) { r.unlist(0x8086); r.remove(arcLibrary, icdFolder+"/intel.icd") },
			1, []string{"0000:03:00.0 Intel [8086:56a0]", "sudo apt install intel-opencl-icd"}},
		{"an entry left by a removed runtime", func(r *testRig) { r.unlist(0x1002); r.remove(amdLibrary) },
			1, []string{"amdocl64_60200_66.icd", "which is not there", "amdgpu-install"}},
		{"no NVIDIA entry", func(r *testRig) { r.unlist(0x10de); r.remove(icdFolder + "/nvidia.icd") },
			1, []string{"echo libnvidia-opencl.so.1 | sudo tee /etc/OpenCL/vendors/nvidia.icd", "export OCL_ICD_VENDORS=libnvidia-opencl.so.1"}},
		{"no AMD entry", func(r *testRig) { r.unlist(0x1002); r.remove(icdFolder + "/amdocl64_60200_66.icd") },
			1, []string{"echo " + amdLibrary + " | sudo tee /etc/OpenCL/vendors/amdocl64.icd"}},
		{"no NVIDIA entry, in a container that hides the bus", func(r *testRig) {
			r.empty(pocl)
			r.env["LD_LIBRARY_PATH"] = "/usr/local/nvidia/lib:/usr/local/nvidia/lib64"
			r.write("/usr/local/nvidia/lib64/libnvidia-opencl.so.1", "")
			r.write("/usr/local/nvidia/lib64/libOpenCL.so.1", "\x7fELF\x00OCL_ICD_FILENAMES\x00")
		}, 1, []string{".icd entry", "nvidia.icd", "OCL_ICD_FILENAMES=libnvidia-opencl.so.1"}},
		{"that container, mended", func(r *testRig) { r.empty(pocl, geforce); r.write("/usr/lib64/libnvidia-opencl.so.1", "") }, 0, nil},
		{"a container with no compute libraries", func(r *testRig) { r.empty(pocl); r.write("/dev/nvidiactl", "") },
			1, []string{"NVIDIA_DRIVER_CAPABILITIES=compute"}},
		{"a container that was given one of two cards", func(r *testRig) {
			r.plug("0000:0b:00.0", 0x030200, 0x10de, 0x2504, "nvidia", 256<<20)
			r.write("/proc/driver/nvidia/gpus/0000:0b:00.0/information", "Device Minor: \t 1")
		}, 0, []string{"/dev/nvidia1 is missing"}},
		{"a container with no render node", func(r *testRig) { r.unlist(0x8086); r.remove("/dev/dri/renderD128") },
			1, []string{"--device /dev/dri/renderD128"}},
		{"outside the render group", func(r *testRig) {
			r.unlist(0x8086)
			r.unlist(0x1002)
			r.locked = []string{"/dev/dri/renderD128", "/dev/kfd"}
		}, 1, []string{"0000:03:00.0", "0000:06:00.0", "sudo usermod -aG render $USER"}},
		{"Resizable BAR off", func(r *testRig) { r.plug(arc.PCI, 0x030000, 0x8086, 0x56a0, "xe", 256<<20) }, 1, []string{"Resizable BAR is off"}},
		{"Battlemage on an old kernel", func(r *testRig) { r.plug("0000:0e:00.0", 0x030000, 0x8086, 0xe20b, "", 16<<30) },
			1, []string{"no kernel driver", "Linux 6.12 or later (this is 6.1.0-28-amd64)"}},
		{"Battlemage on an old runtime", func(r *testRig) { r.plug("0000:0e:00.0", 0x030000, 0x8086, 0xe20b, "xe", 16<<30) },
			1, []string{"older than the card", "intel/compute-runtime"}},
		{"nouveau", func(r *testRig) { r.unlist(0x10de); r.plug(geforce.PCI, 0x030000, 0x10de, 0x2504, "nouveau", 256<<20) },
			1, []string{"is nouveau, and OpenCL needs nvidia"}},
		{"a card for a virtual machine", func(r *testRig) { r.plug("0000:0e:00.0", 0x030000, 0x10de, 0x2504, "vfio-pci", 256<<20) }, 0, []string{"vfio-pci"}},
		{"unused integrated graphics", func(r *testRig) { r.plug(intelIntegrated, 0x030000, 0x8086, 0x4680, "i915", 256<<20) }, 0, []string{"integrated"}},
		{"a variable that hides the card", func(r *testRig) { r.unlist(0x10de); r.env["CUDA_VISIBLE_DEVICES"] = "-1" }, 1, []string{"unset CUDA_VISIBLE_DEVICES"}},
		{"a variable that hides the entries", func(r *testRig) { r.unlist(0x10de); r.env["OCL_ICD_VENDORS"] = "/opt/vendors" }, 1, []string{"unset OCL_ICD_VENDORS"}},
		{"too little memory for one algorithm", func(r *testRig) { r.listing.Devices[2].MemoryBytes = 3 << 30 }, 0, []string{"large, which needs 4.0 GiB"}},
		{"too little for the main one", func(r *testRig) { r.listing.Devices[2].MemoryBytes = 1 << 30 }, 1, []string{"main, which needs 2.0 GiB"}},
		{"Mesa", func(r *testRig) { r.listing.Devices[0].Platform = "rusticl" }, 0, []string{"mines on Rusticl", "intel-opencl-icd"}},
		{"an RX 580 under ROCm 6", func(r *testRig) { r.plugPolaris(); r.remove("/dev/kfd") },
			1, []string{"ROCm 6", "sudo apt install mesa-opencl-icd", "export RUSTICL_ENABLE=radeonsi", "Environment=RUSTICL_ENABLE=radeonsi"}},
		{"an RX 580, and Rusticl switched off", func(r *testRig) { r.plugPolaris(); r.write("/usr/lib/"+rusticlLibrary, "") },
			1, []string{"backports)\n              export RUSTICL_ENABLE=radeonsi"}},
		{"an RX 580, and too old a Rusticl", func(r *testRig) {
			r.plugPolaris()
			r.write("/usr/lib/"+rusticlLibrary, "")
			r.env["RUSTICL_ENABLE"] = "iris,radeonsi"
		}, 1, []string{"the newest of Mesa"}},
		{"an RX 580 under Rusticl", func(r *testRig) { r.list(r.plugPolaris(), "rusticl", polarisAddress) }, 0, []string{"polaris10"}},
		{"an RX 580 under Clover", func(r *testRig) { r.list(r.plugPolaris(), "Clover", "") }, 1, []string{"only OpenCL 1.1", "RUSTICL_ENABLE=radeonsi"}},
		{"an RX 580 under both", func(r *testRig) {
			r.list(r.plugPolaris(), "Clover", "")
			r.list(r.plugPolaris(), "rusticl", polarisAddress)
		}, 0, []string{"another driver lists"}},
		{"no Intel runtime on Debian 13", func(r *testRig) {
			r.unlist(0x8086)
			r.remove(arcLibrary, icdFolder+"/intel.icd")
			r.write("/etc/os-release", "ID=debian\nVERSION_CODENAME=trixie")
		}, 1, []string{"fix: install Intel's graphics compute runtime", "RUSTICL_ENABLE=iris"}},
		{"NVIDIA's files are not made yet", func(r *testRig) { r.unlist(0x10de); r.remove("/dev/nvidia0") }, 1, []string{"sudo nvidia-smi && sudo nvidia-modprobe -u"}},
		{"Ryzen graphics with little memory", func(r *testRig) { r.listing.Devices[1].Name, r.listing.Devices[1].MemoryBytes = "gfx1036", 512<<20 },
			0, []string{"too little memory for main"}},
		{"one driver crashes the list", func(r *testRig) {
			r.listing = cl.Listing{Problems: []string{"signal: segmentation fault"}}
			r.alone = map[string]cl.Listing{
				arcLibrary: {Devices: []cl.DeviceInfo{arc}}, amdLibrary: r.listing, "libnvidia-opencl.so.1": {Devices: []cl.DeviceInfo{geforce}},
			}
		}, 1, []string{"the driver " + amdLibrary, "segmentation fault", "amdocl64_60200_66.icd.off", "RTX 3060"}},
		{"drivers hang only together", func(r *testRig) { r.listing = cl.Listing{Problems: []string{"no answer in 30s"}} }, 1, []string{"no answer in 30s"}},
		{"no card, and a CPU runtime", func(r *testRig) { r.empty(pocl) }, 0, []string{"on the processor"}},
		{"nothing at all", func(r *testRig) { r.empty() }, 1, []string{"sudo dnf install pocl"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := soundRig()
			c.change(r)
			m := machine{
				root:   r.files,
				getenv: func(name string) string { return r.env[name] },
				mayUse: func(node string) (bool, string) { return !slices.Contains(r.locked, node), "render" },
			}
			m.cards = m.readBus()
			expect(t, examine(m, r.openCL()), c.faults, c.says...)
		})
	}
}

func TestWindowsCardWithoutItsDriver(t *testing.T) {
	m := machine{windows: true, root: fstest.MapFS{}, cards: []card{
		{address: geforce.PCI, vendor: nvidia, driver: "nvlddmkm"},
		{address: arc.PCI, vendor: intel, driver: "BasicDisplay"},
	}}
	r := testRig{listing: cl.Listing{Devices: []cl.DeviceInfo{geforce}}}
	expect(t, examine(m, r.openCL()), 1, "Windows' basic one", "Intel's own site")
}

func expect(t *testing.T, report Report, faults int, phrases ...string) {
	t.Helper()
	if report.Faults() != faults {
		t.Errorf("%d faults, want %d:\n%s", report.Faults(), faults, report)
	}
	for _, phrase := range phrases {
		if !strings.Contains(report.String(), phrase) {
			t.Errorf("no %q in:\n%s", phrase, report)
		}
	}
}
