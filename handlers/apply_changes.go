package handlers

import (
	"context"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"

	"stet/guard/fault"
	"stet/handlers/change"
)

const maxBatchChanges = 1000

var _ = declarePlanner(Tool{
	Name:        "apply_changes",
	Description: "Make several edits, in one file or many, with one review. Later changes see earlier ones, and all land or none does.",
	Returns:     "`{files: [{path, action, old_path, hash}], count, diff}`, for what really landed. A failure carries the `index` of the change that caused it.",
	Risk:        change.Medium,
}, applyChanges)

type applyChangesArguments struct {
	Changes []struct {
		Tool      string         `arg:"tool,required" choices:"write_file patch_file append_file rename_file delete_file"`
		Arguments jsontext.Value `arg:"arguments,required" doc:"That tool's arguments."`
	} `arg:"changes,required" doc:"Up to 1000 calls, in order."`
}

type landedFile struct {
	Path    string        `json:"path"`
	Action  change.Action `json:"action"`
	OldPath string        `json:"old_path,omitzero"`
	Hash    string        `json:"hash,omitzero"`
}

type landedFiles struct {
	Files   []landedFile `json:"files"`
	Count   int          `json:"count"`
	Changed bool         `json:"changed"`
	Undid   string       `json:"undid,omitzero"`
}

func applyChanges(ctx context.Context, call *Call, args *applyChangesArguments) (*change.Plan, error) {
	switch count := len(args.Changes); {
	case count == 0:
		return nil, fault.New(fault.InvalidArgument, "changes is empty").WithHint("Give at least one {tool, arguments}.")
	case count > maxBatchChanges:
		return nil, fault.New(fault.TooLarge, "changes has %d entries, and the limit is %d", count, maxBatchChanges).WithHint("Split it into several calls.")
	}
	draft := call.Draft()
	title := ""
	for i, entry := range args.Changes {
		plan, err := Lookup(entry.Tool).edit(call, draft, entry.Arguments)
		if err != nil {
			return nil, inElement("changes", i, err)
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		title = plan.Title
	}
	if len(draft.Steps) > 1 {
		title = fmt.Sprintf("Change %s and %d more", draft.Steps[0].Target(), len(draft.Steps)-1)
	}
	return &change.Plan{Title: title, ShowsDiff: true, Result: func(landed *change.Draft) any { return describeLanded(call, landed) }}, nil
}

func describeLanded(call *Call, landed *change.Draft) landedFiles {
	result := landedFiles{Count: len(landed.Steps), Changed: len(landed.Steps) > 0}
	for _, step := range landed.Steps {
		file := landedFile{Path: step.Target().String(), Action: step.Action}
		if step.Action == change.Rename {
			file.OldPath = call.Scope.Name(step.Path.Abs())
		}
		if step.After != nil && !step.Secret {
			file.Hash = hashFor(step.Path, step.After)
		}
		result.Files = append(result.Files, file)
	}
	return result
}
