package main

import (
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"stet/server"
	"stet/server/client"
	"stet/server/terminal"
)

func newDoctorCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "doctor",
		Short: "Say what works on this machine, and why not",
		Long:  "Try what stet needs here, and say what works and why not. Exits 1 if something is broken.",
		Args:  cobra.NoArgs,
	}
	flags, out := addWorkspaceFlags(command), &output{text: true}
	command.Flags().BoolVar(&out.json, "json", false, "print JSON")
	command.RunE = func(*cobra.Command, []string) error {
		options, err := flags.serverOptions()
		if err != nil {
			return err
		}
		root, err := flags.directory()
		if err != nil {
			return err
		}
		checks := terminal.Examine(command.Context(), root, options.Overrides, func() (*client.Client, error) {
			return server.Host(command.Context(), options, client.Owner{Name: command.CommandPath()})
		})
		err = out.print(map[string]any{"version": buildVersion(), "checks": checks}, func(style terminal.Style) string {
			return versionLine() + style.Checks(checks)
		})
		if err == nil && slices.ContainsFunc(checks, func(check terminal.Check) bool { return check.Health == terminal.Broken }) {
			return reportedError{errors.New("a check failed")}
		}
		return err
	}
	return command
}
