package worker

import (
	"fmt"
	"slices"

	"adit/host/internal/search"
	"adit/host/internal/work"
)

// Findings are a result's finds, sorted out by the CPU.
type Findings struct {
	// Shares meet the job's target, and are verified.
	Shares []work.Share
	// Sound counts the finds that showed no fault, shares among them.
	Sound int
	// Faults says what is wrong with each of the others.
	Faults []error
}

// Check hashes and checks every find of a result. It is thorough with those that meet the job's target, and
// with those at every sampleEvery'th position.
func Check(a *search.Algorithm, result *Result, sampleEvery uint64) (findings Findings) {
	job := result.Job
	type identity struct {
		position uint64
		solution string
	}
	seen := map[identity]bool{}
	for _, find := range result.Finds {
		// A find given twice is sound, but a pool would call it a duplicate, and a rate must not count it.
		id := identity{find.Position, string(find.Solution)}
		if seen[id] {
			continue
		}
		seen[id] = true

		share := shareOf(a, job, find)
		wins := job.Target.MetBy(share.Hash)
		err := a.Check(share, wins || find.Position%sampleEvery == 0)
		if find.Position-result.First >= result.Count {
			err = fmt.Errorf("it is outside the batch of %d from %d", result.Count, result.First)
		}
		if err != nil {
			findings.Faults = append(findings.Faults, fmt.Errorf("position %d: %w", find.Position, err))
			continue
		}
		findings.Sound++
		if wins {
			findings.Shares = append(findings.Shares, share)
		}
	}
	return findings
}

// shareOf hashes a find, which may not meet the target.
func shareOf(a *search.Algorithm, job *work.Job, find search.Find) work.Share {
	header := job.HeaderAt(&a.Protocol, find.Position)
	return work.Share{Job: job, Position: find.Position, Header: header, Solution: find.Solution, Hash: a.Hash(header, find.Solution)}
}

// selfTest searches the known answers. The searcher must have nothing in flight.
func selfTest(a *search.Algorithm, answers []search.KnownAnswer, searcher search.Searcher, heartbeat func(*Result)) error {
	if len(answers) == 0 {
		return fmt.Errorf("%s has no known answers to test a device with", a.Name)
	}
	// Some kernels run only while a batch follows another, so each answer is also searched with the searcher full.
	answers = slices.Repeat(answers, searcher.Depth())[:len(answers)+searcher.Depth()-1]
	var tasks inbox
	for i, known := range answers {
		tasks.put(Order{Tasks: []Task{{ID: uint64(i), Job: known.Batch.Job, First: known.Batch.First, Count: known.Batch.Count}}})
	}
	found := make([][]work.Share, len(answers))
	var faults []error
	err := drain(&tasks, a, searcher, func(r *Result) {
		heartbeat(r)
		r.Job = answers[r.Task].Batch.Job
		findings := Check(a, r, 1)
		found[r.Task], faults = append(found[r.Task], findings.Shares...), append(faults, findings.Faults...)
	})
	if err != nil {
		return err
	}
	if len(faults) > 0 {
		return &Failure{Wrong: true, Text: fmt.Sprintf("the self-test failed: a wrong result at %v", faults[0])}
	}
	for i, known := range answers {
		missing := slices.DeleteFunc(slices.Clone(known.Want), func(want search.Find) bool {
			return slices.ContainsFunc(found[i], func(s work.Share) bool {
				return search.Find{Position: s.Position, Solution: s.Solution}.Matches(want)
			})
		})
		if len(missing) > a.MayMiss(len(known.Want)) {
			return &Failure{Wrong: true, Text: fmt.Sprintf("the self-test failed: the device missed %d of the %d results of a test job", len(missing), len(known.Want))}
		}
	}
	return nil
}
