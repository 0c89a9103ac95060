package main

import (
	"github.com/urfave/cli/v2"

	"adit/host"
	"adit/host/config"
)

func mineCommand(s *shared) *cli.Command {
	return &cli.Command{
		Name:  "mine",
		Usage: "mine on pools, on a node, or on the built-in demo pool",
		Description: `Examples:
  adit --demo
  adit --coin BTG -o stratum+tcp://pool.example:3333 -u WALLET.rig1 -p x
  adit -a myr-gr -o first.example:5433 -o backup.example:5433 -u WALLET -d intel --api 4067
  adit -c rig.toml`,
		Flags: s.flags("Algorithm Devices Pools Mining Output",
			&cli.BoolFlag{Name: "benchmark", Usage: "run 'adit bench' instead", DisableDefaultText: true}),
		Action: func(c *cli.Context) error {
			if !c.Bool("benchmark") {
				return s.run(c, func(h *host.Host) error { return h.Mine(c.Context) })
			}
			bench := func(h *host.Host) error { return h.Bench(c.Context, host.BenchOptions{}) }
			if c.NArg() != 1 {
				return s.run(c, bench)
			}
			// lolMiner's --benchmark is followed by the algorithm.
			s.settings = append(s.settings, config.Setting{Name: "algo", Value: c.Args().First()})
			return s.runWithArguments(c, bench)
		},
	}
}

func benchCommand(s *shared) *cli.Command {
	var options host.BenchOptions
	return &cli.Command{
		Name:  "bench",
		Usage: "measure each device's speed, without a pool",
		Description: `Runs each algorithm for ten seconds after a warm-up, and counts only what the CPU has verified.

Examples:
  adit bench -a equihash144_5 --time-limit 60
  adit bench -a all --json rig.json --csv rig.csv
  adit bench -a myr-gr --variant quad --profile
  adit bench -a kawpow --height 4500000 --periods 10 --time-limit 30`,
		Flags: s.flags("Algorithm Devices Output time-limit height",
			&cli.Uint64Flag{Name: "periods", Usage: "share the time among `N` of KawPow's programs, whose speeds differ", Value: 1, Base: 10, Destination: &options.Periods},
			&cli.StringFlag{Name: "json", Usage: "write the results to `FILE`, for 'adit report'", TakesFile: true, Destination: &options.JSON},
			&cli.StringFlag{Name: "csv", Usage: "write the results to `FILE`, for a spreadsheet", TakesFile: true, Destination: &options.CSV},
			&cli.BoolFlag{Name: "profile", Usage: "time each kernel (a program on the card), and show how much data it moves", DisableDefaultText: true, Destination: &options.Profile},
		),
		Action: s.action(func(h *host.Host, c *cli.Context) error { return h.Bench(c.Context, options) }),
	}
}

func reportCommand(s *shared) *cli.Command {
	var htmlPath string
	return &cli.Command{
		Name:      "report",
		Usage:     "compare benchmark files from any machines",
		ArgsUsage: "FILE...",
		Description: `Reads what 'adit bench --json' wrote, and ranks the devices for each algorithm. It needs no OpenCL.

Example:
  adit report arc.json radeon.json --html cards.html`,
		Flags: s.flags("",
			&cli.StringFlag{Name: "html", Usage: "also write a page with charts to `FILE`", TakesFile: true, Destination: &htmlPath},
		),
		Action: func(c *cli.Context) error {
			if !c.Args().Present() {
				return config.Errorf("name the benchmark files, as in `adit report rig.json`; `adit bench --json FILE` writes one")
			}
			return s.runWithArguments(c, func(h *host.Host) error { return h.Report(c.Args().Slice(), htmlPath) })
		},
	}
}

func tuneCommand(s *shared) *cli.Command {
	return &cli.Command{
		Name:  "tune",
		Usage: "find and save each device's fastest settings (its knobs)",
		Description: `Tries different knobs on each kind of device, for 105 seconds at most, and saves the fastest
that loses no solution. Mining and benchmarks then use them. Knobs that you set are left as they are.

Examples:
  adit tune -a equihash144_5
  adit tune -a all -d intel --time-limit 600`,
		Flags: s.flags("algo coin devices variant max-memory temp-limit power-limit max-core-clock Output time-limit",
			&cli.BoolFlag{Name: "from-defaults", Usage: "start afresh, without the saved and shipped knobs", DisableDefaultText: true},
		),
		Action: s.action(func(h *host.Host, c *cli.Context) error { return h.Tune(c.Context, c.Bool("from-defaults")) }),
	}
}

