//go:build unix && !linux && !darwin

package journal

import "errors"

func renameNoReplace(int, string, int, string) error { return errors.ErrUnsupported }
