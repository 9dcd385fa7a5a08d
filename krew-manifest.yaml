# scripts/krew-manifest fills in the words between @ signs, and keeps the platforms whose archives it finds.
apiVersion: krew.googlecontainertools.github.com/v1alpha2
kind: Plugin
metadata:
  name: apptemplate
spec:
  version: v@VERSION@
  shortDescription: Render Argo CD, Flux and Carvel objects
  description: |
    Prints the manifests that Argo CD, Flux or kapp-controller would apply for
    one object or a whole repository, explains where a value came from, and
    shows what a change will do. Helm, ytt, kustomize, sops, CUE and kbld run in
    process, so it needs neither those programs nor a cluster.
  platforms:
# for linux-amd64
  - uri: "@URL@"
    sha256: "@SHA256@"
    bin: kubectl-apptemplate
    selector:
      matchLabels: {os: linux, arch: amd64}
# for linux-arm64
  - uri: "@URL@"
    sha256: "@SHA256@"
    bin: kubectl-apptemplate
    selector:
      matchLabels: {os: linux, arch: arm64}
# for darwin-amd64
  - uri: "@URL@"
    sha256: "@SHA256@"
    bin: kubectl-apptemplate
    selector:
      matchLabels: {os: darwin, arch: amd64}
# for darwin-arm64
  - uri: "@URL@"
    sha256: "@SHA256@"
    bin: kubectl-apptemplate
    selector:
      matchLabels: {os: darwin, arch: arm64}
# for windows-amd64
  - uri: "@URL@"
    sha256: "@SHA256@"
    bin: kubectl-apptemplate.exe
    selector:
      matchLabels: {os: windows, arch: amd64}
