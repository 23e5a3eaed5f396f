package vmseries

import (
	"fmt"
	"slices"
	"strings"

	"github.com/standpat/standpat/internal/guard"
	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/model/intent"
	"github.com/standpat/standpat/internal/model/panos"
	"github.com/standpat/standpat/internal/text/prose"
	"github.com/standpat/standpat/internal/tf/tfplan"
)

// A firewall's bootstrap files may hold secrets that nobody has marked, so a report has only their paths.

func isUploaded(file *tfplan.Resource) bool { return file.Made() || file.Is(tfplan.Update) }

func pathsOf(files []*tfplan.Resource) []string {
	paths := make([]string, len(files))
	for i, file := range files {
		paths[i] = file.Key()
	}
	return slices.Sorted(slices.Values(paths))
}

// bootstrapFiles judges the files of a firewall that stays.
func (j *judge) bootstrapFiles(s *guard.Subject, vm *tfplan.Resource) {
	files := s.All(address.TypeFile)
	uploaded := guard.Where(files, isUploaded)
	deleted := guard.Where(files, func(file *tfplan.Resource) bool { return file.Is(tfplan.Delete) })
	if len(uploaded)+len(deleted) > 0 && (s.Report.Action == guard.None || s.Report.Action == guard.Move) {
		s.Report.Action = guard.Update
	}
	if len(uploaded) > 0 && vm.Exists() {
		s.Note("Bootstrap files to upload: %s.", prose.And(pathsOf(uploaded)))
	}
	j.keepFiles(s, vm, deleted)
	j.keepFilesOfImportedBucket(s, guard.Where(files, (*tfplan.Resource).Made))
}

// bootFolder returns the BUCKET/FOLDER/ from which a VM is to boot, or "".
func bootFolder(vm *tfplan.Resource) string { return vm.After().At("metadata", panos.Bucket).Text() }

// keepFiles refuses to delete the files of a firewall that stays, unless their bucket is retired.
func (j *judge) keepFiles(s *guard.Subject, vm *tfplan.Resource, deleted []*tfplan.Resource) {
	needed := pathsOf(guard.Where(deleted, func(file *tfplan.Resource) bool {
		at := file.Before().At("bucket").Text() + "/" + file.Before().At("name").Text()
		return vm.Replaced() && bootFolder(vm) != "" && strings.HasPrefix(at, bootFolder(vm))
	}))
	lost := pathsOf(guard.Where(deleted, func(file *tfplan.Resource) bool {
		return !j.Intent.Retires(address.Bucket.Named(file.Before().At("bucket").Text()))
	}))
	switch {
	case len(needed) > 0:
		j.Refuse(s.Refusal(bootsWithoutFile, "would be rebuilt by the plan that deletes bootstrap files of it: "+prose.Some(needed),
			"Put the files back. If it is meant to boot without them, apply their deletion alone first, and then redeploy."), append(needed, vm.Identity())...)
	case len(lost) > 0:
		j.Refuse(s.Refusal(fileLost, "would lose bootstrap files, and boot without them after its next redeploy: "+prose.Some(lost),
			"To keep them, put them back."), append(lost, vm.Identity())...)
	}
}

// keepFilesOfImportedBucket refuses to upload over files that may be the only copy. The provider can
// neither import a file nor tell that one is in the way.
func (j *judge) keepFilesOfImportedBucket(s *guard.Subject, made []*tfplan.Resource) {
	s.MayCreate = append(s.MayCreate, made...) // a firewall that runs has read its files
	if len(made) == 0 {
		return
	}
	if bucket := j.subject(address.Bucket.Named(made[0].After().At("bucket").Text())); bucket.Report.Imports {
		folder := bootFolder(s.Main())
		j.Refuse(s.Refusal(fileLost, fmt.Sprintf("would upload its bootstrap files to %s, which is being imported, over any that %s has under the same names", bucket, folder),
			"Make sure that your files hold all that those do."), append(pathsOf(made), folder)...)
	}
}

// heldFiles compares the files that a VM booted from with those that it is to have. For a VM whose record
// is missing it can only compare with the bucket, so the difference shows only in the plan that uploads it.
func heldFiles(vm *tfplan.Resource, files []*tfplan.Resource) []guard.Setting {
	before, after := map[string]string{}, map[string]string{}
	setting := guard.Setting{Name: "bootstrap_files", Live: tfplan.Hidden, Wanted: tfplan.Hidden, State: guard.Held, Why: readAtFirstBoot}
	for _, file := range files {
		if file.Exists() {
			before[file.Key()] = file.Before().At("content").Text()
		}
		if !file.Stays() {
			continue
		}
		content := file.After().At("content")
		if !content.Known() {
			setting.Wanted, setting.State, setting.Why = tfplan.NotKnown, guard.CannotTell, "a file has a value that is not known until apply"
			return []guard.Setting{setting}
		}
		after[file.Key()] = content.Text()
	}
	record, recorded := recordOf(vm)
	if !recorded {
		record.Files = intent.FilesDigest(before)
	}
	if record.Files == intent.FilesDigest(after) || record.Files == "" && len(after) == 0 {
		return nil
	}
	return []guard.Setting{setting}
}
