// Package reexec runs the program again as a child of itself, which is where a vendor's code is loaded: a crash or a
// hang in it then ends only the child. reexec.go starts one, and service.go calls its methods. The package imports nothing
// of the project.
package reexec

import (
	"os"
	"os/exec"
	"slices"
	"strconv"
)

// Command prepares a child for a role. It reads its standard input, and answers on a pipe of its own, since drivers
// print to standard output. It does not see Ctrl-C, which is the parent's to handle.
func Command(role string, answers *os.File) (*exec.Cmd, error) {
	program, err := ownProgram()
	if err != nil {
		return nil, err
	}
	// A fault inside a driver gets one line: Go's goroutines would say nothing about it.
	command := &exec.Cmd{Path: program, Args: []string{os.Args[0], role}, Env: slices.Concat([]string{"GOTRACEBACK=none"}, os.Environ())}
	attach(command, answers)
	return command, nil
}

// Answers gives the pipe for its answers to a process that was started for the role, and nil to any other.
func Answers(role string) *os.File {
	if len(os.Args) != 3 || os.Args[1] != role {
		return nil
	}
	handle, err := strconv.ParseUint(os.Args[2], 10, 64)
	if err != nil {
		return nil
	}
	takeName()
	return inheritPipe(uintptr(handle))
}
