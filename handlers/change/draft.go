package change

import (
	"bytes"
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"stet/guard"
	"stet/guard/fault"
	"stet/guard/journal"
	"stet/handlers/text"
	"stet/handlers/workspace"
)

const (
	// Up to this size, a file that is moved, deleted or appended to is read, so that the reviewer sees it.
	shownFileBytes = 1 << 20
	maxDraftBytes  = 512 << 20
)

// Draft is a list of steps, and the view of the files that they leave. Making one changes nothing.
type Draft struct {
	Steps    []*Step
	Warnings []string
	// CrossVolume says, once the draft has landed, that a file was copied between volumes.
	CrossVolume bool
	// ReadSecret says that the draft, or its failure, depends on a secret's text.
	ReadSecret bool

	workspace *workspace.Workspace
	caller    *Caller
	files     map[string]*fileView
	heldBytes int
	movedLink bool
}

// fileView is one path as the steps so far leave it.
type fileView struct {
	// source is where the content is on disk now, which differs after a rename.
	source guard.Path
	info   fs.FileInfo
	exists bool
	buffer *workspace.Buffer
	secret bool
	// loaded is nil until the content is needed.
	loaded *workspace.File
	// edit is the step that later edits join.
	edit    *Step
	touched bool
}

// NewDraft starts from the files as they are.
func NewDraft(files *workspace.Workspace, caller *Caller) *Draft {
	return &Draft{workspace: files, caller: caller, files: map[string]*fileView{}}
}

// Warn adds a warning for the reviewer and the caller.
func (d *Draft) Warn(format string, args ...any) {
	if warning := fmt.Sprintf(format, args...); !slices.Contains(d.Warnings, warning) {
		d.Warnings = append(d.Warnings, warning)
	}
}

// Edited returns the step that last wrote path, or nil.
func (d *Draft) Edited(path guard.Path) *Step {
	if view := d.files[path.Abs()]; view != nil {
		return view.edit
	}
	return nil
}

// Finish works out the hunks, once, after the last step.
func (d *Draft) Finish() {
	for _, step := range d.Steps {
		step.findHunks()
	}
}

// MovedLink reports whether a step renames or deletes a link, after which the disk no longer shows where paths lead.
func (d *Draft) MovedLink() bool { return d.movedLink }

// Touches reports whether a step changes what is at path.
func (d *Draft) Touches(path guard.Path) bool {
	view := d.files[path.Abs()]
	return view != nil && view.touched
}

// Size returns the size, after all steps, of a file that the draft has looked at.
func (d *Draft) Size(path guard.Path) int64 { return d.files[path.Abs()].size() }

func (d *Draft) view(path guard.Path) (*fileView, error) {
	if view, known := d.files[path.Abs()]; known {
		view.secret = view.secret || path.Secret()
		return view, nil
	}
	info, err := path.Lstat()
	if err != nil && !fault.Is(err, fault.NotFound) {
		return nil, err
	}
	if info != nil && info.Mode()&fs.ModeSymlink == 0 {
		if err := path.RequireRegular(info); err != nil {
			return nil, err
		}
	}
	if path.SpelledAsDirectory() {
		return nil, fault.New(fault.IsDirectory, "%s/ names a directory", path).WithHint("Name the file itself. Parent directories are created as needed.")
	}
	view := &fileView{source: path, info: info, buffer: d.workspace.BufferOf(path.Abs()), secret: path.Secret()}
	view.exists = info != nil || view.buffer.IsUnsaved()
	d.files[path.Abs()] = view
	return view, nil
}

func (v *fileView) isLink() bool { return v.info != nil && v.info.Mode()&fs.ModeSymlink != 0 }

func (v *fileView) size() int64 {
	switch {
	case v.edit != nil:
		return v.edit.NewSize()
	case v.loaded != nil && v.loaded.Doc != nil:
		return int64(len(v.loaded.Doc.Raw))
	case v.info != nil:
		return v.info.Size()
	}
	return 0
}

func (v *fileView) isShown() bool {
	return v.loaded != nil || v.buffer.IsUnsaved() || v.size() <= shownFileBytes
}

// newStep starts a step on the file, and notes that the disk no longer shows its state.
func (v *fileView) newStep(action Action, path guard.Path) *Step {
	step := &Step{Action: action, Path: path, Buffer: v.buffer, Secret: v.secret}
	if v.info != nil {
		step.Mode = v.info.Mode()
		if !v.touched {
			step.stamp = guard.StampOf(v.info)
		}
	}
	v.touched = true
	return step
}

