package search

import (
	"context"
	"errors"
	"io/fs"
	"iter"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"stet/guard"
	"stet/guard/fault"
	"stet/handlers/search/ignore"
	"stet/handlers/search/walk"
	"stet/handlers/text"
)

// Where says which files a search covers.
type Where struct {
	// Scope is the caller's, and Path, a directory or a file, comes from it.
	Scope          *guard.Scope
	Path           guard.Path
	Glob           string
	IncludeIgnored bool
	// Buffers maps absolute paths to unsaved UTF-8 text, which stands in for the disk's.
	Buffers map[string][]byte
	// Cursor is an earlier result's NextCursor.
	Cursor string
}

// area is a Where made ready to walk.
type area struct {
	Where
	root *walk.Dir
	// only is set when Path is a file.
	only    *guard.TreeEntry
	shallow bool
	glob    *glob
	from    position
	filter  walk.Filter
}

// target is a file on disk, or the buffer that stands in for one.
type target struct {
	walk.File
	buffer   []byte
	isBuffer bool
}

func newArea(ctx context.Context, where Where, shallow bool) (*area, error) {
	a := &area{Where: where, root: walk.NewDir(where.Path.TreeDir()), shallow: shallow}
	info, err := where.Path.Lstat()
	_, isBuffer := where.Buffers[where.Path.Abs()]
	switch {
	case isBuffer || err == nil && info.Mode().IsRegular():
		dir, entry := where.Path.TreeEntry()
		a.root, a.only = walk.NewDir(dir), &entry
	case err != nil:
		return nil, err
	case !info.IsDir():
		return nil, where.Path.RequireRegular(info)
	}
	if a.glob, err = parseGlob(where.Glob, a.root.Prefix, ignore.Prefix(where.Scope.Root())); err != nil {
		return nil, err
	}
	if a.from, err = parseCursor(where.Cursor, a.root); err != nil {
		return nil, err
	}
	a.filter = walk.Filter{From: a.from.path, Done: ctx.Done()}
	if shallow || a.glob != nil {
		a.filter.Keep = a.keeps
	}
	return a, nil
}

func (a *area) keeps(dir *walk.Dir, entry guard.TreeEntry) bool {
	if entry.IsDir() {
		return !a.shallow
	}
	return a.glob == nil || a.glob.admits(dir.Prefix, entry.Name())
}

// rules returns those around the area. Whoever names a directory that they
// leave out, or leave empty, wants what is in it, so then there are none.
func (a *area) rules() *ignore.Rules {
	if a.IncludeIgnored || a.only != nil {
		return nil
	}
	dir, folder := a.Path.Abs(), a.Path.Folder()
	around := ignore.Around(dir, folder)
	if dir == folder {
		return around
	}
	if folder != "" && !walk.Covers(folder, ignore.Around(folder, folder), dir, true) {
		return nil
	}
	if listing, err := a.root.Read(around); err == nil && listing.IsHollow() {
		return nil
	}
	return around
}

// scan lists the area's files from the disk.
func (a *area) scan() iter.Seq[walk.File] {
	if a.only == nil {
		return walk.Files(a.root, a.rules(), &a.filter)
	}
	return func(yield func(walk.File) bool) {
		if a.filter.Admits(a.root, *a.only) {
			yield(walk.File{Dir: a.root, Entry: *a.only})
		}
	}
}

// buffered lists the area's unsaved buffers in path order.
func (a *area) buffered() (targets []target) {
	rules := sync.OnceValue(a.rules)
	for abs, content := range a.Buffers {
		if !guard.Within(a.Path.Abs(), abs) {
			continue
		}
		path, err := a.Scope.ResolveEntry(abs)
		if err != nil || path.Abs() != abs {
			continue
		}
		dir, entry := path.TreeEntry()
		file := walk.File{Dir: walk.NewDir(dir), Entry: entry}
		if file.Path() < a.from.path || a.shallow && file.Dir.Prefix != a.root.Prefix || !a.keeps(file.Dir, entry) {
			continue
		}
		if a.only != nil || walk.Covers(a.Path.Abs(), rules(), abs, false) {
			targets = append(targets, target{File: file, buffer: content, isBuffer: true})
		}
	}
	slices.SortFunc(targets, func(x, y target) int { return strings.Compare(x.Path(), y.Path()) })
	return targets
}

// overlay merges buffers into files, both in path order. A buffer hides the file under it.
func overlay(files iter.Seq[walk.File], buffers []target) iter.Seq[target] {
	return func(yield func(target) bool) {
		for file := range files {
			hidden := false
			for ; len(buffers) > 0 && buffers[0].Path() <= file.Path(); buffers = buffers[1:] {
				if hidden = buffers[0].Path() == file.Path(); !yield(buffers[0]) {
					return
				}
			}
			if !hidden && !yield(target{File: file}) {
				return
			}
		}
		for _, buffer := range buffers {
			if !yield(buffer) {
				return
			}
		}
	}
}

// name spells a walk's path for the caller.
func (a *area) name(path string) string {
	if relative, ok := strings.CutPrefix(path, ignore.Prefix(a.Scope.Root())); ok && relative != "" {
		return strings.TrimSuffix(relative, "/")
	}
	return a.Scope.Name(filepath.Clean(filepath.FromSlash(path)))
}

const maxSkipped = 100

// Skips names what a search could not cover properly.
type Skips struct {
	Skipped []string `json:"skipped"`
	// SkippedWhy gives the reason for each path in Skipped.
	SkippedWhy map[string]string `json:"skipped_why,omitempty"`
	// SkippedMore counts those that there was no room to name.
	SkippedMore int `json:"skipped_more,omitzero"`
}

func (s *Skips) add(name, why string) {
	if len(s.Skipped) == maxSkipped {
		s.SkippedMore++
		return
	}
	if s.SkippedWhy == nil {
		s.SkippedWhy = map[string]string{}
	}
	// Two names may differ only in bytes that JSON cannot carry, and it allows no key twice.
	name = string(text.Shown([]byte(name)))
	s.Skipped, s.SkippedWhy[name] = append(s.Skipped, name), why
}

func whyUnreadable(err error) string {
	if errors.Is(err, fs.ErrPermission) {
		return "permission denied"
	}
	return fault.About("it could not be read", err).Error()
}
