package device

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"adit/host/internal/search"
	"adit/host/internal/worker"
)

// gatePatience is how long the others wait for one program. A card that hangs must not keep its twins from mining.
const gatePatience = 15 * time.Second

// A compileGate lets one of several identical cards compile, so that the others find the programs in the
// cache. Rigs have many cards and little memory or processor, and a compiler is greedy for both.
type compileGate struct {
	taken  atomic.Bool
	opened context.Context
	open   context.CancelFunc
}

func newCompileGate() *compileGate {
	g := &compileGate{}
	g.opened, g.open = context.WithCancel(context.Background())
	return g
}

// gateFor gives the same gate to identical cards that build the same programs.
func (m *Machine) gateFor(d *Device, plan *search.Plan) *compileGate {
	gate, _ := m.gates.LoadOrStore(fmt.Sprint(d.Model(), plan.Programs), newCompileGate())
	return gate.(*compileGate)
}

// pass lets the first caller through at once, and the others when it has compiled. Each passes its
// progress to `hear`, and calls open when its start has ended.
func (g *compileGate) pass(ctx context.Context) (hear func(worker.Progress)) {
	if g.taken.Swap(true) {
		select {
		case <-g.opened.Done():
		case <-ctx.Done():
		}
		return func(worker.Progress) {}
	}
	silence := time.AfterFunc(gatePatience, g.open)
	return func(step worker.Progress) {
		if silence.Reset(gatePatience); step.Testing {
			g.open()
		}
	}
}
