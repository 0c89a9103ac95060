package report

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"adit/internal/testenv"

	"golang.org/x/net/html"
	"golang.org/x/text/encoding/unicode"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func written(t *testing.T, write func(path string) error) (path, text string) {
	t.Helper()
	path = filepath.Join(t.TempDir(), "file")
	if err := write(path); err != nil {
		t.Fatal(err)
	}
	return path, string(must(os.ReadFile(path)))
}

func saved(t *testing.T, text string) string {
	path, _ := written(t, func(path string) error { return os.WriteFile(path, []byte(text), 0o600) })
	return path
}

func compared(t *testing.T, files ...[]Result) *Comparison {
	var paths []string
	for _, results := range files {
		path, _ := written(t, New("1.0", results).WriteJSON)
		paths = append(paths, path)
	}
	return must(Compare(paths))
}

// textsIn parses a page as a browser would, and gives the text of each kind of element.
func textsIn(t *testing.T, c *Comparison) map[string][]string {
	_, page := written(t, c.WriteHTML)
	texts := map[string][]string{}
	for node := range must(html.Parse(strings.NewReader(page))).Descendants() {
		if node.Type == html.TextNode {
			texts[node.Parent.Data] = append(texts[node.Parent.Data], strings.TrimSpace(node.Data))
		}
		for _, attribute := range node.Attr {
			if attribute.Key == "src" || attribute.Key == "href" && !strings.HasPrefix(attribute.Val, "#") || strings.HasPrefix(attribute.Key, "on") {
				t.Errorf("<%s> has %v", node.Data, attribute)
			}
		}
	}
	return texts
}

func TestAFileComesBackAsWrittenHoweverItWasSaved(t *testing.T) {
	file := New("1.0", []Result{{Algorithm: "jha", Device: "Arc", Unit: "H/s", Rate: 5, Knobs: Knobs{"local_size": "256", "lanes": "ptx"}}})
	_, text := written(t, file.WriteJSON)
	var plain struct{ Results []map[string]any }
	if err := json.Unmarshal([]byte(text), &plain); err != nil {
		t.Fatal(err)
	}
	if r := plain.Results[0]; !reflect.DeepEqual(r["knobs"], map[string]any{"local_size": 256.0, "lanes": "ptx"}) || r["watts"] != nil || r["invalid"] != 0.0 {
		t.Errorf("wrote %s", text)
	}
	windows := strings.ReplaceAll(text, "\n", "\r\n")
	for _, variant := range []string{text, "\ufeff" + windows, must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(windows))} {
		if back, err := read(saved(t, variant)); err != nil || !reflect.DeepEqual(back, file) {
			t.Errorf("read %+v, %v", back, err)
		}
	}
}

func TestReleasedBenchmarkFilesOpenWhole(t *testing.T) {
	for _, path := range []string{"../../../docs/h100.json", testenv.Released("bench.json"), testenv.Released("bench-profile.json"), testenv.Released("bench-h100.json")} {
		if _, text := written(t, must(read(path)).WriteJSON); text != string(must(os.ReadFile(path))) {
			t.Errorf("%s came back as %s", path, text)
		}
	}
}

func TestFilesThatAreRefused(t *testing.T) {
	result := `{"algorithm": "jha", "device": "Arc", "unit": "H/s", "rate": %s}`
	file := func(results string) string { return `{"format": 1, "results": [` + results + `]}` }
	for _, c := range [][2]string{
		{"", "line 1: not a benchmark file"},
		{"algorithm,variant\n", "line 1: not a benchmark file"},
		{"{\n\"format\": 1,\n", "line 3"},
		{strings.Repeat("[", 1<<20), "not a benchmark file"},
		{strings.Repeat(" ", maxFileBytes+1), "larger than 16 MiB"},
		{`[{"index": 0}]`, `no "format"`},
		{`{"results": {}, "format": 2}`, "update Adit"},
		{file(""), "no results"},
		{file("{}"), `lacks "algorithm"`},
		{file(strings.Repeat("{},", maxResults) + "{}"), "the limit is 2000"},
		{file(strings.Repeat("{},", 4<<20) + "{}"), "over a million values"},
		{file(fmt.Sprintf(result, "null")), `lacks "rate"`},
		{`{"format": "1"}`, `"format" cannot be a JSON string`},
		{file(fmt.Sprintf(result, `"fast"`)), `"results.rate" cannot be a JSON string`},
		{file(fmt.Sprintf(result, "-1")), "impossible"},
		{file(fmt.Sprintf(result, "1e308")), "impossible"},
	} {
		path := saved(t, c[0])
		if _, err := Compare([]string{path}); err == nil || !strings.Contains(err.Error(), c[1]) || !strings.HasPrefix(err.Error(), path) {
			t.Errorf("%.40q: got %v, want %q", c[0], err, c[1])
		}
	}
}

