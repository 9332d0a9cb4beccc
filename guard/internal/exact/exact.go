// Package exact opens resolved, absolute paths. Such a path had no link in it
// when it was judged, so one that has a link now is refused with ELOOP: what is
// opened is always what was judged.
package exact

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// OpenDir opens a directory, so that its entries can be changed by name.
func OpenDir(abs string) (*os.Root, error) {
	judged, err := Lstat(abs)
	if err != nil {
		return nil, err
	}
	return openSameDir(judged, abs, os.OpenRoot)
}

func openSameDir(judged fs.FileInfo, name string, open func(string) (*os.Root, error)) (*os.Root, error) {
	if isLink(judged) {
		return nil, linkError(name)
	}
	if !judged.IsDir() {
		return nil, &fs.PathError{Op: "open", Path: name, Err: syscall.ENOTDIR}
	}
	dir, err := open(name)
	if err != nil {
		return nil, err
	}
	if opened, err := dir.Stat("."); err != nil || !os.SameFile(judged, opened) {
		dir.Close()
		return nil, linkError(name)
	}
	return dir, nil
}

// walkToParent opens each directory above abs in turn. It serves systems
// with no call that refuses links by itself.
func walkToParent(abs string) (parent *os.Root, name string, err error) {
	volume := filepath.VolumeName(abs) + string(filepath.Separator)
	dir, err := os.OpenRoot(volume)
	if err != nil {
		return nil, "", err
	}
	parts := strings.Split(filepath.Clean(strings.TrimPrefix(abs, volume)), string(filepath.Separator))
	for _, part := range parts[:len(parts)-1] {
		var next *os.Root
		judged, err := dir.Lstat(part)
		if err == nil {
			next, err = openSameDir(judged, part, dir.OpenRoot)
		}
		dir.Close()
		if err != nil {
			return nil, "", err
		}
		dir = next
	}
	return dir, parts[len(parts)-1], nil
}

func walkAndLstat(abs string) (fs.FileInfo, error) {
	parent, name, err := walkToParent(abs)
	if err != nil {
		return nil, err
	}
	defer parent.Close()
	return parent.Lstat(name)
}

func walkAndOpen(abs string, flag int, perm fs.FileMode) (*os.File, error) {
	parent, name, err := walkToParent(abs)
	if err != nil {
		return nil, err
	}
	defer parent.Close()
	judged, err := parent.Lstat(name)
	if errors.Is(err, fs.ErrNotExist) && flag&os.O_CREATE != 0 {
		return parent.OpenFile(name, flag|os.O_EXCL, perm)
	}
	if err != nil {
		return nil, err
	}
	if isLink(judged) {
		return nil, linkError(abs)
	}
	file, err := parent.OpenFile(name, flag|syscall.O_NONBLOCK, perm)
	if err != nil {
		return nil, err
	}
	if opened, err := file.Stat(); err != nil || !os.SameFile(judged, opened) {
		file.Close()
		return nil, linkError(abs)
	}
	return file, nil
}

func isLink(info fs.FileInfo) bool { return info.Mode()&fs.ModeSymlink != 0 }

func linkError(name string) error { return &fs.PathError{Op: "open", Path: name, Err: syscall.ELOOP} }
