package worker

import (
	"bytes"
	"encoding/gob"
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"adit/host/internal/search"
	"adit/host/internal/work"
)

// A fakePreparer takes three steps of a second for each height but 0, and fails at height 9.
type fakePreparer struct {
	fakeSearcher
	height uint64
	steps  int
}

var errNoRoom = errors.New("no room")

func (p *fakePreparer) Prepared(job *work.Job) bool {
	return job.Height == 0 || job.Height == p.height && p.steps == 3
}

func (p *fakePreparer) Prepare(job *work.Job) (search.Step, error) {
	if job.Height == 9 || len(p.queued) > 0 {
		return search.Step{}, errNoRoom
	}
	if job.Height != p.height {
		p.height, p.steps = job.Height, 0
	}
	time.Sleep(time.Second)
	p.steps++
	return search.Step{What: fmt.Sprint(p.height)}, nil
}

func TestPreparingIsReportedAndEndsWithItsTask(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out bytes.Buffer
		c := newChild(&out)
		at := func(height uint64) Task {
			return Task{ID: height, Job: &work.Job{Header: make([]byte, work.BitcoinHeaderSize), Height: height}, Count: 4}
		}
		c.inbox.put(Order{Tasks: []Task{at(0), at(1)}})
		time.AfterFunc(1500*time.Millisecond, func() { c.inbox.put(Order{Drop: true, Tasks: []Task{at(2), at(9)}}) })
		err := c.work(sevens, sevens.KnownAnswers, &fakePreparer{fakeSearcher: fakeSearcher{finds: func(p uint64) bool { return p%10 == 7 }}}, Ready{})

		var got []string
		for decoder, m := gob.NewDecoder(&out), (message{}); decoder.Decode(&m) == nil; m = (message{}) {
			if step := m.Report.Preparing; step != nil {
				got = append(got, fmt.Sprintf("step %s %v", step.What, step.Finished))
			} else if m.Report.Result != nil {
				got = append(got, fmt.Sprintf("task %d in %v", m.Report.Result.Task, m.Report.Result.Took))
			}
		}
		const want = "task 0 in 1ms, step 1 false, step 1 false, step 2 false, step 2 false, step 2 true, task 2 in 1ms"
		if !errors.Is(err, errNoRoom) || strings.Join(got, ", ") != want {
			t.Errorf("%v, after %q", err, got)
		}
	})
}
