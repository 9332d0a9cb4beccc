package guard

import "golang.org/x/sys/unix"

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
