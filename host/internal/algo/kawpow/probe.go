package kawpow

import (
	"errors"
	"slices"

	"adit/host/internal/search"
	"adit/host/internal/work"
)

// probeCount nonces are searched by a new program. The CPU works out those that are probed, which between them are
// each of the nonces that go side by side, in both halves of a warp.
const probeCount = 128

var probed = []uint64{0, 21, 58, probeCount - 1}

// A probe is the batch that a program searches before it may mine.
type probe struct {
	search.Batch
	program *program
	// want must be among the batch's finds.
	want []search.Find
}

// newProbe sets a target that lets in about four hashes of five.
func newProbe(p *program) *probe {
	c, job := p.form.chain, &work.Job{Header: work.KawPowHeader(make([]byte, len(work.Hash{})), 0), Height: p.height}
	probe := &probe{Batch: search.Batch{Job: job, Count: probeCount}, program: p}
	for _, position := range probed {
		header := headerAt(job, position)
		mix := c.mix(p.height, header)
		probe.want = append(probe.want, search.Find{Position: position, Solution: mix})
		if hash := c.hash(header, mix); !job.Target.MetBy(hash) {
			job.Target = work.Target(hash)
		}
	}
	return probe
}

func headerAt(job *work.Job, position uint64) []byte {
	return job.HeaderAt(&work.Protocol{Dialect: work.KawPow}, position)
}

// judge says what is wrong with the batch's finds.
func (p *probe) judge(finds []search.Find) error {
	for _, find := range finds {
		if !p.Job.Target.NearlyMetBy(p.program.form.chain.hash(headerAt(p.Job, find.Position), find.Solution)) {
			return errors.New("it reports a hash that misses the target")
		}
	}
	for _, find := range p.want {
		if !slices.ContainsFunc(finds, find.Matches) {
			return errors.New("its hashes are not the CPU's")
		}
	}
	return nil
}
