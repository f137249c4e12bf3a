package commands

import (
	"context"

	"github.com/terragrunt/terragrunt/internal/invocation/flags"
	"github.com/terragrunt/terragrunt/internal/lang/eval"
	"github.com/terragrunt/terragrunt/internal/unit/load"
)

type execOptions struct{ inDownloadDir bool }

func execCommand(s *flags.Shared) Command {
	o := &execOptions{}
	own := flags.Own(
		flags.Switch("in-download-dir", &o.inDownloadDir, "Run where Terraform would, after init if that is due."),
		s.Flag("no-auto-init"), s.Flag("source-map"),
	)
	return Command{
		Name: "exec", Summary: "Run any program with a unit's inputs and credentials.",
		Operands: Operands{Usage: "[--] PROGRAM [ARGS]"}, Forwarding: ForwardsProgram,
		Groups: []flags.Group{own, s.Unit, s.Feature}, oneUnit: true, run: o.run,
		Examples: []string{"exec -- aws sts get-caller-identity", "exec --in-download-dir -- tflint"},
	}
}

func (o *execOptions) run(ctx context.Context, a *app) error {
	return a.eachUnit(ctx, a.purpose(eval.FetchOutputs), func(u *load.Unit) ([]byte, error) {
		runner, err := a.session.StartWithoutCode(ctx, u)
		if err != nil {
			return nil, err
		}
		return nil, runner.Exec(ctx, a.Args, o.inDownloadDir)
	})
}
