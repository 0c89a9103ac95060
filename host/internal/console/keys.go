package console

import (
	"context"
	"os"
	"unicode"

	"github.com/jedib0t/go-pretty/v6/text"
	"golang.org/x/term"

	"adit/host/internal/rig"
)

// Keys are what a person at the terminal can ask of a rig.
type Keys struct {
	Snapshot            func() *rig.Snapshot
	Pause, Resume, Quit func()
}

// Listen obeys keys until ctx ends, and leaves the terminal as it was. Without a terminal it returns at once.
func (c *Console) Listen(ctx context.Context, keys Keys) {
	if c.size == nil || !term.IsTerminal(int(os.Stdin.Fd())) {
		return
	}
	c.listening.Store(true)
	defer c.listening.Store(false)
	readKeys(ctx, func(typed []byte) { c.obey(typed, keys) })
}

// obey takes only a letter that comes alone. Pasted text does not, and nor do the letters that a function key sends.
func (c *Console) obey(typed []byte, keys Keys) {
	if len(typed) != 1 {
		return
	}
	switch unicode.ToLower(rune(typed[0])) {
	case 's':
		c.offer(update{line: []byte(liveTable(keys.Snapshot(), c.colors))})
	case 'p':
		keys.Pause()
	case 'r':
		keys.Resume()
	case 'q':
		keys.Quit()
	}
}

func (c *Console) keysLine() string {
	if !c.listening.Load() {
		return ""
	}
	return c.colors.paint(text.Faint, "keys: s status, p pause, r resume, q quit") + "\n"
}