// Read returns a file as earlier steps leave it. encoding may be "".
func (d *Draft) Read(path guard.Path, encoding string) (*workspace.File, error) {
	view, err := d.view(path)
	if err != nil {
		return nil, err
	}
	d.ReadSecret = d.ReadSecret || view.secret
	if view.isLink() {
		return nil, fault.New(fault.NotARegularFile, "%s is a symbolic link", path).WithHint("Change the file that it leads to.")
	}
	choice := workspace.EncodingChoice{Named: encoding, Configured: d.caller.Settings.Encoding}
	switch {
	case view.loaded != nil && (encoding == "" || view.buffer.IsUnsaved()):
	case view.touched && (view.loaded != nil || !view.exists):
		err = view.decodeAs(cmp.Or(encoding, choice.Configured))
	default:
		err = d.load(view, choice)
	}
	return view.loaded, err
}

func (d *Draft) load(view *fileView, choice workspace.EncodingChoice) error {
	file, err := d.workspace.Load(view.source, choice)
	if err != nil {
		return err
	}
	if view.loaded = file; !view.touched {
		view.info, view.buffer, view.exists = file.Info, file.Buffer, file.Doc != nil
	}
	if file.Doc == nil {
		return nil
	}
	if unread := view.edit; unread != nil { // an append that had no need to read the file
		unread.Before, file.Doc = file.Doc, text.Decode(slices.Concat(file.Doc.Raw, unread.end.raw), file.Doc.Encoding)
		unread.setAfter(file.Doc)
	}
	return d.hold(len(file.Doc.Raw))
}

// decodeAs reads, in another encoding, the bytes that earlier steps left.
func (v *fileView) decodeAs(name string) error {
	encoding, err := text.LookupEncoding(name)
	if err != nil {
		return err
	}
	decode := func(doc *text.Document) *text.Document {
		if doc == nil || doc.Encoding.Same(encoding) {
			return doc
		}
		return text.Decode(doc.Raw, encoding)
	}
	file := &workspace.File{Info: v.info, Encoding: encoding}
	if v.loaded != nil {
		file.Doc = decode(v.loaded.Doc)
	}
	if v.loaded = file; v.edit != nil {
		v.edit.Before, v.edit.After = decode(v.edit.Before), file.Doc
	}
	return nil
}

func (d *Draft) hold(size int) error {
	if d.heldBytes += size; d.heldBytes > maxDraftBytes {
		return fault.New(fault.TooLarge, "the change involves more than %d MiB of files", maxDraftBytes>>20).WithHint("Split it into several changes.")
	}
	return nil
}

// Overwrite gives a file new content, after Read. Any change to the file meanwhile makes the step stale.
func (d *Draft) Overwrite(path guard.Path, after *text.Document) error {
	return d.edit(path, after, false, nil)
}

// Patch is Overwrite for an edit that survives changes to other lines than its own and those of reliesOn.
func (d *Draft) Patch(path guard.Path, after *text.Document, reliesOn []text.Span) error {
	return d.edit(path, after, true, reliesOn)
}

func (d *Draft) edit(path guard.Path, after *text.Document, mergeable bool, reliesOn []text.Span) error {
	view := d.files[path.Abs()]
	before := view.loaded.Doc
	if before != nil && bytes.Equal(before.Raw, after.Raw) {
		return nil
	}
	if err := d.checkWritable(path, view, after); err != nil {
		return err
	}
	if after.Binary && before != nil && !before.Binary && len(before.Raw) > 0 {
		d.Warn("%s is text and would become binary, so its new content cannot be shown.", path)
	}
	step := view.edit
	if step == nil {
		step = d.startEdit(path, view)
		step.Before, step.mergeable, step.reliesOn = before, true, reliesOn
	}
	step.mergeable = step.mergeable && mergeable
	step.setAfter(after)
	file := *view.loaded
	file.Doc = after
	view.loaded = &file
	if step.changesNothing() {
		d.Steps, view.edit = slices.DeleteFunc(d.Steps, func(other *Step) bool { return other == step }), nil
		view.touched = step.stamp == guard.Stamp{}
	}
	if before != nil && before != step.Before {
		d.heldBytes -= len(before.Raw)
	}
	return d.hold(len(after.Raw))
}

func (d *Draft) startEdit(path guard.Path, view *fileView) *Step {
	action := Modify
	if !view.exists {
		action = Create
	}
	view.edit, view.exists = view.newStep(action, path), true
	d.Steps = append(d.Steps, view.edit)
	return view.edit
}

