package worker

import (
	"os"
	"runtime"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

func TestNapLastsInFullAndLetsOrdersIn(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(threads))
	var ends [2]int
	if err := unix.Pipe2(ends[:], unix.O_CLOEXEC); err != nil {
		t.Fatal(err)
	}
	parent := os.NewFile(uintptr(ends[1]), "parent")
	defer func() { _ = parent.Close() }()
	in, err := openInput(uintptr(ends[0]))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = in.Close() }()
	// Only a file that the poller watches takes a deadline.
	if err := in.SetReadDeadline(time.Now().Add(time.Minute)); err != nil {
		t.Fatal(err)
	}
	heard := make(chan error, 1)
	go func() {
		_, err := in.Read(make([]byte, 1))
		heard <- err
	}()
	nap := func() {
		const length = 20 * time.Millisecond
		began := time.Now()
		if in.nap(length); time.Since(began) < length {
			t.Fatalf("a nap of %v took %v", length, time.Since(began))
		}
	}
	nap()
	if _, err := parent.WriteString("!"); err != nil {
		t.Fatal(err)
	}
	for len(heard) == 0 {
		nap()
	}
	if err := <-heard; err != nil {
		t.Error(err)
	}
}
