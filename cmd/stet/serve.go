package main

import (
	"github.com/spf13/cobra"

	"stet/server"
	"stet/server/rpc"
	"stet/server/terminal"
)

func newServeCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "serve",
		Short: "Run the sidecar on stdio, for an editor or a script",
		Long: `Run the sidecar on stdio: JSON-RPC with LSP framing. The peer is its owner and
decides proposals. Assistants attach through a private socket.`,
		Args: cobra.NoArgs,
	}
	flags := addWorkspaceFlags(command)
	lines := command.Flags().Bool("lines", false, "one JSON message a line, in place of LSP framing")
	command.Flags().Bool("stdio", true, "accepted for LSP clients; stdio is the only transport")
	command.RunE = func(*cobra.Command, []string) error {
		options, err := flags.serverOptions()
		if err != nil {
			return err
		}
		options.Lines, options.Listen, options.Index = *lines, true, true
		surviveClosedOutput()
		stdio := rpc.OpenStdio()
		defer stdio.Restore()
		return unlessInterrupted(server.Serve(command.Context(), stdio, options))
	}
	return command
}

func newReviewCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "review",
		Short: "Review assistants' proposals in this terminal",
		Long: `Host a sidecar and review assistants' proposals in this terminal: approve, reject
with a reason, choose hunks, or amend in $EDITOR. Quitting withdraws what still
waits and stops running commands.`,
		Args: cobra.NoArgs,
	}
	flags := addWorkspaceFlags(command)
	command.RunE = func(*cobra.Command, []string) error {
		options, err := flags.serverOptions()
		if err != nil {
			return err
		}
		screen := terminal.FindScreen(false)
		if screen == nil {
			return badUsage("review needs a terminal; a script can decide proposals through `stet serve`")
		}
		options.Listen, options.Index = true, true
		reviewer := terminal.NewReviewer(screen)
		sidecar, err := server.Host(command.Context(), options, reviewer.Owner())
		if err != nil {
			return err
		}
		defer sidecar.Close()
		return unlessInterrupted(reviewer.Run(command.Context(), sidecar))
	}
	return command
}

func (w *workspaceFlags) serverOptions() (server.Options, error) {
	root, err := w.named()
	if err != nil {
		return server.Options{}, err
	}
	overrides, err := w.overrides()
	return server.Options{Root: root, Overrides: overrides, Version: buildVersion()}, err
}

// unlessInterrupted is for a command that runs until it is told to stop.
func unlessInterrupted(err error) error {
	if interrupted(err) {
		return nil
	}
	return err
}
