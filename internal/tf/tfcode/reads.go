package tfcode

import (
	"cmp"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/terragrunt/terragrunt/internal/base/hclfile"
	"github.com/terragrunt/terragrunt/util"
)

// maxInstances limits the calls of local modules that are followed, which can double at every level.
const maxInstances = 1000

// FileRead is what a call of file(), fileset() or one of their kin reads. It need not exist.
type FileRead struct {
	// Path is absolute. It names a file, or the folder in which Pattern is matched.
	Path string
	// Pattern is "" for a single file. Otherwise it is a glob as fileset() takes it: that function's own, or "**" where
	// the end of a path or the pattern is computed.
	Pattern string
}

// Given is what a unit adds to the code of a folder.
type Given struct {
	// Generated has the texts of more files, by name.
	Generated map[string][]string
	// Inputs, if not nil, is called when a path rests on a variable.
	Inputs func() map[string]cty.Value
	// Named, if not nil, gives more strings that a variable may hold.
	Named func() []string
	// Overruled, if not nil, names the only variables that may get other values than Inputs has.
	Overruled func() []string
}

// FilesRead returns, sorted, what the code in dir and in its local child modules may read. Where a path cannot be
// worked out, that is too much rather than too little. It fails only if dir itself cannot be listed.
func (r *Reader) FilesRead(dir string, given Given) ([]FileRead, error) {
	reads, _, err := r.filesRead(dir, given)
	return reads, err
}

// filesRead also reports whether, with the given inputs, not even the folder of some path is known.
func (r *Reader) filesRead(dir string, given Given) (reads []FileRead, vague bool, err error) {
	if dir, err = filepath.Abs(dir); err != nil {
		return nil, false, err
	}
	root := placedModule{dir: dir}
	if root.Module, err = r.Read(dir); err != nil {
		return nil, false, err
	}
	for name, texts := range given.Generated {
		for _, text := range texts {
			root.add(cmp.Or(r.origin, r).summaryOf(name, []byte(text)))
		}
	}
	if len(root.Calls) > 0 {
		root.realDir, _ = filepath.EvalSymlinks(dir) // It has just been listed.
	}
	// A variable file or the environment may overrule the inputs, so the paths count both with them and without.
	instances := []*instance{{placedModule: root, root: dir, candidates: given.Named}}
	if given.Overruled != nil {
		instances[0].inputs = sync.OnceValue(func() map[string]cty.Value {
			inputs := maps.Clone(given.Inputs())
			for _, name := range given.Overruled() {
				inputs[name] = cty.DynamicVal
			}
			return inputs
		})
	}
	if given.Inputs != nil {
		instances = append(instances, &instance{placedModule: root, root: dir, inputs: given.Inputs})
	}
	modules := map[string]*Module{}
	for i := 0; i < len(instances); i++ {
		parent := instances[i]
		reads = append(reads, parent.reads()...)
		if parent.isComputed {
			reads = append(reads, FileRead{parent.dir, "**"})
		}
		top := parent
		for top.caller != nil {
			top = top.caller
		}
		vague = vague || parent.vague && (top.inputs != nil || given.Inputs == nil)
		for _, call := range parent.calls() {
			child, found := parent.locate(call)
			if !found && call.IsLocal() {
				// It may lie in a submodule that is not checked out.
				reads = append(reads, FileRead{Path: filepath.Join(parent.dir, call.Source)})
			}
			child.Module = modules[child.realDir]
			if !found || child.Module != nil && len(instances) > maxInstances {
				continue
			}
			if child.Module == nil {
				if child.Module, err = r.Read(child.dir); err != nil {
					continue
				}
			}
			modules[child.realDir] = child.Module
			instances = append(instances, &instance{
				placedModule: child, root: dir, caller: parent, name: call.Name,
				isComputed: parent.isComputed || call.source.computed,
			})
		}
	}
	reads = append(reads, mentionedBy(instances)...)
	slices.SortFunc(reads, func(a, b FileRead) int {
		return cmp.Or(strings.Compare(a.Path, b.Path), strings.Compare(a.Pattern, b.Pattern))
	})
	return slices.Compact(reads), vague || len(instances) > maxInstances, nil
}

// calls returns the module blocks, one whose source is computed once for each that it is known to have.
func (in *instance) calls() []Call {
	var calls []Call
	for _, call := range in.Calls {
		expr := in.named("module." + call.Name + ".source")
		if !call.source.computed || expr == nil {
			calls = append(calls, call)
			continue
		}
		for _, call.Source = range in.texts(expr) {
			calls = append(calls, call)
		}
	}
	return calls
}

