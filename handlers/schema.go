package handlers

import (
	"reflect"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Parameter is one argument of a tool. It comes from a field of the tool's argument struct:
//
//	Limit int `arg:"limit" default:"200" min:"1" doc:"Most lines to return."`
//	Path string `arg:"path,required" doc:"..."`
//
// A field is a string, int, float64, bool, raw JSON object or slice, or a pointer
// to one, which stays nil if the argument is absent.
type Parameter struct {
	Name        string
	Type        string
	Description string
	Required    bool
	// Default and Minimum are JSON, or empty.
	Default, Minimum string
	Choices          []string

	key   string
	field int
	// items describes the elements of a list of objects.
	items []Parameter
}

func parametersOf(arguments reflect.Type) []Parameter {
	var parameters []Parameter
	for field := range arguments.Fields() {
		name, required := strings.CutSuffix(field.Tag.Get("arg"), ",required")
		parameter := Parameter{
			Name: name, Type: jsonType(field.Type), Description: field.Tag.Get("doc"), Required: required,
			Default: field.Tag.Get("default"), Minimum: field.Tag.Get("min"), Choices: strings.Fields(field.Tag.Get("choices")),
			key: argumentKey(name), field: field.Index[0],
		}
		if parameter.Type == "string" && parameter.Default != "" {
			parameter.Default = `"` + parameter.Default + `"`
		}
		if parameter.Type == "array" && field.Type.Elem().Kind() == reflect.Struct {
			parameter.items = parametersOf(field.Type.Elem())
		}
		parameters = append(parameters, parameter)
	}
	return parameters
}

func jsonType(goType reflect.Type) string {
	switch goType.Kind() {
	case reflect.Pointer:
		return jsonType(goType.Elem())
	case reflect.Int:
		return "integer"
	case reflect.Float64:
		return "number"
	case reflect.Bool:
		return "boolean"
	case reflect.Slice:
		if goType == reflect.TypeFor[jsontext.Value]() {
			return "object"
		}
		return "array"
	}
	return "string"
}

type schema struct {
	Type        string         `json:"type"`
	Description string         `json:"description,omitzero"`
	Default     jsontext.Value `json:"default,omitempty"`
	Minimum     jsontext.Value `json:"minimum,omitempty"`
	Enum        []string       `json:"enum,omitempty"`
	Items       *schema        `json:"items,omitzero"`
	Properties  jsontext.Value `json:"properties,omitzero"`
	Required    []string       `json:"required,omitempty"`
}

// InputSchema is the JSON Schema of the tool's arguments.
func (t *Tool) InputSchema() jsontext.Value { return mustEncode(objectSchema(t.Parameters())) }

func objectSchema(parameters []Parameter) *schema {
	object := &schema{Type: "object", Properties: jsontext.Value("{}")}
	for _, parameter := range parameters {
		property := schema{Type: parameter.Type, Description: parameter.Description, Enum: parameter.Choices}
		if parameter.Default != "" {
			property.Default = jsontext.Value(parameter.Default)
		}
		if parameter.Minimum != "" {
			property.Minimum = jsontext.Value(parameter.Minimum)
		}
		if parameter.items != nil {
			property.Items = objectSchema(parameter.items)
		} else if parameter.Type == "array" {
			property.Items = &schema{Type: "string"}
		}
		object.Properties = joinObjects(object.Properties, mustEncode(map[string]schema{parameter.Name: property}))
		if parameter.Required {
			object.Required = append(object.Required, parameter.Name)
		}
	}
	return object
}

// mustEncode encodes a value of our own making. Bytes that are not UTF-8, as a file name may have, become U+FFFD.
func mustEncode(value any) jsontext.Value {
	encoded, err := json.Marshal(value, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		panic(err)
	}
	return encoded
}

// joinObjects appends the members of one compact JSON object to another's.
func joinObjects(first, second jsontext.Value) jsontext.Value {
	switch {
	case len(second) == len("{}"):
		return first
	case len(first) == len("{}"):
		return second
	}
	return append(append(first[:len(first)-1], ','), second[1:]...)
}
