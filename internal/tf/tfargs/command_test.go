package tfargs_test

import (
	"flag"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/terragrunt/terragrunt/internal/tf/tfargs"
)

func parse(line string) tfargs.Command { return tfargs.Parse(strings.Fields(line)) }

func text(c tfargs.Command) string { return strings.Join(c.Words(), " ") }

func TestWordsPutsFlagsBeforeOperands(t *testing.T) {
	for line, want := range map[string]string{
		"output name -json":                      "output -json name",
		"state mv a b -dry-run":                  "state mv -dry-run a b",
		"import a id -var x=1":                   "import -var x=1 a id",
		"providers lock -platform p":             "providers lock -platform p",
		"providers dir -json":                    "providers -json dir",
		"plan --var --x=1 --lock=false":          "plan -var --x=1 -lock=false",
		"show -no-color saved -json --no-color":  "show -json -no-color saved",
		"plan -var -no-color -lock=false":        "plan -var -no-color -lock=false",
		"state push - -force":                    "state push -force -",
		"import a -lock=false -- -1 --x":         "import -lock=false -- a -1 --x",
		"apply saved -no-color -out":             "apply -no-color saved -out",
		"-chdir dir plan":                        "plan -chdir dir",
		"-version":                               "-version",
		"workspace -no-color select -state s ws": "workspace select -no-color -state s ws",
	} {
		assert.Equal(t, want, text(parse(line)), line)
	}
}

func TestHasAndValue(t *testing.T) {
	c := parse("plan -json -lock=false -out false -input=0 --input -destroy -destroy=false -var a=1 -var=b=2 -mode=x").
		WithExtra([]string{"-lock=true", "-var", "c=3"})
	for name, want := range map[string]bool{
		"json": true, "lock": false, "out": true, "input": true, "destroy": false, "mode": true, "absent": false,
	} {
		assert.Equal(t, want, c.Has(name), name)
	}
	assert.Equal(t, []string{"c=3", "a=1", "b=2"}, c.Values("var"))
	value, found := c.Value("var")
	assert.True(t, found)
	assert.Equal(t, "b=2", value)
	assert.Empty(t, c.Operands())
}

func TestChangesLeaveTheOriginalAlone(t *testing.T) {
	c := parse("state rm -lock=false a -no-color")
	extra := c.WithExtra([]string{"b", "--var", "x=1", "-no-color"}).WithExtra([]string{"-state=s"})
	assert.Equal(t, "state rm -var x=1 -state=s -lock=false -no-color b a", text(extra))
	assert.Equal(t, "state rm -lock=false -no-color -input=false a", text(c.With("-input=false")))
	assert.Equal(t, "state rm -state=s -no-color z", text(extra.Without("var", "lock").WithOperands("z")))
	assert.Equal(t, []string{"rm", "-lock=false", "-no-color", "a"}, c.Args())
	assert.Equal(t, []string{"b", "a"}, extra.Operands())
}

func TestWithoutVars(t *testing.T) {
	words := strings.Fields("-var a=1 --var=b=2 -var-file f --var-file=g --lock=false -target -var -variant saved -var")
	assert.Equal(t, strings.Fields("--lock=false -target -var -variant saved"), tfargs.WithoutVars(words))
}

func TestDestroys(t *testing.T) {
	for _, tt := range []struct {
		line string
		env  map[string]string
		want bool
	}{
		{"destroy", nil, true},
		{"apply --destroy", nil, true},
		{"plan -destroy=true", nil, true},
		{"apply -destroy=false", nil, false},
		{"apply -var -destroy", nil, false},
		{"apply", map[string]string{"TF_CLI_ARGS": "-lock=false '-destroy'"}, true},
		{"apply", map[string]string{"TF_CLI_ARGS_apply": "-destroy"}, true},
		{"apply", map[string]string{"TF_CLI_ARGS_plan": "-destroy"}, false},
		{"apply", map[string]string{"TF_CLI_ARGS": "-var 'a=b -destroy'"}, false},
		{"apply", map[string]string{"TF_CLI_ARGS": "-destroy 'unclosed"}, true},
		{"apply", map[string]string{"TF_CLI_ARGS": "-destroy", "TF_CLI_ARGS_apply": "-destroy=false"}, true},
		{"apply -destroy=false", map[string]string{"TF_CLI_ARGS": "-destroy"}, false},
	} {
		assert.Equal(t, tt.want, parse(tt.line).Destroys(tt.env), "%s with %v", tt.line, tt.env)
	}
}

