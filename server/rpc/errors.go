package rpc

import (
	"context"
	"errors"
	"maps"
	"strings"

	"github.com/go-json-experiment/json"
	"go.lsp.dev/jsonrpc2"

	"stet/guard/fault"
)

// LSP's codes for a request that failed, and for one that was cancelled.
const (
	RequestFailed    jsonrpc2.Code = -32803
	RequestCancelled jsonrpc2.Code = -32800
)

// UnknownMethod is the answer to a method that the connection does not have.
func UnknownMethod(method string) error {
	return errorWithCode(jsonrpc2.MethodNotFound, fault.New(fault.InvalidArgument, "there is no method %.200q", method).
		WithHint("stet/tools lists the tools."))
}

func toWire(err error) error {
	if coded, ok := errors.AsType[*jsonrpc2.Error](err); ok {
		return coded
	}
	cause := fault.From(err)
	switch {
	case errors.Is(err, context.Canceled):
		return errorWithCode(RequestCancelled, fault.New(fault.IO, "the call was cancelled").WithHint("Call again if it is still wanted."))
	case cause.Code == fault.InvalidArgument:
		return errorWithCode(jsonrpc2.InvalidParams, cause)
	}
	return errorWithCode(RequestFailed, cause)
}

func errorWithCode(code jsonrpc2.Code, cause *fault.Error) *jsonrpc2.Error {
	data := map[string]any{"code": cause.Code, "hint": cause.Hint}
	maps.Copy(data, cause.Details)
	encoded, _ := Marshal(data)
	return &jsonrpc2.Error{Code: code, Message: strings.ToValidUTF8(cause.Message, "\uFFFD"), Data: jsonrpc2.RawMessage(encoded)}
}

// fromWire gives back the fault that an error response carries, if it carries one.
func fromWire(coded *jsonrpc2.Error) error {
	var data map[string]any
	_ = json.Unmarshal(coded.Data, &data)
	code, ok := data["code"].(string)
	if !ok {
		return coded
	}
	hint, _ := data["hint"].(string)
	delete(data, "code")
	delete(data, "hint")
	return &fault.Error{Code: fault.Code(code), Message: coded.Message, Hint: hint, Details: data}
}
