//go:build unix

package guard

import (
	"io"
	"os"

	"golang.org/x/sys/unix"

	"stet/guard/internal/exact"
)

// A file can turn into a FIFO or a terminal after it was listed.
const treeOpenFlags = unix.O_RDONLY | unix.O_CLOEXEC | unix.O_NOFOLLOW | unix.O_NONBLOCK | unix.O_NOCTTY

// TreeHandle is an open TreeDir.
type TreeHandle struct {
	dir TreeDir
	fd  int
}

// TreeFile is an open file. It is a bare descriptor, because an os.File costs
// as much to set up as a small file costs to read.
type TreeFile struct{ fd int }

// Open opens the directory. The caller closes it.
func (d TreeDir) Open() (TreeHandle, error) {
	fd, err := exact.OpenDescriptor(d.prefix+".", unix.O_RDONLY|unix.O_CLOEXEC|unix.O_DIRECTORY)
	return TreeHandle{d, fd}, err
}

// Close releases the directory.
func (h TreeHandle) Close() { _ = unix.Close(h.fd) }

// Stamp describes the directory.
func (h TreeHandle) Stamp() (TreeStamp, error) { return TreeFile{h.fd}.Stamp() }

// StampOf describes one of the directory's entries.
func (h TreeHandle) StampOf(entry TreeEntry) (TreeStamp, error) {
	var stat unix.Stat_t
	err := unix.Fstatat(h.fd, entry.name, &stat, unix.AT_SYMLINK_NOFOLLOW)
	return treeStamp(&stat), err
}

func (h TreeHandle) reopen() (*os.File, error) {
	fd, err := unix.FcntlInt(uintptr(h.fd), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), h.dir.prefix), nil
}

func (h TreeHandle) openFile(name string) (TreeFile, error) {
	fd, err := uninterrupted(func() (int, error) { return unix.Openat(h.fd, name, treeOpenFlags, 0) })
	return TreeFile{fd}, err
}

func openTreeFile(abs string) (TreeFile, error) {
	fd, err := exact.OpenDescriptor(abs, treeOpenFlags)
	return TreeFile{fd}, err
}

// ReadAt reads once, so it may return fewer bytes than the file has left.
func (f TreeFile) ReadAt(buffer []byte, offset int64) (int, error) {
	n, err := uninterrupted(func() (int, error) { return unix.Pread(f.fd, buffer, offset) })
	if err == nil && n == 0 {
		err = io.EOF
	}
	return max(n, 0), err
}

// Stamp describes the file.
func (f TreeFile) Stamp() (TreeStamp, error) {
	var stat unix.Stat_t
	err := unix.Fstat(f.fd, &stat)
	return treeStamp(&stat), err
}

// Close releases the file.
func (f TreeFile) Close() { _ = unix.Close(f.fd) }

func treeStamp(stat *unix.Stat_t) TreeStamp {
	return TreeStamp{
		ID:   FileID{Device: uint64(stat.Dev), Inode: stat.Ino}, //nolint:unconvert // Dev is narrower on macOS
		Size: stat.Size, ChangedNano: stat.Ctim.Nano(), Linked: stat.Nlink > 1,
	}
}

func uninterrupted(call func() (int, error)) (int, error) {
	for {
		if n, err := call(); err != unix.EINTR { //nolint:errorlint // a bare errno, on a hot path
			return n, err
		}
	}
}
