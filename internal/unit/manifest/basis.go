package manifest

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/terragrunt/terragrunt/config"
	"github.com/terragrunt/terragrunt/internal/base/fsread"
	"github.com/terragrunt/terragrunt/internal/lang/eval"
	"github.com/terragrunt/terragrunt/internal/module/cache"
	"github.com/terragrunt/terragrunt/internal/tf/plans"
	"github.com/terragrunt/terragrunt/internal/tf/tfargs"
	"github.com/terragrunt/terragrunt/internal/tf/tfcode"
	"github.com/terragrunt/terragrunt/internal/unit/load"
	"github.com/terragrunt/terragrunt/internal/unit/steps"
	"github.com/terragrunt/terragrunt/util"
)

// Basis is the manifest of a unit at one moment, sorted by how far each entry counts for a reviewed plan.
type Basis struct {
	taker *taker
	// files, assets and settings are those of a plans.Basis. paths has the place of each file and asset.
	files, assets, settings Entries
	paths                   map[string]string
}

// BasisOf takes the basis of a loaded unit for a plan command. It fetches nothing.
func BasisOf(ctx context.Context, u *load.Unit, plan tfargs.Command) (*Basis, error) {
	t, err := take(ctx, u, plan)
	if err != nil {
		return nil, err
	}
	b := &Basis{taker: t, files: Entries{}, assets: Entries{}, settings: Entries{}, paths: map[string]string{}}
	configured, run := ofConfig(u).Files, ReadWhenRun(u)
	read, tracked := slices.Concat(run.Files, matching(run.Globs)), u.Session.Tracked(ctx, t.top)
	for name, sum := range t.entries {
		path := t.pathOf(name)
		if filepath.IsAbs(strings.TrimPrefix(name, filePrefix)) {
			// A file outside the checkout, as for a secret, lies elsewhere in each job.
			name = filePrefix + filepath.Base(name)
		}
		switch {
		case name == "source":
			b.files["the source"] = sum + t.place.Source.Query
		case path == "":
			b.settings[name] = sum
		case !tracked[path] && tfcode.IsCodeFile(path) && isGenerated(path):
		case tfcode.IsCodeFile(path) || strings.Contains(name, variableMark) || slices.Contains(configured, path),
			tracked[path] && (filepath.Ext(path) != ".md" || slices.Contains(read, path)):
			b.files[name], b.paths[name] = sum, path
		case slices.Contains(read, path) || !isByproduct(filepath.Base(path)):
			b.assets[name], b.paths[name] = sum, path
		}
	}
	if !u.ArgumentsNeedOutputs("plan") {
		b.settings[chosenFiles] = strings.Join(chosenVarFiles(u), "\x00")
	}
	return b, nil
}

// chosenFiles names the setting that has chosenVarFiles. The records of the first release lack it.
const chosenFiles = "the choice of variable files"

// chosenVarFiles returns the files in the folders of a unit and its modules that extra_arguments give a plan. The basis
// has all files of those folders, and of others only those that are named.
func chosenVarFiles(u *load.Unit) []string {
	arguments := u.Arguments()
	arguments.Blocks = arguments.For("plan")
	isMissing := func(file string) bool { return !util.IsFile(util.Abs(u.Dir, file)) }
	for i, block := range arguments.Blocks {
		arguments.Blocks[i].OptionalVarFiles = slices.DeleteFunc(slices.Clone(block.OptionalVarFiles), isMissing)
	}
	files := arguments.VarFiles(u.Dir)
	if len(files) == 0 {
		return nil
	}
	var names []string
	dirs := append([]string{u.Dir}, OfCode(u).Dirs...)
	for _, file := range files {
		if i := slices.IndexFunc(dirs, func(dir string) bool { return util.Within(dir, file) }); i >= 0 {
			names = append(names, util.Rel(dirs[i], file))
		}
	}
	return names
}

func isGenerated(path string) bool {
	content, _ := fsread.File(path) // Its digest has just been taken.
	return cache.IsSigned(content)
}

// Record returns what a plan's record keeps of the basis that was taken before the plan. later is the one after it: a
// file that the plan itself has rewritten is no part of it, unless it is code.
func (b *Basis) Record(later *Basis, module *tfcode.Module) *plans.Basis {
	recorded, inputs := plans.NewBasis(), b.inputs()
	for _, variable := range module.Variables {
		if variable.Ephemeral {
			recorded.Ephemeral = append(recorded.Ephemeral, variable.Name)
		} else {
			recorded.SetInput(variable.Name, inputs[variable.Name])
		}
	}
	for name, sum := range b.files.Without(recorded.Ephemeral) {
		recorded.Files[name] = recorded.Digest(sum)
		if later.files[name] != sum && !tfcode.IsCodeFile(name) {
			recorded.Files[name] = anyContent
		}
	}
	for name, sum := range b.assets {
		if later.assets[name] == sum {
			recorded.Assets[name] = recorded.Digest(sum)
		}
	}
	recorded.Settings = b.settingsFor(recorded)
	return recorded
}

