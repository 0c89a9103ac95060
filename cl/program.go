package cl

import (
	"errors"
	"runtime"
	"strings"
	"unsafe"
)

var (
	createProgramWithSource = declare("clCreateProgramWithSource")
	createProgramWithBinary = declare("clCreateProgramWithBinary")
	buildProgram            = declare("clBuildProgram")
	getProgramBuildInfo     = declare("clGetProgramBuildInfo")
	getProgramInfo          = declare("clGetProgramInfo")
	releaseProgram          = declare("clReleaseProgram")
)

const (
	programBinarySizes = 0x1165
	programBinaries    = 0x1166
	programKernelNames = 0x1168
	programBuildLog    = 0x1183
)

// A Program is OpenCL C, built for the device of its context.
type Program struct {
	id      uintptr
	context *Context
}

// Build compiles source. If the compiler refuses it, the Error holds the log.
func (c *Context) Build(source, options string) (*Program, error) {
	text := cString(source)
	var pinner runtime.Pinner
	pinner.Pin(text)
	defer pinner.Unpin()
	id, err := createProgramWithSource.create(c.id, 1, uintptr(unsafe.Pointer(&text)), 0)
	if err != nil {
		return nil, err
	}
	return c.finishBuild(id, options)
}

// BuildBinary loads what Binary gave.
func (c *Context) BuildBinary(binary []byte, options string) (*Program, error) {
	first, size := unsafe.SliceData(binary), uintptr(len(binary))
	var pinner runtime.Pinner
	pinner.Pin(first)
	defer pinner.Unpin()
	id, err := createProgramWithBinary.create(c.id, 1, uintptr(unsafe.Pointer(&c.device.id)),
		uintptr(unsafe.Pointer(&size)), uintptr(unsafe.Pointer(&first)), 0)
	if err != nil {
		return nil, err
	}
	return c.finishBuild(id, options)
}

func (c *Context) finishBuild(id uintptr, options string) (*Program, error) {
	p := &Program{id: id, context: c}
	err := buildProgram.call(id, 1, uintptr(unsafe.Pointer(&c.device.id)), uintptr(unsafe.Pointer(cString(options))), 0, 0)
	if failed := (*Error)(nil); errors.As(err, &failed) {
		failed.Log = p.Log()
		p.Release()
		return nil, failed
	}
	return p, nil
}

// Log is what the compiler said, if the driver will tell.
func (p *Program) Log() string {
	log, _ := queryText(getProgramBuildInfo, p.id, p.context.device.id, programBuildLog)
	return log
}

// A Footprint is what a program's kernels take at most, in bytes. Only Intel's driver and Rusticl are known to answer truly.
type Footprint struct {
	// Spilled is what a work-item keeps in memory for want of registers, and Local a work-group's local memory.
	Spilled, Local uint64
}

// Footprint asks the driver about each kernel.
func (p *Program) Footprint() (most Footprint, err error) {
	names, err := queryText(getProgramInfo, p.id, programKernelNames)
	if err != nil {
		return most, err
	}
	for name := range strings.SplitSeq(names, ";") {
		k, err := p.NewKernel(name)
		if err != nil {
			return most, err
		}
		ask := func(key uintptr) (uint64, error) {
			return queryValue[uint64](getKernelWorkGroupInfo, k.id, p.context.device.id, key)
		}
		local, localErr := ask(kernelLocalMemSize)
		arrays, arraysErr := ask(kernelPrivateMemSize)
		registers, _ := ask(kernelSpillMemSizeIntel)
		k.Release()
		if err := errors.Join(localErr, arraysErr); err != nil {
			return most, err
		}
		most = Footprint{max(most.Spilled, arrays+registers), max(most.Local, local)}
	}
	return most, nil
}

// Binary gives the built program in the driver's own form. It is empty if the driver keeps none.
func (p *Program) Binary() ([]byte, error) {
	size, err := queryValue[uintptr](getProgramInfo, p.id, programBinarySizes)
	if err != nil || size == 0 {
		return nil, err
	}
	binary := make([]byte, size)
	first := &binary[0]
	var pinner runtime.Pinner
	pinner.Pin(first)
	defer pinner.Unpin()
	return binary, getProgramInfo.call(p.id, programBinaries, unsafe.Sizeof(first), uintptr(unsafe.Pointer(&first)), 0)
}

// Release lets go of the program; its kernels keep it alive.
func (p *Program) Release() { releaseProgram.release(&p.id) }

func cString(s string) *byte { return &append([]byte(s), 0)[0] }
