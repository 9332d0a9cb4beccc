//go:build !linux

package exact

import (
	"io/fs"
	"os"
)

// Open opens a file. It never blocks, even on a FIFO.
func Open(abs string, flag int, perm fs.FileMode) (*os.File, error) {
	return walkAndOpen(abs, flag, perm)
}

// Lstat describes a file, or a link that is the path's last part.
func Lstat(abs string) (fs.FileInfo, error) { return walkAndLstat(abs) }

// KnownLinkFree reports, where one system call can tell, that abs exists and has no link in it.
func KnownLinkFree(string) bool { return false }
