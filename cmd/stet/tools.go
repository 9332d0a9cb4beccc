package main

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"stet/handlers"
	"stet/server"
	"stet/server/terminal"
)

func newToolsCommand() *cobra.Command {
	command := &cobra.Command{
		Use:               "tools [TOOL]",
		Short:             "List the tools and their schemas",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeTool,
	}
	out := addOutputFlags(command)
	readOnly := command.Flags().Bool("read-only", false, "list only the tools of read-only mode")
	markdown := command.Flags().Bool("markdown", false, "print the reference page")
	command.MarkFlagsMutuallyExclusive("markdown", "json", "text")
	command.RunE = func(_ *cobra.Command, words []string) error {
		tools := handlers.Catalogue(*readOnly)
		if len(words) == 1 {
			if *markdown {
				return badUsage("--markdown prints the page of all tools, so name none")
			}
			tool, err := findTool(words[0])
			if err != nil {
				return err
			}
			described := server.DescribeTools(false)[slices.Index(handlers.Catalogue(false), tool)]
			return out.print(described, func(style terminal.Style) string { return style.ToolHelp(tool) })
		}
		if *markdown {
			return printText(terminal.Markdown(tools))
		}
		return out.print(map[string]any{"tools": server.DescribeTools(*readOnly)}, func(style terminal.Style) string {
			return style.Tools(tools) + style.Note("`stet tools TOOL` shows a tool's arguments.")
		})
	}
	return command
}

func findTool(name string) (*handlers.Tool, error) {
	var names []string
	for _, tool := range handlers.Catalogue(false) {
		if tool.Name == name {
			return tool, nil
		}
		names = append(names, tool.Name)
	}
	return nil, badUsage("there is no tool %.80q; the tools are %s", name, strings.Join(names, ", "))
}

func completeTool(_ *cobra.Command, words []string, _ string) (offers []cobra.Completion, _ cobra.ShellCompDirective) {
	if len(words) == 0 {
		for _, tool := range handlers.Catalogue(false) {
			offers = append(offers, cobra.CompletionWithDesc(tool.Name, terminal.Gist(tool)))
		}
	}
	return offers, cobra.ShellCompDirectiveNoFileComp
}