func TestDevicesAreRankedAcrossFiles(t *testing.T) {
	c := compared(t,
		[]Result{
			{Algorithm: "myr-gr", Device: "Arc", Unit: "H/s", Rate: 50e6, Watts: 100, Spread: 0.025, Driver: "24.35"},
			{Algorithm: "myr-gr", Device: "Arc", Unit: "H/s", Rate: 40e6, Watts: 200, Index: 1},
			{Algorithm: "equihash144_5", Device: "Arc", Unit: "Sol/s"},
		},
		[]Result{{Algorithm: "myr-gr", Device: "H100", Unit: "H/s", Rate: 200e6, Watts: 500}, {Algorithm: "myr-gr", Device: "CPU", Unit: "H/s", Rate: 1e3}},
	)
	var table strings.Builder
	if err := c.WriteTable(&table); err != nil {
		t.Fatal(err)
	}
	lines := strings.Split(table.String(), "\n")
	for i, want := range []string{
		"equihash144_5 Arc #0 0 Sol/s - - 0.0% 0",
		"myr-gr H100 200.0 MH/s 100.0% 400.0 kH/J 0.0% 0",
		"myr-gr Arc #0 50.00 MH/s 25.0% 500.0 kH/J 2.5% 0 24.35",
		"myr-gr Arc #1 40.00 MH/s 20.0% 200.0 kH/J 0.0% 0",
		"myr-gr CPU 1.000 kH/s <0.1% - 0.0% 0",
	} {
		if got := strings.Join(strings.Fields(lines[i+1]), " "); !strings.HasPrefix(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}

	// No chart has a single bar. One has its names from the top down, and then its figures from the bottom up.
	want := []string{
		"1. H100", "2. Arc #0", "3. Arc #1", "4. CPU", "1.000 kH/s", "40.00 MH/s", "50.00 MH/s", "200.0 MH/s",
		"2. Arc #0", "1. H100", "3. Arc #1", "200.0 kH/J", "400.0 kH/J", "500.0 kH/J",
	}
	if drawn := textsIn(t, c)["text"]; !slices.Equal(drawn, want) {
		t.Errorf("the charts say %q", drawn)
	}
}

func TestThePageOpensWithCardsByAlgorithms(t *testing.T) {
	result := func(device, algorithm string, rate float64) Result {
		return Result{Algorithm: algorithm, Device: device, Unit: "H/s", Rate: rate}
	}
	few := []Result{result("Arc", "jha", 1), result("Arc", "jha", 2), result("RTX", "jha", 3), result("Arc", "keccak", 4)}
	for want, results := range map[string][]Result{
		"jha keccak|RTX 3 -|Arc 2 4":            few,
		"RTX Arc|jha 3 2|keccak - 4|myr-gr 5 -": append(few, result("RTX", "myr-gr", 5)),
	} {
		o := compared(t, results).overview()
		got := o.Columns[0].Name + " " + o.Columns[1].Name
		for _, line := range o.Rows {
			got += "|" + line.Heading.Name
			for _, cell := range line.Cells {
				if cell == nil {
					got += " -"
				} else {
					got += fmt.Sprint(" ", cell.rate)
				}
			}
		}
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAChartOfManyDevicesShowsTheBest(t *testing.T) {
	var results []Result
	for i := range maxBars + 6 {
		results = append(results, Result{Algorithm: "jha", Device: "Arc", Index: i, Unit: "H/s", Rate: float64(i)})
	}
	if texts := textsIn(t, compared(t, results)); len(texts["text"]) != 2*maxBars || texts["figcaption"][0] != "Rate: the best 24 of 30" {
		t.Errorf("%q: %q", texts["figcaption"], texts["text"])
	}
}

func TestNamesStayText(t *testing.T) {
	for _, name := range []string{"</text><script>1", `"><img src=x onload=1>`, "=1+1", "\t@SUM(A1)", "\x00-2", "+\x1b[2J\u202e\n,"} {
		results := []Result{{Algorithm: name, Variant: name, Device: name, Vendor: name, Driver: name, Unit: name, Knobs: Knobs{name: name}, Rate: 1, Watts: 1}}
		c := compared(t, results, results)
		var table strings.Builder
		if err := c.WriteTable(&table); err != nil || strings.ContainsAny(table.String(), "\x00\t\x1b\u202e") || strings.Count(table.String(), "\n") != 3 {
			t.Errorf("the table is %q: %v", table.String(), err)
		}
		device := c.groups[0].Rows[0].Device
		if texts := textsIn(t, c); texts["script"] != nil || !slices.Contains(texts["td"], device) || !slices.Contains(texts["text"], "1. "+device) {
			t.Errorf("the page has %q in its tables and %q in its charts", texts["td"], texts["text"])
		}
		_, sheet := written(t, New(name, results).WriteCSV)
		rows := must(csv.NewReader(strings.NewReader(sheet)).ReadAll())
		for _, cell := range rows[1] {
			if strings.IndexAny(cell, "=+-@ \t\r\n") == 0 || len(rows) != 2 {
				t.Errorf("a spreadsheet would run %q", cell)
			}
		}
	}
}
