package console

import (
	"context"
	"os"

	"golang.org/x/sys/windows"
)

func readKeys(ctx context.Context, hear func([]byte)) {
	input := windows.Handle(os.Stdin.Fd())
	var before uint32
	if windows.GetConsoleMode(input, &before) != nil || windows.SetConsoleMode(input, before&^(windows.ENABLE_LINE_INPUT|windows.ENABLE_ECHO_INPUT)) != nil {
		return
	}
	// A read of the console cannot be interrupted, so the last one ends with the program.
	go func() {
		buffer := make([]byte, 4096)
		for n, err := os.Stdin.Read(buffer); err == nil && ctx.Err() == nil; n, err = os.Stdin.Read(buffer) {
			hear(buffer[:n])
		}
	}()
	<-ctx.Done()
	_ = windows.SetConsoleMode(input, before)
}
