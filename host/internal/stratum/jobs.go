package stratum

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"time"

	"adit/host/internal/work"
)

// A jobBook holds a session's terms and its jobs. New terms apply from the next job on, but a harder
// target at once: yiimp and Miningcore refuse the shares that miss it.
type jobBook struct {
	extranonce *extranonce
	// target is the last that the pool has stated, and easiest the easiest of them.
	target  *work.Target
	easiest work.Target
	// waiting is the latest notice of a job, if it came before the login or the first target.
	waiting *notice
	// jobs are those that the pool may still take shares of, oldest first.
	jobs []*issued
	// idle says that the last job could not be mined.
	idle bool
}

// A notice is a mining.notify and the terms that stood when it came, where there were any.
type notice struct {
	params     values
	extranonce *extranonce
	target     *work.Target
}

// An issued job is one that the sink has had.
type issued struct {
	job *work.Job
	// id is the job's id as the pool wrote it.
	id value
	// digest stands for all the headers of the job.
	digest work.Hash
	prefix []byte
	// stated is the pool's target for the job. The job's own is what the calibration makes of it.
	stated work.Target
}

// statedFor gives the target that the pool now wants of a job's shares, by its own word.
func (b *jobBook) statedFor(i *issued) work.Target {
	if b.target != nil && i.stated.MetBy(work.Hash(*b.target)) {
		return *b.target
	}
	return i.stated
}

func (b *jobBook) working() bool { return len(b.jobs) > 0 && !b.idle }

// find gives the record of a job, or nil if it has been retired.
func (b *jobBook) find(job *work.Job) *issued {
	for _, i := range slices.Backward(b.jobs) {
		if i.job == job {
			return i
		}
	}
	return nil
}

func (s *session) handleJob(params values) {
	s.waiting = &notice{params, s.extranonce, s.target}
	s.issueWaiting()
}

func (s *session) handleTarget(target work.Target) {
	if s.target = &target; !s.easiest.MetBy(work.Hash(target)) {
		s.easiest = target
	}
	s.issueWaiting()
}

// issueWaiting turns the waiting notice into a job, if all that it needs has come.
func (s *session) issueWaiting() {
	n, c := s.waiting, s.client
	if n == nil || !s.authorized {
		return
	}
	target := cmp.Or(n.target, s.target)
	if target != nil {
		s.waiting = nil
	} else {
		// The notice waits on, to be issued with the real target when that comes.
		target = c.dialect.defaultTarget()
	}
	next, err := s.readJob(n.params, *cmp.Or(n.extranonce, s.extranonce))
	switch {
	case err != nil:
		s.waiting = nil
		s.withdraw(err)
	case c.dialect.targetMethod() == "":
		s.waiting, next.stated = nil, next.job.Target
		s.handleTarget(next.stated)
		s.issue(next)
	case target != nil:
		next.stated = *target
		s.issue(next)
	}
}

func (s *session) readJob(params values, extranonce extranonce) (*issued, error) {
	id := params.at(0)
	if id.null() || len(id) > maxJobIDBytes {
		return nil, fmt.Errorf("the pool sent a job with no id, or one longer than %d bytes", maxJobIDBytes)
	}
	job, err := s.client.dialect.parseJob(params, extranonce)
	if err != nil {
		return nil, err
	}
	job.ID = s.client.clean(cmp.Or(id.text(), string(id)))
	digest := work.SHA256(job.HeaderAt(s.client.config.Protocol, 0))
	return &issued{job: job, id: id, digest: digest, prefix: extranonce.prefix}, nil
}

// withdraw idles the devices after a job that cannot be mined, since it may have ended the others.
func (s *session) withdraw(err error) {
	if s.idle {
		return
	}
	c := s.client
	s.idle, s.trouble, s.jobDue = true, nil, time.Now().Add(c.patience.betterJob)
	s.complain(err)
	c.sink.SetJob(nil)
	c.report(true, c.clean(err.Error()))
}

// recalibrate issues the job at hand again, if its target or personalization should now be another.
func (s *session) recalibrate() {
	if s.working() {
		again := *s.jobs[len(s.jobs)-1]
		again.job = new(*again.job)
		again.job.Clean = false
		s.issue(&again)
	}
}

// probe says how many times as easy as the stated target a probe should now be, or gives 0 for none.
func (s *session) probe(stated work.Target) float64 {
	// While an easier target waits for its job, nobody knows which of the two the pool goes by.
	if s.target == nil || stated != *s.target {
		return 0
	}
	ease := s.client.calibration.probe(stated.Work() / s.easiest.Work())
	if ease > stated.Work() {
		return 0 // No target is that easy.
	}
	return ease
}

func (s *session) issue(next *issued) {
	c := s.client
	next.stated = s.statedFor(next)
	next.job.Target = next.stated.Times(cmp.Or(s.probe(next.stated), c.calibration.ease()))
	next.job.Personal = c.calibration.personal.current
	if s.working() && next.repeats(s.jobs[len(s.jobs)-1]) {
		return
	}
	s.jobs = slices.DeleteFunc(s.jobs, next.retires)
	next.job.Clean = len(s.jobs) == 0
	next.job.Serial = work.NextSerial()
	s.jobs = append(s.jobs, next)
	s.jobs = slices.Delete(s.jobs, 0, max(len(s.jobs)-jobsToKeep(next.job), 0))

	c.worked, s.trouble = true, nil
	if s.idle {
		s.idle = false
		c.report(true, "")
	}
	c.sink.SetJob(next.job)
}

// jobsToKeep is how many jobs like this one a session has room for.
func jobsToKeep(job *work.Job) int {
	size := len(job.Header)
	if c := job.Coinbase; c != nil {
		size += len(c.Before) + len(c.After)
	}
	return min(maxJobs, maxJobsBytes/size)
}

// repeats says that a job changes nothing, so that the devices may as well carry on.
func (i *issued) repeats(old *issued) bool {
	return bytes.Equal(i.id, old.id) && i.sameWork(old) && i.stated == old.stated && i.job.Target == old.job.Target
}

func (i *issued) sameWork(old *issued) bool {
	return i.digest == old.digest && i.job.Personal == old.job.Personal && i.job.Height == old.job.Height
}

// retires says that once this job has come, the pool can have no use for shares of an old one.
func (i *issued) retires(old *issued) bool {
	idReused := bytes.Equal(i.id, old.id) && !i.sameWork(old)
	return i.job.Clean || idReused || !bytes.Equal(i.prefix, old.prefix)
}
