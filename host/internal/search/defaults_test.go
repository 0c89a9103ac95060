package search

import (
	"strings"
	"testing"

	"github.com/BurntSushi/toml"

	"adit/configs"
	"adit/internal/testenv"
)

func TestEntriesMatchByArchitectureAndLimits(t *testing.T) {
	for conditions, want := range map[string]string{
		`vendor = "intel"; family = "battlemage"`:                            "B580 B580",
		`vendor = "intel"; chip = "acm-g11"`:                                 "A380",
		`vendor = "intel"; chip = "acm-g10"; compute_units = [512, 512]`:     "A770 A770",
		`vendor = "amd"; family = "polaris"; memory_mib = [6000, 9000]`:      "570 580",
		`vendor = "amd"; family = "rdna2"`:                                   "6750 6800",
		`vendor = "nvidia"; family = "rdna2"`:                                "",
		`vendor = "nvidia"; compute_units = [0, 30]; memory_mib = [0, 4096]`: "1060",
	} {
		var entry configs.Row
		if _, err := toml.Decode(strings.ReplaceAll(conditions+`; algo = "gr*l"`, ";", "\n"), &entry); err != nil {
			t.Fatal(err)
		}
		var labels []string
		for _, card := range testenv.Cards(t) {
			matches := func(name string) bool {
				return len((&Algorithm{Name: name}).Facts(&card.DeviceInfo).Select([]configs.Row{entry})) > 0
			}
			if matches("groestl") {
				labels = append(labels, card.Label)
			}
			if matches("heavy") {
				t.Errorf("%s matches another algorithm", conditions)
			}
		}
		models := strings.Fields(want)
		same := len(labels) == len(models)
		for i := 0; same && i < len(models); i++ {
			same = strings.Contains(labels[i], models[i])
		}
		if !same {
			t.Errorf("%s matches %q, and should match %q", conditions, labels, models)
		}
	}
}
