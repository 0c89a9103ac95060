// Package console is what a person at a terminal sees: the log, a live table or progress bar beneath
// it, the keys that steer a rig, and plain tables of results. It also keeps the log file.
// Of the project it may import rig, for its Snapshot, sensor and work.
package console

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jedib0t/go-pretty/v6/text"
	"github.com/sirupsen/logrus"
	"golang.org/x/term"
	"gopkg.in/natefinch/lumberjack.v2"
)

const (
	logFileMiB  = 10
	oldLogFiles = 5
	// maxWaiting lines may wait for a terminal or pipe that is not being read; later ones are dropped.
	maxWaiting  = 4096
	redrawEvery = 500 * time.Millisecond
	flushTime   = 2 * time.Second
)

// Options say where the log goes, and how it looks.
type Options struct {
	// File, unless it is empty, gets the log as well.
	File                 string
	JSON, NoColor, Debug bool
}

// A Console owns standard error and the log. Logging never waits for the screen, so a
// stopped terminal does not stop the mining.
type Console struct {
	Log *logrus.Logger

	screen io.Writer
	// size gives the terminal's columns and rows. It is nil where nothing may be redrawn.
	size                     func() (int, int)
	colors                   palette
	screenFormat, fileFormat logrus.Formatter
	file                     io.WriteCloser

	updates chan update
	dropped atomic.Int64
	// blocked says that the screen has been waited for in vain, and has taken nothing since.
	blocked atomic.Bool
	// drawn is how many lines of footer stand on the screen. Only draw touches these.
	drawn  int
	footer string

	fileFailed sync.Once
	// listening says that keys are being read.
	listening atomic.Bool
}

// An update is a line of the log, a new footer, or a request to be told when all before it is shown.
type update struct {
	line   []byte
	footer *string
	shown  chan struct{}
}

// Open fails if the log file cannot be written.
func Open(options Options) (*Console, error) {
	var size func() (int, int)
	if fd := int(os.Stderr.Fd()); term.IsTerminal(fd) && os.Getenv("TERM") != "dumb" && text.ANSICodesSupported {
		size = func() (int, int) {
			if columns, rows, err := term.GetSize(fd); err == nil && columns > 0 && rows > 0 {
				return columns, rows
			}
			return 80, 24
		}
	}
	options.NoColor = options.NoColor || os.Getenv("NO_COLOR") != ""
	return open(os.Stderr, size, options)
}

func open(screen io.Writer, size func() (int, int), options Options) (*Console, error) {
	if options.JSON {
		size = nil
	}
	c := &Console{Log: logrus.New(), screen: screen, size: size, colors: palette(size != nil && !options.NoColor), updates: make(chan update, maxWaiting)}
	c.screenFormat, c.fileFormat = lineFormat{time.TimeOnly, c.colors}, lineFormat{timeLayout: time.DateTime}
	if options.JSON {
		c.screenFormat = &logrus.JSONFormatter{TimestampFormat: "2006-01-02T15:04:05.000Z07:00"}
		c.fileFormat = c.screenFormat
	}
	if options.File != "" {
		// The rotation would move a folder or a device out of its way.
		if info, err := os.Stat(options.File); err == nil && !info.Mode().IsRegular() {
			return nil, fmt.Errorf("the log file %s is not a plain file; name one, such as adit.log", options.File)
		}
		c.file = &lumberjack.Logger{Filename: options.File, MaxSize: logFileMiB, MaxBackups: oldLogFiles}
		if _, err := c.file.Write(nil); err != nil {
			return nil, fmt.Errorf("the log file %s: %w", options.File, err)
		}
	}
	c.Log.SetLevel(Level(options.Debug))
	c.Log.SetOutput(io.Discard)
	c.Log.AddHook(hook{c})
	go c.draw()
	return c, nil
}

// Level gives a log's, with or without --debug.
func Level(debug bool) logrus.Level {
	if debug {
		return logrus.DebugLevel
	}
	return logrus.InfoLevel
}

// Close takes the footer away, shows what is waiting, and closes the log file.
func (c *Console) Close() error {
	c.clear()
	if c.file == nil {
		return nil
	}
	return c.file.Close()
}

// follow keeps some lines beneath the log, drawn anew twice a second, until stop is called. Only a
// terminal shows them.
func (c *Console) follow(footer func() string) (stop func()) {
	if c.size == nil {
		return c.clear
	}
	stopping := make(chan struct{})
	go func() {
		ticker := time.NewTicker(redrawEvery)
		defer ticker.Stop()
		for {
			select {
			case <-stopping:
				return
			case <-ticker.C:
				if len(c.updates) < maxWaiting/2 {
					c.offer(update{footer: new(footer())})
				}
			}
		}
	}()
	return func() {
		stopping <- struct{}{}
		c.clear()
	}
}

// FollowEach keeps a line for each item beneath the log of a terminal, until stop is called.
func FollowEach[T any](c *Console, items []T, line func(T) string) (stop func()) {
	return c.follow(func() (lines string) {
		for _, item := range items {
			lines += line(item) + "\n"
		}
		return lines
	})
}

// clear takes the footer away and waits a little for the screen, so that results can follow the log.
// A screen that stays blocked is waited for only once.
func (c *Console) clear() {
	if c.blocked.Load() {
		c.offer(update{footer: new(string)})
		return
	}
	shown, timeout := make(chan struct{}), time.After(flushTime)
	select {
	case c.updates <- update{footer: new(string), shown: shown}:
		select {
		case <-shown:
			return
		case <-timeout:
		}
	case <-timeout:
	}
	c.blocked.Store(true)
}

func (c *Console) offer(u update) {
	select {
	case c.updates <- u:
	default:
		c.dropped.Add(1)
	}
}

type hook struct{ *Console }

func (hook) Levels() []logrus.Level { return logrus.AllLevels }

func (h hook) Fire(entry *logrus.Entry) error {
	h.record(entry)
	h.show(entry)
	return nil
}

func (c *Console) show(entry *logrus.Entry) {
	if line, err := c.screenFormat.Format(entry); err == nil {
		c.offer(update{line: line})
	}
}

func (c *Console) record(entry *logrus.Entry) {
	if c.file == nil {
		return
	}
	line, err := c.fileFormat.Format(entry)
	if err == nil {
		_, err = c.file.Write(line)
	}
	if err != nil {
		c.fileFailed.Do(func() { c.show(newEntry(logrus.WarnLevel, nil, "the log file cannot be written: %v", err)) })
	}
}

// draw writes to the screen, for as long as the program runs.
func (c *Console) draw() {
	for u := range c.updates {
		var out strings.Builder
		if c.drawn > 0 {
			fmt.Fprintf(&out, "\x1b[%dA\r\x1b[J", c.drawn)
		}
		out.Write(u.line)
		if u.footer != nil {
			c.footer = *u.footer
		}
		if c.drawn = 0; c.footer != "" {
			// A line that wrapped, or scrolled away, could not be erased.
			columns, rows := c.size()
			for line := range strings.Lines(c.footer) {
				if c.drawn < rows-1 {
					fmt.Fprintln(&out, text.Snip(strings.TrimSuffix(line, "\n"), columns-1, ""))
					c.drawn++
				}
			}
		}
		// If the reader has gone, the line is lost and the mining goes on.
		fmt.Fprint(c.screen, out.String())
		c.blocked.Store(false)
		if u.shown != nil {
			close(u.shown)
		}
		if len(c.updates) == 0 && c.dropped.Load() > 0 {
			c.show(newEntry(logrus.WarnLevel, nil, "%d lines were dropped while the output was blocked", c.dropped.Swap(0)))
		}
	}
}
