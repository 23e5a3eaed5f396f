package compute

import (
	"crypto/md5"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"hash/crc32"
	"io"
	"maps"
	"mime"
	"mime/multipart"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

const storageRoot = "/storage/v1/"

var storageRoute = regexp.MustCompile(storageRoot + `b(?:/([^/]+)(?:/(\w+)(?:/(.*))?)?)?$`)

type bucket struct {
	settings document
	policy   iamPolicy
	objects  map[string]storedObject
}

type storedObject struct {
	settings document
	content  string
}

func (s *Sim) serveStorage(r *http.Request) (any, error) {
	parts := storageRoute.FindStringSubmatch(r.URL.Path)
	if parts == nil {
		return nil, invalid("The simulator has no %s", r.URL.Path)
	}
	b, collection := s.buckets[parts[1]], parts[2]
	switch {
	case parts[1] == "" && r.Method == http.MethodPost:
		return s.createBucket(r)
	case b == nil:
		return nil, notFound(r.URL.Path)
	case collection == "o":
		return s.serveObject(r, b, parts[3])
	case collection == "iam" && r.Method == http.MethodPut:
		var next iamPolicy
		if err := decodeBody(r, &next); err != nil {
			return nil, err
		}
		return &b.policy, s.setPolicy(&b.policy, next)
	case collection == "iam":
		return b.policy, nil
	case collection != "": // such as its caches, of which it has none
		return document{}, nil
	case r.Method == http.MethodDelete && len(b.objects) > 0:
		return nil, &apiError{http.StatusConflict, "conflict", "The bucket you tried to delete is not empty."}
	case r.Method == http.MethodDelete:
		delete(s.buckets, parts[1])
	case r.Method == http.MethodPatch:
		return b.settings, decodeBody(r, &b.settings)
	}
	return b.settings, nil
}

func (s *Sim) createBucket(r *http.Request) (any, error) {
	b := &bucket{policy: iamPolicy{Etag: s.nextEtag()}, objects: map[string]storedObject{}}
	if err := decodeBody(r, &b.settings); err != nil {
		return nil, err
	}
	name, now := b.settings.text("name"), time.Now().UTC().Format(time.RFC3339)
	if s.buckets[name] != nil {
		return nil, &apiError{http.StatusConflict, "conflict", "The requested bucket name is not available."}
	}
	b.settings["location"] = strings.ToUpper(b.settings.text("location"))
	b.settings.fill(document{
		"id": name, "selfLink": "https://www.googleapis.com" + storageRoot + "b/" + name, "projectNumber": "123456789012",
		"storageClass": "STANDARD", "timeCreated": now, "updated": now,
	})
	s.buckets[name] = b
	return b.settings, nil
}

func (s *Sim) serveObject(r *http.Request, b *bucket, name string) (any, error) {
	object, exists := b.objects[name]
	switch {
	case name == "" && r.Method == http.MethodPost:
		return s.upload(r, b)
	case name == "":
		var all []document
		for _, object := range b.objects {
			all = append(all, object.settings)
		}
		return list(all, "")
	case !exists:
		return nil, notFound(r.URL.Path)
	case r.Method == http.MethodDelete:
		delete(b.objects, name)
	}
	return object.settings, nil
}

// upload reads the one form that the provider uses for a small file: its settings and its content as two parts.
func (s *Sim) upload(r *http.Request, b *bucket) (any, error) {
	_, parameters, _ := mime.ParseMediaType(r.Header.Get("Content-Type")) // Without them no part is found.
	reader := multipart.NewReader(r.Body, parameters["boundary"])
	var parts [2][]byte
	var contentType string
	for i := range parts {
		part, err := reader.NextPart()
		if err == nil {
			parts[i], err = io.ReadAll(part)
		}
		if err != nil {
			return nil, invalid("The simulator takes only multipart uploads: %v", err)
		}
		contentType = part.Header.Get("Content-Type")
	}
	var settings document
	if err := json.Unmarshal(parts[0], &settings); err != nil {
		return nil, invalid("Invalid JSON payload received: %v", err)
	}
	sum, checksum := md5.Sum(parts[1]), crc32.Checksum(parts[1], crc32.MakeTable(crc32.Castagnoli))
	settings.fill(document{"name": r.URL.Query().Get("name"), "contentType": contentType, "storageClass": "STANDARD"})
	maps.Copy(settings, document{
		"bucket": b.settings["name"], "generation": s.nextID(), "size": strconv.Itoa(len(parts[1])),
		"selfLink": b.settings.text("selfLink") + "/o/" + settings.text("name"),
		"md5Hash":  base64.StdEncoding.EncodeToString(sum[:]), "crc32c": base64.StdEncoding.EncodeToString(binary.BigEndian.AppendUint32(nil, checksum)),
	})
	b.objects[settings.text("name")] = storedObject{settings, string(parts[1])}
	return settings, nil
}

// fetchFiles is what PAN-OS does at its first boot, if its metadata names a bucket. Outside an empty
// project, a bucket that nobody created is taken to be in order.
func (s *Sim) fetchFiles(vm *instance) (files map[string]string, failure string) {
	var name, folder string
	for _, item := range vm.Metadata.Items {
		if item.Key == "vmseries-bootstrap-gce-storagebucket" {
			name, folder, _ = strings.Cut(item.Value, "/")
		}
	}
	b := s.buckets[name]
	switch {
	case name == "" || b == nil && s.assumes(vm.SelfLink):
		return nil, ""
	case b == nil:
		return nil, "its bucket does not exist"
	case len(vm.ServiceAccounts) == 0 || !slices.Contains(b.policy.rolesOf(vm.ServiceAccounts[0].Email), "roles/storage.objectViewer"):
		return nil, "its service account may not read its bucket"
	}
	files = map[string]string{}
	for path, object := range b.objects {
		if rest, inside := strings.CutPrefix(path, folder); inside {
			files[rest] = object.content
		}
	}
	for _, needed := range []string{"config/init-cfg.txt", "content/", "license/", "software/"} {
		if !slices.ContainsFunc(slices.Collect(maps.Keys(files)), func(path string) bool { return strings.HasPrefix(path, needed) }) {
			return nil, "its folder has no " + needed
		}
	}
	return files, ""
}

// BootFiles returns what the VM of that name read from its bucket when it first booted, by path.
func (s *Sim) BootFiles(name string) (files map[string]string) {
	s.byHand(name, func(vm *instance) { files = maps.Clone(vm.guest.files) })
	return files
}

// Buckets returns the files of every bucket, by the bucket's name and their own.
func (s *Sim) Buckets() map[string]map[string]string {
	all := map[string]map[string]string{}
	s.locked(func() {
		for name, b := range s.buckets {
			all[name] = map[string]string{}
			for path, object := range b.objects {
				all[name][path] = object.content
			}
		}
	})
	return all
}
