// Package tfcode reads what Terraform code declares, without evaluating it.
//
// The code of a folder is its .tf and .tofu files and their JSON forms. As in OpenTofu, x.tofu hides x.tf, override
// files are applied last, and hidden files do not count.
package tfcode

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/zclconf/go-cty/cty"

	"github.com/terragrunt/terragrunt/internal/base/digest"
	"github.com/terragrunt/terragrunt/internal/base/fsread"
	"github.com/terragrunt/terragrunt/internal/base/hclfile"
	"github.com/terragrunt/terragrunt/internal/base/schema"
	"github.com/terragrunt/terragrunt/util"
)

// Module is what the code of one folder declares.
type Module struct {
	// Variables, Calls and the names in Outputs are in file order.
	Variables []Variable
	Calls     []Call
	Outputs   []string
	// RequiredVersions has each required_version.
	RequiredVersions []string
	// Backend is nil without a backend block.
	Backend *Backend
	// Cloud and HasEncryption report those blocks inside terraform; HasOverride an override file.
	Cloud, HasOverride, HasEncryption bool
	// Broken says that a file could not be read or parsed, so the other fields may be incomplete.
	Broken bool

	files []*summary
	// stateSettings stands for the content of the backend or cloud block, and stateUses is what that refers to.
	stateSettings string
	stateUses     uses
}

// Variable is a variable block.
type Variable struct {
	Name, Description string
	// Type is the outer name of the type, such as "list" for list(string), or "" when none is declared.
	Type       string
	HasDefault bool
	// Default is set only with HasDefault. It is wholly known; one that is no constant is null.
	Default              cty.Value
	Sensitive, Ephemeral bool
}

// Backend is a backend block.
type Backend struct {
	Type string
	// Empty says that the block sets nothing.
	Empty bool
	// Settings has the attributes that are constants, and each nested block as an object of those. It is shared, and
	// must not be changed.
	Settings map[string]cty.Value
	// HasComputed says that Settings leaves out an attribute that is no constant, as OpenTofu allows.
	HasComputed bool
	// Overrides says that the block is in an override file, and so takes the place of any other.
	Overrides bool
}

// Call is a module block.
type Call struct {
	Name string
	// Source is "" when it is not a constant.
	Source string

	source, version setting
	// arguments has what each attribute uses, source and version included.
	arguments map[string]uses
}

// ParsedAsHCL reports whether Terraform parses the text of TF_VAR_name as an expression instead of taking it as it is.
func (v Variable) ParsedAsHCL() bool {
	return !slices.Contains([]string{"", "string", "number", "bool"}, v.Type)
}

// IsUntypedCollection reports whether the variable has no type, but a list or a map as its default.
func (v Variable) IsUntypedCollection() bool {
	return v.Type == "" && v.HasDefault && (schema.IsSequence(v.Default) || schema.IsMapping(v.Default))
}

// Variable returns the variable of that name.
func (m *Module) Variable(name string) (Variable, bool) {
	if i := m.variableIndex(name); i >= 0 {
		return m.Variables[i], true
	}
	return Variable{}, false
}

func (m *Module) variableIndex(name string) int {
	return slices.IndexFunc(m.Variables, func(v Variable) bool { return v.Name == name })
}

