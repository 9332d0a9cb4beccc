// Package handlers holds the tools, one a file. A tool is declared once; its
// method, schema, help and reference page all come from that declaration. Tools
// that alter anything return a plan and leave the rest to package change.
package handlers

import (
	"cmp"
	"context"
	"reflect"
	"slices"
	"sync"

	"stet/handlers/change"
)

// Tool is one row of the tool table.
type Tool struct {
	Name string
	// Description is written for the model that chooses tools.
	Description string
	// Returns describes the result, for the reference page.
	Returns string
	Risk    change.Risk

	parameters func() []Parameter
	// Exactly one of read and plan is set. An editing tool has edit too, through which a batch calls it.
	read func(ctx context.Context, call *Call, arguments []byte) (any, error)
	plan func(ctx context.Context, call *Call, arguments []byte) (*change.Plan, error)
	edit func(call *Call, draft *change.Draft, arguments []byte) (*change.Plan, error)
}

var table = map[string]*Tool{}

// ReadOnly reports whether the tool never changes anything.
func (t *Tool) ReadOnly() bool { return t.read != nil }

// Parameters lists the tool's arguments in order.
func (t *Tool) Parameters() []Parameter { return t.parameters() }

// Lookup returns the named tool, or nil.
func Lookup(name string) *Tool { return table[name] }

// Catalogue lists the tools, from least risk to most. With readOnly it has only those that change nothing.
func Catalogue(readOnly bool) []*Tool {
	var tools []*Tool
	for _, tool := range table {
		if tool.ReadOnly() || !readOnly {
			tools = append(tools, tool)
		}
	}
	order := []change.Risk{change.Low, change.Medium, change.High}
	slices.SortFunc(tools, func(a, b *Tool) int {
		return cmp.Or(cmp.Compare(slices.Index(order, a.Risk), slices.Index(order, b.Risk)), cmp.Compare(a.Name, b.Name))
	})
	return tools
}

// declareReader adds a tool that changes nothing. A is its arguments; see Parameter for the tags.
// The result is a struct, to which the scope is added.
func declareReader[A any](tool Tool, read func(context.Context, *Call, *A) (any, error)) *Tool {
	tool.Risk, tool.read = change.Low, withArguments(&tool, read)
	return declare(&tool)
}

// declarePlanner adds a tool that returns a plan of its own making.
func declarePlanner[A any](tool Tool, plan func(context.Context, *Call, *A) (*change.Plan, error)) *Tool {
	tool.plan = withArguments(&tool, plan)
	return declare(&tool)
}

// declareEditor adds a tool that puts steps in a draft, and so can be part of a batch.
// Its plan needs only a Title and a Result.
func declareEditor[A any](tool Tool, edit func(*Call, *change.Draft, *A) (*change.Plan, error)) *Tool {
	tool.edit = withArguments(&tool, edit)
	tool.plan = func(_ context.Context, call *Call, arguments []byte) (*change.Plan, error) {
		return tool.edit(call, call.Draft(), arguments)
	}
	return declare(&tool)
}

func declare(tool *Tool) *Tool {
	table[tool.Name] = tool
	return tool
}

// withArguments wraps run so that it takes its arguments as JSON.
func withArguments[A, X, Y, R any](tool *Tool, run func(X, Y, *A) (R, error)) func(X, Y, []byte) (R, error) {
	tool.parameters = sync.OnceValue(func() []Parameter { return parametersOf(reflect.TypeFor[A]()) })
	return func(x X, y Y, arguments []byte) (R, error) {
		var decoded A
		if err := decodeArguments(arguments, tool.parameters(), reflect.ValueOf(&decoded).Elem()); err != nil {
			var none R
			return none, err
		}
		return run(x, y, &decoded)
	}
}
