package command

import (
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/terragrunt/terragrunt/internal/module/cache"
	"github.com/terragrunt/terragrunt/internal/tf/tfargs"
	"github.com/terragrunt/terragrunt/util"
)

// handoverFile, in the data folder, holds the inputs that no command line can.
const handoverFile = "terragrunt-inputs.tfvars.json"

// Handover is all that another program needs to run a Terraform command for a unit.
type Handover struct {
	Binary, Dir, DataDir string
	// Env has no TF_VAR_ variable: Vars has them, by the name of the Terraform variable.
	Env, Vars map[string]string
	// Args are the words of extra_arguments, after a -var-file for the inputs that no -var can hold.
	Args []string
}

// HandOver runs the automatic init for a command if one is needed, and returns what the command would be run with.
func (r *Runner) HandOver(ctx context.Context, command string) (*Handover, error) {
	c, err := r.start(ctx, tfargs.Parse([]string{command}), Options{})
	if err != nil {
		return nil, err
	}
	if err := c.check(); err != nil {
		return nil, err
	}
	err = r.Unit.Retries.Require(ctx, func() error { return c.inUse(ctx, func() error { return c.autoInit(ctx) }) })
	if err != nil {
		return nil, err
	}
	h := &Handover{Dir: c.dir, DataDir: c.dataDir, Env: map[string]string{}, Vars: map[string]string{}, Args: c.Args()}
	if h.Binary, err = r.Unit.Binary().Path(); err != nil {
		return nil, err
	}
	// Vars will be passed as -var, which wins over everything, so what inputs must yield to is left out of it.
	overridden := c.overridden()
	for name, value := range c.env {
		variable, isVariable := strings.CutPrefix(name, variablePrefix)
		_, isNull := c.inputs.null[variable]
		_, inFile := c.inputs.inFile[variable]
		switch {
		case !isVariable:
			h.Env[name] = value
		case declared(c.module, variable) != nil && !overridden[variable] && !isNull && !inFile:
			h.Vars[variable] = value
		}
	}
	// In a run, the automatic files that Terraform loads after ours win over a null.
	later := slices.DeleteFunc(automaticFiles(c.dir).Flags(), func(flag string) bool {
		return flag < "-var-file="+cache.NullInputsName || !strings.Contains(flag, ".auto.tfvars")
	})
	for name := range namesSetBy(tfargs.Parse([]string{"plan"}).With(later...), c.dir) {
		delete(c.inputs.null, name)
	}
	maps.Copy(c.inputs.inFile, c.inputs.null)
	text, err := varFileText(c.inputs.inFile)
	if text == nil {
		return h, err
	}
	path := filepath.Join(c.dataDir, handoverFile)
	h.Args = append([]string{"-var-file=" + path}, h.Args...)
	return h, util.WriteFile(path, text, 0o600)
}
