package equihash

import (
	_ "embed"
	"encoding/json"

	"adit/host/internal/search"
	"adit/host/internal/work"
)

// For each set, a position of knownJob that has four solutions or more, and those solutions
// in base64. known_test.go holds them to the plain verifier, and has their generator.
//
//go:generate go test -run TestKnownAnswersAreTheFirstRichNonces -timeout 0 -generate
//go:embed known.json
var knownJSON []byte

type knownSet struct {
	Position  uint64   `json:"position"`
	Solutions [][]byte `json:"solutions"`
}

// knownJob has a header in which no byte is zero, so that a kernel which ignores one fails.
func knownJob() *work.Job {
	header := make([]byte, work.ZcashHeaderSize)
	for i := range header {
		header[i] = byte(i + 101)
	}
	return &work.Job{Header: header, Personal: work.Personal([]byte("AditTest")), FreeBytes: 1, Target: work.EasiestTarget()}
}

func knownAnswers(name string) []search.KnownAnswer {
	var sets map[string]knownSet
	if err := json.Unmarshal(knownJSON, &sets); err != nil {
		panic(err)
	}
	known := search.KnownAnswer{Batch: search.Batch{Job: knownJob(), First: sets[name].Position, Count: 1}}
	for _, solution := range sets[name].Solutions {
		known.Want = append(known.Want, search.Find{Position: sets[name].Position, Solution: solution})
	}
	return []search.KnownAnswer{known}
}

// onEachQueue puts the known nonce at each place of a batch in turn, since the places are dealt out to the queues.
func onEachQueue(known search.KnownAnswer, queues int) (answers []search.KnownAnswer) {
	known.Batch.Count = uint64(queues)
	for range queues {
		answers = append(answers, known)
		known.Batch.First--
	}
	return answers
}
