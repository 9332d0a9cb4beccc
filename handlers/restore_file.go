package handlers

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"

	"stet/guard/fault"
	"stet/handlers/change"
)

var _ = declarePlanner(Tool{
	Name:        "restore_file",
	Description: "Bring a file back from the trash. It never overwrites.",
	Returns:     "`{path, backup_path, restored, size}`.",
	Risk:        change.Medium,
}, restoreFile)

type restoreFileArguments struct {
	BackupPath string `arg:"backup_path,required" doc:"From delete_file or list_trash."`
	To         string `arg:"to" doc:"Where to put it. Default: where it was."`
}

type restoreFileResult struct {
	Path       string `json:"path"`
	BackupPath string `json:"backup_path"`
	Restored   bool   `json:"restored"`
	Size       int64  `json:"size"`
}

func restoreFile(_ context.Context, call *Call, args *restoreFileArguments) (*change.Plan, error) {
	trashed, err := trashedFiles(call)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(trashed, func(file trashedFile) bool { return filepath.Base(file.BackupPath) == filepath.Base(args.BackupPath) })
	if i < 0 {
		if _, err := call.Scope.ResolveEntry(args.BackupPath); err != nil {
			return nil, err
		}
		return nil, fault.New(fault.NotFound, "%s is not in the trash", args.BackupPath).WithHint("list_trash gives each file's backup_path.")
	}
	file := trashed[i]
	to, err := call.LocateEntry(cmp.Or(args.To, file.Path))
	if err != nil {
		return nil, err
	}
	if file.wasSecret && !file.backup.Secret() {
		call.Draft().Warn("%s may hold secrets.", call.Scope.Name(file.Path))
	}
	if err = call.Draft().Rename(file.backup, to, false); fault.Is(err, fault.AlreadyExists) {
		err = fault.From(err).WithHint("Give another path as to.")
	}
	return &change.Plan{Title: "Restore " + to.String() + " from the trash", Result: func(*change.Draft) any {
		return restoreFileResult{to.String(), call.Scope.Name(file.BackupPath), true, file.Size}
	}}, err
}
