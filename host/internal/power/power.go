// Package power lowers cards' power limits and core clocks, and puts back what it found.
//
//  1. A Limiter sends all that the user wishes to a keeper (power.go).
//  2. The keeper is a process of its own: a child, or a service that runs as root for a miner that does not. It lifts
//     its limits when its input ends, so also when the miner is killed (keeper.go).
//  3. Before it changes a card it writes down what it found, for the next keeper if it is killed too (hold.go, record.go).
//  4. A control is one setting of one driver (control.go, sysfs.go, overdrive.go, nvml.go).
//
// Of the project the package imports only reexec, dynlib and wholefile.
package power

import (
	"cmp"
	"net"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/sirupsen/logrus"

	"adit/host/internal/reexec"
)

const (
	// serviceSocket is where adit-limits.socket listens.
	serviceSocket = "/run/adit-limits.sock"

	patience     = 20 * time.Second
	restartPause = 2 * time.Second
)

// A Card names the card to limit.
type Card struct {
	// PCI is the address, as in "0000:03:00.0".
	PCI    string
	NVIDIA bool
}

// Limits are the most that a card may use. 0 leaves a setting as its owner has it.
type Limits struct{ Watts, CoreMHz int64 }

// A wish is for the device of that name in the log.
type wish struct {
	Card
	Limits
	Name string
}

// A remark is a line for the log.
type remark struct {
	Text    string
	Warning bool
}

// A Limiter holds cards to their limits until it is closed. What cannot be set costs a warning, and never the mining.
type Limiter struct {
	Log *logrus.Logger
	// Records is the folder that ServeIfChild is given.
	Records string

	mutex  sync.Mutex
	wishes []wish
	keeper *reexec.Client
	// said is what has been logged of the present state.
	said []remark
	// begun says that what an earlier run left behind has been looked for.
	begun bool
}

// Hold replaces a card's limits. The first call also lifts those of a run that crashed.
func (l *Limiter) Hold(name string, card Card, limits Limits) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	due := len(l.wishes) > 0 || !l.begun && (len(recorded(l.Records)) > 0 || exists(socketPath()))
	l.begun = true
	l.wishes = slices.DeleteFunc(l.wishes, func(w wish) bool { return w.Name == name })
	if limits != (Limits{}) {
		l.wishes, due = append(l.wishes, wish{card, limits, name}), true
	}
	if due {
		l.send()
	}
}

// Close lifts all limits.
func (l *Limiter) Close() {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if len(l.wishes) > 0 {
		l.wishes = nil
		l.send()
	}
}

func (l *Limiter) send() {
	var answer state
	err := l.connect()
	if err == nil {
		answer, err = reexec.Call[state](l.keeper, "Set", l.wishes, patience)
	}
	if err != nil {
		answer.Remarks = []remark{{"the power limits and clocks cannot be set: " + err.Error(), true}}
	}
	for _, r := range answer.Remarks {
		switch {
		case slices.Contains(l.said, r):
		case r.Warning:
			l.Log.Warn(r.Text)
		default:
			l.Log.Info(r.Text)
		}
	}
	l.said = answer.Remarks
	// The next try may then find a service that has been switched on meanwhile.
	if err == nil && !answer.Holding {
		l.keeper.Close()
		l.keeper = nil
	}
}

// connect prefers the service, unless a child has left records, which only another child can read.
func (l *Limiter) connect() (err error) {
	if l.keeper != nil && !l.keeper.HasEnded() {
		return nil
	}
	if l.keeper = nil; len(recorded(l.Records)) == 0 {
		if socket, err := net.Dial("unix", socketPath()); err == nil {
			l.keeper = reexec.NewClient(socket, socket)
		}
	}
	if l.keeper == nil {
		if l.keeper, err = service.Start(); err != nil {
			return err
		}
	}
	go l.replaceAtEnd(l.keeper)
	return nil
}

// replaceAtEnd sets the limits again if their keeper is stopped under a running miner.
func (l *Limiter) replaceAtEnd(keeper *reexec.Client) {
	<-keeper.Ended
	keeper.Close()
	time.Sleep(restartPause)
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.keeper == keeper {
		l.Log.Warn("the process that holds the cards to their power limits has ended, and is started again")
		l.said = nil
		l.send()
	}
}

func socketPath() string { return cmp.Or(os.Getenv("ADIT_LIMITS_SOCKET"), serviceSocket) }

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