func (in *instance) reads() []FileRead {
	var calls []*hclsyntax.FunctionCallExpr
	for _, file := range in.files {
		if file.readsFiles {
			calls = append(calls, file.expressions().reads...)
		}
	}
	var reads []FileRead
	for i := 0; i < len(calls); i++ {
		for _, text := range in.texts(calls[i].Args[0]) {
			for _, read := range in.readsAt(text, calls[i]) {
				if functionName(calls[i]) == "templatefile" && read.Pattern == "" && !slices.Contains(reads, read) {
					calls = append(calls, onlyReading(templateCalls(read.Path))...)
				}
				reads = append(reads, read)
			}
		}
	}
	return append(reads, in.readsAbove(reads)...)
}

// readsAt returns what a call reads if its path is text.
func (in *instance) readsAt(text string, call *hclsyntax.FunctionCallExpr) []FileRead {
	var reads []FileRead
	switch start, _, computed := strings.Cut(text, gap); {
	case text == "":
	case strings.HasPrefix(text, "~"):
		in.vague = true
	case computed && (start == "" || path.Dir(start) == "/"):
		// With no folder to go by, whatever a variable or a local names counts.
		in.vague, in.openEnded = true, append(in.openEnded, in.root)
		// So does what its callers name, which may reach it through each.value.
		for from := in; from != nil; from = from.caller {
			for _, named := range from.allStrings() {
				reads = append(reads, in.existing(util.Abs(in.root, named), filepath.IsAbs(named) || leadsUp(named))...)
			}
		}
		if end := text[strings.LastIndex(text, gap)+1:]; leadsUp(end) {
			reads = append(reads, in.existing(filepath.Join(in.dir, end), true)...)
		}
	case computed:
		reads = append(reads, FileRead{util.Abs(in.root, path.Dir(start)), "**"})
		in.openEnded = append(in.openEnded, util.Abs(in.root, path.Dir(start)))
	case functionName(call) == "fileset" && len(call.Args) > 1:
		for _, pattern := range in.texts(call.Args[1]) {
			if start, _, computed := strings.Cut(pattern, gap); computed && leadsUp(start) {
				reads = append(reads, FileRead{util.Abs(in.root, path.Join(text, path.Dir(start))), "**"})
				continue
			} else if computed || pattern == "" {
				pattern = "**"
			}
			reads = append(reads, FileRead{util.Abs(in.root, text), pattern})
		}
	default:
		reads = append(reads, FileRead{Path: util.Abs(in.root, text)})
	}
	return reads
}

// smallFile returns the content of a file that may be a template or hold data, or nil.
func smallFile(path string) []byte {
	const largest = 1 << 20
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > largest {
		return nil
	}
	text, _ := os.ReadFile(path) // Terraform reports one that cannot be read.
	return text
}

// templateCalls returns the calls of functions in a file, if that is a template.
func templateCalls(path string) []*hclsyntax.FunctionCallExpr {
	template, err := hclfile.ParseTemplate(path, smallFile(path))
	if err != nil {
		return nil
	}
	return nodesIn[*hclsyntax.FunctionCallExpr](template)
}

// fileExpressions are those of a file that a path may rest on. They are large, and parsed only when one does.
type fileExpressions struct {
	reads []*hclsyntax.FunctionCallExpr
	// named has the locals as "local.NAME", and the arguments of module blocks as "module.NAME.ARGUMENT".
	named map[string]hcl.Expression
}

func expressionsOf(name string, src []byte) fileExpressions {
	file, err := hclfile.Parse(name, src)
	if err != nil {
		return fileExpressions{}
	}
	found := fileExpressions{reads: readingCalls(file), named: map[string]hcl.Expression{}}
	for _, block := range Blocks(file.Body, "locals", "module name") {
		prefix := "local."
		if block.Type == "module" {
			prefix = "module." + block.Labels[0] + "."
		}
		attributes, _ := block.Body.JustAttributes() // A nested block loses no attribute.
		for name, attribute := range attributes {
			found.named[prefix+name] = attribute.Expr
		}
	}
	return found
}

func readingCalls(file *hcl.File) []*hclsyntax.FunctionCallExpr {
	return onlyReading(nodesOf[*hclsyntax.FunctionCallExpr](file, "file"))
}

func onlyReading(calls []*hclsyntax.FunctionCallExpr) []*hclsyntax.FunctionCallExpr {
	return slices.DeleteFunc(calls, func(call *hclsyntax.FunctionCallExpr) bool {
		return !readsFiles(functionName(call)) || len(call.Args) == 0
	})
}

func functionName(call *hclsyntax.FunctionCallExpr) string {
	return strings.TrimPrefix(call.Name, "core::")
}

func readsFiles(function string) bool {
	switch function {
	case "file", "fileexists", "fileset", "templatefile", "filebase64", "filebase64sha256", "filebase64sha512",
		"filemd5", "filesha1", "filesha256", "filesha512":
		return true
	}
	return false
}
