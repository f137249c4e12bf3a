package generate

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"
	"golang.org/x/sync/errgroup"

	"github.com/terragrunt/terragrunt/internal/base/hclfile"
	"github.com/terragrunt/terragrunt/internal/base/schema"
	"github.com/terragrunt/terragrunt/internal/lang/eval"
	"github.com/terragrunt/terragrunt/internal/unit/load"
	"github.com/terragrunt/terragrunt/internal/unit/outputs"
	"github.com/terragrunt/terragrunt/util"
)

// ErrNoSuchKey says that the outputs do not have the key that was asked for.
var ErrNoSuchKey = errors.New("no unit has this output")

// placed is a declared unit, with the labels that lead to it.
type placed struct {
	*eval.Member
	key []string
	// outputs is null for a unit that is left out.
	outputs cty.Value
}

// Output returns the outputs of all declared units, or those under a dotted key, in the format hcl, json or raw.
func (g Generator) Output(ctx context.Context, reader *outputs.Reader, key, format string) ([]byte, error) {
	wanted := splitKey(key)
	units, err := g.declaredUnits(ctx)
	if err != nil {
		return nil, err
	}
	units = slices.DeleteFunc(units, func(u *placed) bool { return !overlap(u.key, wanted) })
	var reads errgroup.Group
	reads.SetLimit(4 * runtime.GOMAXPROCS(0))
	for _, u := range units {
		reads.Go(func() error { return g.read(ctx, reader, u, wanted, format == "hcl") })
	}
	if err := reads.Wait(); err != nil {
		return nil, err
	}
	all, err := nest(slices.DeleteFunc(units, func(u *placed) bool { return u.outputs.IsNull() }), 0)
	if err != nil {
		return nil, err
	}
	value, ok := narrow(all, wanted)
	if !ok {
		return nil, ErrNoSuchKey
	}
	switch format {
	case "json":
		return json.MarshalIndent(ctyjson.SimpleJSONValue{Value: value}, "", "  ")
	case "raw":
		return asRaw(value)
	}
	return asHCL(value), nil
}

// splitKey splits a key at its dots, and reads the brackets that name an element, as in depot["a.b"].id or van[0].
func splitKey(key string) []string {
	steps, diags := hclsyntax.ParseTraversalAbs([]byte(key), "", hcl.InitialPos)
	if strings.Contains(key, "[") && !diags.HasErrors() {
		return hclfile.Steps(steps)
	}
	return strings.FieldsFunc(key, func(r rune) bool { return r == '.' })
}

// overlap reports whether one of two keys is the start of the other.
func overlap(a, b []string) bool {
	n := min(len(a), len(b))
	return slices.Equal(a[:n], b[:n])
}

func (g Generator) declaredUnits(ctx context.Context) ([]*placed, error) {
	found, err := g.Walker.Walk(g.Dir)
	if err != nil {
		return nil, err
	}
	files, err := g.chosen(found.Stacks)
	if err != nil {
		return nil, err
	}
	// A stack comes before those that lie below it, and so before those that it declares.
	slices.SortStableFunc(files, func(a, b string) int { return len(a) - len(b) })
	prefixes, bases := map[string][]string{}, map[string]bool{}
	var units []*placed
	for _, file := range files {
		prefix, declared := prefixes[file]
		if !declared && Above(filepath.Dir(file), bases) != "" {
			continue // It is left over from an earlier generation.
		}
		bases[filepath.Join(filepath.Dir(file), eval.StackDir)] = true
		stack, err := g.Evaluator.Stack(ctx, load.RefOf(file), g.Purpose)
		if err != nil {
			return nil, err
		}
		for _, member := range stack.Members {
			label := eval.LabelPath(member.Label)
			key := slices.Concat(prefix, strings.Split(label[0], "."), label[1:])
			switch {
			case !member.IsStack || !util.IsFile(member.File()):
				units = append(units, &placed{Member: member, key: key})
			case member.BesideStack && len(label) == 1:
				prefixes[member.File()] = prefix
			default:
				prefixes[member.File()] = key
			}
		}
	}
	return units, nil
}

func (g Generator) read(ctx context.Context, reader *outputs.Reader, u *placed, wanted []string, hide bool) error {
	if !util.IsFile(u.File()) {
		if u.NoValidation && util.IsDir(u.Dir) {
			return nil
		}
		return outputs.NotGeneratedError(u.Member)
	}
	ref := load.RefOf(u.File())
	opened, err := g.Evaluator.Open(ctx, ref, g.Purpose)
	if err == nil {
		err = opened.Evaluate(eval.Exclude)
	}
	if err != nil || opened.Config.Exclude.AppliesTo("output") {
		return err
	}
	state, err := reader.Outputs(ctx, ref, g.Purpose)
	if err != nil {
		return fmt.Errorf("reading the outputs of unit %s (%s): %w", eval.Quoted(u.Label), u.Dir, err)
	}
	values := state.Values()
	for name, output := range state.Outputs {
		if named := len(wanted) > len(u.key); output.Sensitive && hide && !named {
			values[name] = cty.StringVal("<sensitive>")
		}
	}
	u.outputs = cty.ObjectVal(values)
	return nil
}

// nest makes one object of units whose keys are the same up to depth.
func nest(units []*placed, depth int) (cty.Value, error) {
	groups := map[string][]*placed{}
	for i, u := range units {
		if len(u.key) > depth {
			groups[u.key[depth]] = append(groups[u.key[depth]], u)
			continue
		}
		if len(units) > 1 {
			return cty.NilVal, fmt.Errorf("%s and %s both have the key %s; rename one, or ask in the folder of one stack",
				u.Dir, units[(i+1)%len(units)].Dir, strings.Join(u.key, "."))
		}
		return u.outputs, nil
	}
	entries := map[string]cty.Value{}
	for _, label := range slices.Sorted(maps.Keys(groups)) {
		var err error
		if entries[label], err = nest(groups[label], depth+1); err != nil {
			return cty.NilVal, err
		}
	}
	return cty.ObjectVal(entries), nil
}

// narrow keeps only what lies under a key, with the objects around it.
func narrow(value cty.Value, key []string) (cty.Value, bool) {
	if len(key) == 0 {
		return value, true
	}
	if !schema.IsMapping(value) {
		return cty.NilVal, false
	}
	inner, ok := value.AsValueMap()[key[0]]
	if ok {
		inner, ok = narrow(inner, key[1:])
	}
	if !ok {
		return cty.NilVal, false
	}
	return cty.ObjectVal(map[string]cty.Value{key[0]: inner}), true
}

func asHCL(value cty.Value) []byte {
	var text bytes.Buffer
	entries := value.AsValueMap()
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		name := []byte(key)
		if !hclsyntax.ValidIdentifier(key) {
			name = schema.Literal(cty.StringVal(key)).Bytes()
		}
		fmt.Fprintf(&text, "%s = %s\n", name, schema.Literal(entries[key]).Bytes())
	}
	return hclwrite.Format(text.Bytes())
}

func asRaw(value cty.Value) ([]byte, error) {
	var key []string
	for schema.IsMapping(value) && value.LengthInt() == 1 {
		for name, inner := range value.AsValueMap() {
			key, value = append(key, name), inner
		}
	}
	if value.IsNull() || !value.Type().IsPrimitiveType() {
		return nil, fmt.Errorf("the raw format prints one string, number or bool, and %q is none; name one output, or use "+
			"--json", strings.Join(key, "."))
	}
	return []byte(schema.PrimitiveText(value)), nil
}
