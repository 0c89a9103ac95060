package cl

import "unsafe"

var (
	createContext  = declare("clCreateContext")
	releaseContext = declare("clReleaseContext")
)

// A Context owns the queues, buffers and programs of one device.
type Context struct {
	id     uintptr
	device *Device
}

// NewContext opens a device.
func NewContext(device *Device) (*Context, error) {
	id, err := createContext.create(0, 1, uintptr(unsafe.Pointer(&device.id)), 0, 0)
	if err != nil {
		return nil, err
	}
	return &Context{id: id, device: device}, nil
}

// Release lets go of the context. Like every Release here, it may be called twice.
func (c *Context) Release() { releaseContext.release(&c.id) }
