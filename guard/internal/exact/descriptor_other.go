//go:build unix && !linux

package exact

// OpenDescriptor is Open for a reader that has no use for an os.File.
func OpenDescriptor(abs string, flag int) (int, error) { return walkToDescriptor(abs, flag) }