func (d *Draft) checkWritable(path guard.Path, view *fileView, after *text.Document) error {
	if view.info != nil {
		if err := view.source.RequireWritable(view.info); err != nil {
			return err
		}
	}
	if !view.buffer.IsUnsaved() {
		if view.info != nil && guard.LinkCount(view.info) > 1 {
			d.Warn("%s has other hard links. It is written in place, so they change too.", path)
		}
		return nil
	}
	before := view.loaded.Doc
	switch {
	case view.loaded.Lossy:
		return fault.New(fault.Encoding, "%s has unsaved changes in an editor that could not decode it; saving them would damage the file", path).
			WithHint("Ask the user to reopen the file with its real encoding.")
	case after.Binary || before.Binary || !after.Valid || !after.Encoding.Same(before.Encoding) || after.Marked != before.Marked:
		return fault.New(fault.UnsavedChanges, "%s has unsaved changes, and its buffer cannot take binary content or another encoding", path)
	case slices.ContainsFunc(d.workspace.BuffersOf(path.Abs()), func(other *workspace.Buffer) bool { return other.Modified && other.ID != view.buffer.ID }):
		return fault.New(fault.UnsavedChanges, "%s has unsaved changes in two buffers", path)
	}
	return nil
}

// Rename moves a file or a link. With overwrite, a file in the way goes to the trash.
func (d *Draft) Rename(from, to guard.Path, overwrite bool) error {
	source, err := d.movable(from)
	if err != nil {
		return err
	}
	target, err := d.view(to)
	if err != nil {
		return err
	}
	onlyCaseDiffers := source.info != nil && target.info != nil && os.SameFile(source.info, target.info) && strings.EqualFold(from.Abs(), to.Abs())
	switch {
	case source == target:
		return fault.New(fault.InvalidArgument, "from and to are both %s", from).WithHint("Give the file's new path as to.")
	case target.buffer.IsUnsaved():
		return unsaved(to)
	case target.exists && !onlyCaseDiffers && !overwrite:
		return fault.New(fault.AlreadyExists, "%s already exists", to).WithHint("Choose another path, or pass overwrite to move that file to the trash.")
	case target.exists && !onlyCaseDiffers:
		if err := d.Delete(to, false); err != nil {
			return err
		}
	}
	step := d.takeAway(Rename, from, source)
	step.To = to
	moved := *source
	moved.edit, moved.buffer, moved.secret = nil, nil, source.secret || to.Secret()
	d.files[to.Abs()] = &moved
	return nil
}

// Delete moves a file or a link to the trash, or removes it for good.
func (d *Draft) Delete(path guard.Path, permanent bool) error {
	view, err := d.movable(path)
	if err != nil {
		return err
	}
	if permanent {
		d.takeAway(Remove, path, view)
		return nil
	}
	folder := cmp.Or(path.Folder(), d.caller.Scope.TrashFolders()[0].Abs())
	name := filepath.Base(path.Abs())
	if path.Gated() {
		name += guard.GatedSuffix
	}
	d.takeAway(Delete, path, view).To = d.caller.Scope.TrashEntry(folder, journal.TrashPath(folder, name))
	return nil
}

// movable returns the view of a file that is about to leave its path, loaded if it can be shown.
func (d *Draft) movable(path guard.Path) (*fileView, error) {
	view, err := d.view(path)
	switch {
	case err != nil:
		return nil, err
	case view.buffer.IsUnsaved():
		return nil, unsaved(path)
	case !view.exists:
		return nil, fault.About(path.String(), fs.ErrNotExist)
	case view.isLink() && view.loaded == nil:
		target, err := view.source.ReadLink()
		view.loaded = &workspace.File{Doc: text.Decode([]byte(target), text.Encoding{})}
		return view, err
	case !view.isLink() && (view.isShown() || view.edit != nil):
		// Moving tells the caller nothing of the text, and needs no right to read it.
		readSecret := d.ReadSecret
		if _, err := d.Read(path, ""); err != nil && !fault.Is(err, fault.PermissionDenied) {
			return nil, err
		}
		d.ReadSecret = readSecret
	}
	return view, nil
}

func (d *Draft) takeAway(action Action, path guard.Path, view *fileView) *Step {
	d.movedLink = d.movedLink || view.isLink()
	step := view.newStep(action, path)
	step.Size = view.size()
	if view.loaded != nil {
		step.Before = view.loaded.Doc
	}
	d.Steps = append(d.Steps, step)
	d.files[path.Abs()] = &fileView{source: path, secret: path.Secret(), touched: true}
	return step
}

func unsaved(path guard.Path) error {
	return fault.New(fault.UnsavedChanges, "%s has unsaved changes in the editor", path)
}
