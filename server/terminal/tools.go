package terminal

import (
	"fmt"
	"strings"

	"stet/handlers"
)

// Gist is the first sentence of a tool's description.
func Gist(tool *handlers.Tool) string {
	gist, _, _ := strings.Cut(tool.Description, ". ")
	return strings.TrimSuffix(gist, ".")
}

// Tools lists tools, one a line.
func (s Style) Tools(tools []*handlers.Tool) string {
	var rows [][]string
	for _, tool := range tools {
		rows = append(rows, []string{tool.Name, string(tool.Risk), Gist(tool)})
	}
	return s.table([]string{"TOOL", "RISK", "JOB"}, rows)
}

// ToolHelp describes one tool and how to call it from a shell.
func (s Style) ToolHelp(tool *handlers.Tool) string {
	const width, indent = 80, "      "
	usage, details := "stet call "+tool.Name, ""
	for _, argument := range tool.Parameters() {
		facts := argument.Type
		if argument.Required {
			usage, facts = usage+" "+argument.Name+"=...", facts+", required"
		} else if argument.Default != "" {
			facts += ", default " + argument.Default
		}
		if len(argument.Choices) > 0 {
			facts += ", one of " + strings.Join(argument.Choices, ", ")
		}
		details += "  " + s.paint(cyan, argument.Name) + s.Note("  %s", facts) + s.block(indent, plain, wrapWords(argument.Description, width-len(indent)))
	}
	if details != "" {
		usage += " [key=value...]\n\nArguments:"
	}
	return s.block("", plain, wrapWords(tool.Description, width)) + "\nUsage:\n  " + usage + "\n" + details +
		"\nReturns:\n" + s.block("  ", plain, wrapWords(tool.Returns, width-2)) + "\nRisk: " + string(tool.Risk) + "\n"
}

func wrapWords(text string, width int) string {
	var out strings.Builder
	column := 0
	for word := range strings.FieldsSeq(text) {
		if column > 0 && column+1+len(word) > width {
			out.WriteString("\n")
			column = 0
		} else if column > 0 {
			word = " " + word
		}
		out.WriteString(word)
		column += len(word)
	}
	return out.String()
}

const referenceIntroduction = `# Tools

<!-- Generated from the tool table: stet tools --markdown > docs/tools.md -->

Each tool is the JSON-RPC method ` + "`stet/<name>`" + `, an MCP tool, and ` + "`stet call <name>`" + `. The descriptions
are the ones that a model reads. [The protocol](protocol.md) gives the errors and what a change adds to its
result, and [the security model](security.md) explains risk and ` + "`scope`" + `, which every result has.

`

// Markdown is the reference page for tools.
func Markdown(tools []*handlers.Tool) string {
	escape := strings.NewReplacer("|", `\|`, "<", `\<`, "*", `\*`, "\n", " ").Replace
	var page strings.Builder
	page.WriteString(referenceIntroduction + "| Tool | Risk | Job |\n|---|---|---|\n")
	for _, tool := range tools {
		fmt.Fprintf(&page, "| [`%[1]s`](#%[1]s) | %s | %s. |\n", tool.Name, tool.Risk, escape(Gist(tool)))
	}
	for _, tool := range tools {
		fmt.Fprintf(&page, "\n## %s\n\n%s\n", tool.Name, escape(tool.Description))
		for i, argument := range tool.Parameters() {
			if i == 0 {
				page.WriteString("\n| Argument | Type | Default | Meaning |\n|---|---|---|---|\n")
			}
			kind, usual := argument.Type, argument.Default
			if argument.Required {
				usual = "required"
			}
			if len(argument.Choices) > 0 {
				kind = "`" + strings.Join(argument.Choices, "`, `") + "`"
			}
			fmt.Fprintf(&page, "| `%s` | %s | %s | %s |\n", argument.Name, kind, escape(usual), escape(argument.Description))
		}
		fmt.Fprintf(&page, "\nReturns %s\n", tool.Returns)
	}
	return page.String()
}
