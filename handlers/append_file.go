package handlers

import "stet/handlers/change"

var _ = declareEditor(Tool{
	Name:        "append_file",
	Description: "Add text to the end of a file of any size, creating it if needed. No newline is added for you.",
	Returns: "`{path, bytes_written, new_size}`. The text takes the file's encoding and CRLF, and lines that another process appends meanwhile survive. " +
		"Past 1 MiB the proposal shows only the added text, and has no `edit`.",
	Risk: change.Medium,
}, appendFile)

type appendFileArguments struct {
	Path    string `arg:"path,required" doc:"The file, relative to the workspace root."`
	Content string `arg:"content,required" doc:"The text to add."`
}

type appendFileResult struct {
	Path         string `json:"path"`
	BytesWritten int64  `json:"bytes_written"`
	NewSize      int64  `json:"new_size"`
}

func appendFile(call *Call, draft *change.Draft, args *appendFileArguments) (*change.Plan, error) {
	path, err := call.Resolve(args.Path)
	if err == nil {
		err = call.checkWriteSize(len(args.Content))
	}
	if err != nil {
		return nil, err
	}
	return &change.Plan{Title: "Append to " + path.String(), Result: func(landed *change.Draft) any {
		result := appendFileResult{Path: path.String(), NewSize: landed.Size(path)}
		if step := landed.Edited(path); step != nil {
			result.BytesWritten = step.NewSize() - step.OldSize()
		}
		return result
	}}, draft.Append(path, []byte(args.Content))
}
