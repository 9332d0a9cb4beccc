// Package walk chooses the files that a search covers, and gives them in the
// byte order of their paths. The index lists directories through it too, so
// the two cannot disagree about what is left out.
package walk

import (
	"cmp"
	"errors"
	"io/fs"
	"iter"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"

	"stet/guard"
	"stet/guard/journal"
	"stet/handlers/search/ignore"
)

// Dir is a directory to list.
type Dir struct {
	guard.TreeDir
	// Prefix, followed by an entry's name, is that entry's absolute path with slashes.
	Prefix string
}

// NewDir names a directory.
func NewDir(dir guard.TreeDir) *Dir { return &Dir{dir, ignore.Prefix(dir.Abs())} }

// Child names one of d's directories.
func (d *Dir) Child(entry guard.TreeEntry) *Dir {
	return &Dir{d.TreeDir.Child(entry), d.Prefix + entry.Name() + "/"}
}

// Listing is what a search covers of one directory.
type Listing struct {
	// Entries are in the order of Compare.
	Entries []guard.TreeEntry
	Rules   *ignore.Rules
	// IgnoreFile has no name if the directory has none. It may ignore itself.
	IgnoreFile guard.TreeEntry
	HasGit     bool
}

// List reads d through its open handle, given the rules around it.
func (d *Dir) List(handle guard.TreeHandle, around *ignore.Rules) (Listing, error) {
	entries, err := handle.List()
	if err != nil {
		return Listing{}, err
	}
	var listing Listing
	for _, entry := range entries {
		if entry.Name() == ignore.FileName && !entry.IsDir() {
			listing.IgnoreFile = entry
		}
		listing.HasGit = listing.HasGit || entry.Name() == ".git"
	}
	listing.Rules = around.Enter(d.Abs(), listing.HasGit, listing.IgnoreFile.Name() != "")
	listing.Entries = slices.DeleteFunc(entries, func(entry guard.TreeEntry) bool {
		return leftOut(listing.Rules, d.Prefix, entry.Name(), entry.IsDir())
	})
	slices.SortFunc(listing.Entries, Compare)
	return listing, nil
}

// IsHollow reports whether the rules left nothing but placeholders, as `out/*` does.
func (l *Listing) IsHollow() bool {
	return !slices.ContainsFunc(l.Entries, func(entry guard.TreeEntry) bool {
		return !slices.Contains([]string{ignore.FileName, ".gitkeep", ".keep"}, entry.Name())
	})
}

// Read lists d, given the rules around it.
func (d *Dir) Read(around *ignore.Rules) (Listing, error) {
	handle, err := d.Open()
	if err != nil {
		return Listing{}, err
	}
	defer handle.Close()
	return d.List(handle, around)
}

func leftOut(rules *ignore.Rules, dir, name string, isDir bool) bool {
	return name == ".git" || isDir && (name == guard.TrashName || name == "node_modules") ||
		journal.IsTemporary(name) || rules.Ignores(dir, name, isDir)
}

// Compare orders the entries of one directory as the paths of their files sort.
func Compare(a, b guard.TreeEntry) int {
	shared := min(len(a.Name()), len(b.Name()))
	if order := strings.Compare(a.Name()[:shared], b.Name()[:shared]); order != 0 {
		return order
	}
	return cmp.Compare(byteAt(a, shared), byteAt(b, shared))
}

func byteAt(entry guard.TreeEntry, offset int) int {
	switch {
	case offset < len(entry.Name()):
		return int(entry.Name()[offset])
	case entry.IsDir():
		return '/'
	}
	return -1
}

// Span is a run of whole lines in a UTF-8 file.
type Span struct {
	Offset, Bytes int64
	FirstLine     int
}

// Shortcut says that, while a file has this stamp, only these spans can match.
type Shortcut struct {
	Stamp guard.TreeStamp
	Spans []Span
}

