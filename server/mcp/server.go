// Package mcp serves stet's tools over the Model Context Protocol. It is a
// client like any other: it passes each call to a sidecar and words the result
// for a model. It approves nothing, except on a person's answer to a question
// that it asked about that very proposal.
package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"stet/guard"
	"stet/guard/fault"
	"stet/guard/settings"
	"stet/handlers"
	"stet/server/rpc"
	"stet/server/wire"
)

// DefaultPatience is a little under the 60 seconds after which hosts give up on a call.
const DefaultPatience = 50 * time.Second

// Options configures Serve.
type Options struct {
	// Root is the resolved directory that the assistant works in.
	Root string
	// RootNamed says that the user chose Root, and did not just start there.
	RootNamed bool
	Settings  settings.Overrides
	Version   string
	// Patience is how long a call stays open before it answers with a job id.
	Patience time.Duration
}

func (o Options) checkRoot() error {
	if o.RootNamed || !guard.TooBroad(o.Root) {
		return nil
	}
	if _, named, err := settings.Load(o.Root); named || err != nil {
		return err
	}
	return fault.New(fault.InvalidArgument, "stet mcp was started in %s, which is too broad to be a workspace", o.Root).
		WithHint(`Ask the user to name the project in this server's MCP settings, with the arguments ["mcp", "--root", "/path/to/project"], and to restart it.`)
}

type service struct {
	options   Options
	server    *sdk.Server
	session   atomic.Pointer[sdk.ServerSession]
	tools     []*sdk.Tool
	link      *link
	workers   *workers
	jobs      jobs
	questions questions
	// life ends with the process. present ends sooner, when the host can send no more.
	life, present context.Context
}

// Serve answers the MCP host on this process's stdio until it leaves or ctx ends.
func Serve(ctx context.Context, options Options) error {
	stream := rpc.OpenStdio()
	defer stream.Restore()
	life, end := context.WithCancel(ctx)
	defer end()
	present, left := context.WithCancel(life)
	defer left()
	s := &service{options: options, workers: newWorkers(), jobs: jobs{homes: map[string]*sidecar{}}, life: life, present: present}
	s.link = &link{options: options, changed: s.announceTools, relaying: func(only bool) { tuneRuntime(only && stream.Polled) }}
	defer s.link.close()
	if err := options.checkRoot(); err != nil {
		fmt.Fprintf(os.Stderr, "stet: %s\n", wire.Visible(describeFailure(err)))
	}
	s.server = sdk.NewServer(s.identity(), &sdk.ServerOptions{
		Capabilities: &sdk.ServerCapabilities{Tools: &sdk.ToolCapabilities{ListChanged: true}},
	})
	for _, tool := range handlers.Catalogue(false) {
		s.tools = append(s.tools, declare(tool))
	}
	s.announceTools()
	s.server.AddReceivingMiddleware(s.adapt)
	session, err := s.server.Connect(life, newTransport(stream, s.shortcut, left), nil)
	if err != nil {
		return err
	}
	s.session.Store(session)
	ended := make(chan error, 1)
	go func() { ended <- session.Wait() }()
	select {
	case err = <-ended:
	case <-ctx.Done(): // closing the session could wait for a read of stdin
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// tuneRuntime suits a process that only passes messages on: one thread never
// has to wake another, and a heap this small need not be collected so often.
func tuneRuntime(relaying bool) {
	if relaying {
		runtime.GOMAXPROCS(1)
		debug.SetGCPercent(400)
	} else {
		runtime.SetDefaultGOMAXPROCS()
		debug.SetGCPercent(100)
	}
}

func (s *service) identity() *sdk.Implementation {
	return &sdk.Implementation{Name: "stet", Version: s.options.Version}
}

func declare(tool *handlers.Tool) *sdk.Tool {
	// Hosts take a missing hint as true.
	annotations := &sdk.ToolAnnotations{ReadOnlyHint: tool.ReadOnly(), OpenWorldHint: new(tool.Name == commandTool)}
	if !tool.ReadOnly() {
		annotations.DestructiveHint = new(tool.Name != "append_file" && tool.Name != "restore_file")
	}
	description := tool.Description
	if tool.Name == jobTool {
		description += ` Also waits for the outcome of a call that answered "pending".`
	}
	return &sdk.Tool{Name: tool.Name, Description: description, InputSchema: tool.InputSchema(), Annotations: annotations}
}

// announceTools registers the tools. Doing it again makes the host list them again.
func (s *service) announceTools() {
	for _, tool := range s.tools {
		s.server.AddTool(tool, s.callTool)
	}
}

// adapt fills in what only the current sidecar knows, and keeps a panic from ending the process.
func (s *service) adapt(next sdk.MethodHandler) sdk.MethodHandler {
	return func(ctx context.Context, method string, request sdk.Request) (result sdk.Result, err error) {
		defer survive(&err)
		if call, ok := request.(*sdk.CallToolRequest); ok && handlers.Lookup(call.Params.Name) == nil {
			return nil, s.unknownTool(call.Params.Name)
		}
		if result, err = next(ctx, method, request); err != nil {
			return nil, err
		}
		switch result := result.(type) {
		case *sdk.InitializeResult:
			result.Instructions = s.describe(ctx, request).Instructions
		case *sdk.DiscoverResult:
			result.Instructions = s.describe(ctx, request).Instructions
		case *sdk.ListToolsResult:
			if offered := s.describe(ctx, request).Tools; offered != nil {
				result.Tools = slices.DeleteFunc(result.Tools, func(tool *sdk.Tool) bool {
					return !slices.ContainsFunc(offered, func(o wire.Tool) bool { return o.Name == tool.Name })
				})
			}
		}
		return result, nil
	}
}

func (s *service) unknownTool(name string) error {
	var names []string
	for _, tool := range s.tools {
		names = append(names, tool.Name)
	}
	return &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: fmt.Sprintf("unknown tool %.100q; the tools are %s", name, strings.Join(names, ", "))}
}

func (s *service) describe(ctx context.Context, request sdk.Request) (described wire.ToolsResult) {
	current, err := s.link.acquire(ctx, assistantOf(request.GetSession().(*sdk.ServerSession)))
	if err == nil {
		defer current.release()
		err = current.Call(ctx, wire.Tools, struct{}{}, &described)
	}
	if err != nil {
		described.Instructions = "stet's tools cannot work yet. " + describeFailure(err)
	}
	return described
}

func assistantOf(session *sdk.ServerSession) (name string) {
	if params := session.InitializeParams(); params != nil && params.ClientInfo != nil {
		name = params.ClientInfo.Name
	}
	return cmp.Or(name, "mcp")
}

// asksInResults reports whether the host's protocol has questions inside
// results, in place of requests from the server.
func asksInResults(session *sdk.ServerSession) bool {
	params := session.InitializeParams()
	return params == nil || params.ProtocolVersion >= "2026-07-28"
}

func survive(err *error) {
	if cause := recover(); cause != nil {
		fmt.Fprintf(os.Stderr, "stet: panic: %v\n%s", cause, debug.Stack())
		*err = fault.New(fault.IO, "internal error: %v", cause).WithHint("This is a fault in stet. Please report it.")
	}
}
