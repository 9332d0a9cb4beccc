package journal

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/windows"
)

// Replacing a file would drop its access list and streams, and fails while another program has it open.
func mustWriteInPlace(fs.FileInfo) bool { return true }

func isCrossVolume(err error) bool { return errors.Is(err, windows.ERROR_NOT_SAME_DEVICE) }

// Windows cannot sync a directory. Renames are written through instead.
func syncDirectory(func() (*os.File, error)) error { return nil }

// longPath spells an entry so that the 260-character limit does not apply.
// The path is safe to use, because an open directory cannot be renamed.
func longPath(at entry) (*uint16, error) {
	path := filepath.Join(at.dir.Name(), at.name)
	if share, ok := strings.CutPrefix(path, `\\`); ok {
		path = `UNC\` + share
	}
	return windows.UTF16PtrFromString(`\\?\` + path)
}

func renameExclusive(from, to entry) error {
	source, err := longPath(from)
	if err != nil {
		return err
	}
	target, err := longPath(to)
	if err != nil {
		return err
	}
	return windows.MoveFileEx(source, target, windows.MOVEFILE_WRITE_THROUGH)
}

func removeDirectory(at entry) error {
	path, err := longPath(at)
	if err != nil {
		return err
	}
	return windows.RemoveDirectory(path)
}

// copyIdentity copies the read-only flag. The rest comes from the new directory, as when Windows itself moves a file.
func copyIdentity(_ *os.File, info fs.FileInfo, to *os.File) error { return to.Chmod(info.Mode()) }
