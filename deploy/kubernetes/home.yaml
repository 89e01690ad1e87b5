apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: tenax-home
spec:
  # Both pods mount it. It needs a storage class that has working file locks, such as NFSv4 or CephFS.
  accessModes: [ReadWriteMany]
  resources:
    requests:
      storage: 10Gi
