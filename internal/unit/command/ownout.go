package command

import (
	"errors"
	"os"

	"github.com/terragrunt/terragrunt/internal/base/fswrite"
	"github.com/terragrunt/terragrunt/internal/tf/plans"
	"github.com/terragrunt/terragrunt/internal/tf/tfargs"
	"github.com/terragrunt/terragrunt/internal/unit/load"
	"github.com/terragrunt/terragrunt/util"
)

// This file is about an -out of extra_arguments or TF_CLI_ARGS that does not get the plan: --out-dir has the last word,
// or the user has not asked for a plan at all. The hooks after the plan look for it there all the same.

// lentPlan is the file of such an -out while those hooks run.
type lentPlan struct {
	file string
	// earlier is what it is to hold afterwards, or nil.
	earlier []byte
}

// isOutDirs reports whether a command saves its plan where --out-dir says.
func isOutDirs(u *load.Unit, typed tfargs.Command) bool {
	file, _ := typed.Value("out")
	return file != "" && file == u.Purpose.PlanFile
}

// clearConfiguredOut removes the older plan at such an -out, which would be taken for the new one. If the user has
// asked for no plan, it is at most put aside.
func (c *call) clearConfiguredOut() error {
	u, own := c.unit.Unit, c.typed.Without("out")
	if c.options.Own || !isOutDirs(u, c.typed) && !c.options.Unasked {
		return nil
	}
	file := u.Arguments().PlanTarget(own)
	if file == "" || file == os.DevNull || file == u.Purpose.PlanFile {
		return nil
	}
	if !c.options.Unasked {
		if err := removeOlderPlan(u, own); err != nil {
			return err
		}
	}
	if len(u.HooksToRun("plan").After) == 0 {
		return nil
	}
	if err := c.claimPlan(file); err != nil {
		return err
	}
	earlier, _ := os.ReadFile(file) // There is seldom one.
	c.lent = &lentPlan{file, earlier}
	return fswrite.RemoveIfExists(file)
}

// lendToHooks puts a plan at that -out. It cannot be applied, unless it is encrypted.
func (c *call) lendToHooks(plan string) error {
	if c.lent == nil || !util.IsFile(plan) {
		return nil
	}
	content, err := plans.ForShowOnly(plan)
	if errors.Is(err, plans.ErrEncrypted) {
		content, err = os.ReadFile(plan)
	}
	if err != nil {
		return err
	}
	return util.WriteFile(c.lent.file, content, 0o644)
}

// takeBack follows the hooks. Nil does nothing.
func (l *lentPlan) takeBack() error {
	switch {
	case l == nil:
		return nil
	case l.earlier == nil:
		return fswrite.RemoveIfExists(l.file)
	}
	return util.WriteFile(l.file, l.earlier, 0o644)
}
