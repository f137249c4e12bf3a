package unit

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/terragrunt/terragrunt/util"
)

const (
	nullInputsFile  = ".terragrunt-null-vars.auto.tfvars.json"
	largeInputsFile = ".terragrunt-large-vars.auto.tfvars.json"
	// varFilesLock, in the data folder, is shared by every process whose Terraform may read those files.
	varFilesLock = ".terragrunt-vars.lock"
)

// withVarFiles runs an action while the inputs that cannot go through the environment lie in the run folder.
// The last process to leave removes them, and one that a killed process left is removed before it can be read.
func (u *Unit) withVarFiles(ctx context.Context, c *call, action func() error) (err error) {
	files := map[string]map[string]cty.Value{
		filepath.Join(u.place.Run, nullInputsFile):  c.inputs.null,
		filepath.Join(u.place.Run, largeInputsFile): c.inputs.large,
	}
	involved := false
	for path, values := range files {
		involved = involved || len(values) > 0 || util.IsFile(path)
	}
	if !involved {
		return action()
	}
	if err := os.MkdirAll(c.dataDir, 0o755); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(c.dataDir, varFilesLock))
	removeIfAlone := func() error {
		alone, err := lock.TryLock()
		for path := range files {
			if !alone {
				break
			}
			if removeErr := os.Remove(path); !errors.Is(removeErr, fs.ErrNotExist) {
				err = errors.Join(err, removeErr)
			}
		}
		return errors.Join(err, lock.Unlock())
	}
	if err := removeIfAlone(); err != nil {
		return err
	}
	if _, err := lock.TryRLockContext(ctx, 10*time.Millisecond); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, lock.Unlock(), removeIfAlone()) }()
	for path, values := range files {
		if len(values) == 0 {
			continue
		}
		if err := writeVarFile(path, values); err != nil {
			return err
		}
	}
	return action()
}

func writeVarFile(path string, values map[string]cty.Value) error {
	text, err := ctyjson.SimpleJSONValue{Value: cty.ObjectVal(values)}.MarshalJSON()
	if err != nil {
		return err
	}
	return util.WriteFile(path, text, 0o600)
}
