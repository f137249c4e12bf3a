package explain

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/terragrunt/terragrunt/config"
	"github.com/terragrunt/terragrunt/internal/base/hclfile"
	"github.com/terragrunt/terragrunt/internal/base/schema"
	"github.com/terragrunt/terragrunt/internal/base/spelling"
	"github.com/terragrunt/terragrunt/internal/lang/eval"
	"github.com/terragrunt/terragrunt/internal/unit/command"
	"github.com/terragrunt/terragrunt/internal/unit/load"
	"github.com/terragrunt/terragrunt/internal/unit/steps"
	"github.com/terragrunt/terragrunt/util"
)

// Contracts checks that units fit their modules and each other. It is safe for concurrent use.
type Contracts struct {
	// Strict makes an error of a mock that does not fit.
	Strict bool
	// offered has what each dependency offers, by configuration file.
	offered util.Memo[string, *offer]
}

// offer is the outputs of a unit, or the offers of a stack's members by label and key. Nil stands for one that cannot
// be told.
type offer struct {
	names   []string
	members map[string]*offer
}

// Check returns the faults of a unit that has been evaluated without outputs.
func (c *Contracts) Check(ctx context.Context, u *load.Unit) hcl.Diagnostics {
	var diags hcl.Diagnostics
	check := func(block config.Dependency, dir string, uses []eval.OutputUse, mockAt func([]string) hcl.Range) {
		var offered *offer
		file, exists := u.Others().Target(util.Abs(dir, block.ConfigPath))
		if block.IsEnabled() && block.ConfigPath != "" && exists {
			var err error
			if offered, err = c.offerOf(ctx, u, file); err != nil {
				diags = append(diags, unreadable(file, err))
			}
		}
		diags = append(diags, c.checkDependency(block, uses, offered, mockAt)...)
	}
	for _, block := range u.Config.Dependency {
		check(block, u.Dir, u.OutputUses(block.Name), func(keys []string) hcl.Range {
			return placeIn(u, append([]string{"dependency", eval.LabelPath(block.Name)[0], "mock_outputs"}, keys...)...)
		})
	}
	for _, read := range u.ReadDependencies() {
		check(read.Dependency, read.Dir, read.Uses(), func([]string) hcl.Range { return read.At })
	}
	return append(diags, checkInputs(ctx, u)...)
}

func unreadable(file string, cause error) *hcl.Diagnostic {
	return problem(hcl.DiagError, hclfile.StartOf(file), "Cannot read the module", "%s.", steps.FirstError(cause))
}

func problem(severity hcl.DiagnosticSeverity, at hcl.Range, summary, format string, args ...any) *hcl.Diagnostic {
	return &hcl.Diagnostic{Severity: severity, Summary: summary, Detail: fmt.Sprintf(format, args...), Subject: &at}
}

func (c *Contracts) offerOf(ctx context.Context, asker *load.Unit, file string) (*offer, error) {
	return c.offered.Do(file, func() (*offer, error) {
		if filepath.Base(file) == eval.StackFile {
			return c.offerOfStack(ctx, asker, file)
		}
		u, err := asker.Others().Open(ctx, load.RefOf(file), asker.Purpose)
		if err != nil || u.Evaluate(eval.Early|load.PlaceParts) != nil || !u.Knows(eval.Source) {
			return nil, nil //nolint:nilerr // The check of that unit reports it.
		}
		found, err := codeOf(ctx, u)
		if err != nil || found.isPartial {
			return nil, err
		}
		return &offer{names: found.outputs}, nil
	})
}

func (c *Contracts) offerOfStack(ctx context.Context, asker *load.Unit, file string) (*offer, error) {
	stack, err := asker.Others().Stack(ctx, load.RefOf(file), asker.Purpose)
	if err != nil {
		return nil, nil //nolint:nilerr // The check of that stack reports it.
	}
	all := &offer{members: map[string]*offer{}}
	for _, member := range stack.Members {
		var own *offer
		if util.IsFile(member.File()) {
			if own, err = c.offerOf(ctx, asker, member.File()); err != nil {
				return nil, err
			}
		}
		all.add(eval.LabelPath(member.Label), own)
	}
	for _, label := range slices.Concat(slices.Collect(maps.Values(stack.Expanded))...) {
		if _, hasElements := all.members[label]; !hasElements {
			all.add([]string{label}, &offer{members: map[string]*offer{}})
		}
	}
	return all, nil
}

func (o *offer) add(path []string, member *offer) {
	if _, taken := o.members[path[0]]; !taken {
		o.names, o.members[path[0]] = append(o.names, path[0]), &offer{members: map[string]*offer{}}
	} else if len(path) == 1 {
		member = nil // A unit and a stack have this label.
	}
	if len(path) == 1 {
		o.members[path[0]] = member
	} else if inner := o.members[path[0]]; inner != nil && inner.members != nil {
		inner.add(path[1:], member)
	}
}

