package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"adit/internal/testenv"
)

// A vector is a case or a scan of the public data, and also an answer to one.
type vector struct {
	Header, Personal, Mined string
	Hash                    testenv.Hex
	// BlockHash is reversed, as explorers show it.
	BlockHash testenv.Hex `json:"block_hash"`
	Solutions []string
	Nonces    []uint32
	Valid     bool
}

// readVectors gives a file's cases or scans, as they stand and decoded.
func readVectors(t *testing.T, name, list string) (lines []json.RawMessage, decoded []vector) {
	t.Helper()
	var file map[string]json.RawMessage
	testenv.ReadShared(t, "vectors/"+name+".json", &file)
	if json.Unmarshal(file[list], &lines) != nil || json.Unmarshal(file[list], &decoded) != nil || len(lines) == 0 {
		t.Fatalf("%s has no %s", name, list)
	}
	return lines, decoded
}

func adit(t *testing.T, args ...string) *exec.Cmd {
	t.Helper()
	command := exec.CommandContext(t.Context(), "adit", args...)
	command.Env = append(os.Environ(), environment(t, t.TempDir())...)
	return command
}

// ask gives a command all its lines at once, as saved on Windows.
func ask[T any](t *testing.T, lines []T, args ...string) []vector {
	t.Helper()
	return askFor[vector](t, lines, args...)
}

func askFor[Answer, T any](t *testing.T, lines []T, args ...string) []Answer {
	t.Helper()
	input := bytes.NewBufferString("\ufeff")
	for _, line := range lines {
		text, err := json.Marshal(line)
		if err != nil {
			t.Fatal(err)
		}
		input.Write(append(text, "\r\n"...))
	}
	command := adit(t, args...)
	command.Stdin, command.Stderr = input, t.Output()
	output, err := command.Output()
	var answers []Answer
	if err != nil || json.Unmarshal([]byte("["+strings.ReplaceAll(strings.TrimSpace(string(output)), "\n", ",")+"]"), &answers) != nil || len(answers) != len(lines) {
		t.Fatalf("adit %v: %v, and %d answers to %d lines", args, err, len(answers), len(lines))
	}
	return answers
}

func TestVerifyGivesTheHashesOfRealBlocks(t *testing.T) {
	for _, name := range []string{"sha256d", "myr-gr", "groestl", "keccak", "jha", "heavy"} {
		lines, want := readVectors(t, name, "cases")
		for i, got := range ask(t, lines, "verify", "-a", name) {
			if len(got.Hash) == 0 || !bytes.Equal(got.Hash, want[i].Hash) {
				t.Errorf("%s, case %d: %x", name, i, got.Hash)
			}
		}
	}
	for _, name := range []string{"equihash-144-5", "equihash-192-7", "equihash-200-9"} {
		_, blocks := readVectors(t, name, "cases")
		blocks = slices.DeleteFunc(blocks, func(v vector) bool { return v.Mined == "" })
		var lines []map[string]string
		for _, block := range blocks {
			lines = append(lines, map[string]string{"header": block.Header, "personal": block.Personal, "solution": block.Mined})
		}
		for i, got := range ask(t, lines, "verify", "-a", name) {
			if slices.Reverse(got.Hash); !got.Valid || !bytes.Equal(got.Hash, blocks[i].BlockHash) {
				t.Errorf("%s, block %d: %+v", name, i, got)
			}
		}
	}
}

// The plain Go code's own test has the later epochs, whose light caches take seconds.
func TestKawPowVectorsThroughVerifyAndSolve(t *testing.T) {
	var file struct{ Cases []map[string]any }
	testenv.ReadShared(t, "vectors/kawpow.json", &file)
	cases := slices.DeleteFunc(file.Cases, func(c map[string]any) bool { return c["epoch"] != 0.0 })
	for i, got := range askFor[map[string]any](t, cases, "verify", "-a", "kawpow") {
		if got["hash"] != cases[i]["final_hash"] || got["mix_hash"] != cases[i]["mix_hash"] {
			t.Errorf("%s: %v", cases[i]["name"], got)
		}
	}
	for _, c := range cases {
		c["target"], c["first_nonce"], c["count"] = c["final_hash"], c["nonce"], 1
	}
	for i, got := range askFor[struct{ Nonces []any }](t, cases, "solve", "-a", "kawpow") {
		if !slices.Equal(got.Nonces, []any{cases[i]["nonce"]}) {
			t.Errorf("%s: %v", cases[i]["name"], got)
		}
	}
}

func TestSolveGivesEachScansNonces(t *testing.T) {
	lines, want := readVectors(t, "sha256d", "scans")
	// More lines than may be in flight.
	for i, got := range ask(t, slices.Repeat(lines, 20), "solve", "-a", "sha256d") {
		if !slices.Equal(got.Nonces, want[i%len(want)].Nonces) {
			t.Errorf("line %d: %v", i+1, got.Nonces)
		}
	}
}

func TestSolveAnswersALineBeforeTheNextComes(t *testing.T) {
	lines, want := readVectors(t, "equihash-96-5", "cases")
	command := adit(t, "solve", "-a", "96,5")
	command.Stderr = t.Output()
	input, inputErr := command.StdinPipe()
	output, outputErr := command.StdoutPipe()
	if inputErr != nil || outputErr != nil || command.Start() != nil {
		t.Fatal("adit does not start")
	}
	questions, answers := json.NewEncoder(input), json.NewDecoder(bufio.NewReader(output))
	var found, all int
	for i, line := range lines {
		var got vector
		if questions.Encode(line) != nil || answers.Decode(&got) != nil {
			t.Fatalf("line %d got no answer", i+1)
		}
		if slices.ContainsFunc(got.Solutions, func(s string) bool { return !slices.Contains(want[i].Solutions, s) }) {
			t.Errorf("line %d: %v", i+1, got.Solutions)
		}
		found, all = found+len(got.Solutions), all+len(want[i].Solutions)
	}
	if input.Close() != nil || command.Wait() != nil || found < all*9/10 {
		t.Errorf("it ended with %v, and found %d of %d solutions", command.ProcessState, found, all)
	}
}
