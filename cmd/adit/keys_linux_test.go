package main

import (
	"bufio"
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

// openTerminal gives both ends of a new pseudo-terminal.
func openTerminal(t *testing.T) (person, program *os.File) {
	t.Helper()
	person = must(os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0))
	t.Cleanup(func() { _ = person.Close() })
	if err := unix.IoctlSetPointerInt(int(person.Fd()), unix.TIOCSPTLCK, 0); err != nil {
		t.Fatal(err)
	}
	return person, must(os.OpenFile(fmt.Sprint("/dev/pts/", must(unix.IoctlGetUint32(int(person.Fd()), unix.TIOCGPTN))), os.O_RDWR|unix.O_NOCTTY, 0))
}

func TestKeysSteerTheMinerAndLeaveTheTerminalAsItWas(t *testing.T) {
	t.Parallel()
	person, program := openTerminal(t)
	mode := func() unix.Termios { return *must(unix.IoctlGetTermios(int(person.Fd()), unix.TCGETS)) }
	before, m := mode(), newMiner(t, 1, "-a", "sha256d", "--no-color")
	m.Stdin, m.Stderr, m.SysProcAttr = program, program, &syscall.SysProcAttr{Setsid: true, Setctty: true}
	m.Env, m.log = append(m.Env, "TERM=xterm"), bufio.NewScanner(person)
	if err := m.Start(); err != nil || program.Close() != nil {
		t.Fatal(err)
	}
	m.await("keys: s status, p pause")
	// F2 sends a Q, and must not quit.
	fmt.Fprint(person, "\x1bOQ")
	m.await("keys: ")
	m.await("keys: ")
	fmt.Fprint(person, "P")
	m.await(`paused \(by its owner\)`)
	fmt.Fprint(person, "s")
	// The live table has an empty line above it, and this one has not.
	m.await(`\x1b\[J#  Device`)
	fmt.Fprint(person, "r")
	m.await("resumed device 0")
	m.await("share accepted")
	fmt.Fprint(person, "q")
	for m.log.Scan() {
		t.Log(m.log.Text())
	}
	if err := m.Wait(); err != nil || !strings.Contains(m.summary.String(), "Mined sha256d") || mode() != before {
		t.Errorf("%v; the terminal was %+v and is %+v; the summary:\n%s", err, before, mode(), &m.summary)
	}
}
