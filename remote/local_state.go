package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"runtime"

	"github.com/terragrunt/terragrunt/internal/base/fswrite"
	"github.com/terragrunt/terragrunt/internal/cloud/backend"
	"github.com/terragrunt/terragrunt/internal/cloud/transfer"
	"github.com/terragrunt/terragrunt/util"
)

// This file makes a local backend a transfer.States.

func (b localBackend) Workspaces(context.Context) ([]string, error) {
	workspaces := []string{backend.DefaultWorkspace}
	entries, err := os.ReadDir(b.workspaceDir)
	if errors.Is(err, fs.ErrNotExist) {
		return workspaces, nil
	}
	for _, entry := range entries {
		if entry.IsDir() && !isDefault(entry.Name()) {
			workspaces = append(workspaces, entry.Name())
		}
	}
	return workspaces, err
}

func (b localBackend) State(workspace string, _ transfer.Holder) transfer.State {
	return &localState{receiptOf: receiptOf{b, workspace}, path: b.file(workspace)}
}

// localState is locked through its open file, so a lock ends with the process.
type localState struct {
	receiptOf
	path string
	// held is nil unless we have the lock. Closing any other handle of the file would drop that.
	held *os.File
}

func (s *localState) String() string { return s.path }

// Read takes a workspace that is only a folder for an empty state, so that it is moved too.
func (s *localState) Read(context.Context) ([]byte, bool, error) {
	if s.held != nil {
		content, err := io.ReadAll(io.NewSectionReader(s.held, 0, math.MaxInt64))
		return content, err == nil, err
	}
	content, err := os.ReadFile(s.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, !isDefault(s.workspace) && util.IsDir(filepath.Dir(s.path)), nil
	}
	return content, err == nil, err
}

func (s *localState) IsLocked(context.Context) (bool, error) {
	return util.IsFile(lockInfoOf(s.path)), nil
}

func (s *localState) Lock(context.Context) error {
	file, err := os.OpenFile(s.path, os.O_RDWR, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	if err := lockAsTerraform(file); err != nil {
		return errors.Join(err, file.Close())
	}
	s.held = file
	return nil
}

func (s *localState) Unlock(context.Context) error {
	file := s.held
	s.held = nil
	if file == nil {
		return nil
	}
	return file.Close()
}

func (s *localState) Create(ctx context.Context, content []byte) error {
	if _, err := os.Lstat(s.path); err == nil {
		return fmt.Errorf("%s: %w", s.path, fs.ErrExist)
	}
	if err := util.WriteFile(s.path, content, 0o600); err != nil {
		return err
	}
	if err := s.Lock(ctx); err != nil {
		return err
	}
	// The original is about to go, so the copy must outlast a power cut.
	return s.held.Sync()
}

func (s *localState) Remove(ctx context.Context) error {
	if runtime.GOOS == "windows" {
		// It deletes no file that is open.
		_ = s.Unlock(ctx)
	}
	if err := fswrite.RemoveIfExists(s.path); err != nil {
		return err
	}
	if !isDefault(s.workspace) {
		_ = os.Remove(filepath.Dir(s.path)) // It stays if it has other files.
	}
	return s.Unlock(ctx)
}

// HandOver moves Terraform's backup too.
func (s *localState) HandOver(ctx context.Context, to transfer.State) {
	s.receiptOf.HandOver(ctx, to)
	if other, isLocal := to.(*localState); isLocal && !util.IsFile(other.path+".backup") {
		_ = os.Rename(s.path+".backup", other.path+".backup")
	}
}