func selfTestCommand(s *shared) *cli.Command {
	return &cli.Command{
		Name:  "selftest",
		Usage: "check that each device computes correctly",
		Description: `Tests every algorithm, unless one is named, with the knobs that would mine.

Examples:
  adit selftest
  adit selftest -a groestl --variant quad -d 0`,
		Flags:  s.flags("Algorithm Devices Output"),
		Action: s.action(func(h *host.Host, c *cli.Context) error { return h.SelfTest(c.Context) }),
	}
}

func devicesCommand(s *shared) *cli.Command {
	return &cli.Command{
		Name:  "devices",
		Usage: "list the cards and other devices, and say which would mine",
		Description: `Examples:
  adit devices
  adit devices -d intel --json`,
		Flags:  s.flags("devices", &cli.BoolFlag{Name: "json", Usage: "print the list as JSON", DisableDefaultText: true}),
		Action: s.action(func(h *host.Host, c *cli.Context) error { return h.Devices(c.Context, c.Bool("json")) }),
	}
}

func doctorCommand(s *shared) *cli.Command {
	var reportPath string
	return &cli.Command{
		Name:  "doctor",
		Usage: "say why a card is missing or slow, and how to fix that",
		Description: `Compares the cards in this machine with those that the drivers offer. It changes nothing, and exits 1 if it
finds a fault. Run it as the user who mines.

With --report it also tests and measures every algorithm, or the one that is named, and tunes one for a
minute. The file is for sending in: it holds no wallet, pool or personal path.

Examples:
  adit doctor
  adit doctor --report card.json`,
		Flags: s.flags("algo devices temp-limit time-limit Output",
			&cli.StringFlag{Name: "report", Usage: "also try the devices, and write all that was seen to `FILE`", TakesFile: true, Destination: &reportPath},
		),
		Action: s.action(func(h *host.Host, c *cli.Context) error { return h.Doctor(c.Context, reportPath) }),
	}
}

func algosCommand(s *shared) *cli.Command {
	return &cli.Command{
		Name:  "algos",
		Usage: "list the algorithms, with their coins and knobs",
		Description: `Examples:
  adit algos
  adit algos -a zhash`,
		Flags:  s.flags("algo"),
		Action: s.action(func(h *host.Host, _ *cli.Context) error { return h.Algorithms() }),
	}
}

func solveCommand(s *shared) *cli.Command {
	return &cli.Command{
		Name:  "solve",
		Usage: "search given headers on a device",
		Description: `Reads one JSON object a line, and writes one a line. Bytes are hex.
  Equihash:  header, personal                    ->  {"solutions":[...]}
  hashes:    header, target, first_nonce, count  ->  {"nonces":[...]}
  KawPow:    height, header_hash, target, first_nonce, count  ->  {"nonces":["...",...]}

Example:
  adit solve -a equihash144_5 < headers.jsonl`,
		Flags:  s.flags("Algorithm Devices Output"),
		Action: s.action(func(h *host.Host, c *cli.Context) error { return h.Solve(c.Context) }),
	}
}

func verifyCommand(s *shared) *cli.Command {
	return &cli.Command{
		Name:  "verify",
		Usage: "check given headers and solutions on the CPU",
		Description: `Reads one JSON object a line, and writes one a line. Bytes are hex. Needs no OpenCL.
  Equihash:  header, personal, solution  ->  {"valid":true,"hash":"..."} or {"valid":false,"reason":"..."}
  hashes:    header                      ->  {"hash":"..."}
  KawPow:    height, header_hash, nonce  ->  {"hash":"...","mix_hash":"..."}

Example:
  adit verify --coin BTG < shares.jsonl`,
		Flags:  s.flags("Algorithm"),
		Action: s.action(func(h *host.Host, c *cli.Context) error { return h.Verify(c.Context) }),
	}
}
