//go:build unix

package guard

import (
	"io/fs"
	"syscall"

	"golang.org/x/sys/unix"

	"stet/guard/fault"
)

func inode(info fs.FileInfo) uint64 { return info.Sys().(*syscall.Stat_t).Ino }

// LinkCount is the number of names that a file has.
func LinkCount(info fs.FileInfo) int { return int(info.Sys().(*syscall.Stat_t).Nlink) }

// RequireWritable fails if the file that info describes is write-protected.
// A file with no write bit counts as protected even for root.
func (p Path) RequireWritable(info fs.FileInfo) error {
	if info.Mode().Perm()&0o222 == 0 || unix.Access(p.abs, unix.W_OK) == unix.EACCES {
		return fault.New(fault.PermissionDenied, "%s is write-protected", p)
	}
	return nil
}

// Size returns the byte size of an entry, or 0 if it is gone.
func (d *Directory) Size(entry Entry) int64 {
	var stat unix.Stat_t
	if unix.Fstatat(int(d.descriptor), entry.Name, &stat, unix.AT_SYMLINK_NOFOLLOW) != nil {
		return 0
	}
	return stat.Size
}

func storedSpelling(abs string) string { return abs }
