package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"github.com/terragrunt/terragrunt/internal/base/fsread"
	"github.com/terragrunt/terragrunt/internal/cloud/backend"
	"github.com/terragrunt/terragrunt/util"
)

const localStateFile = "terraform.tfstate"

type localBackend struct {
	path, workspaceDir string
}

func openLocal(config reader) localBackend {
	kind := backend.KindOf("local")
	return localBackend{
		path:         util.Abs(config.dir, cmp.Or(config.text("path"), kind.Default("path"))),
		workspaceDir: util.Abs(config.dir, cmp.Or(config.text("workspace_dir"), kind.Default("workspace_dir"))),
	}
}

func (b localBackend) file(workspace string) string {
	if isDefault(workspace) {
		return b.path
	}
	return filepath.Join(b.workspaceDir, workspace, localStateFile)
}

func (b localBackend) Read(_ context.Context, workspace string) ([]byte, error) {
	path := b.file(workspace)
	// Terraform rewrites the file in place, so a lock at either end of the read makes it suspect.
	lock := lockInfoOf(path)
	wasLocked := util.IsFile(lock)
	state, err := fsread.File(path)
	if wasLocked || util.IsFile(lock) {
		return nil, fmt.Errorf("%s is locked", path)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%w at %s", ErrNoState, path)
	}
	return state, err
}

func (localBackend) Exists(context.Context) (bool, error)       { return true, nil }
func (localBackend) Bootstrap(context.Context, Bootstrap) error { return nil }
func (localBackend) Versioned(context.Context) (bool, error)    { return false, nil }
func (localBackend) MoveTo(context.Context, Backend) error      { return ErrUnsupported }
func (localBackend) Bucket() string                             { return "" }
func (b localBackend) String() string                           { return b.path }

func (localBackend) Delete(context.Context) error {
	return fmt.Errorf(`backend "local" is %w`, ErrUnmanaged)
}

// lockInfoOf returns the file that Terraform keeps beside a state while it holds the lock.
func lockInfoOf(state string) string {
	return filepath.Join(filepath.Dir(state), "."+filepath.Base(state)+".lock.info")
}
