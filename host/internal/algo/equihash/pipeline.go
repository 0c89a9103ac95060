package equihash

import (
	"encoding/binary"
	"errors"
	"slices"

	"adit/cl"
	"adit/host/internal/search"
)

// A pipeline solves nonces one after another, on a queue and in memory of its own. When the steps
// are fused, a nonce is held back once it is hashed: its steps wait to carry the next one's hashing.
type pipeline struct {
	*solver
	queue *cl.CommandQueue
	// kernels has each step's kernel, set up for even and for odd nonces.
	kernels [2][]*cl.Kernel
	// nonceArg is the first of their arguments that change from nonce to nonce.
	nonceArg int
	parity   int
	held     *nonce
}

// A nonce is one header on its way through a pipeline.
type nonce struct {
	midstate midstate
	// tag is its number in its batch.
	tag     uint32
	results *resultBuffer
	isFinal bool
}

// A resultBuffer takes what one pipeline finds of one batch. Its read starts once the last of its nonces has been queued.
type resultBuffer struct {
	*search.Readback
	onDevice *cl.Buffer
	capacity int
	// counted is the solutions of all earlier batches, where the count in the results stands.
	counted uint32
}

func openPipeline(session *search.Session, s *solver) *pipeline {
	p := &pipeline{solver: s, queue: session.NewQueue()}
	var arenas []*cl.Buffer
	var args []any
	for _, words := range s.memory.arenaWords {
		arenas = append(arenas, session.NewBuffer(int(words)))
		args = append(args, arenas[len(arenas)-1])
	}
	for len(arenas) > 1 && len(args) < maxArenas {
		args = append(args, arenas[0])
	}
	p.nonceArg = len(args) + 1
	for parity := range p.kernels {
		// These are too many for an argument: Intel's compiler would copy them for each work-item.
		parts := s.memory.trails(s.layers, parity)
		trails := session.NewBuffer((s.k*binary.Size(parts[0]) + binary.Size(candidates{})) / 4)
		session.Do(func() error { return p.queue.Write(trails, 0, parts...) })
		for _, st := range s.steps {
			name, own := st.name, []any{trails}
			switch {
			case st.kind == stepRetrace:
				name, own = "retrace", append(own, uint32(st.reads.number))
			case !st.traces():
				name, own = "run_step", []any{s.memory.places(st, s.layers[0], parity), st.hashing(), midstate{}}
			}
			p.kernels[parity] = append(p.kernels[parity], session.NewKernel(st.program, name, slices.Concat(args, own)...))
		}
		for _, a := range []*array{s.memory.counters[parity], s.memory.candidateCount[parity]} {
			// Not Zero: NVIDIA's fill faults far into a buffer of 11 GiB.
			session.Do(func() error { return p.queue.Write(arenas[a.arena], int(a.offset), make([]uint32, a.words)) })
		}
	}
	// A driver that has put off finding the memory finds it now.
	session.Do(func() error { return p.queue.Finish() })
	return p
}

// push queues all that can be queued once a nonce is known.
func (p *pipeline) push(n *nonce) error {
	var err error
	if p.held == nil {
		err = p.launch(0, n, n.results)
	} else {
		err = p.advance(n)
	}
	if p.held = n; err != nil || p.fused {
		return err
	}
	return p.advance(nil)
}

// advance queues the steps of the nonce that is held, with the hashing of the next, if there is one.
func (p *pipeline) advance(next *nonce) error {
	n := p.held
	p.held = nil
	for i := 1; i < len(p.steps); i++ {
		var err error
		switch kernel := p.kernels[p.parity][i]; p.steps[i].kind {
		case stepRehash:
			err = kernel.SetArgs(p.nonceArg, n.midstate)
		case stepExpand:
			err = kernel.SetArgs(p.nonceArg, n.midstate, n.results.onDevice, n.results.counted, uint32(n.results.capacity), n.tag)
		}
		if err == nil {
			err = p.launch(i, next, n.results)
		}
		if err != nil {
			return err
		}
	}
	p.parity ^= 1
	if !n.isFinal {
		return nil
	}
	return n.results.Start(n.results.onDevice, 1+n.results.capacity*p.solutionWords())
}

// launch queues a step, with its share of the hashing for `hashed` unless that is nil.
func (p *pipeline) launch(number int, hashed *nonce, results *resultBuffer) error {
	st, kernel := p.steps[number], p.kernels[p.parity][number]
	shape := search.Launch{Kernel: st.name, Groups: st.groups, LocalSize: st.localSize, Bytes: st.bytes}
	switch {
	case st.hashes == 0:
		return results.Launch(kernel, shape)
	case hashed == nil:
		// This is rare, so the kernel keeps its share at all other times.
		err := kernel.SetArgs(p.nonceArg, hashing{})
		if err == nil {
			err = results.Launch(kernel, shape)
		}
		return errors.Join(err, kernel.SetArgs(p.nonceArg, st.hashing()))
	}
	shape.Groups += st.hashGroups()
	shape.Bytes += st.hashTraffic(p.layers[0])
	if err := kernel.SetArgs(p.nonceArg+1, hashed.midstate); err != nil {
		return err
	}
	return results.Launch(kernel, shape)
}
