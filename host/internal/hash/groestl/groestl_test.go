package groestl

import (
	"bytes"
	"testing"

	"adit/internal/testenv"
)

func TestSum512MatchesTheReference(t *testing.T) {
	var vectors struct {
		Primitives struct {
			Groestl512 []struct{ Message, Digest testenv.Hex }
		}
	}
	testenv.ReadShared(t, "vectors/primitives.json", &vectors)
	if len(vectors.Primitives.Groestl512) == 0 {
		t.Fatal("the vectors hold no case")
	}
	for _, c := range vectors.Primitives.Groestl512 {
		if got := Sum512(c.Message); !bytes.Equal(got[:], c.Digest) {
			t.Errorf("%d bytes: got %x, want %x", len(c.Message), got, c.Digest)
		}
	}
}
