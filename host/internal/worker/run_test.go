package worker

import (
	"testing"

	"adit/host/internal/work"
)

// A scripted worker gives one report, whatever it is sent.
type scripted struct {
	Worker
	reports chan Report
}

func (scripted) Send(Order)               {}
func (scripted) Done() <-chan struct{}    { return nil }
func (s scripted) Reports() <-chan Report { return s.reports }

func TestARunHoldsEachReportToWhatIsOwed(t *testing.T) {
	dropped := func(tasks ...Task) Report { return Report{Dropped: &Dropped{Tasks: tasks}} }
	const refused = 100
	for name, c := range map[string]struct {
		report Report
		owed   uint64
	}{
		"a batch":              {Report{Result: &Result{Task: 1, First: 10, Count: 30}}, 70},
		"a batch out of turn":  {Report{Result: &Result{Task: 1, First: 11, Count: 30}}, refused},
		"a batch past the end": {Report{Result: &Result{Task: 1, First: 10, Count: 101}}, refused},
		"a drop":               {dropped(Task{ID: 1, First: 20, Count: 90}), 10},
		"a drop of no task":    {dropped(Task{ID: 2, First: 20, Count: 90}), refused},
		"a drop given twice":   {dropped(Task{ID: 1, First: 20, Count: 90}, Task{ID: 1, First: 20, Count: 90}), refused},
		"a self-test, unasked": {Report{Tested: true}, refused},
	} {
		w, job := scripted{reports: make(chan Report, 1)}, &work.Job{}
		run := NewRun(w)
		run.Send(Order{Tasks: []Task{{Job: job, First: 10, Count: 100}}})
		run.Send(Order{Drop: true})
		w.reports <- c.report
		if _, err := run.Next(t.Context(), nil); run.Owed(job) != c.owed || (err != nil) != (c.owed == refused) {
			t.Errorf("after %s, %d are owed: %v", name, run.Owed(job), err)
		}
	}
}
