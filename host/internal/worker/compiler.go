package worker

import (
	"errors"
	"os"
	"time"

	"adit/cl"
	"adit/host/internal/reexec"
	"adit/host/internal/search"
)

// compiler is a child of a worker that builds one program and ends, and with it all that the driver's compiler
// keeps. NVIDIA's keeps 30 KB of every build, and Intel's a heap of over 200 MB.
var compiler = reexec.Service{Role: "compiler-process"}

// compilerPatience leaves the worker time to compile the program itself before its period begins.
const compilerPatience = 90 * time.Second

// A CompileOrder is the one call that a compiler gets.
type CompileOrder struct {
	Device Ref
	search.Program
}

// compileApart gives a program's binary once the compiler has ended, and so has let go of the card.
func compileApart(device Ref, source search.Program) ([]byte, error) {
	client, err := compiler.Start()
	if err != nil {
		return nil, err
	}
	binary, err := reexec.Call[[]byte](client, "Compile", CompileOrder{device, source}, compilerPatience)
	client.Close()
	select {
	case <-client.Ended:
	case <-time.After(reapTime):
	}
	return binary, err
}

func serveIfCompiler() {
	if link := compiler.Accept(); link != nil {
		link.Serve(compilerCalls{})
		os.Exit(0)
	}
}

type compilerCalls struct{}

// Compile releases nothing, since the process is about to end.
func (compilerCalls) Compile(order CompileOrder, binary *[]byte) error {
	listed, cards := cl.List()
	at := (*Listing)(&listed).find(order.Device)
	if at < 0 {
		return errors.New("the driver does not list the device")
	}
	context, err := cl.NewContext(cards[at])
	if err != nil {
		return err
	}
	program, err := context.Build(order.Source, order.Options)
	if err != nil {
		return err
	}
	if *binary, err = program.Binary(); err == nil && len(*binary) == 0 {
		return errors.New("the driver gives no binary")
	}
	return err
}
