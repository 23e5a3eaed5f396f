package e2e

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/standpat/standpat/test/sandbox"
)

func TestApplyWithStateInS3(t *testing.T) {
	t.Parallel()
	sb := sandbox.NewExtended(t)
	backend := fmt.Sprintf("backend: {s3: {bucket: states, prefix: net, region: local, endpoint: %q}}\n", applyStartS3(t, sb, "states"))
	ours, theirs := sb.In("ours"), sb.In("theirs")
	applyWritePolicies(ours, backend)
	applyCommand(ours).Run().Want(0, "first deployment", "s3://states/net/dev-fwaas.tfstate")

	t.Log("A run from another checkout meets the lock.")
	ours.Edit("dev.yaml", "port: 443", "port: 8443")
	theirs.Write("dev.yaml", ours.Read("dev.yaml"))
	slow := sb.Journal.Hold(applyRuleCreate)
	killed := applyCommand(ours, "--stack", "fwaas").Start()
	killed.WaitForFault(slow)
	const locked = "another run holds the lock on s3://states/net/dev-fwaas.tfstate"
	applyWantNoWrites(t, applyCommand(theirs, "--stack", "fwaas").Run().Want(1, locked))
	theirs.Standpat("plan", "-f", "dev.yaml", "--stack", "fwaas").Want(1, locked)
	theirs.Standpat("plan", "-f", "dev.yaml", "--stack", "fwaas", "--lock=false", "--detailed-exitcode").Want(2)

	t.Log("The lock outlives a kill, and the command that is printed frees it.")
	killed.Kill()
	applyFollowAdvice(t, theirs, applyCommand(theirs, "--stack", "fwaas").Run().Want(1, locked), "force-unlock")
	applyCommand(theirs, "--stack", "fwaas").Run().Want(0)
	applyWantRule(t, sb, "in", "8443")

	t.Log("The same state is read and written without checksums.")
	plain := sb.In("plain")
	plain.Write("dev.yaml", theirs.Read("dev.yaml"))
	plain.Edit("dev.yaml", "region: local", "region: local, skip_s3_checksum: true", "port: 8443", "port: 9443")
	applyCommand(plain, "--stack", "fwaas").Run().Want(0)
	applyWantRule(t, sb, "in", "9443")

	t.Log("A platform that leaves the config is found in the bucket.")
	bare := sb.In("bare")
	bare.Write("dev.yaml", "version: 1\n"+backend)
	applyWantNoWrites(t, applyCommand(bare, "--stack", "fwaas").Run().Want(3, "retire: [group/edge, policy/in, policy/out]"))
}

// applyStartS3 starts MinIO on loopback with one empty bucket, and gives the sandbox its credentials.
func applyStartS3(t *testing.T, sb *sandbox.Sandbox, bucket string) (endpoint string) {
	t.Helper()
	minio, err := exec.LookPath(sb.Checkout(".tools/bin/minio"))
	if err != nil {
		t.Skipf("SKIPPING THE s3 BACKEND: there is no MinIO; install micromamba and run make tools (%v)", err)
	}
	data := t.TempDir()
	applyMust(t, os.Mkdir(filepath.Join(data, bucket), 0o700))
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	applyMust(t, err)
	address := listener.Addr().String()
	applyMust(t, listener.Close())

	const user, password = "standpat", "not-a-real-secret"
	server := exec.Command(minio, "server", "--quiet", "--address", address, data)
	// MINIO_CI_CD lets it keep its data on the system's own disk.
	server.Env = append(sb.Environ(), "MINIO_ROOT_USER="+user, "MINIO_ROOT_PASSWORD="+password, "MINIO_BROWSER=off", "MINIO_UPDATE=off", "MINIO_CI_CD=1")
	server.Stdout, server.Stderr = t.Output(), t.Output()
	applyMust(t, server.Start())
	t.Cleanup(func() {
		_ = server.Process.Kill() // it may have ended by itself
		_ = server.Wait()
	})

	endpoint = "http://" + address
	for deadline := time.Now().Add(3 * time.Minute); ; time.Sleep(200 * time.Millisecond) {
		if response, err := http.Get(endpoint + "/minio/health/cluster"); err == nil {
			if response.Body.Close(); response.StatusCode == http.StatusOK {
				break
			}
		}
		if time.Now().After(deadline) {
			t.Fatal("MinIO did not become ready")
		}
	}
	sb.Setenv("AWS_ACCESS_KEY_ID", user)
	sb.Setenv("AWS_SECRET_ACCESS_KEY", password)
	sb.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	return endpoint
}