func TestFromEnvNamesTheVariableAsTerraformDoes(t *testing.T) {
	env := map[string]string{"TF_CLI_ARGS": "-a", "TF_CLI_ARGS_state_list": "-b x", "TF_CLI_ARGS_force_unlock": "-force"}
	assert.Equal(t, "state list -a -b x", text(tfargs.FromEnv(env, "state list")))
	assert.Equal(t, "force-unlock -force -a", text(tfargs.FromEnv(env, "force-unlock")))
}

func TestNoWordIsLost(t *testing.T) {
	word := rapid.SampledFrom([]string{
		"list", "lock", "a b", "", "-", "--", "---x", "-json", "-lock=false", "-var", "-out", "-out=", "-target=a=b", "名",
	})
	require.NoError(t, flag.Set("rapid.seed", "1"))
	rapid.Check(t, func(t *rapid.T) {
		name := rapid.SampledFrom([]string{"plan", "state", "providers"}).Draw(t, "name")
		words := append([]string{name}, rapid.SliceOf(word).Draw(t, "words")...)
		c := tfargs.Parse(words)
		// Only an empty word that is no flag's value goes.
		filled := func(words []string) []string {
			return slices.DeleteFunc(slices.Clone(words), func(word string) bool { return word == "" })
		}
		require.ElementsMatch(t, filled(words), filled(c.Words()))
		// Terraform reads the same flags in what it is given.
		require.Equal(t, c.Flags(), tfargs.Parse(c.Words()).Flags())
		require.Equal(t, c.Without("var").Flags(), tfargs.Parse(tfargs.WithoutVars(words)).Flags())
	})
}

func TestWithEnvPutsTheVariablesWordsInFront(t *testing.T) {
	env := map[string]string{"TF_CLI_ARGS": "-lock=false", "TF_CLI_ARGS_state_rm": "-backup b x"}
	c := parse("state rm -lock=true y").WithExtra([]string{"-dry-run"}).WithEnv(env)
	assert.Equal(t, "state rm -backup b -lock=false -dry-run -lock=true x y", text(c))
}

func TestAllowsMove(t *testing.T) {
	for line, want := range map[string]bool{
		"-reconfigure": true, "--migrate-state": true, "-force-copy=1": true, "-upgrade --backend=F": true,
		"": false, "reconfigure": false, "-backend": false, "-reconfigure -reconfigure=false": false,
		"-backend-config=false": false, "-backend=maybe": false,
	} {
		assert.Equal(t, want, parse("init "+line).AllowsMove(), line)
	}
}

func TestNewerAndUnknownFlagsKeepTheNextWord(t *testing.T) {
	for line, want := range map[string]string{
		"test -run-parallelism 2 -cloud-run org/m": "test -run-parallelism 2 -cloud-run org/m -input=false",
		"show -module dir":                         "show -module dir -input=false",
		"apply -future value -auto-approve":        "apply -future value -auto-approve -input=false",
		"plan -no-color -one a --two b":            "plan -no-color -one a -input=false -two b",
		"apply -future value saved":                "apply -input=false -future value saved",
		"apply -future=x saved -json":              "apply -future=x -json -input=false saved",
		"apply -auto-approve saved -json":          "apply -auto-approve -json -input=false saved",
		"apply -future -json":                      "apply -future -json -input=false",
	} {
		assert.Equal(t, want, text(parse(line).With("-input=false")), line)
	}
	assert.Empty(t, parse("apply -future value -json").Operands())
	extra := parse("plan -lock=false").WithExtra([]string{"-future", "value"})
	assert.Equal(t, "plan -lock=false -future value", text(extra))
}

func TestScope(t *testing.T) {
	for line, want := range map[string]map[string][]string{
		"plan -var a=1 -destroy":                     {},
		"plan -target b --target=a -target b":        {"target": {"a", "b"}},
		"apply -refresh-only -auto-approve":          {"refresh-only": nil},
		"apply -refresh-only=false":                  {},
		"apply -replace=x -exclude y -parallelism=2": {"exclude": {"y"}, "replace": {"x"}},
	} {
		assert.Equal(t, want, tfargs.Parse(strings.Fields(line)).Scope(), line)
	}
}
