package search

import (
	"fmt"

	"adit/cl"
)

const (
	// roomForCompiler is the device memory that another process may take as it compiles. An H100's context has 520 MiB.
	roomForCompiler = 640 << 20
	// mostFailedApart failures in a row end the use of other processes.
	mostFailedApart = 3
)

// BuildFleeting begins a session with a program that is of use for too short a time to be cached, on a card of which
// so much memory is in use or about to be. Unlike the device's other methods, it may be called while a searcher runs.
func (d *Device) BuildFleeting(source Program, usedBytes uint64) *Session {
	s := d.NewSession()
	s.Programs = append(s.Programs, acquire(s, func() (*cl.Program, error) {
		if d.CompileApart == nil || usedBytes+roomForCompiler > d.MostMemory || d.failedApart.Load() >= mostFailedApart {
			return d.context.Build(source.Source, source.Options)
		}
		return d.buildApart(source)
	}))
	return s
}

// buildApart compiles here after all if the other process fails.
func (d *Device) buildApart(source Program) (program *cl.Program, err error) {
	binary, failure := d.CompileApart(source)
	if failure == nil {
		if program, failure = d.context.BuildBinary(binary, source.Options); failure == nil {
			d.failedApart.Store(0)
			return program, nil
		}
	}
	if program, err = d.context.Build(source.Source, source.Options); err == nil && d.failedApart.Add(1) == mostFailedApart {
		d.Warn(fmt.Sprintf("compiling in another process keeps failing (%v); mining goes on, and uses more RAM", failure))
	}
	return program, err
}
