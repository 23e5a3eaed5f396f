package vmseries

import (
	"errors"
	"slices"

	"github.com/standpat/standpat/constructs/hub"
	"github.com/standpat/standpat/internal/adopt"
	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/text/problem"
)

type storedAccount struct {
	ID             string `json:"account_id"`
	Project, Email string
}

type storedRole struct{ Project, Role, Member string }

func (h *oldHub) readAccounts() {
	accounts := h.withSiblings(address.TypeAccount, func(r *adopt.Resource) bool {
		email := adopt.Peek[storedAccount](r).Email
		return slices.ContainsFunc(h.firewalls, func(f *oldFirewall) bool { return f.props.ServiceAccount == email })
	})
	readEach(h, accounts, func(r *adopt.Resource, live storedAccount) error {
		if live.Email != live.ID+"@"+live.Project+".iam.gserviceaccount.com" {
			return cannotSet("email")
		}
		object := address.ServiceAccount.Named(h.newKey("accounts", live.ID))
		h.add(object, nil, r)
		h.keys[link(live.Email)] = object.Key
		h.props.ServiceAccounts[object.Key] = hub.ServiceAccountProps{
			Name: adopt.UnlessDefault(live.ID, object.Key), Project: adopt.UnlessDefault(live.Project, h.props.Project),
			Roles: h.readRoles(object, live), Import: &struct{}{},
		}
		return nil
	})
}

func (h *oldHub) readRoles(object address.Object, account storedAccount) []string {
	roles := []string{} // nil would stand for the vendor's
	grants := slices.DeleteFunc(h.OfType(address.TypeRole), func(r *adopt.Resource) bool {
		return adopt.Peek[storedRole](r).Member != "serviceAccount:"+account.Email
	})
	readEach(h, grants, func(r *adopt.Resource, live storedRole) error {
		if live.Project != account.Project {
			return errors.New("a config grants roles only in the account's own project")
		}
		h.add(object, problem.At("roles", len(roles)), r)
		roles = append(roles, live.Role)
		return nil
	})
	return roles
}
