package console

import (
	"context"
	"os/signal"
	"time"

	"golang.org/x/sys/unix"

	"adit/host/internal/work"
)

// keysPoll is how soon the end of ctx, or a move between the shell's foreground and background, is seen.
const keysPoll = 200 * time.Millisecond

// readKeys touches the terminal only from the foreground: in the background that would stop the program.
func readKeys(ctx context.Context, hear func([]byte)) {
	// The shell may take the terminal away between the look and the read.
	signal.Ignore(unix.SIGTTIN, unix.SIGTTOU)
	var before *unix.Termios
	for buffer := make([]byte, 4096); ctx.Err() == nil; {
		mode := foregroundMode()
		if mode == nil {
			work.Sleep(ctx, keysPoll)
			continue
		}
		// A shell puts its own mode back at Ctrl-Z. Ctrl-C and the line ends stay as they are, unlike in raw mode.
		if mode.Lflag&unix.ICANON != 0 {
			before = new(*mode)
			mode.Lflag &^= unix.ICANON | unix.ECHO
			mode.Cc[unix.VMIN], mode.Cc[unix.VTIME] = 0, 0
			_ = unix.IoctlSetTermios(unix.Stdin, unix.TCSETS, mode)
		}
		if ready, _ := unix.Poll([]unix.PollFd{{Fd: int32(unix.Stdin), Events: unix.POLLIN}}, int(keysPoll.Milliseconds())); ready <= 0 {
			continue
		}
		if n, _ := unix.Read(unix.Stdin, buffer); n > 0 {
			hear(buffer[:n])
		} else {
			work.Sleep(ctx, keysPoll)
		}
	}
	if before != nil && foregroundMode() != nil {
		_ = unix.IoctlSetTermios(unix.Stdin, unix.TCSETS, before)
	}
}

// foregroundMode is nil unless the terminal is this program's now.
func foregroundMode() *unix.Termios {
	group, groupErr := unix.IoctlGetUint32(unix.Stdin, unix.TIOCGPGRP)
	mode, err := unix.IoctlGetTermios(unix.Stdin, unix.TCGETS)
	if groupErr != nil || err != nil || int(group) != unix.Getpgrp() {
		return nil
	}
	return mode
}