// IsLocal reports whether the source is a relative path, which Terraform uses in place.
func (c Call) IsLocal() bool {
	return slices.ContainsFunc([]string{"./", "../", `.\`, `..\`}, func(prefix string) bool {
		return strings.HasPrefix(c.Source, prefix)
	})
}

// override returns the call with what another block of the same name sets.
func (c Call) override(other Call) Call {
	if other.source.text != "" {
		c.Source, c.source = other.Source, other.source
	}
	if other.version.text != "" {
		c.version = other.version
	}
	c.arguments = maps.Clone(c.arguments)
	maps.Copy(c.arguments, other.arguments)
	return c
}

// Reader reads modules. It remembers a summary of each file by content, so copies are parsed once and edits are always
// seen. The zero value is ready, and it is safe for concurrent use.
type Reader struct {
	summaries util.Memo[fileKey, *summary]
	files     fsread.Memo[*summary]

	// origin and readsTofuFiles are set by For. The origin's memory is used in place of this reader's.
	origin         *Reader
	readsTofuFiles func() bool
}

// For returns a reader that shares r's memory and sees code as one binary does. readsTofuFiles is called only for a
// folder that has such a file, and should say yes for OpenTofu 1.8 and later. Without For, those files are read.
func (r *Reader) For(readsTofuFiles func() bool) *Reader {
	return &Reader{origin: r.memory(), readsTofuFiles: readsTofuFiles}
}

// memory returns the reader that holds r's summaries.
func (r *Reader) memory() *Reader { return cmp.Or(r.origin, r) }

type fileKey struct {
	digest string
	json   bool
}

// Read returns what the code directly in dir declares. It fails only if dir cannot be listed: a bad file is left for
// Terraform to report, and sets Broken.
func (r *Reader) Read(dir string) (*Module, error) {
	files, err := codeFiles(dir, r.readsTofuFiles)
	if err != nil {
		return nil, err
	}
	module := &Module{}
	for _, file := range files {
		module.merge(file, r.memory().summary(filepath.Join(dir, file.Name)))
	}
	return module, nil
}

// ReadText returns what a file of this name and content would declare.
func (r *Reader) ReadText(name, text string) *Module {
	module := &Module{}
	module.merge(File{Name: filepath.Base(name)}, r.memory().summaryOf(name, []byte(text)))
	return module
}

func (r *Reader) summary(path string) *summary {
	s, err := r.files.Do(path, func() (*summary, error) {
		src, err := hclfile.Source(path)
		if err != nil {
			return nil, err
		}
		return r.summaryOf(path, src), nil
	})
	if err != nil {
		return unreadable(path)
	}
	return s
}

func (r *Reader) summaryOf(path string, src []byte) *summary {
	key := fileKey{digest: digest.Of(src), json: strings.HasSuffix(path, ".json")}
	s, _ := r.summaries.Do(key, func() (*summary, error) {
		s := &summary{broken: true}
		if file, err := hclfile.Parse(path, src); err == nil {
			s = summarize(file)
			s.expressions = sync.OnceValue(func() fileExpressions { return expressionsOf(path, src) })
		}
		s.digest = key.digest
		return s, nil
	})
	return s
}

// unreadable stands in for a file whose content is out of reach, with its size and time to tell of changes.
func unreadable(path string) *summary {
	s := &summary{broken: true, digest: filepath.Base(path)}
	if info, err := os.Stat(path); err == nil {
		s.digest += fmt.Sprintf(" %d %d", info.Size(), info.ModTime().UnixNano())
	}
	return s
}

// merge takes in the next file, whose content is s.
func (m *Module) merge(file File, s *summary) {
	switch {
	case file.Shadowed:
	case file.IsOverride():
		m.override(s)
	default:
		m.add(s)
	}
}

func (m *Module) add(file *summary) {
	for _, block := range file.variables {
		m.Variables = append(m.Variables, block.Variable)
	}
	m.Calls = append(m.Calls, file.calls...)
	m.Outputs = append(m.Outputs, file.outputs...)
	m.RequiredVersions = append(m.RequiredVersions, file.requiredVersions...)
	m.addSettings(file)
}

// override applies an override file. Terraform rejects a block there that overrides nothing.
func (m *Module) override(file *summary) {
	m.HasOverride = true
	for _, block := range file.variables {
		if i := m.variableIndex(block.Name); i >= 0 {
			block.applyTo(&m.Variables[i])
		}
	}
	for _, call := range file.calls {
		if i := slices.IndexFunc(m.Calls, func(c Call) bool { return c.Name == call.Name }); i >= 0 {
			m.Calls[i] = m.Calls[i].override(call)
		}
	}
	m.addSettings(file)
	if file.backend != nil {
		m.Backend.Overrides = true
	}
}

func (m *Module) addSettings(file *summary) {
	m.files = append(m.files, file)
	m.Broken = m.Broken || file.broken
	m.HasEncryption = m.HasEncryption || file.encryption
	switch {
	case file.backend != nil:
		m.Backend, m.Cloud = new(*file.backend), false
	case file.cloud:
		m.Backend, m.Cloud = nil, true
	default:
		return
	}
	m.stateSettings, m.stateUses = file.stateSettings, file.stateUses
}
