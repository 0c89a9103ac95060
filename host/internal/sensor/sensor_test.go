package sensor

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"testing/synctest"
	"time"
)

// show prints the readings that are there.
func show(r Reading) string {
	var parts []string
	units := []string{"C", "C memory", "C hot spot", "W", "%", "rpm", "MHz", "MHz memory", "C critical"}
	for i, value := range []*float64{r.Celsius, r.MemoryCelsius, r.HotSpotCelsius, r.Watts, r.FanPercent, r.FanRPM, r.CoreMHz, r.MemoryMHz, r.CriticalCelsius} {
		if value != nil {
			parts = append(parts, fmt.Sprintf("%.5g %s", *value, units[i]))
		}
	}
	return strings.Join(parts, ", ")
}

type files map[string]string

func TestHwmonOfEachDriver(t *testing.T) {
	for _, c := range []struct {
		name string
		// later is laid over first, two seconds on.
		first, later         files
		wantFirst, wantLater string
	}{{
		name: "i915, Linux 6.12",
		first: files{
			"hwmon/hwmon10/name": "i915_gt0", "hwmon/hwmon10/energy1_input": "5",
			"hwmon/hwmon9/name": "i915", "hwmon/hwmon9/energy1_input": "9000000000", "hwmon/hwmon9/power1_max": "190000000",
			"hwmon/hwmon9/temp1_input": "67000", "hwmon/hwmon9/fan1_input": "1480", "drm/card1/gt_act_freq_mhz": "2400",
		},
		later:     files{"hwmon/hwmon9/energy1_input": "9361000000", "hwmon/hwmon10/energy1_input": "100000005"},
		wantFirst: "67 C, 1480 rpm, 2400 MHz", wantLater: "67 C, 180.5 W, 1480 rpm, 2400 MHz",
	}, {
		name:      "i915, Linux 6.2: no temperature or fan",
		first:     files{"hwmon/hwmon2/name": "i915", "hwmon/hwmon2/energy1_input": "1000000", "hwmon/hwmon2/in0_input": "980"},
		later:     files{"hwmon/hwmon2/energy1_input": "111000000"},
		wantLater: "55 W",
	}, {
		name: "xe, Battlemage",
		first: files{
			"hwmon/hwmon3/name": "xe", "hwmon/hwmon3/energy1_input": "2000000", "hwmon/hwmon3/energy2_input": "1000000",
			"hwmon/hwmon3/temp2_input": "58000", "hwmon/hwmon3/temp3_input": "72000", "hwmon/hwmon3/fan1_input": "0",
			"tile0/gt0/freq0/act_freq": "2850", "tile0/gt1/freq0/act_freq": "1200",
		},
		later:     files{"hwmon/hwmon3/energy1_input": "282000000", "hwmon/hwmon3/energy2_input": "201000000"},
		wantFirst: "58 C, 72 C memory, 0 rpm, 2850 MHz", wantLater: "58 C, 72 C memory, 140 W, 0 rpm, 2850 MHz",
	}, {
		name:      "xe, a B580 on Linux 6.16: the card's counter stands still",
		first:     files{"hwmon/hwmon3/name": "xe", "hwmon/hwmon3/energy1_input": "0", "hwmon/hwmon3/energy2_input": "1000000"},
		later:     files{"hwmon/hwmon3/energy2_input": "201000000"},
		wantLater: "100 W",
	}, {
		name:      "xe, Linux 7.0: the chip's critical temperature, not the memory's",
		first:     files{"hwmon/hwmon3/name": "xe", "hwmon/hwmon3/temp2_crit": "100000", "hwmon/hwmon3/temp3_crit": "105000"},
		wantFirst: "100 C critical", wantLater: "100 C critical",
	}, {
		name:      "amdgpu: the edge's critical temperature, not the junction's",
		first:     files{"hwmon/hwmon1/name": "amdgpu", "hwmon/hwmon1/temp1_crit": "94000", "hwmon/hwmon1/temp2_crit": "110000"},
		wantFirst: "94 C critical", wantLater: "94 C critical",
	}, {
		name:      "xe, Alchemist: the chip's energy alone",
		first:     files{"hwmon/hwmon3/name": "xe", "hwmon/hwmon3/energy2_input": "1000000"},
		later:     files{"hwmon/hwmon3/energy2_input": "201000000"},
		wantLater: "100 W",
	}, {
		name:  "xe, reloaded: the counter starts again",
		first: files{"hwmon/hwmon3/name": "xe", "hwmon/hwmon3/energy1_input": "9000000000"},
		later: files{"hwmon/hwmon3/energy1_input": "1000000"},
	}, {
		name: "amdgpu",
		first: files{
			"hwmon/hwmon1/name": "amdgpu", "hwmon/hwmon1/temp1_input": "61500", "hwmon/hwmon1/temp2_input": "78000", "hwmon/hwmon1/temp3_input": "84000",
			"hwmon/hwmon1/power1_average": "203000000", "hwmon/hwmon1/power1_cap": "255000000", "hwmon/hwmon1/pwm1": "153",
			"hwmon/hwmon1/fan1_input": "1900", "hwmon/hwmon1/freq1_input": "2250000000", "hwmon/hwmon1/freq2_input": "1000000000",
		},
		later:     files{"hwmon/hwmon1/power1_average": "", "hwmon/hwmon1/power1_input": "99000000", "hwmon/hwmon1/temp1_input": ""},
		wantFirst: "61.5 C, 84 C memory, 78 C hot spot, 203 W, 60 %, 1900 rpm, 2250 MHz, 1000 MHz memory",
		wantLater: "84 C memory, 78 C hot spot, 99 W, 60 %, 1900 rpm, 2250 MHz, 1000 MHz memory",
	}, {
		name:  "a driver whose files mean something else",
		first: files{"hwmon/hwmon0/name": "nvme", "hwmon/hwmon0/temp1_input": "40000"},
	}} {
		t.Run(c.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				const other = "bus/pci/devices/0000:01:00.0/hwmon/hwmon0/"
				sys := fstest.MapFS{other + "name": {Data: []byte("amdgpu\n")}, other + "temp1_input": {Data: []byte("99000\n")}}
				h := newHwmon(sys, "0000:03:00.0")
				check := func(changes files, want string) {
					for name, text := range changes {
						sys["bus/pci/devices/0000:03:00.0/"+name] = &fstest.MapFile{Data: []byte(text + "\n")}
					}
					if got := show(h.read()); got != want {
						t.Errorf("read %q, want %q", got, want)
					}
				}
				check(c.first, c.wantFirst)
				time.Sleep(2 * time.Second)
				check(c.later, c.wantLater)
			})
		})
	}
}

