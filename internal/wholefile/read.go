package wholefile

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Decoded gives text as UTF-8, also if it was saved with a byte-order mark, as Windows' editors and shells do.
func Decoded(text io.Reader) io.Reader {
	return transform.NewReader(text, unicode.BOMOverride(transform.Nop))
}

// ReadText reads a file through Decoded. Of a longer one it gives `most` bytes and one more.
func ReadText(path string, most int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	text, err := io.ReadAll(io.LimitReader(Decoded(file), most+1))
	return text, errors.Join(err, file.Close())
}

// ReadJSON reads one of the program's own files, whose "format" number may be `newest` at most. One
// that is not there yet leaves `into` as it is.
func ReadJSON(path string, newest int, into any) error {
	data, err := ReadText(path, math.MaxInt32)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	var file struct{ Format int }
	switch err = cmp.Or(json.Unmarshal(data, &file), json.Unmarshal(data, into)); {
	case file.Format > newest:
		return fmt.Errorf("%s has format %d, which is newer than this Adit's, %d; update Adit, or delete the file", path, file.Format, newest)
	case err != nil:
		return fmt.Errorf("%s is damaged (%w); mend or delete it", path, err)
	case file.Format < 1:
		return fmt.Errorf(`%s has no "format" number; mend or delete it`, path)
	}
	return nil
}
