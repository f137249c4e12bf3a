// Package render prints an evaluated configuration as JSON or as HCL.
package render

import (
	"maps"
	"reflect"
	"slices"
	"sync"

	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"github.com/terragrunt/terragrunt/config"
	"github.com/terragrunt/terragrunt/internal/base/schema"
	"github.com/terragrunt/terragrunt/internal/lang/eval"
)

var configSchema = sync.OnceValue(schema.Of[config.Config])

// Options shape the JSON form.
type Options struct {
	// Legacy is the shape of render-json.
	Legacy bool
	// Layers, when given, makes each value say which of them it came from.
	Layers []eval.Layer
	// Dependents are the folders of the units that depend on this one.
	Dependents []string
}

// JSON returns the configuration object as one line. A value that is not known is an empty string.
func JSON(cfg *config.Config, options Options) ([]byte, error) {
	entries := eval.Object(cfg)
	for key, value := range entries {
		entries[key] = schema.Known(value)
	}
	if options.Legacy {
		maps.DeleteFunc(entries, func(key string, value cty.Value) bool {
			return (key == "dependency" || key == "feature") && value.LengthInt() == 0
		})
	} else {
		for _, key := range []string{"skip", "retryable_errors", "retry_max_attempts", "retry_sleep_interval_sec"} {
			if !isSet(cfg, key) {
				delete(entries, key)
			}
		}
	}
	if options.Layers != nil {
		entries = withMetadata(cfg, entries, options.Layers)
	}
	if len(options.Dependents) > 0 {
		entries["dependent_modules"] = schema.Strings(options.Dependents)
		if options.Layers != nil {
			entries["dependent_modules"] = wrap(entries["dependent_modules"], options.Layers[0].Path)
		}
	}
	text, err := schema.JSON(cty.ObjectVal(entries))
	return append(text, '\n'), err
}

// HCL returns a formatted configuration that means the same, with only literals and no include.
func HCL(cfg *config.Config) []byte {
	file := hclwrite.NewEmptyFile()
	if len(cfg.Locals) > 0 {
		locals := file.Body().AppendNewBlock("locals", nil).Body()
		for _, name := range slices.Sorted(maps.Keys(cfg.Locals)) {
			schema.SetAttribute(locals, name, schema.Known(cfg.Locals[name]))
		}
	}
	configSchema().Write(file.Body(), reflect.ValueOf(cfg).Elem())
	return hclwrite.Format(file.Bytes())
}

func isSet(cfg *config.Config, key string) bool {
	return !reflect.ValueOf(cfg).Elem().Field(configSchema().Field(key).Index).IsZero()
}

// withMetadata wraps each value with the file that set it. It knows no rule of merging: the merge has said which values
// are kept, and has put the layer that wins first.
func withMetadata(cfg *config.Config, entries map[string]cty.Value, layers []eval.Layer) map[string]cty.Value {
	objects := make([]map[string]cty.Value, len(layers))
	for i, layer := range layers {
		objects[i] = eval.Object(layer.Config)
	}
	origin := func(has func(layer int) bool) string {
		for i, layer := range layers {
			if has(i) {
				return layer.Path
			}
		}
		return ""
	}

	wrapped := map[string]cty.Value{}
	for key, value := range entries {
		switch key {
		case "feature", "exclude", "errors", "engine", "iam_web_identity_token":
		case "inputs", "locals", "dependency", "generate":
			if value.IsNull() || value.LengthInt() == 0 {
				continue
			}
			items := value.AsValueMap()
			for name, item := range items {
				items[name] = wrap(item, origin(func(i int) bool {
					return !objects[i][key].IsNull() && objects[i][key].Type().HasAttribute(name)
				}))
			}
			wrapped[key] = cty.ObjectVal(items)
		case "dependencies":
			if value.IsNull() || value.GetAttr("paths").IsNull() {
				continue
			}
			paths := value.GetAttr("paths").AsValueSlice()
			for n, path := range paths {
				paths[n] = wrap(path, origin(func(i int) bool {
					own := layers[i].Config.Dependencies
					return own != nil && slices.Contains(own.Paths, path.AsString())
				}))
			}
			wrapped[key] = cty.TupleVal(paths)
		default:
			wrapped[key] = wrap(value, origin(func(i int) bool {
				return isSet(cfg, key) && isSet(layers[i].Config, key)
			}))
		}
	}
	return wrapped
}

func wrap(value cty.Value, file string) cty.Value {
	metadata := schema.Null()
	if file != "" {
		metadata = cty.ObjectVal(map[string]cty.Value{"found_in_file": cty.StringVal(file)})
	}
	return cty.ObjectVal(map[string]cty.Value{"value": value, "metadata": metadata})
}
