package main

import (
	"io"
	"os"
	"os/signal"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"stet/server/terminal"
)

// output is stdout: text for a terminal and JSON for a pipe, unless a flag says otherwise.
type output struct{ json, text bool }

func addOutputFlags(command *cobra.Command) *output {
	out := &output{}
	command.Flags().BoolVar(&out.json, "json", false, "print JSON, even on a terminal")
	command.Flags().BoolVar(&out.text, "text", false, "print readable text, even into a pipe")
	command.MarkFlagsMutuallyExclusive("json", "text")
	return out
}

func (o *output) wantsJSON() bool { return o.json || !o.text && !terminal.IsTerminal(os.Stdout) }

// print writes value as one line of JSON, or else what render makes of it.
func (o *output) print(value any, render func(terminal.Style) string) error {
	if !o.wantsJSON() {
		return printText(render(terminal.StyleFor(os.Stdout)))
	}
	return printJSON(value)
}

// Printing comes when the work is done. A signal may then end the process, which a full pipe could hold for ever.
var releaseSignals = sync.OnceFunc(func() { signal.Reset(stopSignals...) })

func printText(text string) error {
	releaseSignals()
	_, err := io.WriteString(os.Stdout, text)
	return err
}

func printJSON(value any) error {
	encoded, err := json.Marshal(value, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return err
	}
	if terminal.IsTerminal(os.Stdout) {
		return printText(terminal.VisibleJSON(encoded) + "\n")
	}
	return printText(string(encoded) + "\n")
}
