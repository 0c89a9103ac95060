// Package cl is OpenCL 1.2 for Go, loaded at run time and without cgo, on 64-bit Linux and Windows.
// It knows nothing of mining, and of the project imports only dynlib and wholefile.
//
// A driver never keeps Go memory: transfers either block, or go to a HostBuffer.
package cl

import (
	"errors"
	"fmt"
	"sync"
	"unsafe"

	"adit/internal/dynlib"

	"github.com/ebitengine/purego"
)

// errNoLoader means that the system has no OpenCL library at all.
var errNoLoader = errors.New("no OpenCL loader is installed")

// A function is one entry point of the library.
type function struct {
	name    string
	address uintptr
}

var functions []*function

func declare(name string) *function {
	f := &function{name: name}
	functions = append(functions, f)
	return f
}

// load opens the library and finds every declared function, once.
var load = sync.OnceValue(func() error {
	library, err := dynlib.Open("libOpenCL.so.1", "OpenCL.dll")
	if err != nil {
		return fmt.Errorf("%w: %w", errNoLoader, err)
	}
	for _, f := range functions {
		if f.address, err = library.Symbol(f.name); err != nil {
			return fmt.Errorf("the OpenCL loader lacks %s, which is in OpenCL 1.2: %w", f.name, err)
		}
	}
	return nil
})

// call runs a function that returns a status.
//
//go:uintptrescapes
func (f *function) call(args ...uintptr) error {
	status, _, _ := purego.SyscallN(f.address, args...)
	return f.check(Code(status))
}

// create runs a function that returns an object, and puts its status in one more argument.
//
//go:uintptrescapes
func (f *function) create(args ...uintptr) (uintptr, error) {
	var status Code
	object := f.createAt(uintptr(unsafe.Pointer(&status)), args)
	return object, f.check(status)
}

//go:uintptrescapes
func (f *function) createAt(status uintptr, args []uintptr) uintptr {
	object, _, _ := purego.SyscallN(f.address, append(args, status)...)
	return object
}

// release drops a reference. That fails only for an object that is not valid, which leaves nothing to do.
func (f *function) release(object *uintptr) {
	if *object != 0 {
		_ = f.call(*object)
		*object = 0
	}
}

func (f *function) check(status Code) error {
	if status == 0 {
		return nil
	}
	return &Error{Call: f.name, Code: status}
}

// queryValue asks a clGet*Info function for a value of fixed size. The keys are its first arguments.
func queryValue[T any](f *function, keys ...uintptr) (T, error) {
	var value T
	err := f.queryInto(keys, unsafe.Sizeof(value), uintptr(unsafe.Pointer(&value)), 0)
	return value, err
}

// queryList asks a clGet*Info function for a list of any length.
func queryList[T any](f *function, keys ...uintptr) ([]T, error) {
	var size uintptr
	if err := f.queryInto(keys, 0, 0, uintptr(unsafe.Pointer(&size))); err != nil || size == 0 {
		return nil, err
	}
	var item T
	list := make([]T, size/unsafe.Sizeof(item))
	return list, f.queryInto(keys, size, uintptr(unsafe.Pointer(&list[0])), 0)
}

//go:uintptrescapes
func (f *function) queryInto(keys []uintptr, size, value, sizeOut uintptr) error {
	return f.call(append(keys, size, value, sizeOut)...)
}
