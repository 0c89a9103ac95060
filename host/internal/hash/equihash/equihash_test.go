package equihash

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"testing"

	"adit/internal/testenv"
)

type vector struct {
	Name, Personal string
	Header         testenv.Hex
	Solutions      []testenv.Hex
}

func vectors(t *testing.T, p Params) []vector {
	t.Helper()
	var file struct{ Cases []vector }
	testenv.ReadShared(t, fmt.Sprintf("vectors/equihash-%d-%d.json", p.N, p.K), &file)
	if len(file.Cases) == 0 {
		t.Fatal("no cases")
	}
	return file.Cases
}

func TestVerifyAcceptsEveryVector(t *testing.T) {
	for _, p := range []Params{{48, 5}, {96, 5}, {144, 5}, {192, 7}, {200, 9}} {
		for _, v := range vectors(t, p) {
			for _, solution := range v.Solutions {
				if err := p.Verify(v.Header, [8]byte([]byte(v.Personal)), solution); err != nil {
					t.Errorf("%v %s: %v", p, v.Name, err)
				}
			}
		}
	}
}

func TestSolveGivesExactlyTheVectors(t *testing.T) {
	for p, cases := range map[Params]int{{48, 5}: 16, {96, 5}: 5} {
		for _, v := range vectors(t, p)[:cases] {
			got := p.Solve(v.Header, [8]byte([]byte(v.Personal)))
			if !slices.EqualFunc(got, v.Solutions, func(a []byte, b testenv.Hex) bool { return bytes.Equal(a, b) }) {
				t.Errorf("%v %s: got %x, want %x", p, v.Name, got, v.Solutions)
			}
		}
	}
}

// solved finds a 48,5 header that has a solution.
func solved(tb testing.TB) (p Params, header []byte, personal [8]byte, solution []byte) {
	tb.Helper()
	p, header, personal = Params{48, 5}, make([]byte, headerSize), [8]byte([]byte("ZcashPoW"))
	for ; header[0] < 50; header[0]++ {
		if all := p.Solve(header, personal); len(all) > 0 {
			return p, header, personal, all[0]
		}
	}
	tb.Fatal("no header has a solution")
	return
}

func TestVerifyNamesTheBrokenRule(t *testing.T) {
	p, header, personal, solution := solved(t)
	indices := p.decode(solution)
	for _, c := range []struct {
		name     string
		solution []byte
		want     string
	}{
		{"short", solution[1:], "35 bytes"},
		{"halves swapped", p.encode(slices.Concat(indices[16:], indices[:16])), "height 5 are out of order"},
		{"leaves swapped", p.encode(slices.Concat(indices[:30], indices[31:], indices[30:31])), "height 1 are out of order"},
		{"half doubled", p.encode(slices.Concat(indices[:16], indices[:16])), "twice"},
	} {
		if err := p.Verify(header, personal, c.solution); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", c.name, err, c.want)
		}
	}
	if p.Verify(header, [8]byte([]byte("BgoldPoW")), solution) == nil {
		t.Error("another personalization passed")
	}
	for i := range header {
		changed := slices.Clone(header)
		changed[i] ^= 1
		if p.Verify(changed, personal, solution) == nil {
			t.Errorf("header byte %d does not matter", i)
		}
	}
}

func TestVerifyWantsTheLastDigitToo(t *testing.T) {
	p, header, personal, _ := solved(t)
	g := p.newGenerator(header, personal)
	var layer []node
	for i := range uint32(1) << p.indexBits() {
		layer = append(layer, node{xor: g.str(i), indices: []uint32{i}})
	}
	for digit := range p.K {
		layer = p.pair(layer, digit)
	}
	at := slices.IndexFunc(layer, func(n node) bool { return p.digit(n.xor, p.K) != 0 })
	if err := p.Verify(header, personal, p.encode(layer[at].indices)); err == nil || !strings.Contains(err.Error(), "zero") {
		t.Errorf("got %v", err)
	}
}

// FuzzVerify holds the verifier to the exhaustive solver: it passes those solutions and no others.
func FuzzVerify(f *testing.F) {
	p, header, personal, solution := solved(f)
	all := p.Solve(header, personal)
	f.Add(solution)
	f.Add(make([]byte, p.solutionSize()))
	f.Fuzz(func(t *testing.T, data []byte) {
		known := slices.ContainsFunc(all, func(s []byte) bool { return bytes.Equal(s, data) })
		if err := p.Verify(header, personal, data); (err == nil) != known {
			t.Errorf("%s: %v", hex.EncodeToString(data), err)
		}
	})
}
