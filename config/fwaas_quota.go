package config

import (
	"github.com/standpat/standpat/config/internal/document"
	"github.com/standpat/standpat/internal/model/quota"
)

// checkQuotas warns of rules, policies or groups that will not fit. Each size is a policy's number of Neutron rules.
func (f *FWaaS) checkQuotas(at document.Value, sizes []int) {
	if f.ExplicitDeny {
		if f.leavesADirectionOut() {
			sizes = append(sizes, 0) // the policy that explicit_deny gives such a direction
		}
		for i := range sizes {
			sizes[i] += 2 // the last deny, once for each IP family
		}
	}
	for _, q := range []struct {
		key, of string
		limit   int
		warning error
	}{
		{"quota", "rules", f.Quota, quota.CheckRules(f.Quota, sizes)},
		{"policy_quota", "policies", f.PolicyQuota, quota.CheckPolicies(f.PolicyQuota, len(sizes))},
		{"group_quota", "groups", f.GroupQuota, quota.CheckGroups(f.GroupQuota, len(f.Groups))},
	} {
		if written := at.Get(q.key); written.Exists() && q.limit < 1 && q.limit != quota.Unlimited {
			written.Errorf("%d is not a quota; write the project's limit on %s, or -1 if it has none", q.limit, q.of)
		} else {
			written.Warn(q.warning)
		}
	}
}

func (f *FWaaS) leavesADirectionOut() bool {
	for _, group := range f.Groups {
		if !group.hasIngress() || !group.hasEgress() {
			return true
		}
	}
	return false
}
