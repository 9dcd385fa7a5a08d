# Written by `kubectl apptemplate lock`, and read by `render --locked`.
format: 1
pins:
- kind: bundle
  url: registry.example/bundle
  wanted: semver 1.x with prereleases rc
  version: 1.2.0
  digest: sha256:ca978112ca1bbdcafac231b39a23dc4da786eff8147c4e72b9807785afee48bb
  copied: true
- kind: chart
  url: https://charts.example
  wanted: shop ^1
  version: 1.2.0
  digest: sha256:3e23e8160039594a33894f6564e1b1348bbd7a0088d42c4acb73eeaed59c009d
- kind: git
  url: https://git.example/shop.git
  wanted: origin/main
  digest: 2e7d2c03a9507ae265ecf5b5356885a53393a202
- kind: http
  url: https://files.example/a.yml?sha256:11ed63e506bdcd6252846df7a54a4f7b0eb62b5b5ca17922b59f50f35e5a0239
  digest: sha256:18ac3e7343f016890c510e93f935261169d9e3f565436429830faf0934f4f8e4
- kind: image
  url: index.docker.io/library/nginx
  wanted: '1.27'
  digest: sha256:3f79bb7b435b05321651daefd374cdc681dc06faa65e374e38337b88ca046dea
- kind: platform
  url: index.docker.io/library/nginx@sha256:3f79bb7b435b05321651daefd374cdc681dc06faa65e374e38337b88ca046dea
  wanted: linux/arm/v7
  digest: sha256:252f10c83610ebca1a059c0bae8255eba2f95be4d1d7bcfa89d7248a82d9f111
