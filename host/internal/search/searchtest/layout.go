package searchtest

import (
	"encoding/binary"
	"fmt"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"adit/host/internal/search"
)

// CheckValues has the test device work out expressions of OpenCL C after a program's source, and wants those values.
func CheckValues(t *testing.T, program search.Program, want map[string]int) {
	t.Helper()
	var expressions []string
	program.Source += "\nkernel void evaluate(global uint *values) {"
	for expression := range want {
		program.Source += fmt.Sprintf("values[%d] = %s;", len(expressions), expression)
		expressions = append(expressions, expression)
	}
	program.Source += "}"

	var session *search.Session
	OpenPlan(t, OpenDevice(t), &search.Plan{Programs: []search.Program{program}, Open: func(s *search.Session) search.Searcher {
		session = s
		return onlySession{Session: s}
	}})
	queue := session.NewQueue()
	values, read := session.NewBuffer(len(want)), session.NewReadback(queue, len(want))
	kernel := session.NewKernel(0, "evaluate", values)
	session.Do(func() error { return queue.Launch(kernel, 1, 1) })
	session.Do(func() error { return read.Start(values, len(want)) })
	if session.Do(queue.Finish); session.Err != nil {
		t.Fatal(session.Err)
	}
	for i, expression := range expressions {
		if got := int(read.Words[i]); got != want[expression] {
			t.Errorf("in %s, %s is %d, and Go has %d", program.Name, expression, got, want[expression])
		}
	}
}

type onlySession struct {
	search.Searcher
	*search.Session
}

func (s onlySession) Close() { s.Session.Close() }

// Layout gives what CheckValues wants if a type of OpenCL C is laid out as a Go struct is sent: the same size, and the
// same fields at the same offsets. The names differ only as bucket_bits and bucketBits do.
func Layout(cType string, goStruct any) map[string]int {
	want, offset := map[string]int{}, 0
	for field := range reflect.TypeOf(goStruct).Fields() {
		name := strings.ToLower(regexp.MustCompile(`[A-Z]`).ReplaceAllString(field.Name, "_$0"))
		want[fmt.Sprintf("__builtin_offsetof(%s, %s)", cType, name)] = offset
		offset += binary.Size(reflect.Zero(field.Type).Interface())
	}
	want["sizeof("+cType+")"] = offset
	return want
}
