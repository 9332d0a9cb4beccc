package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"stet/guard/fault"
	"stet/server/terminal"
	"stet/server/wire"
)

const (
	exitFailure     = 1
	exitBadUsage    = 2
	exitNeedsReview = 3
	exitInterrupted = 130
)

// usageError is a mistake on the command line.
type usageError struct{ error }

func badUsage(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

func isBadUsage(err error) bool {
	_, is := errors.AsType[usageError](err)
	return is
}

// reportedError is a failure that the command has already printed.
type reportedError struct{ error }

func (r reportedError) Unwrap() error { return r.error }

func interrupted(err error) bool { return errors.Is(err, context.Canceled) }

// exitCode prints what is still to be said about err. An error from before the
// command started is cobra's, and so is about the command line.
func exitCode(command *cobra.Command, started bool, err error) int {
	if err == nil {
		return 0
	}
	if isBadUsage(err) || !started {
		fmt.Fprintf(os.Stderr, "stet: %s\nSee '%s --help'.\n", wire.Visible(err.Error()), command.CommandPath())
		return exitBadUsage
	}
	if interrupted(err) {
		return exitInterrupted
	}
	if _, reported := errors.AsType[reportedError](err); !reported {
		fmt.Fprint(os.Stderr, terminal.StyleFor(os.Stderr).Failure(err))
	}
	if fault.Is(err, fault.NeedsReview) {
		return exitNeedsReview
	}
	return exitFailure
}
