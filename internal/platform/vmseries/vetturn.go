package vmseries

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/standpat/standpat/internal/guard"
	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/text/prose"
)

// vetTurns finds, before anything is written, what would stop a turn halfway or cost a licence.
func (s stack) vetTurns(ctx context.Context) error {
	turns := guard.Where(s.turns(), (*turn).phased)
	if !s.Options.Rolling || len(turns) == 0 {
		return nil
	}
	site, err := s.site(ctx)
	if err != nil {
		return err
	}
	for _, t := range turns {
		v := visit{t, site}
		if err := errors.Join(v.vetCommand("upgrade.before", t.wanted.Upgrade.Before), v.vetCommand("upgrade.after", t.wanted.Upgrade.After)); err != nil {
			return err
		}
		if t.record.Delicensed && !t.deletesVM {
			v.vetWithdrawal(ctx)
		}
		if t.lostItsCheck() {
			s.Result.Refuse(guard.Refusal{
				Kind: mayLackLicence, Objects: []string{t.firewall.String()},
				Cause:  fmt.Sprintf("%s would get traffic with nobody asking PAN-OS whether it is ready and licensed, because health.panos has gone since its upgrade began.", t.firewall),
				Remedy: "Put health.panos back, or make sure of that yourself.",
			}, t.record.VMID, t.record.Since)
		}
		if t.goesDown && asksPANOS(t.wanted) {
			if err := v.vetLogin(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}

func (v visit) vetCommand(key string, command []string) error {
	if len(command) == 0 {
		return nil
	}
	program := command[0]
	if strings.Contains(program, "/") && !filepath.IsAbs(program) && v.site.Options.Project != "" {
		program = v.site.Options.Project + "/" + program
	}
	if _, err := exec.LookPath(program); err != nil {
		return fmt.Errorf("%s: %s cannot be run: %s; mend it, and run this again", v.firewall, key, v.site.Dir.Redact(err.Error()))
	}
	return nil
}

// licensed asks the VM that the firewall has now.
func (v visit) licensed(ctx context.Context) (bool, error) {
	own, err := v.own()
	switch {
	case err != nil:
		return false, err
	case !v.running:
		return false, errors.New("its VM is not running")
	case own.API == nil:
		return false, errors.New("it has no health.panos")
	}
	system, err := own.API.System(ctx)
	return system.Licensed, err
}

// vetWithdrawal is for a firewall that may have lost its licence, and whose redeploy has since left the config.
// It refuses to give that firewall traffic again, unless PAN-OS says that it has a licence.
func (v visit) vetWithdrawal(ctx context.Context) {
	if licensed, _ := v.licensed(ctx); licensed {
		return
	}
	words, command := v.site.Result.HowToRedeploy(v.firewall.String())
	v.site.Result.Refuse(guard.Refusal{
		Kind: mayLackLicence, Objects: []string{v.firewall.String()},
		Cause:  fmt.Sprintf("%s would get traffic again, though an upgrade may have deactivated the licence of %s.", v.firewall, v.record.oldVM()),
		Remedy: "License it again, or give it a new VM. To do that, " + words, Command: command,
	}, v.record.VMID)
}

// vetLogin logs in to a firewall that is to go down. If that fails and no peer answers either, the fault probably
// lies with this machine or the password, which is an error. Otherwise it refuses only if something is at stake.
func (v visit) vetLogin(ctx context.Context) error {
	if v.running && v.record.Delicensed {
		return nil // it restarts as it gives up its licence, and its turn waits for that
	}
	_, loginErr := v.licensed(ctx)
	if loginErr == nil {
		return nil
	}
	peers := v.site.up(v.peers)
	sick, err := v.site.failing(ctx, peers)
	if err != nil {
		return err
	}
	why := v.site.Dir.Redact(loginErr.Error())
	noPeerAnswers := len(peers) > 0 && len(sick) == len(peers) && !slices.ContainsFunc(sick, failure.answered)
	var cause string
	switch {
	case v.running && noPeerAnswers:
		return fmt.Errorf("cannot upgrade %s, because neither it nor %s can be asked from here: %s", v.firewall, prose.And(peers), why)
	case v.deletesVM && v.hasLicenseKey():
		cause = "would lose its VM with no licence deactivated"
	case v.running && len(peers) == 0:
		cause = "would go down though its successor may be as hard to check"
	default:
		return nil
	}
	v.site.Result.Refuse(guard.Refusal{
		Kind: unreachable, Objects: []string{v.firewall.String()},
		Cause:  fmt.Sprintf("%s %s, because PAN-OS cannot be asked: %s.", v.firewall, cause, why),
		Remedy: fmt.Sprintf("Mend that, or wait if it is still booting. If it will never answer, look for the licence of %s in the support portal.", v.record.oldVM()),
	}, v.record.VMID)
	return nil
}

// accepts reports whether the user has let a refusal about a firewall through.
func (s stack) accepts(kind guard.Kind, firewall address.Object) bool {
	return slices.ContainsFunc(s.Result.Refusals, func(r guard.Refusal) bool {
		return r.Kind == kind && r.Accepted && slices.Contains(r.Objects, firewall.String())
	})
}
