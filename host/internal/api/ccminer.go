package api

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode"

	"adit/host/internal/rig"
	"adit/host/internal/sensor"
)

const (
	// ccminerVersion is that of the protocol, which monitors look at.
	ccminerVersion = "1.9"
	maxCommand     = 1024
)

var ccminerCommands = map[string]func(Miner, *rig.Snapshot) string{
	"summary": ccminerSummary,
	"threads": ccminerThreads,
	"pool":    ccminerPool,
	"help":    func(Miner, *rig.Snapshot) string { return "summary\nthreads\npool\n|" },
}

// ServeCcminer speaks ccminer's text protocol until ctx ends, and closes the listener.
func (m Miner) ServeCcminer(ctx context.Context, listener net.Listener) error {
	var conversations sync.WaitGroup
	defer conversations.Wait()
	defer context.AfterFunc(ctx, func() { _ = listener.Close() })()
	for {
		conn, err := listener.Accept()
		switch {
		case errors.Is(err, net.ErrClosed):
			return nil
		case err != nil:
			time.Sleep(time.Second) // out of files, or a client that left: both pass
		default:
			conversations.Go(func() {
				defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
				m.converse(conn)
				_ = conn.Close()
			})
		}
	}
}

// converse answers one command. Monitors end it with a newline, a bar or nothing, so it is whole as
// soon as it cannot grow into a longer one. An unknown command gets the closing NUL alone.
func (m Miner) converse(conn net.Conn) {
	_ = conn.SetDeadline(time.Now().Add(timeout))
	var buffer [maxCommand]byte
	var command string
	for have, more := 0, true; more; {
		n, err := conn.Read(buffer[have:])
		have += n
		text := string(buffer[:have])
		end := strings.IndexAny(text+"|", "|\n\x00")
		command = strings.ToLower(strings.TrimSpace(text[:end]))
		more = err == nil && end == have && have < maxCommand && beginsCommand(command)
	}
	var answer string
	if respond := ccminerCommands[command]; respond != nil {
		answer = respond(m, m.Snapshot())
	}
	_, _ = io.WriteString(conn, answer+"\x00")
}

func beginsCommand(text string) bool {
	for command := range ccminerCommands {
		if text != command && strings.HasPrefix(command, text) {
			return true
		}
	}
	return false
}

// ccminerSummary has the first group's algorithm where monitors look for one, and the others at its end.
func ccminerSummary(m Miner, s *rig.Snapshot) string {
	mined := s.ByAlgorithm()
	first, pools, blocks := mined[0], 0, uint64(0)
	for _, g := range s.Groups {
		pools, blocks = pools+g.Pools, blocks+g.Blocks
	}
	pairs := []any{
		"NAME", "adit", "VER", m.Version, "API", ccminerVersion, "ALGO", first.Algorithm, "GPUS", len(s.Devices()),
		"KHS", fixed(first.Rate/1e3, 2), "SOLV", blocks, "ACC", s.Shares.Accepted, "REJ", s.Shares.Rejected,
		"ACCMN", fixed(float64(s.Shares.Accepted)/max(s.Uptime, time.Second).Minutes(), 3), "DIFF", fixed(first.Difficulty, 6),
		"NETKHS", 0, "POOLS", pools, "WAIT", int(first.Waited.Seconds()), "UPTIME", int(s.Uptime.Seconds()), "TS", s.Time.Unix(),
		"HS", fixed(first.Rate, 2), "TROUBLE", s.Trouble(),
	}
	for i, g := range mined[1:] {
		n := strconv.Itoa(i + 2)
		pairs = append(pairs, "ALGO"+n, g.Algorithm, "KHS"+n, fixed(g.Rate/1e3, 2), "HS"+n, fixed(g.Rate, 2))
	}
	return record(pairs...)
}

func ccminerThreads(_ Miner, s *rig.Snapshot) string {
	var records strings.Builder
	for _, d := range s.Devices() {
		records.WriteString(record(
			"GPU", d.Index, "BUS", busNumber(d.PCI), "CARD", d.Name, "TEMP", reading(d.Sensors.Celsius, 1, 1),
			"POWER", reading(d.Sensors.Watts, 1e3, 0), "FAN", reading(d.Sensors.FanPercent, 1, 0), "RPM", reading(d.Sensors.FanRPM, 1, 0),
			"GPUF", reading(d.Sensors.CoreMHz, 1, 0), "MEMF", reading(d.Sensors.MemoryMHz, 1, 0),
			"KHS", fixed(d.Rate/1e3, 2), "KHW", reading(sensor.PerWatt(d.Rate, d.Sensors.Watts), 1e-3, 5),
			"ACC", d.Shares.Accepted, "REJ", d.Shares.Rejected, "HWF", d.Invalid, "HS", fixed(d.Rate, 2), "ALGO", d.Algorithm))
	}
	return records.String()
}

func ccminerPool(_ Miner, s *rig.Snapshot) string {
	g := s.Groups[0]
	name := g.Pool.URL
	if _, address, found := strings.Cut(name, "://"); found {
		name = address
	}
	return record(
		"POOL", name, "ALGO", g.Algorithm, "URL", g.Pool.URL, "USER", g.Pool.User, "SOLV", g.Blocks,
		"ACC", g.Shares.Accepted, "REJ", g.Shares.Rejected, "STALE", g.Shares.Stale, "JOB", g.JobID, "DIFF", fixed(g.Difficulty, 6),
		"WAIT", int(g.Waited.Seconds()), "UPTIME", int(s.Uptime.Seconds()))
}

// record takes keys and values in turn. The protocol has no escapes, so its marks in a value become spaces.
func record(pairs ...any) string {
	var fields []string
	for i := 0; i < len(pairs); i += 2 {
		value := strings.Map(func(r rune) rune {
			if strings.ContainsRune(";|=", r) || unicode.IsControl(r) {
				return ' '
			}
			return r
		}, fmt.Sprint(pairs[i+1]))
		fields = append(fields, fmt.Sprintf("%s=%s", pairs[i], value))
	}
	return strings.Join(fields, ";") + "|"
}

func fixed(value float64, decimals int) string { return strconv.FormatFloat(value, 'f', decimals, 64) }

// reading is empty where the card has none.
func reading(value *float64, factor float64, decimals int) string {
	if value == nil {
		return ""
	}
	return fixed(*value*factor, decimals)
}

// busNumber is -1 for a device with no PCI address.
func busNumber(pci string) int {
	var domain, bus int
	if _, err := fmt.Sscanf(pci, "%x:%x:", &domain, &bus); err != nil {
		return -1
	}
	return bus
}
