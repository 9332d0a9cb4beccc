package main

import (
	"github.com/spf13/cobra"

	"stet/server/mcp"
)

func newMCPCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "mcp",
		Short: "Serve the tools to an assistant over MCP",
		Long: `Serve the tools over the Model Context Protocol, on stdio.

With an editor or "stet review" open on the workspace, the assistant sees its
unsaved buffers and changes are reviewed there; flags can then only tighten its
settings. Otherwise the MCP host asks you about each change.`,
		Example: "  claude mcp add stet -- stet mcp",
		Args:    cobra.NoArgs,
	}
	flags := addWorkspaceFlags(command)
	patience := command.Flags().Duration("pending-after", mcp.DefaultPatience, "the `time` after which an open call answers with a job id; keep it under the host's timeout")
	command.RunE = func(command *cobra.Command, _ []string) error {
		root, err := flags.directory()
		if err != nil {
			return err
		}
		overrides, err := flags.overrides()
		if err != nil {
			return err
		}
		if *patience <= 0 {
			return badUsage("--pending-after must be positive, not %v", *patience)
		}
		surviveClosedOutput()
		return mcp.Serve(command.Context(), mcp.Options{
			Root: root, RootNamed: flags.given != "", Settings: overrides, Version: buildVersion(), Patience: *patience,
		})
	}
	return command
}
