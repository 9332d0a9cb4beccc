package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"
)

// The names of the routes.
const (
	overLSP     = "LSP"
	overSocket  = "socket"
	mcpAttached = "MCP attached"
	mcpAlone    = "MCP alone"
	overCLI     = "CLI"
	reference   = "reference"
)

var routeNames = []string{overLSP, overSocket, mcpAttached, mcpAlone, overCLI, reference}

// asker calls a tool and returns its answer as text, so that one check fits every route.
type asker func(tool string, arguments object) (string, time.Duration, error)

// route is one way to call tools, and the workspace that they act on.
type route struct {
	place
	ask asker
}

// asText words a JSON answer as lines of name=value, with strings unescaped.
func asText(call toolCaller) asker {
	return func(tool string, arguments object) (string, time.Duration, error) {
		var raw json.RawMessage
		took, err := call(tool, arguments, &raw)
		if err != nil {
			return "", 0, err
		}
		decoder := json.NewDecoder(strings.NewReader(string(raw)))
		decoder.UseNumber()
		var answer any
		err = decoder.Decode(&answer)
		var text strings.Builder
		flatten(&text, "", answer)
		return text.String(), took, err
	}
}

func flatten(text *strings.Builder, name string, value any) {
	switch value := value.(type) {
	case object:
		for name, member := range value {
			flatten(text, name, member)
		}
	case []any:
		for _, item := range value {
			flatten(text, name, item)
		}
	default:
		fmt.Fprintf(text, "%s=%v\n", name, value)
	}
}

// openRoutes gives each server a workspace of its own, so that none wakes for
// another's writes. The socket, MCP attached and the CLI share one editor's sidecar.
func (b *bench) openRoutes(newWorkspace func() (place, error)) (map[string]route, error) {
	var places [4]place
	for i := range places {
		var err error
		if places[i], err = newWorkspace(); err != nil {
			return nil, err
		}
	}
	owned, shared, lonely, theirs := places[0], places[1], places[2], places[3]
	approveAll := object{"auto_approve": "all"}
	owner, ownerErr := b.startSidecar(owned, approveAll)
	editor, editorErr := b.startSidecar(shared, approveAll)
	if err := errors.Join(ownerErr, editorErr); err != nil {
		return nil, err
	}
	_, ownerErr = owner.buildIndex()
	_, editorErr = editor.buildIndex()
	editor.serveInBackground()
	socket, socketErr := editor.attach()
	attached, attachedErr := b.startStetMCP(shared)
	alone, aloneErr := b.startStetMCP(lonely)
	peer, peerErr := b.startReference(theirs)
	return map[string]route{
		overLSP:     {owned, asText(owner.callTool)},
		overSocket:  {shared, asText(socket.callTool)},
		mcpAttached: {shared, attached.ask},
		mcpAlone:    {lonely, alone.ask},
		overCLI:     {shared, asText(b.cli(shared))},
		reference:   {theirs, peer.ask},
	}, errors.Join(ownerErr, editorErr, socketErr, attachedErr, aloneErr, peerErr, b.flush(b.scratch))
}
