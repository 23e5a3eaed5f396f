package config

import (
	"cmp"
	"errors"
	"net/url"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/standpat/standpat/config/internal/document"
	"github.com/standpat/standpat/internal/model/address"
)

// A Backend says where Terraform keeps state. At most one kind is set, and each stack gets a state
// of its own. Credentials come from the backend's usual environment variables.
type Backend struct {
	// Local keeps state in files. It is the default.
	Local *LocalBackend `yaml:"local"`
	// GCS keeps state in a Google Cloud Storage bucket.
	GCS *GCSBackend `yaml:"gcs"`
	// S3 keeps state in an S3 bucket.
	S3 *S3Backend `yaml:"s3"`
	// HTTP keeps state on a server that speaks Terraform's HTTP protocol, as GitLab does.
	HTTP *HTTPBackend `yaml:"http"`
	// PG keeps state in PostgreSQL.
	PG *PGBackend `yaml:"pg"`
}

// A LocalBackend keeps a stack's state in PATH/STACK.tfstate.
type LocalBackend struct {
	// Path is a folder, relative to the working directory. Without it the folder is state.
	Path string `yaml:"path"`
}

// A GCSBackend keeps a stack's state under PREFIX/STACK/ in a bucket.
type GCSBackend struct {
	// Bucket is the bucket's name. It is required.
	Bucket string `yaml:"bucket"`
	// Prefix is a folder in the bucket. Without it the stacks' folders are at the top.
	Prefix string `yaml:"prefix"`
}

// An S3Backend keeps a stack's state in PREFIX/STACK.tfstate in a bucket.
type S3Backend struct {
	// Bucket is the bucket's name. It is required.
	Bucket string `yaml:"bucket"`
	// Prefix is a folder in the bucket. Without it the states are at the top.
	Prefix string `yaml:"prefix"`
	// Region is the bucket's region. Without it Terraform reads AWS_REGION.
	Region string `yaml:"region"`
	// DynamoDBTable is a table that holds the locks. Without it a lock file beside the state does,
	// which takes Terraform or OpenTofu 1.10.
	DynamoDBTable string `yaml:"dynamodb_table"`
	// Endpoint is the URL of a store other than Amazon's, such as Ceph. Without it the store is Amazon's.
	Endpoint string `yaml:"endpoint"`
	// SkipS3Checksum leaves out the checksums that Ceph and some other stores refuse. Without it they are sent.
	SkipS3Checksum bool `yaml:"skip_s3_checksum"`
	// UsePathStyle puts the bucket in the URL's path, and false puts it in the host name. Without it
	// that is true with an endpoint, and false for Amazon's store.
	UsePathStyle *bool `yaml:"use_path_style"`
	// UseLockfile keeps a lock file beside the state, and false suits a store without conditional
	// writes. Without it there is one unless dynamodb_table is set.
	UseLockfile *bool `yaml:"use_lockfile"`
	// Encrypt asks the store to encrypt the state and its lock file. Without it the bucket's own setting decides.
	Encrypt bool `yaml:"encrypt"`
}

// An HTTPBackend keeps a stack's state at a URL. In each URL {stack} stands for the stack's name,
// and one without it gets /STACK added to its path.
type HTTPBackend struct {
	// Address is the URL of the state, in which {stack} stands for the stack's name. Without
	// {stack}, /STACK is added to its path. It is required.
	Address string `yaml:"address"`
	// LockAddress is the URL that takes the lock, written like address. Without it nothing is locked.
	LockAddress string `yaml:"lock_address"`
	// UnlockAddress is the URL that frees the lock. Without it, lock_address does that too.
	UnlockAddress string `yaml:"unlock_address"`
	// LockMethod is the HTTP method that takes the lock. Without it the method is LOCK.
	LockMethod string `yaml:"lock_method"`
	// UnlockMethod is the HTTP method that frees the lock. Without it the method is UNLOCK.
	UnlockMethod string `yaml:"unlock_method"`
}

// A PGBackend keeps a stack's state in the schema SCHEMA_NAME_STACK of a database.
type PGBackend struct {
	// ConnStr says how to reach the database, and holds no password: that comes from PGPASSWORD.
	// Without it Terraform reads PG_CONN_STR.
	ConnStr string `yaml:"conn_str"`
	// SchemaName starts the name of each stack's schema. Without it they start with standpat.
	SchemaName string `yaml:"schema_name"`
}

// Block returns the type and the arguments of a stack's backend block. A local path is as the user
// gave it: relative to the working directory, and not yet to the stack's folder.
func (b Backend) Block(stack string) (backendType string, arguments map[string]any) {
	arguments = map[string]any{}
	set := func(name, value string) {
		if value != "" {
			arguments[name] = value
		}
	}
	switch {
	case b.GCS != nil:
		set("bucket", b.GCS.Bucket)
		set("prefix", path.Join(strings.Trim(b.GCS.Prefix, "/"), stack))
		return "gcs", arguments
	case b.S3 != nil:
		set("bucket", b.S3.Bucket)
		set("key", path.Join(strings.Trim(b.S3.Prefix, "/"), stack+".tfstate"))
		set("region", b.S3.Region)
		set("dynamodb_table", b.S3.DynamoDBTable)
		if b.S3.Endpoint != "" {
			arguments["endpoints"] = map[string]any{"s3": b.S3.Endpoint}
		}
		for name, on := range b.S3.switches() {
			if on {
				arguments[name] = true
			}
		}
		return "s3", arguments
	case b.HTTP != nil:
		set("address", stackURL(b.HTTP.Address, stack))
		set("lock_address", stackURL(b.HTTP.LockAddress, stack))
		set("unlock_address", stackURL(cmp.Or(b.HTTP.UnlockAddress, b.HTTP.LockAddress), stack))
		set("lock_method", b.HTTP.LockMethod)
		set("unlock_method", b.HTTP.UnlockMethod)
		return "http", arguments
	case b.PG != nil:
		set("conn_str", b.PG.ConnStr)
		set("schema_name", b.PG.schema(stack))
		return "pg", arguments
	default:
		folder := cmp.Or(cmp.Or(b.Local, &LocalBackend{}).Path, "state")
		set("path", filepath.Join(folder, stack+".tfstate"))
		return "local", arguments
	}
}

