package cl

import (
	"fmt"
	"unsafe"
)

var (
	createKernel           = declare("clCreateKernel")
	setKernelArg           = declare("clSetKernelArg")
	getKernelWorkGroupInfo = declare("clGetKernelWorkGroupInfo")
	releaseKernel          = declare("clReleaseKernel")
)

const (
	kernelLocalMemSize      = 0x11b2
	kernelPrivateMemSize    = 0x11b4
	kernelSpillMemSizeIntel = 0x4109
)

// A Kernel is an entry point of a program, with its arguments. Only one goroutine may use it at a time.
type Kernel struct {
	id   uintptr
	name string
}

// NewKernel finds a kernel by name. Each one made keeps arguments of its own.
func (p *Program) NewKernel(name string) (*Kernel, error) {
	id, err := createKernel.create(p.id, uintptr(unsafe.Pointer(cString(name))))
	if err != nil {
		return nil, fmt.Errorf("kernel %s: %w", name, err)
	}
	return &Kernel{id: id, name: name}, nil
}

// SetArgs sets the arguments from number `first` on. Each is a *Buffer, a uint32 or uint64, or a
// slice of those numbers that fills a vector or struct passed by value.
func (k *Kernel) SetArgs(first int, args ...any) error {
	for i, arg := range args {
		var size int
		var value unsafe.Pointer
		switch arg := arg.(type) {
		case *Buffer:
			size, value = int(unsafe.Sizeof(arg.id)), unsafe.Pointer(&arg.id)
		case uint32:
			size, value = 4, unsafe.Pointer(&arg)
		case uint64:
			size, value = 8, unsafe.Pointer(&arg)
		case []uint32:
			size, value = 4*len(arg), unsafe.Pointer(unsafe.SliceData(arg))
		case []uint64:
			size, value = 8*len(arg), unsafe.Pointer(unsafe.SliceData(arg))
		default:
			return fmt.Errorf("kernel %s, argument %d: a %T cannot be passed", k.name, first+i, arg)
		}
		if err := setKernelArg.call(k.id, uintptr(first+i), uintptr(size), uintptr(value)); err != nil {
			return fmt.Errorf("kernel %s, argument %d: %w", k.name, first+i, err)
		}
	}
	return nil
}

// Release lets go of the kernel once its launches have finished.
func (k *Kernel) Release() { releaseKernel.release(&k.id) }
