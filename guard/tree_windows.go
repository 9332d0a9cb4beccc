package guard

import (
	"io/fs"
	"os"
	"syscall"

	"stet/guard/internal/exact"
)

// TreeHandle is an open TreeDir.
type TreeHandle struct {
	dir  TreeDir
	root *os.Root
}

// TreeFile is an open file.
type TreeFile struct{ file *os.File }

// Open opens the directory. The caller closes it.
func (d TreeDir) Open() (TreeHandle, error) {
	root, err := exact.OpenDir(d.Abs())
	return TreeHandle{d, root}, err
}

// Close releases the directory.
func (h TreeHandle) Close() { h.root.Close() }

// Stamp never settles, because not every Windows file system keeps a directory's time.
func (TreeHandle) Stamp() (TreeStamp, error) { return TreeStamp{}, nil }

// StampOf describes one of the directory's entries.
func (h TreeHandle) StampOf(entry TreeEntry) (TreeStamp, error) {
	return treeStamp(h.root.Lstat(entry.name))
}

// ReportsChanges is false: Windows keeps no order among the events of different directories.
func (TreeHandle) ReportsChanges() bool { return false }

func (h TreeHandle) reopen() (*os.File, error) { return h.root.Open(".") }

func (h TreeHandle) openFile(name string) (TreeFile, error) {
	judged, err := h.root.Lstat(name)
	if err != nil {
		return TreeFile{}, err
	}
	file, err := h.root.Open(name)
	if err != nil {
		return TreeFile{}, err
	}
	if opened, err := file.Stat(); err != nil || !judged.Mode().IsRegular() || !os.SameFile(judged, opened) {
		file.Close()
		return TreeFile{}, syscall.ELOOP
	}
	return TreeFile{file}, nil
}

func openTreeFile(abs string) (TreeFile, error) {
	file, err := exact.Open(abs, os.O_RDONLY, 0)
	return TreeFile{file}, err
}

// ReadAt reads at an offset.
func (f TreeFile) ReadAt(buffer []byte, offset int64) (int, error) {
	return f.file.ReadAt(buffer, offset)
}

// Stamp describes the file.
func (f TreeFile) Stamp() (TreeStamp, error) { return treeStamp(f.file.Stat()) }

// Close releases the file.
func (f TreeFile) Close() { f.file.Close() }

func treeStamp(info fs.FileInfo, err error) (TreeStamp, error) {
	if err != nil {
		return TreeStamp{}, err
	}
	return TreeStamp{Size: info.Size(), ChangedNano: info.ModTime().UnixNano()}, nil
}
