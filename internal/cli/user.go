package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/standpat/standpat/internal/deploy"
	"github.com/standpat/standpat/internal/tf"
)

// A user is whoever is at the terminal.
type user struct {
	present bool
	in      *bufio.Reader
	out     io.Writer
}

func userAt(cmd *cobra.Command) *user {
	return &user{present: term.IsTerminal(int(os.Stdin.Fd())), in: bufio.NewReader(os.Stdin), out: cmd.ErrOrStderr()}
}

// ask returns the line that the user types, which is empty at the end of the input.
func (u *user) ask(ctx context.Context, prompt string) (string, error) {
	fmt.Fprint(u.out, "\n", prompt)
	answer := make(chan string, 1)
	go func() {
		line, _ := u.in.ReadString('\n')
		answer <- strings.TrimSpace(line)
	}()
	select {
	case <-ctx.Done():
		return "", tf.ErrInterrupted
	case line := <-answer:
		if !u.present {
			fmt.Fprintln(u.out) // no terminal has echoed the end of the line
		}
		return line, nil
	}
}

func (u *user) confirm(ctx context.Context, question string) (bool, error) {
	// The question ends its line, because cdktf looks for it only in whole lines.
	answer, err := u.ask(ctx, question+"\nType yes to go on: ")
	return answer == "yes", err
}

// attend has the job ask the user for approval, and whatever else only a person can tell.
func (u *user) attend(job deploy.Job, question string) deploy.Job {
	job.Approve = func(ctx context.Context) error { return u.approve(ctx, question) }
	if u.present {
		job.Options.Ask = u.confirm
	}
	return job
}

func (u *user) approve(ctx context.Context, question string) error {
	if !u.present {
		return errors.New("nothing was applied, because there is no terminal to ask for approval; pass --auto-approve")
	}
	yes, err := u.confirm(ctx, question)
	if err == nil && !yes {
		return errors.New("nothing was applied, because the answer was not yes")
	}
	return err
}

func (u *user) typeName(ctx context.Context, environment string) error {
	answer, err := u.ask(ctx, fmt.Sprintf("This destroys everything listed above, for good.\nType the environment's name, %s, to go on: ", environment))
	if err == nil && answer != environment {
		return fmt.Errorf("nothing was destroyed, because the answer was not %[1]s; type that, or pass --confirm %[1]s", environment)
	}
	return err
}
