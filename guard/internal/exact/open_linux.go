package exact

import (
	"errors"
	"io/fs"
	"os"
	"sync"

	"golang.org/x/sys/unix"
)

// Kernels before 5.6, and some container profiles, lack openat2.
var hasOpenat2 = sync.OnceValue(func() bool {
	fd, err := openat2("/", unix.O_PATH, 0)
	if err == nil {
		_ = unix.Close(fd)
	}
	return err == nil
})

func openat2(abs string, flag int, perm fs.FileMode) (int, error) {
	how := unix.OpenHow{Flags: uint64(flag | unix.O_CLOEXEC), Resolve: unix.RESOLVE_NO_SYMLINKS}
	if flag&os.O_CREATE != 0 {
		how.Mode = uint64(perm.Perm())
	}
	for {
		fd, err := unix.Openat2(unix.AT_FDCWD, abs, &how)
		if err == nil {
			return fd, nil
		}
		if !errors.Is(err, unix.EINTR) {
			return -1, &fs.PathError{Op: "open", Path: abs, Err: err}
		}
	}
}

// Open opens a file. It never blocks, even on a FIFO.
func Open(abs string, flag int, perm fs.FileMode) (*os.File, error) {
	if !hasOpenat2() {
		return walkAndOpen(abs, flag, perm)
	}
	fd, err := openat2(abs, flag|unix.O_NONBLOCK|unix.O_NOCTTY, perm)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), abs), nil
}

// OpenDescriptor is Open for a reader that has no use for an os.File.
func OpenDescriptor(abs string, flag int) (int, error) {
	if !hasOpenat2() {
		return walkToDescriptor(abs, flag)
	}
	return openat2(abs, flag, 0)
}

// Lstat describes a file, or a link that is the path's last part.
func Lstat(abs string) (fs.FileInfo, error) {
	if !hasOpenat2() {
		return walkAndLstat(abs)
	}
	fd, err := openat2(abs, unix.O_PATH|unix.O_NOFOLLOW, 0)
	if err != nil {
		return nil, err
	}
	file := os.NewFile(uintptr(fd), abs)
	defer file.Close()
	return file.Stat()
}

// KnownLinkFree reports, where one system call can tell, that abs exists and has no link in it.
func KnownLinkFree(abs string) bool {
	fd, err := openat2(abs, unix.O_PATH, 0)
	if err == nil {
		_ = unix.Close(fd)
	}
	return err == nil
}
