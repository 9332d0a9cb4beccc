package guard

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"stet/guard/fault"
	"stet/guard/internal/exact"
)

// Entry is one child of a directory.
type Entry struct {
	Name string
	Type fs.FileMode
	// Path is the child itself, even if it is a link.
	Path Path
}

// Directory is an open directory.
type Directory struct {
	// Entries are in name order and leave out sensitive paths.
	Entries []Entry
	file    *os.File
}

// OpenDirectory lists a directory. The caller closes it.
func (p Path) OpenDirectory() (*Directory, error) {
	file, err := exact.Open(p.abs, os.O_RDONLY, 0)
	if err != nil {
		return nil, fault.About(p.String(), err)
	}
	children, err := file.ReadDir(-1)
	if err != nil {
		file.Close()
		return nil, fault.About(p.String(), err)
	}
	dir := &Directory{Entries: make([]Entry, 0, len(children)), file: file}
	prefix := strings.TrimSuffix(p.abs, string(filepath.Separator)) + string(filepath.Separator)
	slices.SortFunc(children, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	for _, child := range children {
		abs := prefix + child.Name()
		if class := p.class&RunsCode | p.scope.ClassifyEntry(abs); class&Sensitive == 0 {
			path := Path{scope: p.scope, abs: abs, spelled: abs, label: p.label, class: class, keepsLink: true}
			dir.Entries = append(dir.Entries, Entry{Name: child.Name(), Type: child.Type(), Path: path})
		}
	}
	return dir, nil
}

// Close releases the directory.
func (d *Directory) Close() error { return d.file.Close() }
