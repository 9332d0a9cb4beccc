package guard

import (
	"io/fs"
	"path/filepath"

	"stet/guard/fault"
)

func inode(fs.FileInfo) uint64 { return 0 }

// LinkCount is the number of names that a file has. Windows tells it only for an open file.
func LinkCount(fs.FileInfo) int { return 1 }

// RequireWritable fails if the file that info describes is write-protected.
func (p Path) RequireWritable(info fs.FileInfo) error {
	if info.Mode().Perm()&0o222 == 0 {
		return fault.New(fault.PermissionDenied, "%s is write-protected", p)
	}
	return nil
}

// Size returns the byte size of an entry, or 0 if it is gone.
func (d *Directory) Size(entry Entry) int64 {
	info, err := d.Path(entry).Lstat()
	if err != nil {
		return 0
	}
	return info.Size()
}

// storedSpelling expands 8.3 short names and fixes letter case, so that
// GIT~1 is judged as .git and one file has one path.
func storedSpelling(abs string) string {
	if stored, err := filepath.EvalSymlinks(abs); err == nil {
		return stored
	}
	if parent := filepath.Dir(abs); parent != abs {
		return filepath.Join(storedSpelling(parent), filepath.Base(abs))
	}
	return abs
}
