package hub

import (
	"github.com/aws/constructs-go/constructs/v10"

	"github.com/standpat/standpat/constructs/internal/emit"
	"github.com/standpat/standpat/internal/model/address"
)

// A ServiceAccount is an account with its roles. Its children are "account" and, if it has any, "roles".
type ServiceAccount struct {
	constructs.Construct

	account emit.Reference
}

// Email returns a reference to the account's email address.
func (a *ServiceAccount) Email() string { return a.account.At("email").Token() }

func (a *account) email() string {
	return reference(resource(address.TypeAccount, a.object).Dot("email"))
}

// roles returns those that the account is granted. The default list must never lose a role, since running firewalls would lose it too.
func (a *account) roles() []string {
	if a.Roles != nil {
		return a.Roles
	}
	return []string{"roles/compute.networkViewer", "roles/logging.logWriter", "roles/monitoring.metricWriter", "roles/monitoring.viewer", "roles/viewer"}
}

func addServiceAccount(scope constructs.Construct, a *account) (*ServiceAccount, error) {
	made := &ServiceAccount{}
	return made, addObject(made, scope, a.object, nil, func(s *emit.Scope) {
		made.account = s.Resource(emit.Resource{
			ID: "account", Type: address.TypeAccount, Name: a.object.Name(),
			Attributes: emit.Block{"account_id": a.Name, "project": a.Project},
			Lifecycle:  emit.Lifecycle{IgnoreChanges: []string{"display_name", "description"}},
		}).Reference()
		if a.Import != nil {
			s.Import(made.account.Expr(), "projects/"+a.Project+"/serviceAccounts/"+a.plainEmail())
		}

		roles := map[string]any{}
		for _, role := range a.roles() {
			if roles[role] == nil && a.Import != nil {
				s.Import(resource(address.TypeRole, a.object).Key(role), a.Project+" "+role+" serviceAccount:"+a.plainEmail())
			}
			roles[role] = role
		}
		if len(roles) > 0 {
			s.Resource(emit.Resource{
				ID: "roles", Type: address.TypeRole, Name: a.object.Name(), ForEach: roles,
				Attributes: emit.Block{"project": a.Project, "role": emit.Expr("each.key"), "member": "serviceAccount:" + a.email()},
			})
		}
		s.Output(map[string]any{"email": a.email()})
		s.Keep(a.keptParts())
		s.Intent.ServiceAccounts[a.object.Key] = struct{}{}
	})
}

// plainEmail returns the address as text and not as a reference, for an import's ID and a for_each key,
// which must be known before the account exists.
func (a *account) plainEmail() string { return a.Name + "@" + a.Project + ".iam.gserviceaccount.com" }

// A Bucket holds bootstrap files, each of which belongs to its firewall. Its children are "bucket" and "readers".
type Bucket struct {
	constructs.Construct

	bucket emit.Reference
}

// Name returns a reference to the bucket's name, for further files.
func (b *Bucket) Name() string { return b.bucket.At("name").Token() }

func addBucket(scope constructs.Construct, b *bucket) (*Bucket, error) {
	made := &Bucket{}
	return made, addObject(made, scope, b.object, nil, func(s *emit.Scope) {
		const role = "roles/storage.objectViewer"
		// Without force_destroy, files that someone else has put there stop its deletion.
		made.bucket = s.Resource(emit.Resource{
			ID: "bucket", Type: address.TypeBucket, Name: b.object.Name(),
			Attributes: emit.Block{
				"name": b.object.Key, "project": b.project, "location": b.location,
				"uniform_bucket_level_access": true, "public_access_prevention": "enforced",
			},
		}).Reference()
		if b.imported {
			s.Import(made.bucket.Expr(), b.project+"/"+b.object.Key)
		}

		members := map[string]any{}
		for email, emailOrReference := range inOrder(b.readers) {
			members[email] = "serviceAccount:" + emailOrReference
			if b.imported {
				s.Import(resource(address.TypeReader, b.object).Key(email), "b/"+b.object.Key+" "+role+" serviceAccount:"+email)
			}
		}
		s.Resource(emit.Resource{
			ID: "readers", Type: address.TypeReader, Name: b.object.Name(), ForEach: members,
			Attributes: emit.Block{"bucket": made.bucket.At("name").Expr(), "role": role, "member": emit.Expr("each.value")},
		})
		s.Keep(map[string]any{"its bucket": identity(address.TypeBucket, b.object)})
		s.Intent.Buckets[b.object.Key] = struct{}{}
	})
}
