package report

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	"adit/internal/wholefile"
)

// Limits on a file that is read. A rig of 16 cards that runs every algorithm gives under 200 results.
const (
	maxFileBytes = 16 << 20
	maxValues    = 1_000_000
	maxResults   = 2000
)

// read reads a benchmark file from any machine. The error names the file and the cause.
func read(path string) (*File, error) {
	data, err := wholefile.ReadText(path, maxFileBytes)
	if err != nil {
		return nil, err
	}
	file, err := decode(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return file, nil
}

func decode(data []byte) (*File, error) {
	const hint = "`adit bench --json FILE` writes one"
	if len(data) > maxFileBytes {
		return nil, fmt.Errorf("larger than %d MiB, so not a benchmark file; %s", maxFileBytes>>20, hint)
	}
	if bytes.Count(data, []byte(",")) > maxValues {
		return nil, fmt.Errorf("over a million values, so not a benchmark file; %s", hint)
	}

	// A field of the wrong type does not stop decoding, so a newer format is known for what it is.
	var file File
	err := json.Unmarshal(data, &file)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		line := 1 + bytes.Count(data[:syntax.Offset], []byte("\n"))
		return nil, fmt.Errorf("line %d: not a benchmark file in JSON (%w); %s", line, err, hint)
	}
	mistyped, _ := errors.AsType[*json.UnmarshalTypeError](err)
	switch {
	case file.Format > Format:
		return nil, fmt.Errorf("its format, %d, is newer than this Adit's, %d; update Adit", file.Format, Format)
	case mistyped != nil && mistyped.Field != "" && (file.Format > 0 || mistyped.Field == "format"):
		return nil, fmt.Errorf("%q cannot be a JSON %s; run the benchmark again", mistyped.Field, mistyped.Value)
	case file.Format < 1:
		return nil, fmt.Errorf(`no "format" number, so not a benchmark file; %s`, hint)
	case err != nil:
		return nil, err
	}
	if err := file.check(); err != nil {
		return nil, err
	}
	return &file, checkRates(data)
}

// checkRates refuses a rate that is missing, which would be shown as 0.
func checkRates(data []byte) error {
	var file struct{ Results []struct{ Rate *float64 } }
	err := json.Unmarshal(data, &file)
	for i, r := range file.Results {
		if r.Rate == nil {
			return fmt.Errorf(`result %d lacks "rate"; run the benchmark again`, i+1)
		}
	}
	return err
}

func (f *File) check() error {
	if len(f.Results) == 0 {
		return errors.New("it holds no results; run the benchmark again")
	}
	if len(f.Results) > maxResults {
		return fmt.Errorf("it holds %d results, and the limit is %d", len(f.Results), maxResults)
	}
	for i, r := range f.Results {
		switch {
		case r.Algorithm == "" || r.Device == "" || r.Unit == "":
			return fmt.Errorf(`result %d lacks "algorithm", "device" or "unit"; run the benchmark again`, i+1)
		case !plausible(r.Rate) || !plausible(r.Watts) || !plausible(r.Spread):
			return fmt.Errorf(`result %d has an impossible "rate", "watts" or "spread"; run the benchmark again`, i+1)
		}
	}
	return nil
}

// plausible figures can be divided by one another and drawn.
func plausible(figure float64) bool { return figure == 0 || 1e-30 < figure && figure < 1e30 }
