package reexec

import (
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
)

// ownProgram leads to the very program that runs, even after an upgrade has replaced or deleted its file.
func ownProgram() (string, error) { return "/proc/self/exe", nil }

// takeName has `top` show a child under the program's name, and not as "exe".
func takeName() { _ = os.WriteFile("/proc/self/comm", []byte(filepath.Base(os.Args[0])), 0) }

// attach gives a child the pipe for its answers, and a process group of its own.
func attach(command *exec.Cmd, pipe *os.File) {
	command.ExtraFiles = []*os.File{pipe}
	command.Args = append(command.Args, "3")
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
}

// DieWithParent has Linux kill the child, even a stopped one, when the thread that started it ends.
func DieWithParent(command *exec.Cmd) { command.SysProcAttr.Pdeathsig = syscall.SIGKILL }

// inheritPipe keeps the pipe from a linker that a driver runs: its end must mean the child's.
func inheritPipe(descriptor uintptr) *os.File {
	syscall.CloseOnExec(int(descriptor))
	return os.NewFile(descriptor, "answers")
}
