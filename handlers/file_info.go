package handlers

import (
	"context"

	"stet/guard/fault"
)

const maxCountedBytes = 2 << 20

var _ = declareReader(Tool{
	Name:        "file_info",
	Description: "Check whether a path exists, and get its size, line count, time and kind without reading it.",
	Returns: "`{path, exists, size, lines, modified, is_binary, is_dir, unsaved}`; `modified` is in milliseconds. A missing path gives only `path` and `exists: false`. " +
		"There is no `lines` for a binary file or one over 2 MiB. Binary means a NUL in the first 8 KiB, unless a byte-order mark says UTF-16.",
}, fileInfo)

type fileInfoArguments struct {
	Path string `arg:"path,required" doc:"A file or directory."`
}

type fileInfoResult struct {
	Path     string `json:"path"`
	Exists   bool   `json:"exists"`
	Size     int64  `json:"size"`
	Lines    *int   `json:"lines,omitzero"`
	Modified *int64 `json:"modified,omitzero"`
	IsBinary bool   `json:"is_binary"`
	IsDir    bool   `json:"is_dir"`
	Unsaved  bool   `json:"unsaved,omitzero"`
}

type missingResult struct {
	Path   string `json:"path"`
	Exists bool   `json:"exists"`
}

func fileInfo(ctx context.Context, call *Call, args *fileInfoArguments) (any, error) {
	path, err := call.Locate(args.Path)
	if err != nil {
		return nil, err
	}
	result := &fileInfoResult{Path: path.String(), Exists: true}
	stream, err := call.Workspace.Stream(path, call.encodingChoice(""))
	if fault.Is(err, fault.NotFound) || fault.Is(err, fault.NotADirectory) {
		return missingResult{Path: path.String()}, nil
	}
	if err != nil { // a directory, a special file, or one that may not be read
		info, err := path.Lstat()
		if err != nil {
			return nil, err
		}
		result.Size, result.Modified, result.IsDir = info.Size(), new(info.ModTime().UnixMilli()), info.IsDir()
		return result, nil
	}
	defer stream.Close()
	result.Size, result.IsBinary, result.Unsaved = stream.Size, stream.Binary, stream.Unsaved
	if stream.Info != nil {
		result.Modified = new(stream.Info.ModTime().UnixMilli())
	}
	if stream.Binary || stream.Size > maxCountedBytes {
		return result, nil
	}
	summary, err := stream.EachText(ctx, func([]byte) {})
	result.Lines = &summary.Lines
	return result, err
}
