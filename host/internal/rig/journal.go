package rig

import (
	"context"
	"slices"
	"sync"

	"github.com/sirupsen/logrus"
)

const maxEvents = 100

// A Journal is one rig's log, to which its sources and devices write as well. It passes every line on to
// another log, and keeps the latest as the Events of the rig's snapshots.
type Journal struct {
	*logrus.Logger
	mutex  sync.Mutex
	events []Event
}

// NewJournal makes a branch of a log, which must have all its hooks by now.
func NewJournal(trunk *logrus.Logger) *Journal {
	j := &Journal{Logger: &logrus.Logger{Out: trunk.Out, Formatter: trunk.Formatter, Level: trunk.Level, Hooks: logrus.LevelHooks{}}}
	for level, hooks := range trunk.Hooks {
		j.Hooks[level] = slices.Clone(hooks)
	}
	j.AddHook(j)
	return j
}

const groupField = "group"

// Of gives a group's log, whose lines name it unless it is the default one.
func (j *Journal) Of(group string) *logrus.Entry {
	if group == DefaultGroup {
		return logrus.NewEntry(j.Logger)
	}
	return j.WithField(groupField, group)
}

// Levels and Fire make a Journal a hook of its own log.
func (*Journal) Levels() []logrus.Level { return logrus.AllLevels[:logrus.DebugLevel] }

// Fire keeps a line, in place of any earlier one of its topic.
func (j *Journal) Fire(entry *logrus.Entry) error {
	event := Event{Time: entry.Time, Level: entry.Level.String(), Text: entry.Message}
	if event.Group, _ = entry.Data[groupField].(string); entry.Context != nil {
		event.topic, _ = entry.Context.Value(topicKey{}).(string)
	}
	if event.topic != routineTopic {
		j.mutex.Lock()
		defer j.mutex.Unlock()
		j.events = slices.DeleteFunc(j.events, func(old Event) bool { return old.topic != "" && old.topic == event.topic && old.Group == event.Group })
		j.events = appendRecent(j.events, event, maxEvents)
	}
	return nil
}

func (j *Journal) recent() []Event {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	return slices.Clone(j.events)
}

type topicKey struct{}

// routineTopic marks a line that is no event: jobs and accepted shares would crowd out all others.
const routineTopic = "routine"

// about marks a line that may come again and again.
func about(log *logrus.Entry, topic string) *logrus.Entry {
	return log.WithContext(context.WithValue(context.Background(), topicKey{}, topic))
}
