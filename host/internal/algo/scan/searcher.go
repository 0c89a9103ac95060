package scan

import (
	"slices"

	"adit/cl"
	"adit/host/internal/search"
	"adit/host/internal/work"
)

// A searcher runs any scan's pipeline.
type searcher struct {
	*search.Scanner
	pipeline
	protocol *work.Protocol

	kernels []*cl.Kernel
	memory  map[*sharedBuffer]*cl.Buffer
}

// bounds is the scan_t of kernels/lib/scan.cl.
type bounds struct{ first, count, target, one uint32 }

func open(session *search.Session, description pipeline, protocol *work.Protocol, batchSize uint64) *searcher {
	s := &searcher{pipeline: description, protocol: protocol, memory: map[*sharedBuffer]*cl.Buffer{}}
	s.Scanner = session.NewScanner(search.Scan{
		HeadWords: winnerHeadWords, Slots: winnerSlots, OutOfRoom: func(head []uint32) bool { return head[1] != 0 },
		BatchSize: batchSize, Least: uint64(s.stages[0].noncesPerGroup * session.Device.Info.ComputeUnits), Room: s.room, Launch: s.launch,
	})
	for _, buffer := range s.buffers() {
		s.memory[buffer] = s.NewBuffer(buffer.words)
	}
	for _, stage := range s.stages {
		args := slices.Clone(stage.args)
		for i, arg := range args {
			if buffer, ok := arg.(*sharedBuffer); ok {
				args[i] = s.memory[buffer]
			}
		}
		kernel := s.NewKernel(stage.program, stage.kernel, s.Winners)
		s.Do(func() error { return kernel.SetArgs(3, args...) })
		s.kernels = append(s.kernels, kernel)
	}
	return s
}

// room ends with a header's last nonce.
func (s *searcher) room(_ *work.Job, first uint64) uint64 {
	return min(s.capacity, 1<<32-first%(1<<32))
}

func (s *searcher) launch(readback *search.Readback, batch search.Batch) error {
	header := s.prepare(batch.Job.HeaderAt(s.protocol, batch.First>>32<<32))
	scan := bounds{uint32(batch.First), uint32(batch.Count), batch.Job.Target.Top(), 1}
	for buffer, memory := range s.memory {
		if buffer.cleared {
			if err := s.Commands.Zero(memory, 0, buffer.words); err != nil {
				return err
			}
		}
	}
	for i, stage := range s.stages {
		if err := s.kernels[i].SetArgs(1, scan, header); err != nil {
			return err
		}
		shape := search.Launch{Kernel: stage.kernel, Groups: int(batch.Count-1)/stage.noncesPerGroup + 1, LocalSize: stage.localSize}
		if err := readback.Launch(s.kernels[i], shape); err != nil {
			return err
		}
	}
	return nil
}
