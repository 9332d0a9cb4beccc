package main

import (
	"time"

	"github.com/spf13/cobra"

	"stet/guard"
	"stet/guard/settings"
	"stet/server/calllog"
	"stet/server/terminal"
)

func newLogCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "log",
		Short: "Show the call log",
		Long: `Show the workspace's latest tool calls, oldest first: who asked for what, how it
ended and who decided. The log holds no file contents. Piped, it is JSON lines.`,
		Args: cobra.NoArgs,
	}
	root, out := addRootFlag(command), addOutputFlags(command)
	summary := command.Flags().Bool("summary", false, "total what each tool cost in context")
	everywhere := command.Flags().Bool("all", false, "include every workspace")
	limit := command.Flags().UintP("limit", "n", 50, "the most calls to list; 0 lists all")
	since := command.Flags().Duration("since", 0, "only calls within this `time`, such as 30m or 24h")
	command.MarkFlagsMutuallyExclusive("summary", "limit")
	command.RunE = func(*cobra.Command, []string) error {
		dir, err := root.directory()
		if err != nil {
			return err
		}
		var latest []calllog.Entry
		var costs terminal.Costs
		for entry, err := range calllog.Read(settings.StateDir()) {
			if err != nil {
				return err
			}
			here := guard.Within(dir, entry.Workspace) || guard.Within(entry.Workspace, dir)
			if !here && !*everywhere || *since > 0 && time.Since(entry.Time) > *since {
				continue
			}
			costs.Add(entry)
			if latest = append(latest, entry); *limit > 0 && uint(len(latest)) > *limit {
				latest = latest[1:]
			}
		}
		if *summary {
			return out.print(map[string]any{"tools": costs}, func(style terminal.Style) string { return style.Costs(costs) })
		}
		return printCalls(out, latest)
	}
	return command
}

func printCalls(out *output, entries []calllog.Entry) error {
	if !out.wantsJSON() {
		return out.print(nil, func(style terminal.Style) string { return style.Calls(entries) })
	}
	for _, entry := range entries {
		if err := printJSON(entry); err != nil {
			return err
		}
	}
	return nil
}
