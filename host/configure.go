package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/sirupsen/logrus"

	"adit/host/config"
	"adit/host/internal/algo"
	"adit/internal/wholefile"
)

// exampleWallet stands for the user's in the files that Adit ships and writes.
const exampleWallet = "WALLET."

// InitConfig writes a commented config for this machine's devices: to a new file, or with no path to standard output.
func (h *Host) InitConfig(ctx context.Context, path string) error {
	a, err := h.algorithm(defaultAlgorithm)
	if err != nil {
		return err
	}
	var text strings.Builder
	h.writePreamble(&text, a)
	m, err := h.openMachine(ctx)
	switch {
	case errors.Is(err, errNoDevice):
		logrus.Warnf("the file has no device entries: %v", err)
	case err != nil:
		return err
	default:
		defer m.close()
		for _, d := range m.chosen {
			h.writeEntry(&text, m, d, a)
		}
	}
	if path == "" {
		_, err := fmt.Fprint(h.out, text.String())
		return err
	}
	if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
		return config.Errorf("%s exists already, and is left as it is; name another file", path)
	}
	// It will hold a password.
	if err := wholefile.Write(path, []byte(text.String()), 0o600); err != nil {
		return err
	}
	logrus.Infof("wrote %s; see that it has your pool and wallet, then run: adit -c %s", path, path)
	return nil
}

func (h *Host) writePreamble(to *strings.Builder, a *algo.Algorithm) {
	pers := "auto"
	if !h.config.AutoPersonal {
		pers = string(h.config.Personal[:])
	}
	fmt.Fprintf(to, `# Adit's config. Mine with: adit -c FILE    Check it with: adit config check FILE
# Every option of "adit --help" is also a key here, with _ for -. Flags win over the file.

algo = %q
`, a.Name)
	if a.Verify != nil {
		fmt.Fprintf(to, "pers = %q  # the coin's 8 bytes, or \"auto\" for the pool's\n", pers)
	}
	if len(h.config.Devices) > 0 {
		fmt.Fprintf(to, "devices = %q\n", strings.Join(h.config.Devices, ","))
	} else {
		fmt.Fprintln(to, `# devices = "0,1"        # indices, PCI addresses or vendors; otherwise every GPU`)
	}
	fmt.Fprint(to, `# max_memory = "2.5GiB"  # for each device
# temp_limit = 85        # pause a card at this many degrees Celsius; otherwise 5 under its critical one
# api = "4067"           # a web page at http://127.0.0.1:4067/
# log_file = 'adit.log'

# Later pools are fallbacks.
`)
	pools := h.config.Pools
	if len(pools) == 0 {
		pools = []config.Pool{h.config.PoolDefaults}
	}
	for _, pool := range pools {
		fmt.Fprintf(to, "[[pool]]\nurl = %q\nuser = %q\npass = %q\n\n",
			cmp.Or(pool.URL, "stratum+tcp://pool.example:3333"), cmp.Or(pool.User, exampleWallet+"rig1"), cmp.Or(pool.Pass, config.NoPassword))
	}
	fmt.Fprint(to, `# Each device's knobs, as the miner would choose them; "adit algos" explains them. One that you
# set comes before any tuning, and never falls back: it works or is an error.
`)
}

func (h *Host) writeEntry(to *strings.Builder, m *machine, d *device, a *algo.Algorithm) {
	match := d.info.PCI
	if match == "" {
		match = strconv.Itoa(d.index)
	}
	fmt.Fprintf(to, "\n[[device]]  # %s\nmatch = %q\nalgo = %q\n", d.name, match, a.Name)
	settings, err := h.settings(m, d, a)
	if err != nil {
		fmt.Fprintf(to, "# %v\n", err)
		return
	}
	knobs := settings[0].plan.Knobs
	// It is a last resort, and no knob to try.
	delete(knobs, "optimizer")
	var perKernel strings.Builder
	for _, key := range slices.Sorted(maps.Keys(knobs)) {
		value := knobs[key]
		if _, err := strconv.Atoi(value); err != nil {
			value = strconv.Quote(value)
		}
		if strings.Contains(key, ".") {
			fmt.Fprintf(&perKernel, "# kernel.%s = %s\n", key, value)
		} else {
			fmt.Fprintf(to, "# %s = %s\n", key, value)
		}
	}
	fmt.Fprint(to, perKernel.String())
}
