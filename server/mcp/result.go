package mcp

import (
	"context"
	"errors"
	"maps"

	"github.com/go-json-experiment/json/jsontext"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"stet/guard/fault"
	"stet/server/rpc"
)

// StructuredKey, set to true in a request's _meta, adds the sidecar's exact
// answer as structuredContent. It is not the default because some hosts then
// show the model that in place of the text, and others show both.
const StructuredKey = "stet/structured"

func text(said string) []sdk.Content { return []sdk.Content{&sdk.TextContent{Text: said}} }

func withStructure(request *sdk.CallToolRequest, result *sdk.CallToolResult, exact jsontext.Value) *sdk.CallToolResult {
	if request.Params.Meta[StructuredKey] == true {
		result.StructuredContent = exact
	}
	return result
}

func failed(request *sdk.CallToolRequest, err error) *sdk.CallToolResult {
	if errors.Is(err, context.Canceled) {
		err = fault.New(fault.IO, "the call was stopped").WithHint("If it was still under review, nothing was done.")
	}
	cause := fault.From(err)
	data := map[string]any{"code": cause.Code, "message": cause.Message, "hint": cause.Hint}
	maps.Copy(data, cause.Details)
	exact, _ := rpc.Marshal(data)
	return withStructure(request, &sdk.CallToolResult{IsError: true, Content: text(describeFailure(err))}, exact)
}
