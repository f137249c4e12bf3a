package datadir

import (
	"errors"
	"path/filepath"

	"github.com/terragrunt/terragrunt/internal/base/fsread"
	"github.com/terragrunt/terragrunt/internal/module/cache"
	"github.com/terragrunt/terragrunt/internal/unit/initrecord"
	"github.com/terragrunt/terragrunt/util"
)

// This file carries a unit's workspace and backend from one of its data folders to another.

// InheritableSelections returns the workspaces that are selected in a unit's former data folders, in their order. It
// returns none once dir has a selection of its own, or has been initialised.
func InheritableSelections(dir string, formers []string) []string {
	var selected []string
	for _, former := range formers {
		if HasSelection(former) {
			selected = append(selected, Selected(former))
		}
	}
	if selected == nil || HasSelection(dir) || !IsNew(dir) {
		return nil
	}
	return selected
}

// CopySelection gives a folder that has no selection that of another.
func CopySelection(from, to string) error { return copyMissing(from, to, selectionFile) }

// CopyBackend gives a folder that has no backend what another has recorded of its own.
func CopyBackend(from, to string) error {
	record := initrecord.Read(from).OfBackend()
	record.Inherited = true
	return errors.Join(record.Write(to), copyMissing(from, to, backendFile, cache.TypedStateName))
}

// Move takes the selected workspace from one data folder to that of the same unit at its new path, unitDir. The two
// may be one. The records of the backend go along, unless the state has moved: then they are dropped.
func Move(from, to, unitDir string, stateHasMoved bool) error {
	last := initrecord.Read(from)
	if last.UnitDir == unitDir {
		// The unit has run at its new path since.
		return nil
	}
	names := []string{selectionFile, cache.TypedStateName, backendFile}
	if stateHasMoved {
		names = names[:1]
	} else if HasBackend(from) && last.UnitDir != "" && (from == to || !HasBackend(to)) {
		last.UnitDir = unitDir
		if err := last.OfBackend().Write(to); err != nil {
			return err
		}
	}
	if err := copyMissing(from, to, names...); err != nil {
		return err
	}
	if stateHasMoved && initrecord.Read(to).UnitDir == last.UnitDir {
		// A run that was stopped at the new path has inherited the record of where the state was.
		if err := remove(to, backendFile, initrecord.FileName); err != nil {
			return err
		}
	}
	var outdated []string
	if from != to {
		outdated = append(outdated, selectionFile, cache.TypedStateName)
	}
	if from != to || stateHasMoved {
		outdated = append(outdated, backendFile, initrecord.FileName)
	}
	return remove(from, outdated...)
}

// copyMissing copies those of some files that one folder has and the other lacks.
func copyMissing(from, to string, names ...string) error {
	for _, name := range names {
		if !has(from, name) || has(to, name) {
			continue
		}
		content, err := fsread.File(filepath.Join(from, name))
		if err == nil {
			err = util.WriteFile(filepath.Join(to, name), content, 0o600)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
