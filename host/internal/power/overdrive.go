package power

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

const overdriveFile = "pp_od_clk_voltage"

// An overdrive is amdgpu's table of core clocks. From the Radeon VII on it has the lowest and the highest. Older
// cards have eight, each with a voltage that must be written again as it is. The table's "r" is never written: it would also
// wipe the owner's voltages and memory clocks.
type overdrive struct{ tree }

var (
	coreClocks = regexp.MustCompile(`(?i)OD_SCLK:\n((?:\d+:.*\n?)+)`)
	coreClock  = regexp.MustCompile(`(?i)\d+:\s*(-?\d+)mhz(?:\s+(\d+)mv)?`)
	leastClock = regexp.MustCompile(`(?im)^SCLK:\s*(-?\d+)mhz`)
)

func (o overdrive) table() (s setting, millivolts []string, err error) {
	text, err := o.text(overdriveFile)
	clocks, least := coreClocks.FindStringSubmatch(text), leastClock.FindStringSubmatch(text)
	switch {
	case strings.Contains(text, "SCLK_OFFSET") || least != nil && least[1][0] == '-':
		return s, nil, errors.New("this card takes only an offset to its clock; use --power-limit")
	case err != nil || clocks == nil || least == nil:
		return s, nil, errors.New("amdgpu offers that only with overdrive on: start Linux with the bit 0x4000 set in amdgpu.ppfeaturemask")
	}
	s.Least, _ = strconv.ParseInt(least[1], 10, 64)
	for _, row := range coreClock.FindAllStringSubmatch(clocks[1], -1) {
		level, _ := strconv.ParseInt(row[1], 10, 64)
		s.Levels, millivolts = append(s.Levels, level), append(millivolts, row[2])
	}
	if s.top() == 0 {
		return s, nil, errors.New("the driver does not tell the present one, which could not be put back")
	}
	return s, millivolts, nil
}

func (o overdrive) read() (setting, error) {
	s, _, err := o.table()
	return s, err
}

// set commits even a table that looks right, since the file also shows changes that were never committed.
func (o overdrive) set(levels []int64) error {
	now, millivolts, err := o.table()
	if err == nil {
		err = move(now.Levels, levels, func(at int) error {
			return o.write(overdriveFile, strings.TrimSpace(fmt.Sprintf("s %d %d %s", at, levels[at], millivolts[at])))
		})
	}
	if err != nil {
		return err
	}
	return o.write(overdriveFile, "c")
}
