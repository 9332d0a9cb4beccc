// Package commands tests run_command and job through the built binary, on Linux.
package commands
