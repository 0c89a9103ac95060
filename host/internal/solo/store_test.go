package solo

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"adit/internal/testenv"
)

func TestTheFirstReleasesBlockOpensWhole(t *testing.T) {
	path := must(filepath.Glob(testenv.Released("blocks/*.accepted.json")))[0]
	released, old, renewed := must(os.ReadFile(path)), store{t.TempDir()}, store{t.TempDir()}
	name := strings.Replace(filepath.Base(path), "accepted", pending, 1)
	if err := os.WriteFile(filepath.Join(old.dir, name), released, 0o600); err != nil {
		t.Fatal(err)
	}
	regtest := networks[slices.IndexFunc(networks, func(n *network) bool { return n.String() == "Bitcoin regtest" })]
	blocks := must(old.pending(regtest))
	if len(blocks) != 1 {
		t.Fatalf("%d blocks are pending", len(blocks))
	}
	if saved := must(renewed.save(blocks[0])); filepath.Base(saved) != name || !bytes.Equal(must(os.ReadFile(saved)), released) {
		t.Errorf("it came back as %s: %s", saved, must(os.ReadFile(saved)))
	}
}
