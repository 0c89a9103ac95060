package stratum

import (
	"bytes"
	"cmp"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
)

// A message is one line from the pool: its own notice if there is a Method, or else a reply.
type message struct {
	ID           value  `json:"id"`
	Method       string `json:"method"`
	Params       value  `json:"params"`
	Result       value  `json:"result"`
	Error        value  `json:"error"`
	RejectReason value  `json:"reject-reason"`
}

var errTooDeep = fmt.Errorf("the pool sent JSON nested more than %d deep", maxNesting)

func parseMessage(line []byte) (*message, error) {
	if nesting(line) > maxNesting {
		return nil, errTooDeep
	}
	var m message
	err := json.Unmarshal(bytes.TrimPrefix(line, []byte("\ufeff")), &m)
	if err != nil || m.Method == "" && m.ID == nil {
		return nil, fmt.Errorf("the pool sent a line that is not Stratum: %s", line)
	}
	return &m, nil
}

// cutShort says that a line begins as a message and ends too soon.
func cutShort(line []byte) bool {
	return bytes.HasPrefix(line, []byte("{")) && errors.Is(json.NewDecoder(bytes.NewReader(line)).Decode(new(value)), io.ErrUnexpectedEOF)
}

// nesting is the greatest depth of brackets outside strings.
func nesting(line []byte) int {
	depth, deepest, quoted := 0, 0, false
	for i := 0; i < len(line); i++ {
		switch c := line[i]; {
		case c == '"':
			quoted = !quoted
		case quoted:
			if c == '\\' {
				i++
			}
		case c == '[' || c == '{':
			depth++
			deepest = max(deepest, depth)
		case c == ']' || c == '}':
			depth--
		}
	}
	return deepest
}

// failed says that a reply has an error. Pools write its absence in several ways.
func (m *message) failed() bool {
	return !m.Error.null() && !slices.Contains([]string{"false", "0", `""`, "[]", "{}"}, string(m.Error))
}

// failure gives the code and text of a reply's error, in any of the forms that pools use:
// [code, text, ...], {"code", "message"}, a bare text, or a member "reject-reason".
func (m *message) failure() (code int, text string) {
	var object struct{ Code, Message value }
	if list := m.Error.list(); len(list) > 0 {
		object.Code, object.Message = list.at(0), list.at(1)
	} else if json.Unmarshal(m.Error, &object) != nil {
		object.Message = m.Error
	}
	if number, ok := object.Code.number(); ok {
		code = int(number)
	}
	text = cmp.Or(object.Message.text(), m.RejectReason.text())
	if text == "" && m.failed() {
		text = "error " + string(m.Error)
	}
	return code, cmp.Or(text, "no reason given")
}

// A value is a piece of JSON whose type is not yet known. One that is absent is nil.
type value []byte

// UnmarshalJSON keeps the JSON as it came.
func (v *value) UnmarshalJSON(data []byte) error {
	*v = bytes.Clone(data)
	return nil
}

// MarshalJSON gives it back unchanged, as a pool expects of its ids.
func (v value) MarshalJSON() ([]byte, error) { return json.RawMessage(v).MarshalJSON() }

func (v value) null() bool   { return v == nil || string(v) == "null" }
func (v value) isTrue() bool { return string(v) == "true" }

// text gives a string, and "" for anything else.
func (v value) text() (text string) {
	_ = json.Unmarshal(v, &text)
	return text
}

// number takes a number, or one in quotes.
func (v value) number() (float64, bool) {
	number, err := strconv.ParseFloat(strings.Trim(string(v), `"`), 64)
	return number, err == nil
}

// whole takes a whole number from 0 to most.
func (v value) whole(most int) (int, bool) {
	number, ok := v.number()
	if !ok || !(number >= 0 && number <= float64(most)) {
		return 0, false
	}
	return int(number), number == float64(int(number))
}

// hex takes a string of hex digits, perhaps after 0x.
func (v value) hex() ([]byte, error) {
	data, err := hex.DecodeString(strings.TrimPrefix(v.text(), "0x"))
	if err != nil || !bytes.HasPrefix(v, []byte(`"`)) {
		return nil, errors.New("is not hex")
	}
	return data, nil
}

// list gives an array, and nil for anything else.
func (v value) list() (list values) {
	_ = json.Unmarshal(v, &list)
	return list
}

type values []value

func (l values) at(i int) value {
	if i < len(l) {
		return l[i]
	}
	return nil
}

// A jobReader decodes the fields of a job and keeps the first error, so that its user checks once.
type jobReader struct{ err error }

const anySize = -1

// bytes gives a field of `size` bytes: zeros, if it is faulty.
func (r *jobReader) bytes(v value, name string, size int) []byte {
	data, err := v.hex()
	if err == nil && size != anySize && len(data) != size {
		err = fmt.Errorf("has %d bytes, not %d", len(data), size)
	}
	if err != nil {
		r.err = cmp.Or(r.err, fmt.Errorf("the pool sent a job whose %s %w", name, err))
		return make([]byte, max(size, 0))
	}
	return data
}
