package worker

import (
	"os"
	"os/exec"
	"syscall"
)

// attach gives a child the pipe for its messages. In a process group of its own the child does not
// see Ctrl-C, which is the parent's to handle, and even a stopped child dies with its parent.
func attach(command *exec.Cmd, pipe *os.File) {
	command.ExtraFiles = []*os.File{pipe}
	command.Args = append(command.Args, "3")
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}

// inheritPipe keeps the pipe from a linker that a driver runs: its end must mean the child's.
func inheritPipe(descriptor uintptr) *os.File {
	syscall.CloseOnExec(int(descriptor))
	return os.NewFile(descriptor, "messages")
}
