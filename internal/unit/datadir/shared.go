package datadir

import (
	"fmt"
	"path/filepath"

	"github.com/terragrunt/terragrunt/internal/base/digest"
	"github.com/terragrunt/terragrunt/internal/base/envlist"
	"github.com/terragrunt/terragrunt/internal/unit/initrecord"
)

// An absolute TF_DATA_DIR holds one unit's backend, workspace and modules. In a run over many, each unit gets a folder
// of its own below it.

// Own returns the data folder that a unit has below an absolute TF_DATA_DIR in a run over many.
func Own(shared, unitDir string) string {
	return filepath.Join(shared, "terragrunt-units", digest.Of([]byte(unitDir))[:16])
}

// WithOwn returns an environment with Own in the place of an absolute TF_DATA_DIR.
func WithOwn(env map[string]string, unitDir string) map[string]string {
	shared := env["TF_DATA_DIR"]
	if !filepath.IsAbs(shared) {
		return env
	}
	return envlist.With(env, map[string]string{"TF_DATA_DIR": Own(shared, unitDir)})
}

// Counterpart returns the other data folder that a unit has under an absolute TF_DATA_DIR, alone or in a run over many,
// if that was last initialised for it. Otherwise it returns "".
func Counterpart(env map[string]string, dir, unitDir string) string {
	shared := env["TF_DATA_DIR"]
	if !filepath.IsAbs(shared) {
		return ""
	}
	other := Own(shared, unitDir)
	if dir == other {
		other = shared
	}
	if initrecord.Read(other).UnitDir != unitDir {
		return ""
	}
	return other
}

// CheckForOne refuses a command on one unit if a run over many has selected another workspace for it than the one
// that an absolute TF_DATA_DIR has.
func CheckForOne(env map[string]string, unitDir string) error {
	dir := env["TF_DATA_DIR"]
	if !filepath.IsAbs(dir) || env["TF_WORKSPACE"] != "" {
		return nil
	}
	if inRuns := Selected(Own(dir, unitDir)); inRuns != "default" && inRuns != Selected(dir) {
		return fmt.Errorf("a run over many units has selected the workspace %s for %s, but TF_DATA_DIR has %s selected; "+
			"set TF_WORKSPACE, or give TF_DATA_DIR a relative path", inRuns, unitDir, Selected(dir))
	}
	return nil
}

// CheckForMany refuses a run over many units while an absolute TF_DATA_DIR has a workspace selected, which the units'
// own folders below it would lack.
func CheckForMany(env map[string]string) error {
	dir := env["TF_DATA_DIR"]
	if !filepath.IsAbs(dir) || env["TF_WORKSPACE"] != "" || Selected(dir) == "default" {
		return nil
	}
	return fmt.Errorf("TF_DATA_DIR is %s, which belongs to one unit and has the workspace %s selected; "+
		"for a run over many units, set TF_WORKSPACE or give TF_DATA_DIR a relative path", dir, Selected(dir))
}
