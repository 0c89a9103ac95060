package scan

import (
	"bytes"
	"testing"

	"adit/host/internal/hash/blake512"
	"adit/host/internal/hash/hefty1"
	"adit/host/internal/hash/jh"
	"adit/host/internal/hash/skein"
	"adit/internal/testenv"
)

// TestPrimitivesMatchTheReference tries lengths around every block's end. Headers have only one, but
// heavy also hashes transactions.
func TestPrimitivesMatchTheReference(t *testing.T) {
	type answer struct{ Message, Digest, Hash testenv.Hex }
	var vectors struct {
		Primitives map[string][]answer
		Heavy      []answer `json:"heavy_any_length"`
	}
	testenv.ReadShared(t, "vectors/primitives.json", &vectors)
	for _, c := range vectors.Heavy {
		vectors.Primitives["heavy"] = append(vectors.Primitives["heavy"], answer{Message: c.Message, Digest: c.Hash})
	}
	for name, sum := range map[string]func([]byte) []byte{
		"blake512": func(m []byte) []byte { digest := blake512.Sum(m); return digest[:] },
		"jh512":    func(m []byte) []byte { digest := jh.Sum512(m); return digest[:] },
		"skein512": func(m []byte) []byte { digest := skein.Sum512(m); return digest[:] },
		"hefty1":   func(m []byte) []byte { digest := hefty1.Sum(m); return digest[:] },
		"heavy":    func(m []byte) []byte { digest := heavyHash(m); return digest[:] },
	} {
		if len(vectors.Primitives[name]) == 0 {
			t.Errorf("the vectors hold no case of %s", name)
		}
		for _, c := range vectors.Primitives[name] {
			if got := sum(c.Message); !bytes.Equal(got, c.Digest) {
				t.Errorf("%s of %d bytes: got %x, want %x", name, len(c.Message), got, c.Digest)
			}
		}
	}
}
