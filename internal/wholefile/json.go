package wholefile

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ReadJSON reads one of the program's own files, whose "format" number may be `newest` at most. One
// that is not there yet leaves `into` as it is.
func ReadJSON(path string, newest int, into any) error {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	var file struct{ Format int }
	data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	switch err = cmp.Or(err, json.Unmarshal(data, &file), json.Unmarshal(data, into)); {
	case file.Format > newest:
		return fmt.Errorf("%s has format %d, which is newer than this Adit's, %d; update Adit, or delete the file", path, file.Format, newest)
	case err != nil:
		return fmt.Errorf("%s is damaged (%w); mend or delete it", path, err)
	case file.Format < 1:
		return fmt.Errorf(`%s has no "format" number; mend or delete it`, path)
	}
	return nil
}
