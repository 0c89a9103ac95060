package reexec

import (
	"io"
	"sync"
)

// A Link joins two pipes into one connection, and tells when there is no more to read.
type Link struct {
	io.WriteCloser
	in    io.Reader
	ended chan struct{}
	end   func()
}

func newLink(in io.Reader, out io.WriteCloser) *Link {
	ended := make(chan struct{})
	return &Link{out, in, ended, sync.OnceFunc(func() { close(ended) })}
}

func (l *Link) Read(data []byte) (int, error) {
	n, err := l.in.Read(data)
	if err != nil {
		l.end()
	}
	return n, err
}
