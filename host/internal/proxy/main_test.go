package main

import (
	"bytes"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"adit/host/config"
	"adit/internal/sample"
)

// No default of the card that stands in may leak into the plan.
func TestAnH100PlansWhatEachCardWould(t *testing.T) {
	for card := range cards {
		var text bytes.Buffer
		path := filepath.Join(t.TempDir(), "proxy.toml")
		if err := printConfig(&text, strings.ToUpper(card)); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, text.Bytes(), 0o600); err != nil {
			t.Fatal(err)
		}
		c, err := config.Load(path, nil)
		if err != nil || len(c.Entries) != 2 {
			t.Fatalf("%s: %v", card, err)
		}
		for _, entry := range c.Entries {
			want, _ := plan(card, entry.Algorithm.Name)
			got, err := entry.Algorithm.Plan(sample.H100(), entry.Knobs, 0)
			if err != nil {
				t.Fatalf("%s: %v", card, err)
			}
			for _, knobs := range []map[string]string{got.Knobs, want.Knobs} {
				maps.DeleteFunc(knobs, func(key, value string) bool {
					return key == "lanes" || key == "sub_group_size" || strings.HasSuffix(key, ".registers") && value == "0"
				})
			}
			if !maps.Equal(got.Knobs, want.Knobs) {
				t.Errorf("%s, %s:\n got %v\nwant %v", card, entry.Algorithm.Name, got.Knobs, want.Knobs)
			}
		}
	}
}

func TestAnUnknownCardIsRefused(t *testing.T) {
	var text bytes.Buffer
	if err := printConfig(&text, "gtx480"); err == nil || !strings.Contains(err.Error(), "rtx3070") || text.Len() > 0 {
		t.Errorf("got %v, and %q", err, text.String())
	}
}
