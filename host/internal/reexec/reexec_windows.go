package reexec

import (
	"fmt"
	"os"
	"os/exec"
	"syscall"
)

// ownProgram is the program's file, which Windows lets nobody delete while it runs.
func ownProgram() (string, error) { return os.Executable() }

// takeName has nothing to do: a child is named after that file.
func takeName() {}

// attach gives a child the pipe for its answers, and a process group of its own.
func attach(command *exec.Cmd, pipe *os.File) {
	command.Args = append(command.Args, fmt.Sprint(pipe.Fd()))
	command.SysProcAttr = &syscall.SysProcAttr{
		CreationFlags:              syscall.CREATE_NEW_PROCESS_GROUP,
		AdditionalInheritedHandles: []syscall.Handle{syscall.Handle(pipe.Fd())},
	}
}

// DieWithParent has no means here. A child ends with its input.
func DieWithParent(*exec.Cmd) {}

// inheritPipe keeps the pipe from a compiler that a driver runs: its end must mean the child's.
func inheritPipe(handle uintptr) *os.File {
	syscall.CloseOnExec(syscall.Handle(handle))
	return os.NewFile(handle, "answers")
}
