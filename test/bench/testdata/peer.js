// The stack of firewalls that the benchmark has standpat synthesize, as one would write it on the
// generated provider bindings.
//
// usage: node peer.js whole|files COUNT OUTDIR
const { App, LocalBackend, TerraformOutput, TerraformStack } = require("cdktf");

const [imports, count, outdir] = process.argv.slice(2);
const google =
  imports === "whole"
    ? require("@cdktf/provider-google")
    : {
        provider: require("@cdktf/provider-google/lib/provider"),
        computeAddress: require("@cdktf/provider-google/lib/compute-address"),
        computeInstance: require("@cdktf/provider-google/lib/compute-instance"),
        computeInstanceGroup: require("@cdktf/provider-google/lib/compute-instance-group"),
        computeInstanceGroupMembership: require("@cdktf/provider-google/lib/compute-instance-group-membership"),
      };

const api = "https://www.googleapis.com/compute/v1/projects";
const [project, region, zone] = ["acme-net", "us-east1", "us-east1-b"];
const subnetworks = ["untrust", "mgmt", "trust"].map((name) => `${api}/${project}/regions/${region}/subnetworks/${name}`);
const scopes = ["compute.readonly", "cloud.useraccounts.readonly", "devstorage.read_only", "logging.write", "monitoring.write"];

function firewall(stack, name) {
  const reserve = (nic, role, config) =>
    new google.computeAddress.ComputeAddress(stack, `${name}_${nic}_${role}`, { name: `${name}-${nic}-${role}`, project, region, ...config });
  const privateIps = subnetworks.map((subnetwork, nic) => reserve(nic, "private", { addressType: "INTERNAL", subnetwork }).address);
  const publicIp = reserve(0, "public", { addressType: "EXTERNAL" }).address;

  const vm = new google.computeInstance.ComputeInstance(stack, name, {
    name,
    project,
    zone,
    machineType: "n2-standard-4",
    minCpuPlatform: "Intel Cascade Lake",
    canIpForward: true,
    allowStoppingForUpdate: false,
    deletionProtection: false,
    metadata: { "serial-port-enable": "true", type: "dhcp-client" },
    serviceAccount: { scopes: scopes.map((scope) => `https://www.googleapis.com/auth/${scope}`) },
    bootDisk: {
      initializeParams: { image: `${api}/paloaltonetworksgcp-public/global/images/vmseries-flex-byol-10210h9`, type: "pd-standard" },
    },
    networkInterface: subnetworks.map((subnetwork, nic) => ({
      subnetwork,
      stackType: "IPV4_ONLY",
      networkIp: privateIps[nic],
      accessConfig: nic === 0 ? [{ natIp: publicIp }] : undefined,
    })),
    lifecycle: {
      ignoreChanges: ["boot_disk[0].initialize_params[0].image", "boot_disk[0].initialize_params[0].type", "metadata_startup_script"],
    },
  });
  const group = new google.computeInstanceGroup.ComputeInstanceGroup(stack, `${name}_group`, {
    name: `${name}-${zone}`,
    project,
    zone,
    network: `${api}/${project}/global/networks/untrust`,
    lifecycle: { createBeforeDestroy: true },
  });
  new google.computeInstanceGroupMembership.ComputeInstanceGroupMembership(stack, `${name}_membership`, {
    project,
    zone,
    instance: vm.selfLink,
    instanceGroup: group.name,
    lifecycle: { replaceTriggeredBy: [`google_compute_instance.${name}.instance_id`] },
  });

  const identity = (of) => ({ id: of.id, name: of.name, project: of.project, self_link: of.selfLink, zone: of.zone });
  new TerraformOutput(stack, `firewall_${name}`, {
    value: {
      name: vm.name,
      self_link: vm.selfLink,
      instance: { ...identity(vm), instance_id: vm.instanceId },
      instance_group: identity(group),
      instance_group_self_link: group.selfLink,
      private_ips: { ...privateIps },
      public_ips: { 0: publicIp },
    },
  });
}

const app = new App({ outdir, stackTraces: false });
const stack = new TerraformStack(app, "bench-vmseries");
new LocalBackend(stack, { path: "bench-vmseries.tfstate" });
new google.provider.GoogleProvider(stack, "google", {});
for (let i = 0; i < Number(count); i++) {
  firewall(stack, `fw-${i}`);
}
app.synth();
