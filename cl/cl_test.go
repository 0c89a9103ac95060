package cl_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"adit/cl"
	"adit/internal/testenv"
)

const source = `kernel void scale(global uint *words, uint factor, ulong2 more) {
    words[get_global_id(0)] = words[get_global_id(0)] * factor + more.y + EXTRA + get_local_size(0);
}`

func must[T any](t *testing.T) func(T, error) T {
	return func(value T, err error) T {
		t.Helper()
		check(t, err)
		return value
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T) *cl.Context {
	context := must[*cl.Context](t)(cl.NewContext(testenv.Device(t)))
	t.Cleanup(context.Release)
	return context
}

// run gives what the kernel makes of 1, 2, 3 and a cleared word, in work-groups of 2.
func run(t *testing.T, context *cl.Context, program *cl.Program) []uint32 {
	t.Helper()
	defer program.Release()
	queue := must[*cl.CommandQueue](t)(context.NewCommandQueue(true))
	defer queue.Release()
	buffer := must[*cl.Buffer](t)(context.NewBuffer(16))
	defer buffer.Release()
	host := must[*cl.HostBuffer](t)(queue.NewHostBuffer(4))
	defer host.Release()
	kernel := must[*cl.Kernel](t)(program.NewKernel("scale"))
	defer kernel.Release()

	check(t, queue.Write(buffer, 0, []uint32{1, 2, 3, 4}))
	check(t, queue.Zero(buffer, 3, 1))
	check(t, kernel.SetArgs(0, buffer, uint32(10), []uint64{0, 100}))
	launch := must[*cl.Event](t)(queue.LaunchWithEvent(kernel, 2, 2))
	defer launch.Release()
	read := must[*cl.Event](t)(queue.StartRead(buffer, host, 4))
	defer read.Release()
	check(t, queue.Finish())
	if done, err := read.Done(); !done || err != nil {
		t.Fatalf("after Finish the read is done: %v, %v", done, err)
	}
	if took, err := launch.Duration(); took < 0 || err != nil {
		t.Fatalf("the launch took %v, %v", took, err)
	}
	return slices.Clone(host.Words)
}

func TestCacheKeepsProgramsApartAndMendsItself(t *testing.T) {
	context, dir := open(t), filepath.Join(t.TempDir(), "new")
	expect := func(extra string, want ...uint32) {
		t.Helper()
		if got := run(t, context, must[*cl.Program](t)(context.BuildCached(dir, source, "-DEXTRA="+extra))); !slices.Equal(got, want) {
			t.Errorf("with %s: got %v, want %v", extra, got, want)
		}
	}
	entries := func() []string { return must[[]string](t)(filepath.Glob(filepath.Join(dir, "*"))) }

	expect("0", 112, 122, 132, 102)
	first := entries()[0]
	expect("1000", 1112, 1122, 1132, 1102)
	second := slices.DeleteFunc(entries(), func(path string) bool { return path == first })
	if len(second) != 1 {
		t.Fatalf("the cache holds %v", entries())
	}

	// Under the first one's name, the second program shows that an entry is what runs.
	entry := must[[]byte](t)(os.ReadFile(second[0]))
	check(t, os.WriteFile(first, entry, 0o600))
	expect("0", 1112, 1122, 1132, 1102)

	check(t, os.WriteFile(first, entry[:len(entry)/2], 0o600))
	expect("0", 112, 122, 132, 102)

	dir = filepath.Join(first, "below a file")
	expect("0", 112, 122, 132, 102)
}

func TestErrorsNameTheCallAndTheCode(t *testing.T) {
	context := open(t)
	_, err := context.Build("kernel void broken(void) { no_such_name = 1; }", "")
	if !errors.Is(err, cl.BuildFailed) {
		t.Fatalf("got %v", err)
	}
	for _, want := range []string{"clBuildProgram", "CL_BUILD_PROGRAM_FAILURE (-11)", "no_such_name"} {
		if !strings.Contains(err.Error(), want) {
			t.Errorf("%q lacks %q", err, want)
		}
	}
	if _, err := context.NewBuffer(0); err == nil || err.Error() != "clCreateBuffer: CL_INVALID_BUFFER_SIZE (-61)" {
		t.Errorf("got %v", err)
	}
	if _, tooLarge := context.NewBuffer(1 << 50); !cl.OutOfMemory(tooLarge) || cl.OutOfMemory(err) {
		t.Errorf("of %q and %q, only the first is for want of memory", tooLarge, cl.BuildFailed)
	}
}

func TestOutOfResourcesIsAWantOfMemoryOnlyBeforeKernelsRun(t *testing.T) {
	for call, want := range map[string]bool{"clCreateBuffer": true, "clEnqueueWriteBuffer": true, "clEnqueueNDRangeKernel": false, "clFinish": false} {
		if got := cl.OutOfMemory(&cl.Error{Call: call, Code: cl.OutOfResources}); got != want {
			t.Errorf("from %s: %v", call, got)
		}
	}
}

func TestADeviceDescribesItself(t *testing.T) {
	d := testenv.Device(t)
	if d.Name == "" || strings.ContainsRune(d.Name, 0) || !strings.HasPrefix(d.Version, "OpenCL ") || len(d.Extensions) == 0 ||
		d.ComputeUnits < 1 || d.MaxLocalSize < 1 || d.LocalBytes < 32<<10 || d.MaxBufferBytes < 128<<20 || d.MemoryBytes < d.MaxBufferBytes {
		t.Errorf("%+v", d.DeviceInfo)
	}
}

func TestReadsOnIntelEndInAFillAndDrainTheQueue(t *testing.T) {
	device := testenv.Device(t)
	device.GPU, device.VendorID = true, cl.VendorIntel
	context := must[*cl.Context](t)(cl.NewContext(device))
	defer context.Release()
	queue := must[*cl.CommandQueue](t)(context.NewCommandQueue(false))
	defer queue.Release()
	small, large := must[*cl.Buffer](t)(context.NewBuffer(4)), must[*cl.Buffer](t)(context.NewBuffer(64<<20))
	defer small.Release()
	defer large.Release()
	host := must[*cl.HostBuffer](t)(queue.NewHostBuffer(1))
	defer host.Release()

	check(t, queue.Write(small, 0, []uint32{7}))
	for range cl.ReadsBetweenDrains - 2 {
		must[*cl.Event](t)(queue.StartRead(small, host, 1)).Release()
	}
	// The next read is long in coming, unless the one after it waits.
	check(t, queue.Zero(large, 0, 16<<20))
	read := must[*cl.Event](t)(queue.StartRead(small, host, 1))
	defer read.Release()
	must[*cl.Event](t)(queue.StartRead(small, host, 1)).Release()
	if done, err := read.Done(); !done || err != nil || !read.FollowsAFill() || host.Words[0] != 7 {
		t.Errorf("done is %v, %v; the event is a fill's: %v; the word is %d", done, err, read.FollowsAFill(), host.Words[0])
	}
	check(t, queue.Finish())
}
