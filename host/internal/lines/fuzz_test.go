package lines

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"unicode"

	"adit/host/config"
	"adit/host/internal/algo"
)

// FuzzLines wants each line of solve and verify refused in one line of text, or else read as work that a device can do.
func FuzzLines(f *testing.F) {
	zeros := func(bytes int) string { return strings.Repeat("00", bytes) }
	f.Add(fmt.Appendf(nil, `{"header":%q,"target":%q,"first_nonce":4294967295,"count":1}`, zeros(80), zeros(32)))
	f.Add(fmt.Appendf(nil, "\ufeff{\"Header\":%q,\"personal\":\"ZcashPoW\",\"solution\":%q}\r\n\r\n[]", zeros(140), zeros(36)))
	f.Add(fmt.Appendf(nil, `{"height":1,"header_hash":%q,"target":%[1]q,"nonce":"0x%s","first_nonce":%[2]q,"count":18446744073709551615}`, zeros(32), zeros(8)))
	f.Fuzz(func(t *testing.T, input []byte) {
		for _, a := range algo.All() {
			for read := range readLines(t.Context(), bytes.NewReader(input), config.Coin{Algorithm: a}) {
				solved, verified := *read, *read
				task := a.Lines.Task(&solved)
				if end := task.First + task.Count; solved.err == nil && (end < task.First || end > task.Job.Space()) {
					t.Errorf("%s is to search %d positions from %d", a.Name, task.Count, task.First)
				}
				answer, valid := a.Lines.Verify(&verified)
				text, _ := json.Marshal(answer)
				if verified.err == nil && (bytes.Contains(text, []byte(`"hash":"`)) != valid || bytes.Contains(text, []byte(`"reason":"`)) == valid) {
					t.Errorf("%s answers %+v", a.Name, answer)
				}
				for _, err := range []error{solved.err, verified.err} {
					if err != nil && (!strings.HasPrefix(err.Error(), "line ") || strings.ContainsFunc(err.Error(), unicode.IsControl)) {
						t.Errorf("%s refuses with %q", a.Name, err)
					}
				}
			}
		}
	})
}
