// Package datadir reads and writes what Terraform's data folder says of a unit's state: the selected workspace, the
// record of the backend, and our own notes beside them. Every folder is absolute, and need not exist.
package datadir

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/terragrunt/terragrunt/internal/base/fsread"
	"github.com/terragrunt/terragrunt/internal/base/fswrite"
	"github.com/terragrunt/terragrunt/internal/module/cache"
	"github.com/terragrunt/terragrunt/internal/unit/initrecord"
	"github.com/terragrunt/terragrunt/util"
)

// These files are Terraform's.
const (
	selectionFile = "environment"
	backendFile   = "terraform.tfstate"
)

// read returns the text of a file. Most folders lack most files, and Terraform too takes any failure for that.
func read(dir, name string) string {
	text, _ := fsread.File(filepath.Join(dir, name))
	return string(text)
}

func has(dir, name string) bool { return util.IsFile(filepath.Join(dir, name)) }

func remove(dir string, names ...string) (err error) {
	for _, name := range names {
		err = errors.Join(err, fswrite.RemoveIfExists(filepath.Join(dir, name)))
	}
	return err
}

// Selected returns the workspace that is selected in a folder, which is "default" if none is.
func Selected(dir string) string {
	return cmp.Or(strings.TrimSpace(read(dir, selectionFile)), "default")
}

// Select selects a workspace in a folder that exists. The file may be a link to the selection of another.
func Select(dir, workspace string) error {
	return os.WriteFile(filepath.Join(dir, selectionFile), []byte(workspace), 0o644)
}

// HasSelection reports whether a workspace has ever been selected in a folder.
func HasSelection(dir string) bool { return has(dir, selectionFile) }

// Workspace returns the workspace that a Terraform with this environment and data folder uses.
func Workspace(env map[string]string, dir string) string {
	if named := env["TF_WORKSPACE"]; named != "" {
		return named
	}
	return Selected(dir)
}

// LaterSelection returns the workspace that the unit has selected since in another of its folders, or "".
func LaterSelection(dir string) string { return read(dir, cache.LaterSelectionName) }

// NoteSelection says that the selection in dir is later than those in the unit's former data folders.
func NoteSelection(dir string, formers []string) error {
	err := remove(dir, cache.LaterSelectionName)
	if util.IsDir(dir) && !HasSelection(dir) && !fsread.IsLink(filepath.Join(dir, selectionFile)) {
		// Terraform writes nothing when it is asked for default, which it is in already.
		err = errors.Join(err, Select(dir, "default"))
	}
	for _, former := range formers {
		if former != dir {
			note := filepath.Join(former, cache.LaterSelectionName)
			err = errors.Join(err, util.WriteFile(note, []byte(Selected(dir)), 0o644))
		}
	}
	return err
}

// IsSelection reports whether a file has the name of the one that selects the workspace.
func IsSelection(path string) bool { return filepath.Base(path) == selectionFile }

// HasBackend reports whether a folder has Terraform's record of a backend.
func HasBackend(dir string) bool { return has(dir, backendFile) }

// ForgetBackend removes that record.
func ForgetBackend(dir string) error { return remove(dir, backendFile) }

// IsNew reports whether no init has set a backend up in a folder yet.
func IsNew(dir string) bool { return initrecord.Read(dir).UnitDir == "" }

// TypedState returns the state to which a typed -backend-config has led a folder, or "" if that has the state which
// the configuration names.
func TypedState(dir string) string { return read(dir, cache.TypedStateName) }

// HasTypedState reports whether a folder has a note for TypedState, even an empty one.
func HasTypedState(dir string) bool { return has(dir, cache.TypedStateName) }

// NoteTypedState sets what TypedState returns.
func NoteTypedState(dir, location string) error {
	return util.WriteFile(filepath.Join(dir, cache.TypedStateName), []byte(location), 0o600)
}

// LastPlanRecord returns the path of a copy of the record of the unit's last saved plan, until that is applied.
// It serves once that plan has been moved or copied without its record.
func LastPlanRecord(dir string) string { return filepath.Join(dir, ".terragrunt-last-plan.v1") }
