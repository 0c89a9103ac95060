package rig

import (
	"testing"

	logtest "github.com/sirupsen/logrus/hooks/test"
)

func TestTwoRigsShareALogAndKeepTheirOwnEvents(t *testing.T) {
	log, lines := logtest.NewNullLogger()
	first, second := NewJournal(log), NewJournal(log)
	first.Warn("one")
	second.Warn("two")
	log.Warn("neither's")
	if a, b := first.recent(), second.recent(); len(lines.AllEntries()) != 3 || len(a) != 1 || a[0].Text != "one" || len(b) != 1 || b[0].Text != "two" {
		t.Errorf("the events are %v and %v, of %d lines", a, b, len(lines.AllEntries()))
	}
}
