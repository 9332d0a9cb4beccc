package change

import (
	"bytes"

	"stet/guard"
	"stet/guard/fault"
	"stet/handlers/text"
)

// replay makes a step again on the files as they are now, or fails with stale.
// Commits, and the reversed steps of an undo, all go through it.
func (d *Draft) replay(step *Step) error {
	switch {
	case step.end != nil && step.end.cut:
		return d.replayCut(step)
	case step.end != nil:
		if view, err := d.view(step.Path); err == nil && !view.exists && step.Action == Modify {
			return stale(step.Path, "was deleted")
		}
		return d.Append(step.Path, step.end.given)
	case step.Edits():
		return d.replayEdit(step)
	}
	view, err := d.movable(step.Path)
	if fault.Is(err, fault.NotFound) {
		return stale(step.Path, "was deleted")
	}
	if err != nil {
		return err
	}
	if !step.stillHolds(view) {
		return stale(step.Path, "was changed")
	}
	if step.Action != Rename {
		return d.Delete(step.Path, step.Action == Remove)
	}
	if err = d.Rename(step.Path, step.To, false); fault.Is(err, fault.AlreadyExists) {
		return stale(step.To, "was created")
	}
	return err
}

// stillHolds reports whether the file is the one that a move or a delete was about.
func (s *Step) stillHolds(view *fileView) bool {
	if s.Before != nil && view.loaded != nil && view.loaded.Doc != nil {
		return bytes.Equal(s.Before.Raw, view.loaded.Doc.Raw)
	}
	if s.stamp == (guard.Stamp{}) || view.touched {
		return s.Before == nil || int64(len(s.Before.Raw)) == view.size()
	}
	return s.stamp == guard.StampOf(view.info)
}

func (d *Draft) replayEdit(step *Step) error {
	form := step.After
	if step.Before != nil {
		form = step.Before
	}
	file, err := d.Read(step.Path, form.Encoding.String())
	if err != nil {
		return err
	}
	switch now := file.Doc; {
	case step.Before == nil && now != nil:
		return stale(step.Path, "was created")
	case step.Before != nil && now == nil:
		return stale(step.Path, "was deleted")
	case step.Before == nil || bytes.Equal(step.Before.Raw, now.Raw):
		return d.edit(step.Path, step.After, step.mergeable, step.reliesOn)
	case !step.mergeable || !step.EditsText() || now.Binary || !step.Before.Encoding.Same(step.After.Encoding):
		return stale(step.Path, "was changed")
	}
	merged, ok := text.Merge(step.Before.Text, step.After.Text, file.Doc.Text, step.reliesOn)
	if !ok {
		return stale(step.Path, "was changed in the same lines")
	}
	after, err := file.Doc.WithText(merged)
	if err != nil {
		return err
	}
	return d.Patch(step.Path, after, nil)
}

// replayCut leaves the check of the file's last bytes to the journal, which makes it under the lock.
func (d *Draft) replayCut(step *Step) error {
	view, err := d.view(step.Path)
	if err != nil {
		return err
	}
	if view.buffer.IsUnsaved() {
		return unsaved(step.Path)
	}
	if !view.exists || view.size() != step.end.size {
		return stale(step.Path, "was changed")
	}
	return d.changeEnd(step.Path, view, *step.end)
}

func stale(path guard.Path, happened string) error {
	return fault.New(fault.Stale, "%s %s in the meantime, so nothing was changed", path, happened).With("path", path.String())
}
