# With this lock, no registry is asked. The digest is made up.
apiVersion: imgpkg.carvel.dev/v1alpha1
kind: ImagesLock
images:
- image: registry.example/orders@sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef
  annotations:
    kbld.carvel.dev/id: registry.example/orders:1.0
