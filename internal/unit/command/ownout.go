package command

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/terragrunt/terragrunt/internal/base/fswrite"
	"github.com/terragrunt/terragrunt/internal/module/cache"
	"github.com/terragrunt/terragrunt/internal/tf/plans"
	"github.com/terragrunt/terragrunt/internal/tf/tfargs"
	"github.com/terragrunt/terragrunt/internal/unit/load"
	"github.com/terragrunt/terragrunt/util"
)

// This file is about an -out of extra_arguments or TF_CLI_ARGS that does not get the plan: --out-dir has the last word,
// or the user has not asked for a plan at all. The hooks after the plan look for it there all the same.

// isOutDirs reports whether a command saves its plan where --out-dir says.
func isOutDirs(u *load.Unit, typed tfargs.Command) bool {
	file, _ := typed.Value("out")
	return file != "" && file == u.Purpose.PlanFile
}

// overruledOut returns the file of such an -out, or "".
func (c *call) overruledOut() string {
	u := c.unit.Unit
	if c.Name != "plan" || c.options.Own || !isOutDirs(u, c.typed) && !c.options.Unasked {
		return ""
	}
	if file := u.Arguments().PlanTarget(c.typed.Without("out")); file != os.DevNull && file != u.Purpose.PlanFile {
		return file
	}
	return ""
}

// lockOut has units that are given one such file take turns at it.
func (c *call) lockOut(ctx context.Context, file string) (unlock func(), err error) {
	return c.runner.Dir.Acquire(ctx, outLock(file), cache.Lock)
}

func outLock(file string) string { return file + ".lent" }

// removeOverruled removes the older plan at that -out, which would be taken for the one that the user now asks for.
func (c *call) removeOverruled(ctx context.Context) error {
	file := c.overruledOut()
	if file == "" || c.options.Unasked {
		return nil
	}
	unlock, err := c.lockOut(ctx, file)
	if err != nil {
		return err
	}
	defer unlock()
	return removeOlderPlan(c.unit.Unit, c.typed.Without("out"))
}

// lentPlan is a plan at that -out, for as long as the hooks run.
type lentPlan struct {
	file string
	// earlier is what the file held before, or nil.
	content, earlier []byte
	unlock           func()
}

// lendToHooks puts a plan there. It cannot be applied, unless it is encrypted.
func (c *call) lendToHooks(ctx context.Context, plan string) (err error) {
	lent := &lentPlan{file: c.overruledOut()}
	if lent.file == "" || len(c.unit.HooksToRun("plan").After) == 0 || !util.IsFile(plan) {
		return nil
	}
	if lent.content, err = plans.ForShowOnly(plan); errors.Is(err, plans.ErrEncrypted) {
		lent.content, err = os.ReadFile(plan)
	}
	if err == nil {
		lent.unlock, err = c.lockOut(ctx, lent.file)
	}
	if err != nil {
		return err
	}
	lent.earlier, _ = os.ReadFile(lent.file) // There is seldom one.
	c.lent = lent
	// A file keeps its mode, and Terraform too leaves that of a new one to the umask.
	return errors.Join(os.MkdirAll(filepath.Dir(lent.file), 0o777), os.WriteFile(lent.file, lent.content, 0o666))
}

// takeBack follows the hooks. It leaves a plan that has been saved there since. Nil does nothing.
func (l *lentPlan) takeBack() error {
	if l == nil {
		return nil
	}
	defer l.unlock()
	if now, err := os.ReadFile(l.file); err == nil && !bytes.Equal(now, l.content) {
		return nil
	}
	if l.earlier == nil {
		return fswrite.RemoveIfExists(l.file)
	}
	return os.WriteFile(l.file, l.earlier, 0o666)
}
