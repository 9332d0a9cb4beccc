//go:build unix && !linux

package guard

func openLinkFree(abs string, flag int) (int, error) { return openByWalking(abs, flag) }

// ReportsChanges is false: kqueue needs a descriptor for every file, and keeps no order among them.
func (TreeHandle) ReportsChanges() bool { return false }
