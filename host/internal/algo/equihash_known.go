package algo

import (
	_ "embed"
	"encoding/json"

	"adit/host/internal/work"
)

// For each set, a position of knownEquihashJob that has four solutions or more, and those solutions
// in base64. The tests hold them to the plain verifier.
//
//go:embed equihash_known.json
var knownEquihashJSON []byte

// knownEquihashJob has a header in which no byte is zero, so that a kernel which ignores one fails.
func knownEquihashJob() *work.Job {
	header := make([]byte, work.ZcashHeaderSize)
	for i := range header {
		header[i] = byte(i + 101)
	}
	return &work.Job{Header: header, Personal: work.Personal([]byte("AditTest")), FreeBytes: 1, Target: work.EasiestTarget()}
}

func knownEquihashAnswers(name string) []KnownAnswer {
	var sets map[string]struct {
		Position  uint64
		Solutions [][]byte
	}
	if err := json.Unmarshal(knownEquihashJSON, &sets); err != nil {
		panic(err)
	}
	// A fast solver drops a few records, and now and then a solution with them.
	known := KnownAnswer{Batch: Batch{Job: knownEquihashJob(), First: sets[name].Position, Count: 1}, MayMiss: 1}
	for _, solution := range sets[name].Solutions {
		known.Want = append(known.Want, Find{Position: sets[name].Position, Solution: solution})
	}
	return []KnownAnswer{known}
}

// onEachQueue puts the known nonce at each place of a batch in turn, since the places are dealt out to the queues.
func onEachQueue(known KnownAnswer, queues int) (answers []KnownAnswer) {
	known.Batch.Count = uint64(queues)
	for range queues {
		answers = append(answers, known)
		known.Batch.First--
	}
	return answers
}
