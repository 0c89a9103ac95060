package host

import (
	"context"
	"io"
	"path/filepath"

	"adit/host/config"
	"adit/host/internal/control"
)

// An Order is what `adit control` asks of a running miner.
type Order struct {
	// Command is "status", "pause", "resume" or "reload".
	Command, Devices string
	JSON             bool
}

// Control gives an order to the miner at the config's socket, and writes the answer. A reload hands over the config's file, if
// it has one. Unlike the other commands it needs no Host, and so leaves the miner's log alone.
func Control(ctx context.Context, c *config.Config, order Order, out io.Writer) (err error) {
	request := control.Request{Command: control.Command(order.Command), Devices: order.Devices, JSON: order.JSON}
	if request.Command == control.Reload && c.File != "" {
		if request.Text, err = config.ReadFile(c.File); err != nil {
			return err
		}
		if request.File, err = filepath.Abs(c.File); err != nil {
			return err
		}
	}
	answer, err := control.Ask(ctx, c.Socket, request)
	if err == nil {
		_, err = io.WriteString(out, answer)
	}
	return err
}