// File is a file to search, or, if Err is set, the directory Dir that could not be listed.
type File struct {
	Dir      *Dir
	Entry    guard.TreeEntry
	Shortcut *Shortcut
	Err      error
}

// Path is the absolute path with slashes. A directory's ends in one.
func (f File) Path() string { return f.Dir.Prefix + f.Entry.Name() }

// Filter narrows a walk.
type Filter struct {
	// From is the Path at which to start.
	From string
	// Keep, if set, judges each file and directory.
	Keep func(*Dir, guard.TreeEntry) bool
	// Done ends the walk when it is closed.
	Done <-chan struct{}
}

// Admits judges one entry of a directory that was itself admitted.
func (f *Filter) Admits(dir *Dir, entry guard.TreeEntry) bool {
	if rest, onTheWay := strings.CutPrefix(f.From, dir.Prefix); onTheWay {
		name := entry.Name()
		if entry.IsDir() {
			name += "/"
			rest = rest[:min(len(rest), len(name))]
		}
		if name < rest {
			return false
		}
	}
	return f.Keep == nil || f.Keep(dir, entry)
}

// Stopped reports whether the walk should end.
func (f *Filter) Stopped() bool {
	select {
	case <-f.Done:
		return true
	default:
		return false
	}
}

// dirsAhead is how many of a directory's subdirectories are listed in parallel before their turn.
const dirsAhead = 8

// Files lists the disk below root, as far as the caller reads.
func Files(root *Dir, around *ignore.Rules, filter *Filter) iter.Seq[File] {
	return func(yield func(File) bool) { plan(root, around).visit(filter, yield) }
}

// planned is a directory that whichever goroutine first calls list will read.
type planned struct {
	*Dir
	list func() (Listing, error)
}

func plan(dir *Dir, around *ignore.Rules) planned {
	return planned{dir, sync.OnceValues(func() (Listing, error) { return dir.Read(around) })}
}

func (p planned) visit(filter *Filter, yield func(File) bool) (more bool) {
	listing, err := p.list()
	if err != nil {
		return Gone(err) || yield(File{Dir: p.Dir, Err: err})
	}
	entries := slices.DeleteFunc(listing.Entries, func(entry guard.TreeEntry) bool { return !filter.Admits(p.Dir, entry) })
	var ahead []planned
	unplanned := entries
	for _, entry := range entries {
		for ; len(ahead) < dirsAhead && len(unplanned) > 0; unplanned = unplanned[1:] {
			if unplanned[0].IsDir() {
				next := plan(p.Child(unplanned[0]), listing.Rules)
				ahead = append(ahead, next)
				go func() { _, _ = next.list() }()
			}
		}
		if !entry.IsDir() {
			more = yield(File{Dir: p.Dir, Entry: entry})
		} else {
			more, ahead = !filter.Stopped() && ahead[0].visit(filter, yield), ahead[1:]
		}
		if !more {
			return false
		}
	}
	return true
}

// Gone reports whether err means that what was listed has since been removed or replaced by another kind of thing.
func Gone(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || slices.ContainsFunc(
		[]error{syscall.ENOTDIR, syscall.ELOOP, syscall.EISDIR, syscall.ESPIPE},
		func(kind error) bool { return errors.Is(err, kind) })
}

// Covers reports whether a walk from root would reach the file or directory at abs, if it existed.
func Covers(root string, around *ignore.Rules, abs string, isDir bool) bool {
	relative, err := filepath.Rel(root, abs)
	if err != nil || !filepath.IsLocal(relative) {
		return false
	}
	names := strings.Split(relative, string(filepath.Separator))
	dir, rules := root, around
	for i, name := range names {
		rules = rules.Enter(dir, ignore.HoldsGit(dir), true)
		if leftOut(rules, ignore.Prefix(dir), name, isDir || i < len(names)-1) {
			return false
		}
		dir = filepath.Join(dir, name)
	}
	return true
}
