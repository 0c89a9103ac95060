package cl

import (
	"errors"
	"fmt"
	"strings"
)

// A Code is an OpenCL status. It is an error too, so errors.Is finds one inside an Error.
type Code int32

// The codes that are told apart.
const (
	deviceNotFound    Code = -1
	allocationFailed  Code = -4
	OutOfResources    Code = -5
	outOfHostMemory   Code = -6
	BuildFailed       Code = -11
	invalidBufferSize Code = -61
	platformNotFound  Code = -1001
)

// OutOfMemory says whether an error is one of those that drivers give when a buffer does not fit. It may come from
// the buffer's first use, and not from making it. Once kernels run, OutOfResources does not count: Intel's and NVIDIA's
// drivers also give it for a kernel that has hung or faulted.
func OutOfMemory(err error) bool {
	e, is := errors.AsType[*Error](err)
	if is && e.Code == OutOfResources {
		return e.Call == createBuffer.name || e.Call == enqueueMapBuffer.name || e.Call == enqueueWriteBuffer.name
	}
	return is && (e.Code == allocationFailed || e.Code == outOfHostMemory || e.Code == invalidBufferSize)
}

// codeNames has those that this package's calls can give.
var codeNames = map[Code]string{
	-1: "DEVICE_NOT_FOUND", -2: "DEVICE_NOT_AVAILABLE", -3: "COMPILER_NOT_AVAILABLE", -1001: "PLATFORM_NOT_FOUND_KHR",
	-4: "MEM_OBJECT_ALLOCATION_FAILURE", -5: "OUT_OF_RESOURCES", -6: "OUT_OF_HOST_MEMORY", -7: "PROFILING_INFO_NOT_AVAILABLE",
	-11: "BUILD_PROGRAM_FAILURE", -12: "MAP_FAILURE", -14: "EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST",
	-30: "INVALID_VALUE", -31: "INVALID_DEVICE_TYPE", -32: "INVALID_PLATFORM", -33: "INVALID_DEVICE", -34: "INVALID_CONTEXT",
	-35: "INVALID_QUEUE_PROPERTIES", -36: "INVALID_COMMAND_QUEUE", -37: "INVALID_HOST_PTR", -38: "INVALID_MEM_OBJECT",
	-42: "INVALID_BINARY", -43: "INVALID_BUILD_OPTIONS", -44: "INVALID_PROGRAM", -45: "INVALID_PROGRAM_EXECUTABLE",
	-46: "INVALID_KERNEL_NAME", -47: "INVALID_KERNEL_DEFINITION", -48: "INVALID_KERNEL",
	-49: "INVALID_ARG_INDEX", -50: "INVALID_ARG_VALUE", -51: "INVALID_ARG_SIZE", -52: "INVALID_KERNEL_ARGS",
	-53: "INVALID_WORK_DIMENSION", -54: "INVALID_WORK_GROUP_SIZE", -55: "INVALID_WORK_ITEM_SIZE", -56: "INVALID_GLOBAL_OFFSET",
	-57: "INVALID_EVENT_WAIT_LIST", -58: "INVALID_EVENT", -59: "INVALID_OPERATION", -61: "INVALID_BUFFER_SIZE",
	-63: "INVALID_GLOBAL_WORK_SIZE", -64: "INVALID_PROPERTY",
}

func (c Code) Error() string {
	if name, known := codeNames[c]; known {
		return fmt.Sprintf("CL_%s (%d)", name, int32(c))
	}
	return fmt.Sprintf("OpenCL error %d", int32(c))
}

// An Error is a failed call. Log is the compiler's, after a failed build.
type Error struct {
	Call string
	Code Code
	Log  string
}

func (e *Error) Error() string {
	return strings.TrimSpace(fmt.Sprintf("%s: %v\n%s", e.Call, e.Code, e.Log))
}

// Unwrap gives the code.
func (e *Error) Unwrap() error { return e.Code }