// anyContent stands in a record for the digest of a file that a plan rewrites.
const anyContent = "any"

func (b *Basis) inputs() map[string]cty.Value {
	inputs := map[string]cty.Value{}
	for name, value := range b.taker.unit.Config.Inputs {
		inputs[name] = b.taker.portableValue(value)
	}
	return inputs
}

// settingsFor returns the salted digests of the generated files, and of what else sets one of a record's variables.
func (b *Basis) settingsFor(recorded *plans.Basis) map[string]string {
	settings := map[string]string{}
	for name, sum := range b.settings {
		_, setsVariable := recorded.Inputs[strings.TrimPrefix(strings.TrimPrefix(name, flagPrefix), envPrefix)]
		if name == chosenFiles || strings.HasPrefix(name, generatePrefix) || setsVariable && IsGivenToCommand(name) {
			settings[name] = recorded.Digest(sum)
		}
	}
	return settings
}

// ChangedFiles returns the files that differ from a record's, as the user knows them. Assets count only with
// withAssets, since an apply may rewrite them for its dependents.
func (b *Basis) ChangedFiles(recorded *plans.Basis, withAssets bool) []string {
	u, now := b.taker.unit, b.files.Without(recorded.Ephemeral)
	// Unknown arguments hide their files of variables, and a hook that has not run may be about to write one.
	isPartial := u.ArgumentsNeedOutputs("plan")
	mayAppear := withAssets && u.HasHooks(steps.ReadConfig, steps.Fetch)
	var changed []string
	for name, was := range recorded.Files {
		sum := now[name] + b.assets[name]
		exists := !strings.Contains(name, variableMark) && util.IsFile(b.taker.pathOf(name))
		isGone := sum == "" && !exists && !mayAppear && (!isPartial || !strings.Contains(name, variableMark))
		if was != anyContent && (isGone || sum != "" && was != recorded.Digest(sum)) {
			changed = append(changed, name)
		}
	}
	for name := range now {
		if recorded.Files[name] == "" && recorded.Assets[name] == "" && b.liesInCode(name) {
			changed = append(changed, name)
		}
	}
	for name, was := range recorded.Assets {
		if sum := now[name] + b.assets[name]; withAssets && sum != "" && was != recorded.Digest(sum) {
			changed = append(changed, name)
		}
	}
	slices.Sort(changed)
	return Shown(changed)
}

// liesInCode reports whether a new file counts. One elsewhere may only have been named by an input that was unknown.
func (b *Basis) liesInCode(name string) bool {
	u, path := b.taker.unit, b.paths[name]
	return strings.Contains(name, variableMark) || slices.Contains(ofConfig(u).Files, path) ||
		slices.ContainsFunc(append(Of(u).Dirs, u.Dir), func(dir string) bool { return util.Within(dir, path) })
}

// ChangedInputs returns the inputs that differ from a record's in a part which is known both times.
func (b *Basis) ChangedInputs(recorded *plans.Basis) []string {
	if slices.ContainsFunc(b.taker.unit.Unknowns(eval.Inputs), func(one eval.Unknown) bool { return one.Whole }) {
		return nil
	}
	return recorded.ChangedInputs(b.inputs())
}

// ChangedSettings returns the generate blocks, flags and variables of the environment that differ from a record's, as
// far as they are known.
func (b *Basis) ChangedSettings(recorded *plans.Basis) []string {
	u := b.taker.unit
	return slices.DeleteFunc(Entries(b.settingsFor(recorded)).Differing(recorded.Settings), func(name string) bool {
		if strings.HasPrefix(name, generatePrefix) {
			return !u.Knows(eval.Generate)
		}
		return u.ArgumentsNeedOutputs("plan") || name == chosenFiles && recorded.Settings[name] == ""
	})
}

// ChangedValues is ChangedSettings without the generate blocks for providers and backends, which often name the job.
func (b *Basis) ChangedValues(recorded *plans.Basis) []string {
	return slices.DeleteFunc(b.ChangedSettings(recorded), func(name string) bool {
		return slices.ContainsFunc(b.taker.unit.Config.Generate, func(block config.Generate) bool {
			return name == generatePrefix+block.Name && tfcode.OnlyConnects(block.Path, block.Contents)
		})
	})
}
