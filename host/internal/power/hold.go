package power

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
)

const noLess = "the card allows no less"

// hold lowers one setting to `most` of the quantity's units, or with 0 puts it back.
func (r *record) hold(q quantity, c control, most int64) (said remark, err error) {
	found, changed := r.Found[q.name]
	switch {
	case most == 0 && !changed:
		return remark{}, nil
	case most == 0:
		return remark{Text: fmt.Sprintf("the %s is back at %s", q.name, q.show(found.top()))}, r.restore(q, c)
	case most < q.least || most > q.most:
		return remark{}, fmt.Errorf("%d %s is out of range", most, q.unit)
	case !changed:
		if found, err = c.read(); err != nil {
			return remark{}, err
		}
	}
	most *= q.scale
	levels := found.cappedAt(most)
	if slices.Equal(levels, found.Levels) {
		why := "Adit never raises it"
		if most < found.top() {
			why = noLess
		}
		return remark{fmt.Sprintf("the %s stays at %s; %s", q.name, q.show(found.top()), why), why == noLess}, r.restore(q, c)
	}
	if err := r.lower(q, c, found, levels); err != nil {
		return remark{}, err
	}
	// A driver may round or clamp a value without a word.
	now := slices.Max(levels)
	if read, err := c.read(); err == nil && read.top() != unlimited {
		now = read.top()
	}
	said.Text = fmt.Sprintf("the %s is %s, down from %s", q.name, q.show(now), q.show(found.top()))
	if said.Warning = now > most+most/50; said.Warning {
		said.Text += "; " + noLess
	}
	return said, nil
}

func (r *record) lower(q quantity, c control, found setting, levels []int64) error {
	if _, changed := r.Found[q.name]; changed {
		return c.set(levels)
	}
	r.Found[q.name] = found
	err := r.save()
	if err != nil {
		delete(r.Found, q.name)
		return err
	}
	// Some levels may have been set. A card that refuses outright will refuse the old ones too, and has them still.
	if err = c.set(levels); err != nil && (c.set(found.Levels) == nil || errors.Is(err, fs.ErrPermission) || errors.Is(err, errors.ErrUnsupported)) {
		return errors.Join(err, r.forget(q))
	}
	return err
}

// restore keeps the record if it fails, for another try.
func (r *record) restore(q quantity, c control) error {
	found, changed := r.Found[q.name]
	if !changed {
		return nil
	}
	if err := c.set(found.Levels); err != nil {
		return fmt.Errorf("it was %s, and cannot be put back: %w", q.show(found.top()), err)
	}
	return r.forget(q)
}
