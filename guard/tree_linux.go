package guard

import (
	"errors"

	"golang.org/x/sys/unix"
)

func openLinkFree(abs string, flag int) (int, error) {
	how := unix.OpenHow{Flags: uint64(flag), Resolve: unix.RESOLVE_NO_SYMLINKS}
	fd, err := uninterrupted(func() (int, error) { return unix.Openat2(unix.AT_FDCWD, abs, &how) })
	if errors.Is(err, unix.ENOSYS) || errors.Is(err, unix.EPERM) {
		return openByWalking(abs, flag)
	}
	return fd, err
}

// ReportsChanges reports whether every change to the directory passes through
// this kernel, as it does not on a network or user-space file system.
func (h TreeHandle) ReportsChanges() bool {
	const zfsMagic = 0x2fc12fc1
	var stat unix.Statfs_t
	if unix.Fstatfs(h.fd, &stat) != nil {
		return false
	}
	switch uint32(stat.Type) {
	case unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.F2FS_SUPER_MAGIC,
		unix.BCACHEFS_SUPER_MAGIC, unix.TMPFS_MAGIC, unix.OVERLAYFS_SUPER_MAGIC, zfsMagic:
		return true
	}
	return false
}
