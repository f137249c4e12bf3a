// Package providerpatch replaces attributes in the provider "aws" blocks of downloaded modules, for the command
// aws-provider-patch. Import fails in some versions of Terraform when such attributes are computed.
package providerpatch

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/terragrunt/terragrunt/internal/base/hclfile"
	"github.com/terragrunt/terragrunt/internal/tf/tfcode"
	"github.com/terragrunt/terragrunt/util"
)

// Patch edits the .tf and .tofu files below modulesDir, which is where init puts modules (.terraform/modules), and
// returns the paths of those that it changed. The folder may be absent. Symbolic links are not followed, as they lead
// to the user's own code.
//
// Each key of overrides names an attribute, with dots to reach into nested blocks, and each value is JSON. Only
// attributes that are already present are set.
func Patch(modulesDir string, overrides map[string]string) (changed []string, err error) {
	parsed, err := parseOverrides(overrides)
	if err != nil || !util.IsDir(modulesDir) {
		return nil, err
	}
	err = filepath.WalkDir(modulesDir+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() || !tfcode.IsCodeFile(path) || filepath.Ext(path) == ".json" {
			return err
		}
		patched, err := patchFile(path, parsed)
		if patched {
			changed = append(changed, path)
		}
		return err
	})
	return changed, err
}

func parseOverrides(overrides map[string]string) (map[string]cty.Value, error) {
	if len(overrides) == 0 {
		return nil, errors.New("nothing to patch: give at least one --override-attr NAME=JSON")
	}
	parsed := map[string]cty.Value{}
	for _, key := range slices.Sorted(maps.Keys(overrides)) {
		var value ctyjson.SimpleJSONValue
		// The decoder's error would quote a part of the value, which may be a credential.
		if value.UnmarshalJSON([]byte(overrides[key])) != nil {
			return nil, fmt.Errorf(`the value for %s is not JSON; `+
				`a string needs its quotes, as in --override-attr '%[1]s="text"'`, key)
		}
		parsed[key] = value.Value
	}
	return parsed, nil
}

func patchFile(path string, overrides map[string]cty.Value) (changed bool, err error) {
	src, err := os.ReadFile(path)
	if err != nil {
		return false, err
	}
	// A download also holds examples and test fixtures, which need not parse. Terraform reports the files that it uses.
	checked, err := hclfile.ParseNative(path, src)
	if err != nil {
		return false, nil
	}
	file, diags := hclwrite.ParseConfig(checked.Bytes, path, hcl.InitialPos)
	if diags.HasErrors() {
		return false, diags
	}
	before := file.Bytes()
	for _, block := range file.Body().Blocks() {
		if block.Type() == "provider" && slices.Equal(block.Labels(), []string{"aws"}) {
			for key, value := range overrides {
				replace(block.Body(), key, value)
			}
		}
	}
	after := file.Bytes()
	if slices.Equal(before, after) {
		return false, nil
	}
	info, err := os.Stat(path)
	if err == nil {
		err = util.WriteFile(path, after, info.Mode())
	}
	return err == nil, err
}

// replace sets the attribute that key names, if it is present.
func replace(body *hclwrite.Body, key string, value cty.Value) {
	name, rest, nested := strings.Cut(key, ".")
	if !nested && body.GetAttribute(name) != nil {
		body.SetAttributeValue(name, value)
	}
	for _, block := range body.Blocks() {
		if nested && block.Type() == name {
			replace(block.Body(), rest, value)
		}
	}
}
