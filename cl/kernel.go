package cl

import (
	"encoding/binary"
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

// SetArgs sets the arguments from number `first` on. Each is a *Buffer or a value: a number of fixed size, or a
// slice or struct of such numbers that has the layout of the kernel's vector or struct.
func (k *Kernel) SetArgs(first int, args ...any) error {
	for i, arg := range args {
		if buffer, is := arg.(*Buffer); is {
			arg = uint64(buffer.id)
		}
		value, err := binary.Append(nil, binary.NativeEndian, arg)
		if err == nil {
			err = setKernelArg.call(k.id, uintptr(first+i), uintptr(len(value)), uintptr(unsafe.Pointer(unsafe.SliceData(value))))
		}
		if err != nil {
			return fmt.Errorf("kernel %s, argument %d: %w", k.name, first+i, err)
		}
	}
	return nil
}

// Release lets go of the kernel once its launches have finished.
func (k *Kernel) Release() { releaseKernel.release(&k.id) }
