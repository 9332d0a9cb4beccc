//go:build !linux

package journal

import "testing"

func mountVolume(t *testing.T, _ string, _ int) { t.Skip("mounting a volume is written for Linux") }
