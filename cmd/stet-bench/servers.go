package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"strings"
	"time"

	"stet/server/wire"
)

// toolCaller calls one of stet's tools, and decodes its JSON answer into result.
type toolCaller func(tool string, arguments object, result any) (time.Duration, error)

func (c *conn) callTool(tool string, arguments object, result any) (time.Duration, error) {
	return c.call(wire.ToolPrefix+tool, arguments, result)
}

// sidecar is `stet serve`, seen by its owner.
type sidecar struct {
	*process
	place
	socket string
}

const editorDiagnostic = "undefined: benchmark"

func (b *bench) startSidecar(at place, settings object) (*sidecar, error) {
	p, err := b.start(b.command(at, b.stet, "serve", "--root", at.root), true)
	if err != nil {
		return nil, err
	}
	p.answers = object{wire.EditorDiagnostics: object{"diagnostics": []object{
		{"uri": "file://" + at.path(smallFile), "line": 1, "column": 1, "severity": "error", "message": editorDiagnostic},
	}}}
	var result struct {
		Capabilities struct{ Experimental wire.Announcement }
	}
	err = p.initialize(object{
		"processId": nil, "rootUri": nil, "initializationOptions": settings,
		"capabilities": object{"experimental": object{"stet": true, "stetDiagnostics": true}},
	}, &result, "initialized")
	announced := result.Capabilities.Experimental.Stet
	if err == nil && announced.Root != at.root {
		err = fmt.Errorf("the sidecar's root is %q, not %q", announced.Root, at.root)
	}
	return &sidecar{process: p, place: at, socket: announced.Socket}, err
}

// newSidecar starts one that nothing else can find; see newPlace.
func (b *bench) newSidecar(root string, settings object) (*sidecar, error) {
	at, err := b.newPlace(root)
	if err != nil {
		return nil, err
	}
	return b.startSidecar(at, settings)
}

func (s *sidecar) status() (status wire.StatusResult, err error) {
	_, err = s.call(wire.Status, object{}, &status)
	return status, err
}

// buildIndex starts the index with the cheapest search there is, and returns how long it took to be ready.
func (s *sidecar) buildIndex() (time.Duration, error) {
	start := time.Now()
	if _, err := s.callTool("search_files", object{"pattern": "x", "recursive": false}, nil); err != nil {
		return 0, err
	}
	for {
		status, err := s.status()
		if err != nil || status.Index.State == "ready" {
			return time.Since(start), err
		}
		if status.Index.State != "building" || time.Since(start) > replyPatience {
			return 0, fmt.Errorf("the index is %s after %v", status.Index.State, time.Since(start))
		}
		time.Sleep(5 * time.Millisecond) // fff is asked as often.
	}
}

// propose makes a change that must come back as a proposal.
func (s *sidecar) propose(tool string, arguments object) (wire.Proposal, time.Duration, error) {
	var result struct {
		Status   string
		Proposal wire.Proposal
	}
	took, err := s.callTool(tool, arguments, &result)
	if err == nil && result.Status != wire.Pending {
		err = fmt.Errorf("%s answered %q, not with a proposal", tool, result.Status)
	}
	return result.Proposal, took, err
}

// attach connects as an assistant. The connection ends with the sidecar.
func (s *sidecar) attach() (*conn, error) {
	socket, err := net.Dial("unix", s.socket)
	if err != nil {
		return nil, err
	}
	c := newConn(socket, socket, false)
	_, err = c.call(wire.Attach, object{"protocol": wire.AttachProtocol, "name": "stet-bench", "root": s.root}, nil)
	return c, err
}

// cli makes each call with a `stet call` of its own.
func (b *bench) cli(at place) toolCaller {
	return func(tool string, arguments object, result any) (time.Duration, error) {
		encoded, err := json.Marshal(arguments)
		if err != nil {
			return 0, err
		}
		command := b.command(at, b.stet, "call", tool, "-", "--root", at.root)
		command.Stdin = bytes.NewReader(encoded)
		output, took, err := timeCommand(command)
		if err != nil {
			return 0, err
		}
		return took, json.Unmarshal(output, result)
	}
}

// mcpServer is `stet mcp` or the reference filesystem server.
type mcpServer struct{ *process }

func (b *bench) startStetMCP(at place) (mcpServer, error) {
	return b.startMCP(at, b.stet, "mcp", "--root", at.root, "--auto-approve", "all")
}

func (b *bench) startReference(at place) (mcpServer, error) {
	return b.startMCP(at, b.node, b.referenceScript, at.root)
}

func (b *bench) startMCP(at place, program string, args ...string) (mcpServer, error) {
	p, err := b.start(b.command(at, program, args...), false)
	if err != nil {
		return mcpServer{}, err
	}
	var result struct{ Capabilities struct{ Tools *struct{} } }
	err = p.initialize(object{
		"protocolVersion": "2025-06-18", "capabilities": object{}, "clientInfo": object{"name": "stet-bench", "version": "1"},
	}, &result, "notifications/initialized")
	if err == nil && result.Capabilities.Tools == nil {
		err = fmt.Errorf("%s offers no tools", p.command)
	}
	return mcpServer{p}, err
}

// ask returns the text that a model would read.
func (s mcpServer) ask(tool string, arguments object) (string, time.Duration, error) {
	var result struct {
		Content []struct{ Text string }
		IsError bool
	}
	took, err := s.call("tools/call", object{"name": tool, "arguments": arguments}, &result)
	var text strings.Builder
	for _, content := range result.Content {
		text.WriteString(content.Text + "\n")
	}
	if result.IsError {
		err = errors.New(tool + ": " + text.String())
	}
	return text.String(), took, err
}
