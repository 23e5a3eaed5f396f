package cli

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/standpat/standpat/config"
	"github.com/standpat/standpat/internal/rollout"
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
  standpat apply --auto-approve plan`,
		Args: cobra.MaximumNArgs(1),
	}
	p := newPlanner(cmd, tf.Normal)
	p.options.Settle = true
	approved := cmd.Flags().Bool("auto-approve", false, "apply without asking")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx, stop, err := p.start()
		if err != nil {
			return err
		}
		defer stop()
		saved := len(args) > 0
		var (
			run *rollout.Run
			env *config.Environment
		)
		if saved {
			run, env, err = p.open(ctx, args[0])
		} else if env, err = loadEnvironment(cmd); err == nil {
			run, err = p.plan(ctx, env)
		}
		if err != nil {
			return err
		}
		defer run.Close()

		user := userAt(cmd)
		gate := &rollout.Gate{Checks: healthChecks(env)}
		if user.present && !*approved {
			gate.Ask = user.confirm
		}
		if err := gate.Vet(ctx, run); err != nil {
			return err
		}
		if err := p.show(run); err != nil {
			return err
		}

		if run.Changes() && !*approved {
			err = user.approve(ctx, "Apply this plan?", run, gate)
		} else if saved {
			err = run.Verify(ctx)
		}
		if err == nil {
			if err = run.Apply(ctx, gate); err != nil && saved {
				err = fmt.Errorf("%w.\nA saved plan is spent once any of it is applied, so plan again first", err)
			}
		}
		return withRefusal(cmd.ErrOrStderr(), err)
	}
	return cmd
}

// open returns the run that was saved in dir. The environment is nil unless its health checks are needed.
func (p *planner) open(ctx context.Context, dir string) (run *rollout.Run, env *config.Environment, err error) {
	if p.cmd.Flags().Changed("stack") {
		return nil, nil, errors.New("a saved plan is applied whole; give --stack to standpat plan")
	}
	saved, err := rollout.ReadSaved(dir)
	if err != nil {
		return nil, nil, err
	}
	if v := settings(p.cmd); v.IsSet("file") || v.IsSet("env") {
		env, err = loadEnvironment(p.cmd)
	} else if p.options.Rolling {
		env, err = loadFile(p.cmd, saved.File)
	}
	if err != nil {
		return nil, nil, err
	}
	if env != nil && env.Name != saved.Environment {
		return nil, nil, fmt.Errorf("%s holds a plan for the environment %s and not for %s; pick that one, or plan again", dir, saved.Environment, env.Name)
	}
	if run, err = saved.Open(ctx, stacksDir, p.options); err != nil || env != nil || !run.TakesDown() {
		return run, env, err
	}
	if _, err := os.Stat(saved.File); err != nil {
		p.cmd.PrintErrf("warning: %s is not here, so no health check is run\n", saved.File)
		return run, nil, nil
	}
	if env, err = loadFile(p.cmd, saved.File); err != nil {
		run.Close()
		return nil, nil, err
	}
	return run, env, nil
}

func healthChecks(env *config.Environment) map[string]*config.Health {
	checks := map[string]*config.Health{}
	if env != nil && env.VMSeries != nil {
		for key, firewall := range env.VMSeries.Firewalls() {
			checks[key] = firewall.Health
		}
	}
	return checks
}

func destroyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "destroy",
		Short: "Destroy an environment, once its name is typed or passed",
		Example: `  standpat destroy --env dev
  standpat destroy --env dev --confirm dev`,
		Args: noArgs,
	}
	p := newPlanner(cmd, tf.Destroy)
	p.options.Settle = true
	name := cmd.Flags().String("confirm", "", "the environment's `NAME`, in place of typing it")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		env, err := loadEnvironment(cmd)
		if err != nil {
			return err
		}
		passed := cmd.Flags().Changed("confirm")
		if passed && *name != env.Name {
			return fmt.Errorf("--confirm names %q, but the environment is %s, so nothing was destroyed", *name, env.Name)
		}
		return p.withPlan(env, func(ctx context.Context, run *rollout.Run) error {
			if err := p.show(run); err != nil || !run.Changes() {
				return err
			}

			if !passed {
				err = userAt(cmd).typeName(ctx, env.Name)
			}
			if err == nil {
				err = run.Apply(ctx, new(rollout.Gate))
			}
			return withRefusal(cmd.ErrOrStderr(), err)
		})
	}
	return cmd
}