func TestHungDriverReadsAsMissingAndHoldsNobodyUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), patience+2*interval)
		defer cancel()
		reads := 0
		var got []string
		watch(ctx, func() Reading {
			if reads++; reads > 2 {
				<-t.Context().Done()
			}
			return Reading{Celsius: new(50.0)}
		}, func(r Reading) { got = append(got, show(r)) })
		if want := []string{"50 C", "50 C", ""}; !slices.Equal(got, want) {
			t.Errorf("reported %q, want %q", got, want)
		}
	})
}

func TestThermostat(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		thermostat, was := Thermostat{Limit: new(80.0)}, false
		for i, step := range []struct {
			celsius *float64
			hot     bool
		}{
			{nil, false}, {new(79.9), false}, {new(80.0), true}, {new(75.0), true}, {new(70.1), true}, {new(70.0), false},
			{new(75.0), false}, {new(95.0), true}, {nil, true}, {nil, true}, {nil, false},
		} {
			time.Sleep(blindWait / 3)
			hot, changed := thermostat.Update(Reading{Celsius: step.celsius})
			if hot != step.hot || changed != (step.hot != was) {
				t.Errorf("step %d: hot %v and changed %v, want hot %v after %v", i, hot, changed, step.hot, was)
			}
			was = step.hot
		}
	})
}

func TestTheLimitFollowsTheCardUnlessItIsSet(t *testing.T) {
	for name, c := range map[string]struct {
		limit, critical *float64
		pausesAt        float64
	}{
		"the card states its own":      {nil, new(94.0), 89},
		"it states none":               {nil, nil, 95},
		"it states one that cannot be": {nil, new(-273.15), 95},
		"the user's is higher":         {new(99.0), new(94.0), 99},
		"switched off":                 {new(0.0), new(94.0), 0},
	} {
		thermostat, sound, pausedAt := Thermostat{Limit: c.limit}, filter{}, 0.0
		for celsius := 60.0; celsius < 130; celsius++ {
			// A card may fail to repeat its critical temperature.
			if _, changed := thermostat.Update(sound.pass(Reading{Celsius: new(celsius), CriticalCelsius: c.critical})); changed {
				pausedAt = celsius
			}
			c.critical = nil
		}
		if pausedAt != c.pausesAt {
			t.Errorf("%s: it paused at %v", name, pausedAt)
		}
	}
}

func TestATemperatureThatCannotBeTrueIsMissing(t *testing.T) {
	for want, said := range map[string][]float64{
		"85 C||78 C":       {85, 0, 78},
		"85 C||||84 C":     {85, 0, 0, 0, 84},
		"85 C||79 C":       {85, 31, 79},
		"60 C||61 C":       {60, 127, 61},
		"||50 C":           {511, -273, 50},
		"45 C||99 C|100 C": {45, 99, 99, 100},
	} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), time.Duration(len(said))*interval-interval/2)
			defer cancel()
			reads := 0
			var got []string
			watch(ctx, func() Reading {
				reads++
				return Reading{Celsius: &said[reads-1]}
			}, func(r Reading) { got = append(got, show(r)) })
			if strings.Join(got, "|") != want {
				t.Errorf("%v is reported as %q", said, got)
			}
		})
	}
}

func TestFreeMemoryAndDisplays(t *testing.T) {
	for _, c := range []struct {
		files files
		want  Memory
	}{
		{files{"mem_info_vram_total": "8000", "mem_info_vram_used": "1500", "drm/card1/card1-DP-1/status": "connected"}, Memory{FreeBytes: 6500}},
		{files{"drm/card0/card0-DP-1/status": "disconnected", "drm/card0/card0-Writeback-1/status": "unknown"}, Memory{Headless: true}},
		{files{}, Memory{}},
	} {
		sys := fstest.MapFS{}
		for name, text := range c.files {
			sys["bus/pci/devices/0000:03:00.0/"+name] = &fstest.MapFile{Data: []byte(text + "\n")}
		}
		if got := newHwmon(sys, "0000:03:00.0").memory(); got != c.want {
			t.Errorf("%v gives %+v", c.files, got)
		}
	}
}