// switches returns the backend's boolean arguments. Terraform takes any change to them for a changed backend.
func (b *S3Backend) switches() map[string]bool {
	otherStore := b.Endpoint != ""
	return map[string]bool{
		"encrypt":          b.Encrypt,
		"skip_s3_checksum": b.SkipS3Checksum,
		"use_lockfile":     *cmp.Or(b.UseLockfile, new(b.DynamoDBTable == "")),
		"use_path_style":   *cmp.Or(b.UsePathStyle, &otherStore),

		// These would ask Amazon.
		"skip_credentials_validation": otherStore,
		"skip_metadata_api_check":     otherStore,
		"skip_region_validation":      otherStore,
		"skip_requesting_account_id":  otherStore,
	}
}

func (b *PGBackend) schema(stack string) string {
	return cmp.Or(b.SchemaName, "standpat") + "_" + stack
}

func stackURL(pattern, stack string) string {
	if pattern == "" || strings.Contains(pattern, "{stack}") {
		return strings.ReplaceAll(pattern, "{stack}", stack)
	}
	base, query, hasQuery := strings.Cut(pattern, "?")
	if base = strings.TrimSuffix(base, "/") + "/" + stack; hasQuery {
		return base + "?" + query
	}
	return base
}

var password = regexp.MustCompile(`(?i)password\s*=|://[^/@]*:[^/]*@`)

// PostgreSQL cuts a longer name short without an error, and two stacks would then share a state.
const maxSchemaName = 63

func (b Backend) check(at document.Value, environment string) {
	if kinds := at.Keys(); len(kinds) > 1 {
		at.Get(kinds[1]).Errorf("state has one place, and %s at %s is another; remove one, with null if it is inherited", kinds[0], at.Get(kinds[0]).Position())
	}
	for _, kind := range at.Keys() {
		for _, key := range at.Get(kind).Keys() {
			checkNoTemplate(at.Get(kind, key))
		}
	}
	if b.Local != nil && (b.Local.Path == "~" || strings.HasPrefix(b.Local.Path, "~/")) {
		at.Get("local", "path").Errorf("only a shell takes ~ for the home folder, so state would go to a folder of that name here; write the path in full")
	}
	if b.GCS != nil {
		checkBucket(at.Get("gcs"), b.GCS.Bucket)
	}
	if b.S3 != nil {
		checkBucket(at.Get("s3"), b.S3.Bucket)
		if b.S3.Endpoint != "" {
			checkURL(at.Get("s3", "endpoint"), b.S3.Endpoint, "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY")
		}
		if !b.S3.switches()["use_lockfile"] && b.S3.DynamoDBTable == "" {
			at.Get("s3", "use_lockfile").Warn(errors.New("nothing locks the state, so two applies at once can damage it; have your pipeline run one at a time"))
		}
	}
	if b.HTTP != nil {
		b.HTTP.check(at.Get("http"))
	}
	if b.PG != nil {
		if password.MatchString(b.PG.ConnStr) {
			at.Get("pg", "conn_str").Errorf("a password here would stand in the synthesized files; remove it and set PGPASSWORD")
		}
		if schema := b.PG.schema(address.VMSeries.Stack(environment)); len(schema) > maxSchemaName {
			at.Get("pg", "schema_name").Errorf("the schema %s would be longer than PostgreSQL's %d bytes; choose a shorter start", schema, maxSchemaName)
		}
	}
}

func (b *HTTPBackend) check(at document.Value) {
	for key, address := range map[string]string{"address": b.Address, "lock_address": b.LockAddress, "unlock_address": b.UnlockAddress} {
		if address != "" || key == "address" {
			checkURL(at.Get(key), stackURL(address, "stack"), "TF_HTTP_USERNAME and TF_HTTP_PASSWORD")
		}
	}
}

// checkNoTemplate refuses text for which no spelling in a backend block suits both programs.
func checkNoTemplate(at document.Value) {
	if text := at.Text(); strings.Contains(text, "${") || strings.Contains(text, "%{") {
		at.Errorf("nothing is filled in here, and Terraform and OpenTofu read ${ and %%{ differently; write the value itself")
	}
}

func checkBucket(at document.Value, bucket string) {
	switch {
	case bucket == "":
		at.Get("bucket").Errorf("the bucket is missing; name it")
	case strings.Contains(bucket, "/"):
		at.Get("bucket").Errorf("a bucket's name has no scheme or folder; write the name alone, and a folder as prefix")
	}
}

func checkURL(at document.Value, address, credentials string) {
	switch parsed, err := url.Parse(address); {
	case err != nil || parsed.Scheme != "http" && parsed.Scheme != "https" || parsed.Host == "" || parsed.Fragment != "":
		at.Errorf("a URL is needed; write one that starts with https://")
	case parsed.User != nil:
		at.Errorf("credentials here would stand in the synthesized files; remove them and set %s", credentials)
	}
}
