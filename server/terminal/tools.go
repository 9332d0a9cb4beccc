package terminal

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"stet/server/wire"
)

// Argument is one property of a tool's input schema.
type Argument struct {
	Name        string         `json:"-"`
	Required    bool           `json:"-"`
	Type        string         `json:"type"`
	Description string         `json:"description"`
	Default     jsontext.Value `json:"default"`
	Choices     []string       `json:"enum"`
}

// Arguments lists a tool's arguments in the order of its schema.
func Arguments(tool wire.Tool) []Argument {
	var schema struct {
		Properties jsontext.Value `json:"properties"`
		Required   []string       `json:"required"`
	}
	_ = json.Unmarshal(tool.InputSchema, &schema) // the schema is stet's own
	var arguments []Argument
	properties := jsontext.NewDecoder(bytes.NewReader(schema.Properties))
	for _, _ = properties.ReadToken(); properties.PeekKind() == '"'; {
		name, _ := properties.ReadToken()
		argument := Argument{Name: name.String(), Required: slices.Contains(schema.Required, name.String())}
		if json.UnmarshalDecode(properties, &argument) != nil {
			break
		}
		arguments = append(arguments, argument)
	}
	return arguments
}

// usual says what happens without the argument, if the schema knows.
func (a Argument) usual() string {
	if a.Required {
		return "required"
	}
	return string(a.Default)
}

// Gist is the first sentence of a tool's description.
func Gist(tool wire.Tool) string {
	gist, _, _ := strings.Cut(tool.Description, ". ")
	return strings.TrimSuffix(gist, ".")
}

// Tools lists tools, one a line.
func (s Style) Tools(tools []wire.Tool) string {
	var rows [][]string
	for _, tool := range tools {
		rows = append(rows, []string{tool.Name, tool.Risk, Gist(tool)})
	}
	return s.table([]string{"TOOL", "RISK", "JOB"}, rows)
}

// ToolHelp describes one tool and how to call it from a shell.
func (s Style) ToolHelp(tool wire.Tool) string {
	const width, indent = 80, "      "
	usage, details := "stet call "+tool.Name, ""
	for _, argument := range Arguments(tool) {
		facts := argument.Type
		if argument.Required {
			usage, facts = usage+" "+argument.Name+"=...", facts+", required"
		} else if argument.Default != nil {
			facts += ", default " + argument.usual()
		}
		if len(argument.Choices) > 0 {
			facts += ", one of " + strings.Join(argument.Choices, ", ")
		}
		details += "  " + s.paint(cyan, argument.Name) + s.Note("  %s", facts) + s.block(indent, plain, wrapWords(argument.Description, width-len(indent)))
	}
	help := s.block("", plain, wrapWords(tool.Description, width)) + "\nRisk: " + tool.Risk + "\n\nUsage:\n  " + usage
	if details == "" {
		return help + "\n"
	}
	return help + " [key=value...]\n\nArguments:\n" + details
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
are the ones that a model reads. [Results](results.md) gives what each tool returns,
[the protocol](protocol.md#errors) lists the errors, and [the security model](security.md) explains risk.

`

// Markdown is the reference page for tools.
func Markdown(tools []wire.Tool) string {
	escape := strings.NewReplacer("|", `\|`, "<", `\<`, "*", `\*`, "\n", " ").Replace
	var page strings.Builder
	page.WriteString(referenceIntroduction + "| Tool | Risk | Job |\n|---|---|---|\n")
	for _, tool := range tools {
		fmt.Fprintf(&page, "| [`%[1]s`](#%[1]s) | %s | %s. |\n", tool.Name, tool.Risk, escape(Gist(tool)))
	}
	for _, tool := range tools {
		fmt.Fprintf(&page, "\n## %s\n\n%s\n", tool.Name, escape(tool.Description))
		for i, argument := range Arguments(tool) {
			if i == 0 {
				page.WriteString("\n| Argument | Type | Default | Meaning |\n|---|---|---|---|\n")
			}
			kind := argument.Type
			if len(argument.Choices) > 0 {
				kind = "`" + strings.Join(argument.Choices, "`, `") + "`"
			}
			fmt.Fprintf(&page, "| `%s` | %s | %s | %s |\n", argument.Name, kind, escape(argument.usual()), escape(argument.Description))
		}
	}
	return page.String()
}
