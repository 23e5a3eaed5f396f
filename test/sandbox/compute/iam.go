package compute

import (
	"encoding/base64"
	"encoding/json"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
)

const (
	iamRoot      = "/iam/v1/"
	projectsRoot = "/resourcemanager/v1/"

	accountDomain  = ".iam.gserviceaccount.com"
	defaultAccount = "123456789012-compute@developer.gserviceaccount.com" // of every project
)

var (
	accountRoute = regexp.MustCompile(`^` + iamRoot + `projects/([^/]+)/serviceAccounts(?:/([^/:]+)(?::(\w+))?)?$`)
	policyRoute  = regexp.MustCompile(`^` + projectsRoot + `projects/([^/:]+):([gs]et)IamPolicy$`)
	accountID    = regexp.MustCompile(`^[a-z][-a-z0-9]{4,28}[a-z0-9]$`)
)

func decodeBody(r *http.Request, into any) error {
	if err := json.NewDecoder(r.Body).Decode(into); err != nil {
		return invalid("Invalid JSON payload received: %v", err)
	}
	return nil
}

func (s *Sim) hasAccount(email string) bool {
	_, domain, _ := strings.Cut(email, "@")
	return s.accounts[email] != nil || !missing(email) && !s.emptyProjects[strings.TrimSuffix(domain, accountDomain)]
}

func (s *Sim) serveAccounts(r *http.Request) (any, error) {
	parts := accountRoute.FindStringSubmatch(r.URL.Path)
	if parts == nil {
		return nil, invalid("The simulator has no %s", r.URL.Path)
	}
	project, email, verb := parts[1], parts[2], parts[3]
	var body struct {
		AccountID      string
		ServiceAccount document
	}
	if verb == "" && (r.Method == http.MethodPost || r.Method == http.MethodPatch) {
		if err := decodeBody(r, &body); err != nil {
			return nil, err
		}
	}
	account := s.accounts[email]
	switch {
	case email == "" && r.Method == http.MethodPost:
		email = body.AccountID + "@" + project + accountDomain
		if !accountID.MatchString(body.AccountID) {
			return nil, invalid("The account ID %q does not match %s", body.AccountID, accountID)
		}
		if s.accounts[email] != nil {
			return nil, &apiError{http.StatusConflict, "alreadyExists", "Service account " + body.AccountID + " already exists within project " + project}
		}
		account = document{"name": "projects/" + project + "/serviceAccounts/" + email, "projectId": project, "email": email, "uniqueId": s.nextID()}
		s.accounts[email] = account
	case email == defaultAccount && r.Method == http.MethodGet:
		return document{"name": "projects/" + project + "/serviceAccounts/" + email, "email": email}, nil
	case account == nil:
		return nil, notFound(r.URL.Path)
	case verb == "disable" || verb == "enable":
		account["disabled"] = verb == "disable"
	case r.Method == http.MethodDelete:
		s.deleteAccount(email)
		return document{}, nil
	}
	maps.Copy(account, body.ServiceAccount)
	return account, nil
}

// deleteAccount leaves its grants behind under another name, so that a new account with its address has none.
func (s *Sim) deleteAccount(email string) {
	policies := slices.Collect(maps.Values(s.policies))
	for _, b := range s.buckets {
		policies = append(policies, &b.policy)
	}
	for _, policy := range policies {
		for _, binding := range policy.Bindings {
			if i := slices.Index(binding.Members, "serviceAccount:"+email); i >= 0 {
				binding.Members[i] = "deleted:" + binding.Members[i] + "?uid=" + s.accounts[email].text("uniqueId")
			}
		}
	}
	delete(s.accounts, email)
}

type iamPolicy struct {
	Etag     string `json:"etag,omitempty"`
	Bindings []struct {
		Role    string   `json:"role"`
		Members []string `json:"members"`
	} `json:"bindings,omitempty"`
}

func (p *iamPolicy) rolesOf(email string) (roles []string) {
	if p == nil {
		return nil
	}
	for _, binding := range p.Bindings {
		if slices.Contains(binding.Members, "serviceAccount:"+email) {
			roles = append(roles, binding.Role)
		}
	}
	slices.Sort(roles)
	return roles
}

func (s *Sim) setPolicy(policy *iamPolicy, next iamPolicy) error {
	if next.Etag != "" && next.Etag != policy.Etag {
		return &apiError{http.StatusConflict, "aborted", "There were concurrent policy changes. Please retry the whole read-modify-write."}
	}
	for _, binding := range next.Bindings {
		for _, member := range binding.Members {
			if email, isAccount := strings.CutPrefix(member, "serviceAccount:"); isAccount && !s.hasAccount(email) {
				return invalid("Service account %s does not exist.", email)
			}
		}
	}
	*policy = iamPolicy{s.nextEtag(), next.Bindings}
	return nil
}

func (s *Sim) nextEtag() string { return base64.StdEncoding.EncodeToString([]byte(s.nextID())) }

func (s *Sim) serveProjectPolicy(r *http.Request) (any, error) {
	parts := policyRoute.FindStringSubmatch(r.URL.Path)
	if parts == nil {
		return nil, invalid("The simulator has no %s", r.URL.Path)
	}
	if s.policies[parts[1]] == nil {
		s.policies[parts[1]] = &iamPolicy{Etag: s.nextEtag()}
	}
	policy := s.policies[parts[1]]
	if parts[2] == "get" {
		return policy, nil
	}
	var body struct{ Policy iamPolicy }
	if err := decodeBody(r, &body); err != nil {
		return nil, err
	}
	return policy, s.setPolicy(policy, body.Policy)
}

// Accounts returns the email address of each service account that was created, with its roles in its project.
func (s *Sim) Accounts() map[string][]string {
	roles := map[string][]string{}
	s.locked(func() {
		for email, account := range s.accounts {
			roles[email] = s.policies[account.text("projectId")].rolesOf(email)
		}
	})
	return roles
}
