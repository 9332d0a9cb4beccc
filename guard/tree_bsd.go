//go:build unix && !linux

package guard

// ReportsChanges is false: kqueue needs a descriptor for every file, and keeps no order among them.
func (TreeHandle) ReportsChanges() bool { return false }