// find returns as many of the keys as name one output, and the offer that lacks the last of them, or nil.
func (o *offer) find(keys []string) (output []string, lacking *offer) {
	for i, key := range keys {
		switch {
		case o == nil:
			return keys[:i+1], nil
		case !slices.Contains(o.names, key):
			return keys[:i+1], o
		case o.members == nil:
			return keys[:i+1], nil
		}
		o = o.members[key]
	}
	return keys, nil
}

// checkDependency checks the uses and the mocks of one block. mockAt returns the place of the mock with some keys.
func (c *Contracts) checkDependency(
	block config.Dependency, uses []eval.OutputUse, offered *offer, mockAt func([]string) hcl.Range,
) hcl.Diagnostics {
	var diags hcl.Diagnostics
	ofMocks := hcl.DiagWarning
	if c.Strict {
		ofMocks = hcl.DiagError
	}
	for _, use := range uses {
		output, lacking := offered.find(use.Keys)
		name := strings.Join(output, ".")
		if _, isMocked := schema.At(block.MockOutputs, output); lacking != nil && !steps.IsTrue(block.SkipOutputs) {
			diags = append(diags, problem(hcl.DiagError, use.At, "No such output", "The dependency %s has no output %s.%s",
				block.Name, name, spelling.Hint(output[len(output)-1], lacking.names)))
		} else if schema.IsMapping(block.MockOutputs) && !isMocked {
			diags = append(diags, problem(ofMocks, use.At, "Output without a mock",
				"The mock_outputs of the dependency %s lack %s, so this fails wherever they stand in.", block.Name, name))
		}
	}
	var checkMocks func(mocks cty.Value, o *offer, path []string)
	checkMocks = func(mocks cty.Value, o *offer, path []string) {
		if o == nil || !schema.IsMapping(mocks) {
			return
		}
		for _, key := range slices.Sorted(maps.Keys(mocks.AsValueMap())) {
			inner := append(slices.Clip(path), key)
			if slices.Contains(o.names, key) {
				checkMocks(mocks.AsValueMap()[key], o.members[key], inner)
				continue
			}
			at := mockAt(inner)
			diags = append(diags, problem(ofMocks, at, "Mock without an output", "The dependency %s has no output %s.%s",
				block.Name, strings.Join(inner, "."), spelling.Hint(key, o.names)))
		}
	}
	checkMocks(block.MockOutputs, offered, nil)
	return diags
}

func checkInputs(ctx context.Context, u *load.Unit) hcl.Diagnostics {
	if len(u.Config.Inputs) == 0 || !u.Knows(eval.Source) {
		return nil
	}
	found, err := codeOf(ctx, u)
	if err != nil {
		return hcl.Diagnostics{unreadable(u.File, err)}
	}
	var diags hcl.Diagnostics
	for name, value := range u.Config.Inputs {
		declared := found.variables[name]
		if declared.typeExpr == nil {
			continue
		}
		err := command.CheckType(value, declared.Variable, declared.typeExpr)
		if err != nil && len(command.Overriders(u, found.dirs, name)) == 0 {
			if declared.Sensitive {
				u.Log.Secrets().AddValue(value)
			}
			diags = append(diags, problem(hcl.DiagError, placeIn(u, "inputs", name), "Input of the wrong type",
				"The input %s of %s does not fit its variable (%s:%d): %v.", name, u.Dir, declared.file, declared.line, err))
		}
	}
	return diags
}

// placeIn returns the first line on the way to a value.
func placeIn(u *load.Unit, address ...string) hcl.Range {
	if origins := u.Trace(address...).Origins; len(origins) > 0 {
		return origins[0].Range
	}
	return hclfile.StartOf(u.File)
}

// CheckDependencies returns an error for each enabled dependency of an evaluated unit whose path holds neither a unit
// nor a stack, and that no stack would generate.
func CheckDependencies(ctx context.Context, u *load.Unit) hcl.Diagnostics {
	var diags hcl.Diagnostics
	for _, edge := range u.Edges(u.Config) {
		if _, exists := u.Others().Target(edge.Path); edge.Name != "" && !exists &&
			!wouldBeGenerated(ctx, u, edge.Path) {
			diags = append(diags, eval.MissingDependency(edge.At, edge.Path))
		}
	}
	return diags
}

func wouldBeGenerated(ctx context.Context, u *load.Unit, path string) bool {
	for dir := filepath.Dir(path); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		file := filepath.Join(dir, eval.StackFile)
		if !util.IsFile(file) {
			continue
		}
		stack, _ := u.Others().Stack(ctx, load.RefOf(file), u.Purpose) // The check of that stack reports its errors.
		for _, member := range stack.Members {
			// What a nested stack holds is known only once it is generated, and its own file has been asked then.
			if member.Dir == path || member.File() == path ||
				member.IsStack && util.Within(member.Dir, path) && !util.IsFile(member.File()) {
				return true
			}
		}
	}
	return false
}
