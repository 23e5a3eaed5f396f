package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/standpat/standpat/internal/deploy"
	"github.com/standpat/standpat/internal/tf"
)

func applyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "apply [DIR]",
		Short: "Plan an environment, and apply that very plan if the guard passes it",
		Long: `Apply plans and judges every stack before it applies any. Given a DIR from standpat plan --out,
it judges that plan again, and applies it unless it has gone stale.`,
		Example: `  standpat apply --env dev
  standpat apply --env prod --rolling
  standpat apply --app 'go run .' --rolling
  standpat apply --auto-approve plan`,
		Args: cobra.MaximumNArgs(1),
	}
	f := addJobFlags(cmd, tf.Normal)
	approved := cmd.Flags().Bool("auto-approve", false, "apply without asking")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		stacks := f.synthesize
		if len(args) > 0 {
			f.savedPlan = args[0]
			stacks = func(context.Context) (deploy.Stacks, error) { return savedStacks(cmd, f.savedPlan) }
		}
		return f.run(stacks, func(ctx context.Context, job deploy.Job) error {
			if !*approved {
				job = userAt(cmd).attend(job, "Apply this plan?")
			}
			return job.Apply(ctx)
		})
	}
	return cmd
}

// savedStacks returns those of a saved plan, unless the flags pick something else.
func savedStacks(cmd *cobra.Command, dir string) (deploy.Stacks, error) {
	if cmd.Flags().Changed("stack") {
		return deploy.Stacks{}, errors.New("a saved plan is applied whole; give --stack to standpat plan")
	}
	if cmd.Flags().Changed("upgrade") {
		return deploy.Stacks{}, errors.New("a saved plan is applied with the providers that made it; give --upgrade to standpat plan")
	}
	stacks, err := deploy.Saved(dir)
	if only, _ := cmd.Flags().GetString("stack"); err == nil && only != "" && !stacks.SavedJust(only) {
		err = fmt.Errorf("%s is %q, but the plan in %s has other stacks, and is applied whole; unset it, or plan again", variableOf("stack"), only, dir)
	}
	if err != nil || !picksEnvironment(cmd) && !cmd.Flags().Changed("file") && !cmd.Flags().Changed("env") {
		return stacks, err
	}
	env, err := loadEnvironment(cmd)
	if err == nil && env.Name != stacks.Name {
		err = fmt.Errorf("%s holds a plan for the environment %s and not for %s; pick that one, or plan again", dir, stacks.Name, env.Name)
	}
	return stacks, err
}

func destroyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "destroy",
		Short: "Destroy an environment, once its name is typed or passed",
		Long:  "Destroy deletes all that an environment runs. An app goes by the names of its stacks, in alphabetical order with commas between them.",
		Example: `  standpat destroy --env dev
  standpat destroy --env dev --confirm dev
  standpat destroy --app 'go run .' --confirm edge`,
		Args: noArgs,
	}
	f := addJobFlags(cmd, tf.Destroy)
	name := cmd.Flags().String("confirm", "", "the environment's `NAME`, in place of typing it")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return f.run(f.synthesize, func(ctx context.Context, job deploy.Job) error {
			switch {
			case !cmd.Flags().Changed("confirm"):
				job.Approve = func(ctx context.Context) error { return userAt(cmd).typeName(ctx, job.Stacks.Name) }
			case *name != job.Stacks.Name:
				return fmt.Errorf("--confirm names %q, but the environment is %s, so nothing was destroyed", *name, job.Stacks.Name)
			}
			return job.Apply(ctx)
		})
	}
	return cmd
}
