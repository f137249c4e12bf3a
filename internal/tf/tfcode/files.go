package tfcode

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/terragrunt/terragrunt/internal/base/hclfile"
	"github.com/terragrunt/terragrunt/util"
)

// LockFile is the name of the dependency lock file.
const LockFile = ".terraform.lock.hcl"

// File is a file of a module's code.
type File struct {
	Name string
	// Shadowed says that OpenTofu reads a .tofu file of the same name in place of this one.
	Shadowed bool
}

// IsJSON reports whether the file is in HCL's JSON syntax.
func (f File) IsJSON() bool { return strings.HasSuffix(f.Name, ".json") }

// IsOverride reports whether Terraform merges the file into the blocks of the others.
func (f File) IsOverride() bool {
	stem, _ := splitExtension(f.Name)
	return strings.HasSuffix("_"+stem, "_override")
}

// IsCodeFile reports whether a name or path ends in .tf or .tofu, or their JSON forms.
func IsCodeFile(name string) bool {
	_, extension := splitExtension(name)
	return extension != ""
}

// StandIn returns the name of the file that OpenTofu reads in place of a .tf or .tf.json file, or else "".
func StandIn(name string) string {
	for _, format := range []string{"", ".json"} {
		if stem, isTerraforms := strings.CutSuffix(name, ".tf"+format); isTerraforms {
			return stem + ".tofu" + format
		}
	}
	return ""
}

// IsVarFile reports whether a name or path ends in .tfvars or .tfvars.json.
func IsVarFile(name string) bool {
	return strings.HasSuffix(strings.TrimSuffix(name, ".json"), ".tfvars")
}

// IsLoaded reports whether a name is that of a file of code or of variables, whose content a saved plan holds.
func IsLoaded(name string) bool { return IsCodeFile(name) || IsVarFile(name) }

// HasCode reports whether dir itself holds a file of Terraform code.
func HasCode(dir string) bool {
	entries, _ := os.ReadDir(dir) // What cannot be listed holds no usable code.
	return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return isCode(dir, entry) })
}

// HasTests reports whether there are test files in dir or its tests folder, where Terraform looks for them.
func HasTests(dir string) bool {
	own, _ := os.ReadDir(dir) // What cannot be listed holds no usable test.
	below, _ := os.ReadDir(filepath.Join(dir, "tests"))
	return slices.ContainsFunc(append(own, below...), func(entry fs.DirEntry) bool {
		kind := filepath.Ext(strings.TrimSuffix(entry.Name(), filepath.Ext(entry.Name())))
		return kind == ".tftest" || kind == ".tofutest"
	})
}

// HasCodeBelow reports whether there is Terraform code in dir at any depth, leaving aside what was downloaded into
// .terraform and .terragrunt-cache. Links to folders below dir are not followed.
func HasCodeBelow(dir string) bool {
	entries, _ := os.ReadDir(dir) // What cannot be listed holds no usable code.
	if slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return isCode(dir, entry) }) {
		return true
	}
	return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool {
		name := entry.Name()
		return entry.IsDir() && name != ".terraform" && name != ".terragrunt-cache" && HasCodeBelow(filepath.Join(dir, name))
	})
}

// ReadSettings returns what a file of variables or of backend settings sets.
func ReadSettings(path string) (map[string]cty.Value, error) {
	file, err := hclfile.Read(path)
	if err != nil {
		return nil, err
	}
	return settingsIn(file)
}

// ParseSettings is ReadSettings for the text of a file that has yet to be written.
func ParseSettings(name string, text []byte) (map[string]cty.Value, error) {
	file, err := hclfile.Parse(name, text)
	if err != nil {
		return nil, err
	}
	return settingsIn(file)
}

func settingsIn(file *hcl.File) (map[string]cty.Value, error) {
	attributes, diags := file.Body.JustAttributes()
	values := make(map[string]cty.Value, len(attributes))
	for name, attribute := range attributes {
		value, valueDiags := attribute.Expr.Value(nil)
		values[name], diags = value, append(diags, valueDiags...)
	}
	if diags.HasErrors() {
		return values, diags
	}
	return values, nil
}

// codeFiles lists the code in dir in the order in which Terraform merges it. It calls readsTofuFiles, which is nil for
// yes, only if there is such a file.
func codeFiles(dir string, readsTofuFiles func() bool) ([]File, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, fmt.Errorf("reading Terraform code: %w", err)
	}
	var names []string
	for _, entry := range entries {
		if isCode(dir, entry) {
			names = append(names, entry.Name())
		}
	}
	if slices.ContainsFunc(names, isTofuFile) && readsTofuFiles != nil && !readsTofuFiles() {
		names = slices.DeleteFunc(names, isTofuFile)
	}
	return inMergeOrder(names), nil
}

// inMergeOrder takes the sorted names of a module's files.
func inMergeOrder(names []string) []File {
	var primary, overrides []File
	for _, name := range names {
		file := File{Name: name}
		if standIn := StandIn(name); standIn != "" {
			_, file.Shadowed = slices.BinarySearch(names, standIn)
		}
		if file.IsOverride() {
			overrides = append(overrides, file)
		} else {
			primary = append(primary, file)
		}
	}
	return append(primary, overrides...)
}

func isTofuFile(name string) bool {
	return strings.HasSuffix(strings.TrimSuffix(name, ".json"), ".tofu")
}

func isCode(dir string, entry fs.DirEntry) bool {
	name := entry.Name()
	if !IsCodeFile(name) || name[0] == '.' || entry.IsDir() {
		return false
	}
	return entry.Type().IsRegular() || !util.IsDir(filepath.Join(dir, name))
}

// splitExtension gives no extension for a name that is not one of Terraform code.
func splitExtension(name string) (stem, extension string) {
	for _, extension := range []string{".tf", ".tofu", ".tf.json", ".tofu.json"} {
		if stem, found := strings.CutSuffix(name, extension); found {
			return stem, extension
		}
	}
	return name, ""
}

// AutomaticVarFiles returns the user's variable files that Terraform loads unasked in dir, in its order.
func AutomaticVarFiles(dir string) []string {
	entries, _ := os.ReadDir(dir) // Terraform reports a folder that cannot be read.
	var first, later []string
	for _, entry := range entries {
		switch name := entry.Name(); {
		case strings.TrimSuffix(name, ".json") == "terraform.tfvars":
			first = append(first, filepath.Join(dir, name))
		case IsAutomaticVarFile(name):
			later = append(later, filepath.Join(dir, name))
		}
	}
	return append(first, later...)
}

// IsAutomaticVarFile reports whether a path from the run folder is that of one of the AutomaticVarFiles.
func IsAutomaticVarFile(path string) bool {
	name := strings.TrimSuffix(path, ".json")
	return name == "terraform.tfvars" ||
		strings.HasSuffix(name, ".auto.tfvars") && !strings.HasPrefix(name, ".terragrunt-") && filepath.Dir(name) == "."
}
