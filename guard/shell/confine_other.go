//go:build !linux

package shell

import (
	"errors"
	"time"

	"stet/guard"
)

func whyUnavailable(string, *guard.Scope) error { return errors.New("it needs Linux") }

func canCutNetwork(string) bool { return false }

func kernelGaps(string) []string { return nil }

func changeTime(string) (time.Time, error) { return time.Time{}, errors.ErrUnsupported }
