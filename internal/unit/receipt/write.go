package receipt

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"strings"
	"time"

	"github.com/terragrunt/terragrunt/internal/tf/tfargs"
	"github.com/terragrunt/terragrunt/internal/tf/tfcode"
	"github.com/terragrunt/terragrunt/internal/tf/tfstate"
	"github.com/terragrunt/terragrunt/internal/unit/command"
	"github.com/terragrunt/terragrunt/internal/unit/load"
	"github.com/terragrunt/terragrunt/internal/unit/manifest"
	"github.com/terragrunt/terragrunt/internal/unit/steps"
	"github.com/terragrunt/terragrunt/internal/unit/unitstate"
	"github.com/terragrunt/terragrunt/remote"
)

// Draft is what a unit is made from, as it was before Terraform started.
type Draft struct {
	unit *load.Unit
	// entries are nil if that cannot be told.
	entries   manifest.Entries
	ephemeral []string
	// unpinned says why the entries lack the version of the source or the binary, or is nil.
	unpinned error
	// left is the state as it was before the after hooks, if the unit has any. It is empty if it could not be read.
	left []byte
}

// NewDraft takes the manifest of a loaded unit, before its run folder is filled.
func NewDraft(ctx context.Context, u *load.Unit, typed tfargs.Command) *Draft {
	if u.SkipsHooks(steps.ReadConfig, steps.Fetch, "init", "plan", "apply") || u.OutputsWithheld() {
		u.Log.Debugf("This unit gets no receipt, since it runs without its hooks or its dependencies' outputs")
		return &Draft{unit: u}
	}
	entries, err := manifest.Take(ctx, u, typed)
	if err != nil {
		u.Log.Warnf("This unit gets no receipt, since what it is made from cannot be told: %v", err)
		entries = nil
	}
	return &Draft{unit: u, entries: entries}
}

// Settle follows the filling of the run folder. It has the runner's plans record the manifest.
func (d *Draft) Settle(ctx context.Context, runner *command.Runner, typed tfargs.Command) {
	if d.entries == nil {
		return
	}
	module, moduleErr := runner.Dir.Module()
	// The cache may hold either version of a file that was edited meanwhile.
	if now, err := manifest.Take(ctx, d.unit, typed); errors.Join(err, moduleErr) != nil || !maps.Equal(now, d.entries) {
		d.unit.Log.Debugf("This unit gets no receipt, since its files have changed while they were copied")
		d.entries = nil
		return
	}
	d.ephemeral = module.EphemeralVariables()
	d.entries = d.entries.Without(d.ephemeral)
	d.unpinned = addVersions(ctx, d.unit, d.entries, true)
	if len(d.unit.HooksToRun("apply").After) > 0 {
		runner.Applied = func(ctx context.Context) {
			d.left = []byte{}
			if store, err := openStore(ctx, d.unit, typed); err == nil {
				document, _ := store.Read(ctx, store.Workspace) // Write reports a state that cannot be read.
				d.left = append(d.left, document...)
			}
		}
	}
	runner.Seal = func(plan tfargs.Command) string {
		// A reviewed apply may plan again, with the variables of the reviewed plan.
		entries, err := manifest.Take(ctx, d.unit, plan)
		if err != nil || !isWhole(asRead(d.unit, plan)) {
			return ""
		}
		entries["binary"], entries["source"] = d.entries["binary"], d.entries["source"]
		if len(entries.Without(d.ephemeral).Differing(d.entries)) > 0 {
			return ""
		}
		return salt(rand.Text()).seal(d.entries)
	}
}

// Remove removes the receipt of the state that a command is about to change.
func Remove(ctx context.Context, u *load.Unit, typed tfargs.Command) error {
	store, err := openStore(ctx, u, typed)
	if err != nil {
		return nil //nolint:nilerr // Such a state has no receipt that would count.
	}
	return store.RemoveReceipt(ctx, store.Workspace)
}

// Write follows an apply that has succeeded. It writes a receipt if the unit now is all that the draft says.
func (d *Draft) Write(ctx context.Context, runner *command.Runner, typed tfargs.Command, applied command.Result) error {
	planSalt, _, _ := strings.Cut(applied.Manifest, ":")
	if d.entries == nil || applied.Ignored != nil || !isWhole(asRead(d.unit, typed)) ||
		applied.Saved && applied.Manifest != salt(planSalt).seal(d.entries) {
		return nil
	}
	store, err := openStore(ctx, d.unit, typed)
	if err != nil {
		d.unit.Log.WarnOnce("no receipt: "+err.Error(), "This unit gets no receipt: %v", err)
		return nil
	}
	document, err := store.Read(ctx, store.Workspace)
	if errors.Is(err, remote.ErrNoState) {
		return nil
	} else if err == nil {
		_, err = tfstate.Parse(document)
	}
	module, moduleErr := runner.Dir.Module()
	if err := errors.Join(err, moduleErr); err != nil {
		return fmt.Errorf("reading the state back: %w", err)
	}
	if d.left != nil && !bytes.Equal(d.left, document) {
		// The lock is free while hooks run, so this may be another job's work.
		d.unit.Log.Infof("This unit gets no receipt, since its state has been written during its hooks")
		return nil
	}
	s := salt(rand.Text())
	receipt := Receipt{
		FormatVersion: formatVersion, Time: time.Now().UTC(), Salt: s, State: s.of(document), Entries: s.ofEach(d.entries),
		Lock: s.of(lockedVersions(filepath.Join(runner.Dir.Run, tfcode.LockFile))), Ephemeral: d.ephemeral,
	}
	if !unitstate.OutputReadsAnother(d.unit, typed, module) {
		receipt.Outputs = module.Outputs
	}
	if why := cmp.Or(d.unpinned, d.entries.CheckCovers(runner.Dir, typed)); why != nil {
		receipt.NeverSkipped = d.unit.Log.Shown(why.Error())
	}
	text, err := json.Marshal(receipt)
	if err != nil {
		return err
	}
	return store.WriteReceipt(ctx, store.Workspace, append(text, '\n'))
}
