package commands

import (
	"cmp"
	"context"
	"errors"

	"github.com/terragrunt/terragrunt/internal/invocation/flags"
	"github.com/terragrunt/terragrunt/internal/lang/eval"
	"github.com/terragrunt/terragrunt/internal/tools/move"
	"github.com/terragrunt/terragrunt/util"
)

type moveOptions struct {
	move.Request
	dryRun bool
}

func moveCommand(s *flags.Shared, unit flags.Group) Command {
	o := &moveOptions{}
	own := flags.Own(
		flags.Switch("dry-run", &o.dryRun, "Only show what would be done."),
		flags.Switch("force", &o.Force, "Go on although a bucket is not versioned, or does not exist."),
		s.Flag("tf-path"),
	)
	return Command{
		Name: "mv", Summary: "Move a unit or a folder of units, with the paths to it and its state.",
		Operands: Operands{Usage: "OLD NEW", Min: 2, Max: 2}, Groups: []flags.Group{own, unit, s.Feature, s.Backend},
		Examples: []string{"mv db data/orders", "mv --dry-run team squad"}, run: o.run,
	}
}

func (o *moveOptions) run(ctx context.Context, a *app) (err error) {
	if a.Args[0] == "" || a.Args[1] == "" {
		// It is an unset shell variable, and must not pass for the working folder.
		return errors.New("OLD or NEW is empty")
	}
	o.From, o.To = util.Abs(a.WorkingDir, a.Args[0]), util.Abs(a.WorkingDir, a.Args[1])
	o.Purpose = a.purpose(eval.UnknownOutputs)
	plan, err := move.Prepare(ctx, a.session.Tree(o.Purpose), a.session.StartOnlyBackend, o.Request)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, plan.Close()) }()
	if a.printf("%s", a.log.Secrets().Text(plan.String())); o.dryRun {
		return nil
	}
	if agreed, err := a.session.Asker.Confirm(ctx, plan.Question()); !agreed {
		return cmp.Or(err, errors.New("nothing has been moved"))
	}
	return plan.Run(ctx)
}
